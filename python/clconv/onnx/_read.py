"""From a model to its layers."""

import os
from typing import Literal

import numpy as np
import onnx

from ._errors import Unsupported
from ._file import load
from ._folding import Draft
from ._geometry import FILTER_INPUTS
from ._graph import FLOATS, Graph, Node
from ._inference import graph_of
from ._layer import Layer, Model
from ._lowering import layer_of
from ._neighbours import Neighbours
from ._operands import require_sizes
from ._sizes import Sizes


def left_out_by(layers: list[Layer], graph: Graph) -> tuple[Node, ...]:
    """Several layers may read past one DequantizeLinear, which is then needed by none."""
    covered = {node for layer in layers for node in layer.nodes}
    read = {name for layer in layers for name in layer.reads.values()}

    def is_read_past(node: Node) -> bool:
        return node.op == "DequantizeLinear" and node.output not in read and graph.is_private(node.output, covered)

    return tuple(node for node in graph.nodes if node not in covered and not is_read_past(node))


@np.errstate(all="ignore")  # A model's constants may hold anything.
def read(
    model: str | os.PathLike[str] | onnx.ModelProto,
    sizes: Sizes | None = None,
    *,
    type: Literal["f32", "f16", "bf16"] | None = None,
) -> Model:
    """The layers of a model, or of the file at a path.

    `sizes` gives what the model leaves open: a number for a size's name, or a shape for a tensor's. `type` replaces
    that of the floating-point layers. Raises ModelError, or its kind UnknownSizes.
    """
    if type not in (None, *FLOATS):
        raise ValueError(f"type={type!r} is unknown: give one of {', '.join(FLOATS)}")
    graph = graph_of(model if isinstance(model, onnx.ModelProto) else load(model), sizes or {})
    convolutions = [node for node in graph.nodes if node.op in FILTER_INPUTS]
    require_sizes(graph, convolutions)

    drafts, layers, refusals = [], [], {}
    for node in convolutions:
        try:
            drafts.append(Draft(graph, node))
        except Unsupported as reason:
            refusals[node] = str(reason)
    # An epilogue costs less than a prologue. Of two layers that are added, the later takes the sum.
    neighbours = Neighbours(graph)
    for draft in reversed(drafts):
        draft.fold_epilogue(neighbours)
    for draft in sorted(drafts, key=lambda draft: max(draft.nodes)):
        draft.fold_prologue(neighbours)
        try:
            layers.append(layer_of(draft, type))
        except Unsupported as reason:
            refusals[draft.node] = str(reason)

    shapes = {name: graph.shape(name) for layer in layers for name in (*layer.reads.values(), layer.writes)}
    return Model(tuple(layers), left_out_by(layers, graph), refusals, graph.outputs, shapes)
