"""Takes a convolution's neighbours in, as far as the order of a problem's steps allows.

on x:       normalise, affine, activation, nearest, pad
on the sum: affine, residual or activation, the other of the two; a shuffle anywhere before the residual
            from bytes, also a quantising in place of the residual
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ._geometry import FILTER_INPUTS, geometry_of
from ._graph import FLOATS, Array, Graph, Node, Shape
from ._neighbours import Neighbours
from ._operands import operands_of
from ._quantisation import as_bytes
from ._steps import Activation, Affine, Nearest, Normalise, Pad, Quantise, Reorder, Shuffle, Step, Sum


@dataclass(frozen=True)
class Prologue:
    pad: Pad
    nearest: Shape = ()
    activation: Activation | None = None
    affine: Affine | None = None
    normalise: Normalise | None = None


@dataclass(frozen=True)
class Epilogue:
    """Its channels are counted after `order`, and before the shuffle."""

    affine: Affine | None = None
    activation: Activation | None = None
    residual: str = ""
    residual_is_post: bool = False
    order: Array | None = None
    shuffle: int = 1
    quantise: Quantise | None = None  # its scale is in `affine`


Side = TypeVar("Side", Prologue, Epilogue)


def folded(side: Side, steps: Iterable[Step], fold: Callable[[Side, Step], Side | None]) -> Side | None:
    for step in steps:
        if (wider := fold(side, step)) is None:
            return None
        side = wider
    return side


class Draft:
    """A convolution that grows into a layer."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self.graph = graph
        self.node = node
        self.nodes = [node]
        self.x, self.y = node.input(0), node.output
        self.geometry = geometry_of(node, graph.shape(self.x), graph.shape(node.input(FILTER_INPUTS[node.op])))
        self.k = self.geometry.y_shape[1]
        self.operands = operands_of(graph, node, self.k)
        if self.operands.is_float and (operands := as_bytes(graph, node, self.geometry, self.operands)):
            if graph.is_private(self.x, self.nodes):
                self.nodes.append(graph.writers[self.x])
            self.operands, self.x = operands, operands.reads["x"]
        self.prologue = Prologue(Pad("zeros", self.geometry.pad, self.geometry.pad_end))
        self.epilogue = Epilogue()

    def fold_epilogue(self, neighbours: Neighbours) -> None:
        while (found := neighbours.after(self.y)) and (wider := folded(self.epilogue, found.steps, self._after)):
            neighbours.take(found)
            self.epilogue, self.y = wider, found.result
            self.nodes += found.nodes

    def fold_prologue(self, neighbours: Neighbours) -> None:
        while self._reads_only_as_x() and (found := neighbours.before(self.x, self.nodes)):
            if not (wider := folded(self.prologue, reversed(found.steps), self._before)):
                return
            neighbours.take(found)
            self.prologue, self.x = wider, found.source
            self.nodes += found.nodes

    def _reads_only_as_x(self) -> bool:
        return self.x not in (self.epilogue.residual, *self.node.proto.input[1:])

    def _after(self, so_far: Epilogue, step: Step) -> Epilogue | None:
        unshuffled = np.arange(self.k) // so_far.shuffle**2
        is_float, geometry = self.operands.out_type in FLOATS and not so_far.quantise, self.geometry
        can_shuffle = len(geometry.filter) == 2 and not (geometry.transposed or so_far.residual or so_far.shuffle > 1)
        match step:
            case Affine() if is_float and "bias" not in self.operands.reads and not so_far.activation:
                if so_far.residual and (step.scale != 1).any():
                    return None
                later = step.of(unshuffled)
                return replace(so_far, affine=so_far.affine.then(later) if so_far.affine else later)
            case Activation() if is_float and not so_far.activation:
                return replace(so_far, activation=step.of(unshuffled))
            case Sum(terms) if is_float and not so_far.residual:
                (other,) = set(terms) - {self.y}
                return replace(so_far, residual=other, residual_is_post=so_far.activation is not None)
            case Reorder(order) if geometry.groups == 1 and not self.operands.reads.keys() & {"w", "bias", "w_zero"}:
                affine = so_far.affine and so_far.affine.of(order)
                activation = so_far.activation and so_far.activation.of(order)
                return replace(so_far, order=order, affine=affine, activation=activation) if can_shuffle else None
            case Shuffle(factor) if can_shuffle:
                return replace(so_far, shuffle=factor)
            case Quantise() if is_float and not (self.operands.is_float or so_far.residual):
                return self._quantised(so_far, step)
        return None

    def _quantised(self, so_far: Epilogue, step: Quantise) -> Epilogue | None:
        """A layer divides by the scale before its activation."""
        activation = so_far.activation and so_far.activation.in_steps(step.scale)
        if so_far.activation and not activation:
            return None
        divide = Affine(np.full(self.k, 1 / step.scale), np.zeros(self.k))
        affine = so_far.affine.then(divide) if so_far.affine else divide
        return replace(so_far, affine=affine, activation=activation, quantise=step)

    def _before(self, so_far: Prologue, step: Step) -> Prologue | None:
        """Values may change on either side of `nearest` and of a padding that repeats them."""
        is_float, is_plain = self.operands.is_float, not self.geometry.transposed
        match step:
            case _ if so_far.normalise:
                return None
            case Normalise():
                return replace(so_far, normalise=step) if is_float else None
            case Affine() if is_float:
                return replace(so_far, affine=step.then(so_far.affine) if so_far.affine else step)
            case Activation(slopes=None) if is_float and not (so_far.activation or so_far.affine):
                return replace(so_far, activation=step)
            case Nearest(factors) if is_plain and not so_far.nearest:
                return replace(so_far, nearest=factors)
            case Pad() if is_plain and not so_far.nearest:
                pad = self._with_zeros(so_far, step) if step.mode == "zeros" else self._with_repeats(so_far.pad, step)
                return replace(so_far, pad=pad) if pad else None
        return None

    def _with_zeros(self, so_far: Prologue, first: Pad) -> Pad | None:
        zero = self.operands.constants.get("x_zero", [0])[0]
        if so_far.pad.mode != "zeros" or so_far.activation or so_far.affine:
            return None
        if "x_zero" in self.operands.reads or first.value != zero:
            return None
        earlier, later = (np.array([pad.before, pad.after]) for pad in (first, so_far.pad))
        if (earlier < 0).any() and (later > 0).any():
            return None  # Zeros would take the place of what was cropped.
        before, after = map(tuple, (earlier + later).tolist())
        return Pad("zeros", before, after)

    def _with_repeats(self, later: Pad, first: Pad) -> Pad | None:
        """ONNX would crop before it repeats, and goes on repeating beyond the image's width."""
        spans = np.subtract(self.graph.shape(self.x)[2:], np.add(first.before, first.after))
        widest = {"reflect": spans - 1, "circular": spans}.get(first.mode, np.inf)
        pads = np.array([first.before, first.after])
        return None if any(later.before + later.after) or (pads < 0).any() or (pads > widest).any() else first
