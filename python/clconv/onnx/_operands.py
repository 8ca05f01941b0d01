"""A convolution's inputs, under the names of their roles."""

import math
from dataclasses import dataclass, field

import numpy as np

from .._layer import per_axis
from ._errors import UnknownSizes, Unsupported
from ._graph import BYTES, FLOATS, Array, Graph, Node

ROLES = {
    "Conv": ("x", "w", "bias"),
    "ConvTranspose": ("x", "w", "bias"),
    "ConvInteger": ("x", "w", "x_zero", "w_zero"),
    "QLinearConv": ("x", "x_scale", "x_zero", "w", "w_scale", "w_zero", "y_scale", "y_zero", "bias"),
}


@dataclass
class Operands:
    type: str
    w_type: str
    out_type: str
    constants: dict[str, Array] = field(default_factory=dict)  # The bias and the scales are float64.
    reads: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)  # in elements

    @property
    def is_float(self) -> bool:
        return self.type in FLOATS

    def __contains__(self, role: str) -> bool:
        return role in self.constants or role in self.reads

    def set_zero_point(self, role: str, values: Array) -> None:
        """Equal values are one, and 0 is none."""
        if values.any():
            self.constants[role] = values.ravel()[: 1 if len(np.unique(values)) == 1 else None]
            self.sizes[role] = self.constants[role].size


def require_sizes(graph: Graph, convolutions: list[Node]) -> None:
    tensors = [graph.tensors[name] for node in convolutions for name in node.proto.input if name]
    questions = sorted({question for tensor in tensors if not tensor.is_sized for question in tensor.wanted})
    if not questions:
        return
    # An answer may settle the questions after it.
    first = questions[0]
    wanted = {question.name: question.known for question in questions if question.position == first.position}
    cause = "the inputs' sizes are open" if first.position < 0 else "a shape cannot be found without running the model"
    raise UnknownSizes(wanted, first.fault or cause)


def check_types(node: Node, types: dict[str, str]) -> None:
    x, w = types["x"], types["w"]
    if node.op in ("Conv", "ConvTranspose"):
        fit = x in FLOATS and set(types.values()) == {x}
    else:
        fit = {x, w, types.get("y_zero", x)} <= BYTES.keys()
        fit = fit and (types.get("x_zero", x), types.get("w_zero", w), types.get("bias", "i32")) == (x, w, "i32")
    if not fit:
        raise Unsupported("no problem has its types: " + ", ".join(f"{role} is {one}" for role, one in types.items()))


def requantise(operands: Operands, channels: int) -> None:
    """QLinearConv's three scales become one, which its integer bias takes too."""
    if operands.reads.keys() & {"x_scale", "w_scale", "y_scale", "bias"}:
        raise Unsupported("its scales or its bias are not constant")
    x, w, y = (operands.constants.pop(f"{role}_scale").astype(np.float64) for role in "xwy")
    scales = operands.constants["scales"] = np.broadcast_to(x * w / y, channels)
    if "bias" in operands:
        operands.constants["bias"] = operands.constants["bias"] * scales


def operands_of(graph: Graph, node: Node, channels: int) -> Operands:
    names = {role: name for role, name in zip(ROLES[node.op], node.proto.input, strict=False) if name}
    types = {role: graph.tensors[name].type for role, name in names.items()}
    check_types(node, types)
    operands = Operands(types["x"], types["w"], graph.tensors[node.output].type)
    lengths = {"bias": [channels], "w_scale": [1, channels], "w_zero": [1, channels]}
    for role, name in names.items():
        value, size = graph.value(name), math.prod(graph.shape(name))
        is_vector = role not in ("x", "w")
        if is_vector and size not in lengths.get(role, [1]):
            raise node.error(f"has {channels} channels, but its {role} is {per_axis(graph.shape(name))}")
        operands.sizes[role] = size
        if value is None:
            operands.reads[role] = name
        elif not role.endswith("_zero"):
            operands.constants[role] = value.ravel().astype(np.float64) if is_vector else value
        else:
            operands.set_zero_point(role, value)
    if node.op == "QLinearConv":
        requantise(operands, channels)
    return operands
