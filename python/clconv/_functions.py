"""The public functions. Shapes are N, C, then the spatial axes, whatever the order in memory; N may be left out."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._call import Call
from ._core import Role
from ._keywords import Keywords, checked, named_word
from ._layer import Layer, integers, on_each_axis, per_axis, shift_offsets, size_words
from ._options import AnyArray, Epilogue, Options, Padding, PerAxis, Prologue
from ._queues import kind_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

ArrayT = TypeVar("ArrayT")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

# For each public function, the one that describes its call without running it. Plan and Sequence take those.
DESCRIPTIONS: dict[Callable[..., Any], Callable[..., Call[Any]]] = {}


def runs(describe: Callable[Arguments, Call[Result]]) -> Callable[Arguments, Result]:
    """Makes a function that describes a call into one that runs it."""

    @functools.wraps(describe)
    def function(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return describe(*arguments, **keywords).run()

    described = inspect.signature(describe)
    result = described.return_annotation.removeprefix("Call[").removesuffix("]")
    vars(function)["__signature__"] = described.replace(return_annotation=result)  # for help()
    DESCRIPTIONS[function] = describe
    return function


def shape_of(array: AnyArray) -> tuple[int, ...]:
    kind_of(array)  # refuses what is no array
    return tuple(array.shape)


def forward(
    words: str, x: ArrayT, w: AnyArray, bias: AnyArray, options: Keywords, batched: bool, shifts: tuple[int, ...] = ()
) -> Call[ArrayT]:
    operands = {Role.x: x, Role.w: w}
    if bias is not None:
        if len(shape_of(bias)) != 1:
            raise ValueError(f"bias has the shape {shape_of(bias)}, but must have one axis")
        operands[Role.bias] = bias
    return Call.of_layer(words, "fwd", operands, checked(options, Epilogue.__annotations__), batched, shifts)


@runs
def conv(
    x: ArrayT,
    w: AnyArray,
    bias: AnyArray | None = None,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    **options: Unpack[Epilogue],
) -> Call[ArrayT]:
    """torch.nn.functional.conv1d, conv2d or conv3d, by the rank of w, which is K x C/groups x taps."""
    layer = Layer(shape_of(x), shape_of(w), stride, padding, dilation, groups)
    return forward(layer.words(), x, w, bias, options, layer.batched)


@runs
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
) -> Call[ArrayT]:
    """torch.nn.functional.conv_transpose1d, 2d or 3d, by the rank of w, which is C x K/groups x taps."""
    layer = Layer(shape_of(x), shape_of(w), stride, padding, dilation, groups, True, output_padding)
    return forward(layer.words(), x, w, bias, options, layer.batched)


@runs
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
) -> Call[ArrayT]:
    """Moves each channel of a 2D image by its own offset, then applies the K x C weights w.

    `shifts` is C x 2 integers in host memory, dh and dw, within the odd `window`. By default the channels take the
    window's positions in turn.
    """
    if len(shape_of(w)) != 2:
        raise ValueError(f"w has the shape {shape_of(w)}, but must be K x C")
    if shifts is not None and np.shape(shifts) != (w.shape[1], 2):
        raise ValueError(f"shifts has the shape {np.shape(shifts)}, but must have {(w.shape[1], 2)}")
    words = f"op=shift {size_words(shape_of(x), 2)} k={w.shape[0]} {named_word('edge', edge)}"
    words += f" filter={per_axis(on_each_axis('window', window, 2))}"
    words += f" stride={per_axis(on_each_axis('stride', stride, 2))}"
    return forward(words, x, w, bias, options, len(shape_of(x)) == 4, shift_offsets(shifts))


@runs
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
) -> Call[ArrayT]:
    """The gradient of conv(), or of conv_transpose(), with respect to x: torch.nn.grad.conv2d_input at any rank."""
    x_shape = integers("input_shape", input_shape)
    layer = Layer(x_shape, shape_of(w), stride, padding, dilation, groups, transposed, output_padding)
    known = checked(options, Options.__annotations__)
    return Call.of_layer(layer.words(), "bwd-data", {Role.y: dy, Role.w: w}, known, layer.batched)


def parameter_gradients(layer: Layer, x: AnyArray, dy: AnyArray, options: Keywords, bias: bool) -> Call[Any]:
    words, known = f"{layer.words()} bias={int(bias)}", checked(options, Prologue.__annotations__)
    return Call.of_layer(words, "bwd-weights", {Role.x: x, Role.y: dy}, known, layer.batched)


@runs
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
    **options: Unpack[Prologue],
) -> Call[ArrayT]:
    """The gradient of conv(), or of conv_transpose(), with respect to w: torch.nn.grad.conv2d_weight at any rank."""
    w_shape = integers("weight_shape", weight_shape)
    layer = Layer(shape_of(x), w_shape, stride, padding, dilation, groups, transposed, output_padding)
    return parameter_gradients(layer, x, dy, options, bias=False)


@runs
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
    **options: Unpack[Prologue],
) -> Call[tuple[ArrayT, ArrayT]]:
    """conv_grad_weight(), and with it the float32 gradient of the bias."""
    w_shape = integers("weight_shape", weight_shape)
    layer = Layer(shape_of(x), w_shape, stride, padding, dilation, groups, transposed, output_padding)
    return parameter_gradients(layer, x, dy, options, bias=True)
