"""PyTorch's arguments as clconv's problem words."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from ._core import Role
from ._options import AnyArray, Epilogue
from ._plans import named_word, per_axis, type_of

PerAxis: TypeAlias = int | Sequence[int]
Padding: TypeAlias = int | Sequence[int | tuple[int, int]] | Literal["same", "valid"]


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


def epilogue_of(bias: AnyArray | None, options: Epilogue) -> tuple[str, dict[Role, AnyArray]]:
    """The words and the arrays of what follows the sum."""
    if "residual" in options and "post_residual" in options:
        raise TypeError("residual= and post_residual= exclude each other: give one")
    activation = options.get("activation", "prelu" if "slopes" in options else "none")
    if ("slopes" in options) != (activation == "prelu"):
        raise TypeError("activation='prelu' and slopes= go together: give both, or neither")
    words = named_word("act", activation)
    if "negative_slope" in options:
        if activation != "leaky_relu":
            raise TypeError("negative_slope= is for activation='leaky_relu'")
        words += f" act_param={float(options['negative_slope'])}"
    arrays = {}
    for role, array, word in (
        (Role.bias, bias, " bias=1"),
        (Role.scales, options.get("scales"), " scales=1"),
        (Role.slopes, options.get("slopes"), ""),
        (Role.residual, options.get("residual"), " residual=pre"),
        (Role.residual, options.get("post_residual"), " residual=post"),
    ):
        if array is not None:
            arrays[role] = array
            words += word
    if bias is not None:
        words += f" bias_type={type_of(bias.dtype).name}"
    return words, arrays
