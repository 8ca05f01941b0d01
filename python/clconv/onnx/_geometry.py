"""A convolution's attributes, with `auto_pad` and `output_shape` turned into padding."""

from dataclasses import dataclass

from .._layer import per_axis
from ._errors import escaped
from ._graph import Node, Shape

FILTER_INPUTS = {"Conv": 1, "ConvTranspose": 1, "ConvInteger": 1, "QLinearConv": 3}


@dataclass(frozen=True)
class Geometry:
    transposed: bool
    groups: int
    filter: Shape
    stride: Shape
    dilation: Shape
    output_pad: Shape
    pad: Shape
    pad_end: Shape
    y_shape: Shape


def geometry_of(node: Node, x_shape: Shape, w_shape: Shape) -> Geometry:
    operands = f"x of {per_axis(x_shape)} and a filter of {per_axis(w_shape)}"
    rank, transposed, groups = len(x_shape) - 2, node.op == "ConvTranspose", node.scalar("group", 1)
    if rank < 1 or len(w_shape) != len(x_shape) or node.integers("kernel_shape", w_shape[2:]) != w_shape[2:]:
        raise node.error(f"has {operands}, whose axes do not fit each other or its kernel_shape")
    c, k = (w_shape[0], w_shape[1] * groups) if transposed else (w_shape[1] * groups, w_shape[0])
    if groups < 1 or c != x_shape[1] or w_shape[0] % groups:
        raise node.error(f"has {operands}, whose channels do not fit at group={groups}")

    def attribute(name: str, least: int, count: int = rank) -> Shape:
        values = node.integers(name, [least] * count)
        if len(values) != count or min(values) < least:
            raise node.error(f"has {name}={list(values)}, but needs {count} of at least {least}")
        return values

    strides, dilations, pads = attribute("strides", 1), attribute("dilations", 1), attribute("pads", 0, 2 * rank)
    output_pads = attribute("output_padding", 0) if transposed else (0,) * rank
    output_shape = attribute("output_shape", 1) if transposed and node.integers("output_shape") else None
    auto_pad = node.scalar("auto_pad", "NOTSET") or "NOTSET"
    if auto_pad not in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"):
        raise node.error(f"has the unknown auto_pad={escaped(auto_pad)}")
    if auto_pad != "NOTSET" and any(pads):
        raise node.error("has both auto_pad and pads")

    def split(total: int) -> tuple[int, int]:
        """What is lacking, rather than left over, lacks at the end."""
        before = max(total, 0) // 2 if auto_pad == "SAME_UPPER" else (max(total, 0) + 1) // 2
        return before, total - before

    axes = []
    for axis, (size, taps, stride) in enumerate(zip(x_shape[2:], w_shape[2:], strides, strict=True)):
        reach = (taps - 1) * dilations[axis] + 1
        spread = (size - 1) * stride + reach + output_pads[axis]
        before, after = pads[axis], pads[rank + axis]
        if output_shape:
            before, after = split(spread - output_shape[axis])
        elif auto_pad.startswith("SAME"):
            total = spread - size * stride if transposed else (size - 1) // stride * stride + reach - size
            before, after = split(max(total, 0))
        out = spread - before - after if transposed else (size + before + after - reach) // stride + 1
        if out < 1:
            raise node.error(f"has no output from {operands}: give larger sizes")
        axes.append((before, after, out))
    pad, pad_end, outs = zip(*axes, strict=True)
    y_shape = (x_shape[0], k, *outs)
    return Geometry(transposed, groups, w_shape[2:], strides, dilations, output_pads, pad, pad_end, y_shape)
