"""Arrays without their data: types, shapes and strides."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._core import Type
from ._options import AnyArray

# NumPy knows bfloat16 once ml_dtypes is imported.
DTYPE_NAMES = {
    Type.f32: "float32",
    Type.f16: "float16",
    Type.bf16: "bfloat16",
    Type.i8: "int8",
    Type.u8: "uint8",
    Type.i32: "int32",
}
BYTES = (Type.i8, Type.u8)


@cache
def type_of(dtype: np.dtype[Any]) -> Type:
    for element, name in DTYPE_NAMES.items():
        if dtype.name == name and dtype.isnative:
            return element
    advice = "convert with .astype() to float32, float16 or bfloat16"
    if dtype.kind in "iu":
        advice = "convert with .astype() to float32, or to int8 or uint8 only if every value is within its range"
    raise TypeError(f"the dtype {dtype} is not supported: {advice}")


@cache
def dtype_of(element: Type) -> np.dtype[Any]:
    try:
        return np.dtype(DTYPE_NAMES[element])
    except TypeError:
        raise TypeError("NumPy has no bfloat16 of its own: import ml_dtypes first") from None


def conversion_advice(given: Type, wanted: Type) -> str:
    """Never a bare cast to or from a byte, which turns 200 into -56, or takes a quantised value for a real one."""
    if wanted in BYTES and given in BYTES:
        return f"a cast would change its values, so make the layer for {DTYPE_NAMES[given]}, or quantise it anew"
    if wanted in BYTES:
        return "quantise it with a scale and a zero point, or use one float type for x and w"
    if given in BYTES:
        return "convert it with .astype(), then take off its zero point and apply its scale, if it has them"
    return "give an array of that type" if wanted == Type.i32 else "convert it with .astype()"


class Form(NamedTuple):
    """The strides are in elements."""

    type: Type
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def dense(element: Type, shape: Sequence[int], channels_last: bool = False) -> "Form":
        fastest_first = list(reversed(range(len(shape))))
        if channels_last and len(shape) > 2:
            fastest_first = [1, *fastest_first[:-2], 0]
        strides, step = [0] * len(shape), 1
        for axis in fastest_first:
            strides[axis] = step
            step *= max(shape[axis], 1)
        return Form(element, tuple(shape), tuple(strides))

    @staticmethod
    def of(array: AnyArray) -> "Form":
        """On the device. A NumPy array goes there without gaps, with its channels last if it has them so already."""
        if isinstance(array, np.ndarray):
            last = array.ndim > 2 and not array.flags.c_contiguous and np.moveaxis(array, 1, -1).flags.c_contiguous
            return Form.dense(type_of(array.dtype), array.shape, last)
        return Form.strided(array.dtype, tuple(array.shape), tuple(array.strides))

    @staticmethod
    @lru_cache(maxsize=4096)  # each call asks several times for each array
    def strided(dtype: np.dtype[Any], shape: tuple[int, ...], byte_strides: tuple[int, ...]) -> "Form":
        if any(stride % dtype.itemsize for stride in byte_strides):
            raise ValueError(f"the strides {byte_strides} are not whole elements of {dtype}: copy the array")
        return Form(type_of(dtype), shape, tuple(stride // dtype.itemsize for stride in byte_strides))

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self.type)

    @property
    def byte_strides(self) -> tuple[int, ...]:
        size = self.dtype.itemsize
        return tuple(stride * size for stride in self.strides)

    @property
    def span_bytes(self) -> int:
        """From the first element to the last, gaps included."""
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        return 0 if 0 in self.shape else (last + 1) * self.dtype.itemsize

    @property
    def has_gaps(self) -> bool:
        return self.span_bytes > math.prod(self.shape) * self.dtype.itemsize

    @property
    def channels_last(self) -> bool:
        pixel_strides = [stride for size, stride in zip(self.shape[2:], self.strides[2:], strict=True) if size > 1]
        return bool(pixel_strides) and self.shape[1] > 1 and self.strides[1] < min(pixel_strides)

    def steps_like(self, strides: Sequence[int]) -> bool:
        steps = zip(self.shape, self.strides, strides, strict=True)
        return (
            self.strides == strides or 0 in self.shape or all(size == 1 or own == other for size, own, other in steps)
        )

    def check(self, name: str, given: "Form", where: str = "") -> None:
        """Refuses another shape or type."""
        if given.shape != self.shape:
            raise ValueError(f"{name} has the shape {given.shape}, but must have {self.shape}{where}")
        if given.type != self.type:
            advice = conversion_advice(given.type, self.type)
            raise TypeError(f"{name} is {given.dtype}, but must be {self.dtype}: {advice}")

    def view(self, memory: NDArray[np.uint8]) -> NDArray[Any]:
        """The elements in `span_bytes` of host memory."""
        return np.ndarray(self.shape, self.dtype, memory, strides=self.byte_strides)

    def host_array(self) -> NDArray[Any]:
        if self.has_gaps:
            return self.view(np.empty(self.span_bytes, np.uint8))
        return np.ndarray(self.shape, self.dtype, strides=self.byte_strides)

    def indexed(self, key: object) -> tuple["Form", int]:
        """NumPy's basic indexing. Also gives the first element's distance from that of this form."""
        items: list[Any] = list(key) if isinstance(key, tuple) else [key]
        if not all(item is None or item is ... or isinstance(item, slice) or is_index(item) for item in items):
            raise TypeError("a device array takes only integers, slices, None and ... as indices: get() it for more")
        spare = len(self.shape) - sum(item is not None and item is not ... for item in items)
        if spare < 0 or items.count(...) > 1:
            raise IndexError(f"{key} has too many indices for the shape {self.shape}")
        rest = items.index(...) if ... in items else len(items)
        items[rest : rest + 1] = [slice(None)] * spare

        axes, start = zip(self.shape, self.strides, strict=True), 0
        kept: list[tuple[int, int]] = []
        for item in items:
            size, stride = (1, 1) if item is None else next(axes)
            if is_index(item) and not -size <= item < size:
                raise IndexError(f"the index {item} is outside an axis of {size}")
            taken = range(size)[slice(None) if item is None else item]
            if isinstance(taken, int):
                start += taken * stride
            elif taken.step < 0:
                raise ValueError("a device array cannot be reversed: give a positive step")
            else:
                start += taken.start * stride
                kept.append((len(taken), stride * taken.step if len(taken) > 1 else stride))
        return Form(self.type, tuple(size for size, _ in kept), tuple(stride for _, stride in kept)), start


def is_index(item: object) -> bool:
    return isinstance(item, int | np.integer) and not isinstance(item, bool)
