"""Recognises the neighbours that only move elements: padding, resizing and the pixel shuffle."""

from collections.abc import Iterator

import numpy as np

from ._formulas import operand_of
from ._graph import Graph, Node, Shape
from ._steps import Nearest, Neighbour, Pad, Reorder, Shuffle, Step

PAD_MODES = {"constant": "zeros", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}
CENTRED = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel")


def padding(graph: Graph, node: Node) -> Iterator[Neighbour]:
    rank = len(graph.shape(node.output))
    pads = graph.value(node.input(1)) if node.input(1) else np.array(node.integers("pads"))
    value = operand_of(graph, node.input(2)) if node.input(2) else node.scalar("value", 0.0)
    axes = graph.value(node.input(3)) if node.input(3) else np.arange(rank)
    mode = PAD_MODES.get(node.scalar("mode", "constant"))
    if pads is None or axes is None or isinstance(value, str) or not mode or pads.size != 2 * axes.size:
        return
    ends = np.zeros((2, rank), np.int64)
    ends[:, axes] = pads.reshape(2, -1)
    if not ends[:, :2].any():
        before, after = map(tuple, ends[:, 2:].tolist())
        yield Neighbour((node,), node.input(0), (Pad(mode, before, after, value),))


def repeats(transformation: str, rounding: str, factor: int) -> bool:
    """Whether element i of an axis that grows by a whole factor is element i // factor of the operand."""
    if transformation in CENTRED:
        return rounding in ("round_prefer_floor", "round_prefer_ceil")
    if transformation == "asymmetric":
        return rounding == "floor" or (rounding == "round_prefer_floor" and factor <= 2)
    return transformation == "tf_half_pixel_for_nn" and rounding == "floor"


def resizing(graph: Graph, node: Node) -> Iterator[Neighbour]:
    if graph.opset < 11 or node.op == "Upsample":
        scales, transformation, rounding = node.input(1), "asymmetric", "floor"
    else:
        scales = node.input(2)
        transformation = node.scalar("coordinate_transformation_mode", "half_pixel")
        rounding = node.scalar("nearest_mode", "round_prefer_floor")
    # The positions follow from the scales, of which the sizes are only a rounding.
    given = graph.value(scales) if scales else np.array(node.reals("scales"))
    if given is None or (given != np.floor(given)).any() or node.scalar("mode", "nearest") != "nearest":
        return
    if node.scalar("keep_aspect_ratio_policy", "stretch") != "stretch":
        return
    factors, rests = zip(*map(divmod, graph.shape(node.output), graph.shape(node.input(0))), strict=True)
    if factors[:2] == (1, 1) and not any(rests) and repeats(transformation, rounding, max(factors)):
        yield Neighbour((node,), node.input(0), (Nearest(factors[2:]),))


def shuffle_steps(mode: str, channels: int, factor: int) -> tuple[Step, ...]:
    """`channels` counts the result's. CRD is PyTorch's order, and DCR has the channel as its fastest digit."""
    if mode == "CRD" or channels == 1:
        return (Shuffle(factor),)
    return Reorder(np.arange(channels * factor**2).reshape(-1, channels).T.ravel()), Shuffle(factor)


def reshaped_shuffle(graph: Graph, last: Node) -> Iterator[Neighbour]:
    nodes = graph.chain(last, "Reshape", "Transpose", "Reshape")
    if not nodes or not len(graph.shape(x := nodes[2].input(0))) == len(graph.shape(last.output)) == 4:
        return
    (n, k, height, width), (_, c, tall, _) = graph.shape(x), graph.shape(last.output)
    r = tall // height
    forms: dict[tuple[Shape, Shape], str] = {
        ((n, c, r, r, height, width), (0, 1, 4, 2, 5, 3)): "CRD",
        ((n, r, r, c, height, width), (0, 3, 4, 1, 5, 2)): "DCR",
    }
    mode = forms.get((graph.shape(nodes[2].output), nodes[1].integers("perm")))
    if mode and k == c * r * r and graph.shape(last.output) == (n, c, height * r, width * r):
        yield Neighbour(nodes, x, shuffle_steps(mode, c, r))


def movement(graph: Graph, node: Node) -> Iterator[Neighbour]:
    match node.op:
        case "Identity":
            yield Neighbour((node,), node.input(0), ())
        case "Pad":
            yield from padding(graph, node)
        case "Resize" | "Upsample":
            yield from resizing(graph, node)
        case "DepthToSpace" if (mode := node.scalar("mode", "DCR")) in ("CRD", "DCR"):
            channels, factor = graph.shape(node.output)[1], node.scalar("blocksize", 1)
            if channels * factor**2 == graph.shape(node.input(0))[1]:
                yield Neighbour((node,), node.input(0), shuffle_steps(mode, channels, factor))
        case "Reshape":
            yield from reshaped_shuffle(graph, node)
