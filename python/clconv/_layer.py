"""A layer's geometry in PyTorch's arguments, as clconv's problem words."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ._options import Padding, PerAxis


def per_axis(values: Iterable[int]) -> str:
    return "x".join(map(str, values))


def items_of(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) else [value]


def integers(name: str, value: PerAxis) -> list[int]:
    try:
        return [operator.index(item) for item in items_of(value)]
    except TypeError:
        raise TypeError(f"{name} must be an integer or a tuple of integers") from None


def on_each_axis(name: str, value: PerAxis, rank: int) -> list[int]:
    values = integers(name, value)
    if len(values) not in (1, rank):
        raise ValueError(f"{name}={value} has {len(values)} values: give one, or {rank} for the {rank} spatial axes")
    return values * (rank // len(values))


def shift_offsets(shifts: Any) -> tuple[int, ...]:
    """dh and dw for each channel in turn."""
    pairs = [] if shifts is None else [integers("shifts", pair) for pair in items_of(shifts)]
    if any(len(pair) != 2 or max(map(abs, pair)) >= 2**31 for pair in pairs):
        raise ValueError("shifts must hold a pair of small integers, dh and dw, for each channel")
    return tuple(offset for pair in pairs for offset in pair)


def size_words(x_shape: Sequence[int], rank: int) -> str:
    if len(x_shape) not in (rank + 1, rank + 2):
        raise ValueError(f"x has the shape {tuple(x_shape)}, but needs a batch, channels and {rank} spatial axes")
    batch = x_shape[0] if len(x_shape) == rank + 2 else 1
    return f"n={batch} c={x_shape[-rank - 1]} in={per_axis(x_shape[-rank:])}"


class Layer(NamedTuple):
    x_shape: Sequence[int]
    w_shape: Sequence[int]
    stride: PerAxis
    padding: Padding
    dilation: PerAxis
    groups: int
    transposed: bool = False
    output_padding: PerAxis = 0

    @property
    def rank(self) -> int:
        if not 3 <= len(self.w_shape) <= 5:
            raise ValueError(f"w has the shape {tuple(self.w_shape)}, but needs two channel axes and 1 to 3 more")
        return len(self.w_shape) - 2

    @property
    def batched(self) -> bool:
        return len(self.x_shape) == len(self.w_shape)

    def pads(self) -> tuple[list[int], list[int]]:
        """Before and after each axis."""
        if not isinstance(self.padding, str):
            pairs = [integers("padding", item) for item in items_of(self.padding)]
            if any(len(pair) not in (1, 2) for pair in pairs):
                raise ValueError(f"padding={self.padding} must hold a number or a (before, after) pair for each axis")
            before, after = [pair[0] for pair in pairs], [pair[-1] for pair in pairs]
            return on_each_axis("padding", before, self.rank), on_each_axis("padding", after, self.rank)
        if self.padding == "valid":
            return [0], [0]
        if self.padding != "same":
            raise ValueError(f"padding={self.padding!r} is unknown: give numbers, 'same' or 'valid'")
        if self.transposed or set(on_each_axis("stride", self.stride, self.rank)) != {1}:
            raise ValueError("padding='same' is not for strided or transposed layers: give numbers")
        dilations = on_each_axis("dilation", self.dilation, self.rank)
        totals = [dilation * (taps - 1) for dilation, taps in zip(dilations, self.w_shape[2:], strict=True)]
        return [total // 2 for total in totals], [total - total // 2 for total in totals]

    def words(self) -> str:
        groups = operator.index(self.groups)
        before, after = self.pads()
        axes = {"stride": self.stride, "dilation": self.dilation, "output_pad": self.output_padding}
        words = [size_words(self.x_shape, self.rank), f"filter={per_axis(self.w_shape[2:])} groups={groups}"]
        channels, taken = self.x_shape[-self.rank - 1], self.w_shape[0] if self.transposed else self.w_shape[1] * groups
        if channels != taken:
            raise ValueError(f"x has {channels} channels, but w of {tuple(self.w_shape)} takes {taken} at {groups=}")
        words.append(f"k={self.w_shape[1] * groups} transposed=1" if self.transposed else f"k={self.w_shape[0]}")
        words.append(f"pad={per_axis(before)} pad_end={per_axis(after)}")
        words += [f"{key}={per_axis(on_each_axis(key, value, self.rank))}" for key, value in axes.items()]
        return " ".join(words)
