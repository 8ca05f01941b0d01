"""Recognises the neighbours that change values: factors, sums, normalisations and activations."""

import math
from collections.abc import Iterator

import numpy as np

from ._formulas import expression_of
from ._graph import FLOATS, Array, Graph, Node
from ._steps import Activation, Affine, Neighbour, Normalise, Step, Sum

PLAIN_ACTIVATIONS = {"Relu", "Sigmoid", "Tanh", "HardSwish", "Mish", "Softplus"}
NORMALISATIONS = {"BatchNormalization", "GroupNormalization", "InstanceNormalization"}
LARGEST_F32 = float(np.finfo(np.float32).max)


def finite(value: Array | None) -> Array | None:
    return None if value is None or not np.isfinite(reals := value.astype(np.float64)).all() else reals


def per_channel(graph: Graph, name: str, node: Node) -> Array | None:
    """A constant for each channel of the node's output, if it is broadcast along all other axes."""
    value, shape = graph.value(name), graph.shape(node.output)
    if value is None or value.ndim > len(shape) or value.size not in (1, shape[1]):
        return None
    sizes = (1,) * (len(shape) - value.ndim) + value.shape
    return finite(np.broadcast_to(value.ravel(), shape[1])) if value.size == sizes[1] else None


def vectors(graph: Graph, node: Node, *lengths: int) -> list[Array]:
    """All inputs but the first, or none unless each is a constant of one of these lengths."""
    values = [finite(graph.value(name)) for name in node.proto.input[1:]]
    fitting = [value for value in values if value is not None and value.ndim == 1 and value.size in lengths]
    return fitting if len(fitting) == len(values) else []


def binary(graph: Graph, node: Node) -> Iterator[tuple[str, Step]]:
    left, right = node.input(0), node.input(1)
    for x, constant in ((left, right), (right, left)):
        if (value := per_channel(graph, constant, node)) is None:
            continue
        ones, zeros = np.ones_like(value), np.zeros_like(value)
        if node.op in ("Add", "Sum"):
            yield x, Affine(ones, value)
        elif node.op == "Sub":
            yield x, Affine(ones, -value) if x == left else Affine(-ones, value)
        elif node.op == "Mul":
            yield x, Affine(value, zeros)
        elif x == left and value.all():
            yield x, Affine(1 / value, zeros)
    if node.op in ("Add", "Sum") and left != right and graph.shape(left) == graph.shape(right):
        yield left, Sum((left, right))


def clip(low: float, high: float) -> Activation:
    """Exporters write the largest float for an end that is open."""
    if low == 0 and (high == 6 or high >= LARGEST_F32):
        return Activation("relu6" if high == 6 else "relu")
    return Activation("clip", low if low > -LARGEST_F32 else None, high if high < LARGEST_F32 else None)


def activation(graph: Graph, node: Node) -> tuple[Step, ...]:
    channels = graph.shape(node.output)[1]
    match expression_of(graph, node):
        case op, _ if op in PLAIN_ACTIVATIONS:
            return (Activation(op.lower()),)
        case "Gelu", _ if (approximate := node.scalar("approximate", "none")) in ("none", "tanh"):
            return (Activation("gelu" if approximate == "none" else "gelu_tanh"),)
        case "Swish", _ if node.scalar("alpha", 1.0) == 1:
            return (Activation("silu"),)
        case "LeakyRelu", _ if math.isfinite(slope := node.scalar("alpha", 0.01)):
            return (Activation("leaky_relu", slope),)
        case "Elu", _ if math.isfinite(alpha := node.scalar("alpha", 1.0)):
            return (Activation("elu", alpha),)
        case "Clip", [_, float(low), float(high)] if low <= high and low < math.inf and high > -math.inf:
            return (clip(low, high),)
        case "HardSigmoid", [_, float(alpha), float(beta)] if math.isfinite(alpha + beta):
            return Affine(np.full(channels, alpha), np.full(channels, beta)), clip(0, 1)
        case "PRelu", _ if (slopes := per_channel(graph, node.input(1), node)) is not None:
            is_shared = len(set(slopes)) == 1
            return (Activation("leaky_relu", slopes[0]) if is_shared else Activation("prelu", slopes=slopes),)
    return ()


def normalisation(graph: Graph, node: Node, channels: int) -> tuple[Step, ...]:
    """`channels` is a multiple of the node's own, if it was reshaped so that each of these is a group."""
    own, epsilon = graph.shape(node.output)[1], node.scalar("epsilon", 1e-5)
    groups = node.scalar("num_groups", own)
    if groups < 1 or own % groups or channels % own:
        return ()
    match node.op, vectors(graph, node, own, groups):
        case "BatchNormalization", [scale, shift, mean, variance] if (variance + epsilon > 0).all():
            is_training = node.scalar("training_mode", 0) or any(node.proto.output[1:])
            factor = scale / np.sqrt(variance + epsilon)
            return () if is_training else (Affine(factor, shift - mean * factor),)
        case "InstanceNormalization" | "GroupNormalization", [scale, shift]:
            return Normalise(groups, epsilon), Affine(*(np.repeat(one, channels // one.size) for one in (scale, shift)))
    return ()


def arithmetic(graph: Graph, node: Node) -> Iterator[Neighbour]:
    shape = graph.shape(node.output)
    if graph.tensors[node.output].type not in FLOATS:
        return
    if node.op in ("Add", "Sum", "Sub", "Mul", "Div") and len(node.proto.input) == 2:
        yield from (Neighbour((node,), x, (step,)) for x, step in binary(graph, node) if graph.shape(x) == shape)
    elif steps := normalisation(graph, node, shape[1]) if node.op in NORMALISATIONS else activation(graph, node):
        yield Neighbour((node,), node.input(0), steps)


def reshaped_group_norm(graph: Graph, last: Node) -> Iterator[Neighbour]:
    """PyTorch writes a group norm as an instance norm between two reshapes."""
    if nodes := graph.chain(last, "Reshape", "InstanceNormalization", "Reshape"):
        x, grouped, shape = nodes[2].input(0), graph.shape(nodes[1].output), graph.shape(last.output)
        steps = normalisation(graph, nodes[1], shape[1])
        if steps and graph.shape(x) == shape and grouped[0] == shape[0]:
            yield Neighbour(nodes, x, steps)
