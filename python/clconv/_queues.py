"""The three kinds of arrays, and the queue on which each is worked on."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import Array, OwnQueue, own_queue, queue_of
from ._forms import Form
from ._options import AnyArray

Kind = Literal["NumPy", "clconv", "PyOpenCL"]


class Queue(Protocol):
    @property
    def engine(self) -> _core.Engine: ...
    def empty(self, form: Form, /) -> AnyArray: ...
    def upload(self, values: NDArray[Any], form: Form, /) -> AnyArray: ...
    def finish(self) -> None: ...

    def place(self, array: AnyArray, /) -> tuple[int, int]:
        """The array's buffer, and its offset in elements."""

    def submission(
        self, workspace_bytes: int, used: Iterable[AnyArray], written: Iterable[AnyArray], /
    ) -> AbstractContextManager[_core.Submission]:
        """For one piece of work, which comes after the earlier work on `used`, and before the later on `written`."""


def device_kind(value: object) -> Kind | None:
    if isinstance(value, Array):
        return "clconv"
    pyopencl_array = sys.modules.get("pyopencl.array")
    return "PyOpenCL" if pyopencl_array is not None and isinstance(value, pyopencl_array.Array) else None


def kind_of(array: object) -> Kind:
    kind = "NumPy" if isinstance(array, np.ndarray) else device_kind(array)
    if kind is None:
        raise TypeError(
            f"a {type(array).__name__} is no NumPy, clconv or PyOpenCL array: convert it with numpy.asarray()"
        )
    return kind


def common_kind(arrays: Iterable[AnyArray]) -> Kind | None:
    kinds = sorted({kind_of(array) for array in arrays})
    if len(kinds) > 1:
        module = "pyopencl.array" if "PyOpenCL" in kinds else "clconv"
        raise TypeError(f"{' and '.join(kinds)} arrays are mixed: move them all with {module}.to_device()")
    return kinds[0] if kinds else None


def queue_for(arrays: list[AnyArray], options: Mapping[str, Any]) -> Queue:
    """That of the first array, or else the one that device= or queue= names."""
    kind = common_kind(arrays) or ("PyOpenCL" if "queue" in options else "NumPy")
    if "device" in options and kind != "NumPy":
        raise TypeError(f"device= is for NumPy arrays: {kind} arrays run where they are")
    if kind == "PyOpenCL":
        from ._pyopencl import CallersQueue

        queue = options["queue"] if "queue" in options else arrays[0].queue
        return CallersQueue(queue, arrays[0].allocator if arrays else None)
    if "queue" in options:
        raise TypeError("queue= is for PyOpenCL arrays: choose where others go with device=")
    return own_queue(options.get("device")) if kind == "NumPy" else queue_of(arrays[0])


def check_kind(queue: Queue, arrays: Iterable[AnyArray]) -> None:
    """For a plan or a sequence, which stays on the queue that it was made for."""
    kind, made_for = common_kind(arrays), ("NumPy", "clconv") if isinstance(queue, OwnQueue) else ("PyOpenCL",)
    if kind not in (None, *made_for):
        raise TypeError(f"this was made for {' or '.join(made_for)} arrays, but is given {kind} arrays")
