"""Arrays that stay on a device, in a context and on an in-order queue of our own."""

from __future__ import annotations

import atexit
import math
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._caches import engine_for, workspaces
from ._forms import Form, type_of
from ._layer import integers


def bytes_of(dense: NDArray[Any]) -> NDArray[np.uint8]:
    return as_strided(dense, (dense.size,), (dense.itemsize,)).view(np.uint8)


def packed(values: NDArray[Any], form: Form) -> NDArray[np.uint8]:
    """The bytes that `values` have in `form`, without a copy if they lie so already."""
    if not form.has_gaps and form._replace(strides=values.strides).steps_like(form.byte_strides):
        return bytes_of(values)[: form.span_bytes]
    memory = np.zeros(form.span_bytes, np.uint8)
    form.view(memory)[...] = values
    if form.span_bytes < values.nbytes and form.view(memory).tobytes() != values.tobytes():
        raise ValueError(f"the strides {form.strides} repeat elements, but the array's values do not repeat")
    return memory


def host_form(values: object) -> Form:
    if not isinstance(values, np.ndarray):
        raise TypeError(f"a {type(values).__name__} is no NumPy array: convert it with numpy.asarray()")
    return Form.of(values)


class Array:
    """An array in a device's memory, which to_device(), empty() and the functions make. Indexing gives a view."""

    __slots__ = ("_buffer", "_form", "_queue", "_start", "_strides")

    def __init__(self, queue: OwnQueue, buffer: _core.Buffer, form: Form, start: int = 0) -> None:
        self._queue, self._buffer, self._form, self._start = queue, buffer, form, start
        self._strides = form.byte_strides

    @property
    def shape(self) -> tuple[int, ...]:
        return self._form.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._form.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, as NumPy's."""
        return self._strides

    @property
    def offset(self) -> int:
        """The bytes before a view's first element."""
        return self._start * self.dtype.itemsize

    @property
    def channels_last(self) -> bool:
        return self._form.channels_last

    @property
    def device(self) -> int:
        """Its index in `clconv devices`, which device= takes."""
        return _core.list_devices().index(self._queue.device)

    def get(self) -> NDArray[Any]:
        """Waits for the work so far, and returns a copy with the same order in memory."""
        if self._form.has_gaps:
            return self._form.view(self._read()).copy("K")
        values = self._form.host_array()
        self._queue.native.read(self._buffer, self.offset, bytes_of(values))
        return values

    def set(self, values: NDArray[Any]) -> None:
        """After the work so far, writes a NumPy array of the same shape and dtype, in whichever order it is."""
        self._form.check("the array", host_form(values))
        with self._queue.lock:  # so that nothing writes between a view's elements meanwhile
            if self._form.has_gaps:
                memory = self._read()
                self._form.view(memory)[...] = values
            else:
                memory = packed(values, self._form)
            self._queue.native.write(self._buffer, self.offset, memory)

    def _read(self) -> NDArray[np.uint8]:
        memory = np.empty(self._form.span_bytes, np.uint8)
        self._queue.native.read(self._buffer, self.offset, memory)
        return memory

    def __getitem__(self, key: object) -> Array:
        form, start = self._form.indexed(key)
        return Array(self._queue, self._buffer, form, self._start + start)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array reaches NumPy only as a copy")
        return np.asarray(self.get(), dtype)

    def __repr__(self) -> str:
        order = ", channels last" if self.channels_last else ""
        return f"<clconv.Array {self.shape} of {self.dtype}{order}, on device {self.device}>"


class OwnQueue:
    """There is one for each device. Its work runs in order, so all of it can share one workspace."""

    def __init__(self, device: int) -> None:
        self.device = device
        self.native = _core.Queue(device)
        self.lock = threading.Lock()

    @property
    def engine(self) -> _core.Engine:
        with _queues_lock:
            return engine_for(self.native.context, self.device)

    def empty(self, form: Form) -> Array:
        if form.span_bytes > sys.maxsize:
            raise MemoryError(f"an array of the shape {form.shape} is larger than any memory")
        return Array(self, self.native.allocate(form.span_bytes), form)

    def upload(self, values: NDArray[Any], form: Form) -> Array:
        return Array(self, self.native.upload(packed(values, form)), form)

    def place(self, array: Array) -> tuple[int, int]:
        return array._buffer.address, array._start

    def finish(self) -> None:
        self.native.finish()

    @contextmanager
    def submission(
        self, workspace_bytes: int, used: Iterable[Array], written: Iterable[Array]
    ) -> Iterator[_core.Submission]:
        with self.lock:  # so that the launches of two threads do not alternate
            size, workspace = workspaces.get(self.native.context, (0, None))
            if size < workspace_bytes:
                workspace = self.native.allocate(workspace_bytes)
                workspaces[self.native.context] = workspace_bytes, workspace
            yield _core.Submission(self.native.address, workspace.address if workspace else 0, ())
        self.native.flush()


_queues: dict[int, OwnQueue] = {}
_queues_lock = threading.Lock()


def own_queue(selector: str | int | None) -> OwnQueue:
    device = _core.find_device("" if selector is None else str(selector))
    with _queues_lock:
        if device not in _queues:
            _queues[device] = OwnQueue(device)
        return _queues[device]


def queue_of(array: Array) -> OwnQueue:
    return array._queue


def to_device(values: NDArray[Any], *, channels_last: bool | None = None, device: str | int | None = None) -> Array:
    """A copy of a NumPy array. Unless told, it has its channels last in memory if `values` has."""
    form = host_form(values)
    if channels_last is not None:
        form = Form.dense(form.type, form.shape, channels_last)
    return own_queue(device).upload(values, form)


def empty(
    shape: int | Sequence[int],
    dtype: DTypeLike = np.float32,
    *,
    channels_last: bool = False,
    device: str | int | None = None,
) -> Array:
    """An array that holds anything until it is written."""
    sizes = integers("shape", shape)
    if any(size < 0 for size in sizes):
        raise ValueError(f"shape={shape} has a negative size")
    return own_queue(device).empty(Form.dense(type_of(np.dtype(dtype)), sizes, channels_last))


def synchronize() -> None:
    """Waits for all work on clconv's own arrays, as is needed to time it."""
    for queue in list(_queues.values()):
        queue.finish()


atexit.register(synchronize)  # a driver that still works or compiles may not survive the exit
