"""The QDQ form of a quantised model: floating-point operators between DequantizeLinear and QuantizeLinear."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ._geometry import Geometry
from ._graph import BYTES, Array, Graph, Node
from ._movement import movement
from ._operands import Operands
from ._steps import Neighbour, Pad, Quantise, Step

LARGEST_SUM = 2**31 - 1
WIDEST_DIFFERENCE = 255  # of a byte and its zero point


@dataclass(frozen=True)
class Quantisation:
    """A value is (byte - zero) * scale. Both broadcast to the tensor."""

    name: str  # of the bytes
    scale: Array
    zero: Array


def quantisation_of(graph: Graph, node: Node, name: str) -> Quantisation | None:
    """Of the bytes that the node reads or writes, if it is constant and has one value or one along an axis."""
    tensor, scale = graph.tensors[name], graph.value(node.input(1))
    if tensor.type not in BYTES or not tensor.is_sized or scale is None or node.scalar("block_size", 0):
        return None
    zero = graph.value(node.input(2)) if node.input(2) else np.zeros(scale.shape, BYTES[tensor.type])
    scale = scale.astype(np.float64)
    if zero is None or zero.dtype != BYTES[tensor.type] or zero.size != scale.size:
        return None
    shape, axis = [1] * len(tensor.shape), node.scalar("axis", 1)
    if -len(shape) <= axis < len(shape) and scale.shape == (tensor.shape[axis],):
        shape[axis] = scale.size
    elif scale.size != 1:
        return None
    is_usable = np.isfinite(scale).all() and (scale > 0).all()
    return Quantisation(name, scale.reshape(shape), zero.reshape(shape)) if is_usable else None


def dequantised(graph: Graph, writer: Node | None) -> Quantisation | None:
    return quantisation_of(graph, writer, writer.input(0)) if writer and writer.op == "DequantizeLinear" else None


def by_channel(values: Array, w: Array, geometry: Geometry) -> Array:
    """What broadcasts to the filter, with a row for each channel of the result."""
    values, k = np.broadcast_to(values, w.shape), geometry.y_shape[1]
    if geometry.transposed:
        values = values.reshape(geometry.groups, len(w) // geometry.groups, w.shape[1], -1).swapaxes(1, 2)
    return values.reshape(k, -1)


def as_bytes(graph: Graph, node: Node, geometry: Geometry, floats: Operands) -> Operands | None:
    """The operands before they were dequantised, if a layer of bytes gives the same result."""
    x = dequantised(graph, graph.writers.get(node.input(0)))
    w = dequantised(graph, graph.computed.get(node.input(1)))
    if not x or not w or x.scale.size > 1 or "bias" in floats.reads or (w_bytes := graph.value(w.name)) is None:
        return None
    rows, scales, zeros = (by_channel(values, w_bytes, geometry) for values in (w_bytes, w.scale, w.zero))
    if not rows.size or np.ptp(scales, axis=1).any() or np.ptp(zeros, axis=1).any():
        return None
    if np.abs(rows.astype(np.int16) - zeros).sum(axis=1, dtype=np.int64).max() * WIDEST_DIFFERENCE > LARGEST_SUM:
        return None
    operands = Operands(graph.tensors[x.name].type, graph.tensors[w.name].type, floats.out_type, reads={"x": x.name})
    operands.constants = floats.constants | {"w": w_bytes, "scales": x.scale.item() * scales[:, 0]}
    operands.set_zero_point("x_zero", x.zero)
    operands.set_zero_point("w_zero", zeros[:, 0])
    return operands


def quantise_of(graph: Graph, node: Node, name: str) -> Quantise | None:
    if (found := quantisation_of(graph, node, name)) and found.scale.size == 1:
        return Quantise(graph.tensors[name].type, found.scale.item(), found.zero.item())
    return None


def on_bytes(step: Step, quantise: Quantise) -> Step:
    return replace(step, value=quantise.zero + step.value / quantise.scale) if isinstance(step, Pad) else step


def quantising(graph: Graph, last: Node) -> Iterator[Neighbour]:
    """Elements that only move, between two nodes that undo each other, may as well move as bytes."""
    if last.op != "QuantizeLinear" or not (quantise := quantise_of(graph, last, last.output)):
        return
    mover = graph.writers.get(last.input(0))
    for moved in movement(graph, mover) if mover and graph.has_images(mover) else ():
        first = graph.writers.get(moved.source)
        if first and first.op == "DequantizeLinear" and quantise_of(graph, first, first.input(0)) == quantise:
            steps = tuple(on_bytes(step, quantise) for step in moved.steps)
            yield Neighbour((last, *moved.nodes, first), first.input(0), steps)
    yield Neighbour((last,), last.input(0), (quantise,))
