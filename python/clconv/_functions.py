"""The public functions. Shapes are N, C, then the spatial axes, whatever the order in memory; N may be left out."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from ._core import Role
from ._execute import execute, on_device
from ._layer import Layer, Padding, PerAxis, epilogue_of, integers, on_each_axis, size_words
from ._options import AnyArray, Epilogue, Options
from ._plans import named_word, per_axis

if TYPE_CHECKING:
    from typing_extensions import Unpack

ArrayT = TypeVar("ArrayT")


def shape_of(array: AnyArray) -> tuple[int, ...]:
    on_device(array)  # refuses what is no array
    return tuple(array.shape)


def checked(options: Mapping[str, Any], kind: type[Options]) -> Epilogue:
    """Refuses unknown keywords, and drops those that are None."""
    for key in options.keys() - kind.__annotations__.keys():
        raise TypeError(f"the keyword argument {key!r} is unknown: there are {', '.join(kind.__annotations__)}")
    return cast(Epilogue, {key: value for key, value in options.items() if value is not None})


def forward(
    words: str, x: ArrayT, w: AnyArray, bias: AnyArray, options: Epilogue, batched: bool, shifts: tuple[int, ...] = ()
) -> ArrayT:
    options = checked(options, Epilogue)
    if bias is not None and len(shape_of(bias)) != 1:
        raise ValueError(f"bias has the shape {shape_of(bias)}, but must have one axis")
    epilogue_words, extras = epilogue_of(bias, options)
    operands = {Role.x: x, Role.w: w} | extras
    return cast(ArrayT, execute(words + epilogue_words, "fwd", operands, options, batched=batched, shifts=shifts)[0])


def conv(
    x: ArrayT,
    w: AnyArray,
    bias: AnyArray | None = None,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    **options: Unpack[Epilogue],
) -> ArrayT:
    """torch.nn.functional.conv1d, conv2d or conv3d, by the rank of w, which is K x C/groups x taps."""
    layer = Layer(shape_of(x), shape_of(w), stride, padding, dilation, groups)
    return forward(layer.words(), x, w, bias, options, layer.batched)


def conv_transpose(
    x: ArrayT,
    w: AnyArray,
    bias: AnyArray | None = None,
    stride: PerAxis = 1,
    padding: Padding = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
    **options: Unpack[Epilogue],
) -> ArrayT:
    """torch.nn.functional.conv_transpose1d, 2d or 3d, by the rank of w, which is C x K/groups x taps."""
    layer = Layer(shape_of(x), shape_of(w), stride, padding, dilation, groups, True, output_padding)
    return forward(layer.words(), x, w, bias, options, layer.batched)


def shift_conv(
    x: ArrayT,
    w: AnyArray,
    bias: AnyArray | None = None,
    stride: PerAxis = 1,
    *,
    window: PerAxis = 3,
    shifts: ArrayLike | None = None,
    edge: Literal["zero", "keep"] = "zero",
    **options: Unpack[Epilogue],
) -> ArrayT:
    """Moves each channel of a 2D image by its own offset, then applies the K x C weights w.

    `shifts` is C x 2 integers in host memory, dh and dw, within the odd `window`. By default the channels take the
    window's positions in turn.
    """
    if len(shape_of(w)) != 2:
        raise ValueError(f"w has the shape {shape_of(w)}, but must be K x C")
    if shifts is not None and np.shape(shifts) != (w.shape[1], 2):
        raise ValueError(f"shifts has the shape {np.shape(shifts)}, but must have {(w.shape[1], 2)}")
    offsets = () if shifts is None else tuple(map(operator.index, np.ravel(shifts)))
    words = f"op=shift {size_words(shape_of(x), 2)} k={w.shape[0]}" + named_word("edge", edge)
    words += f" filter={per_axis(on_each_axis('window', window, 2))}"
    words += f" stride={per_axis(on_each_axis('stride', stride, 2))}"
    return forward(words, x, w, bias, options, len(shape_of(x)) == 4, offsets)


def conv_grad_input(
    input_shape: Sequence[int],
    w: AnyArray,
    dy: ArrayT,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    *,
    transposed: bool = False,
    output_padding: PerAxis = 0,
    **options: Unpack[Options],
) -> ArrayT:
    """The gradient of conv(), or of conv_transpose(), with respect to x: torch.nn.grad.conv2d_input at any rank."""
    x_shape = integers("input_shape", input_shape)
    layer = Layer(x_shape, shape_of(w), stride, padding, dilation, groups, transposed, output_padding)
    operands = {Role.y: dy, Role.w: w}
    (dx,) = execute(layer.words(), "bwd-data", operands, checked(options, Options), batched=layer.batched)
    return cast(ArrayT, dx)


def parameter_gradients(layer: Layer, x: ArrayT, dy: AnyArray, options: Options, bias: bool) -> list[ArrayT]:
    words, operands = f"{layer.words()} bias={int(bias)}", {Role.x: x, Role.y: dy}
    options, also_write = checked(options, Options), (Role.bias,) if bias else ()
    return execute(words, "bwd-weights", operands, options, batched=layer.batched, also_write=also_write)


def conv_grad_weight(
    x: ArrayT,
    weight_shape: Sequence[int],
    dy: AnyArray,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    *,
    transposed: bool = False,
    output_padding: PerAxis = 0,
    **options: Unpack[Options],
) -> ArrayT:
    """The gradient of conv(), or of conv_transpose(), with respect to w: torch.nn.grad.conv2d_weight at any rank."""
    w_shape = integers("weight_shape", weight_shape)
    layer = Layer(shape_of(x), w_shape, stride, padding, dilation, groups, transposed, output_padding)
    return parameter_gradients(layer, x, dy, options, bias=False)[0]


def conv_grad_parameters(
    x: ArrayT,
    weight_shape: Sequence[int],
    dy: AnyArray,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    *,
    transposed: bool = False,
    output_padding: PerAxis = 0,
    **options: Unpack[Options],
) -> tuple[ArrayT, ArrayT]:
    """conv_grad_weight(), and with it the float32 gradient of the bias."""
    w_shape = integers("weight_shape", weight_shape)
    layer = Layer(shape_of(x), w_shape, stride, padding, dilation, groups, transposed, output_padding)
    dw, db = parameter_gradients(layer, x, dy, options, bias=True)
    return dw, db
