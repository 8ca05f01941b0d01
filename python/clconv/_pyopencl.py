"""PyOpenCL arrays: work is enqueued on the caller's queue, with no copy and no wait."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from . import _core
from ._array import packed
from ._caches import engine_for
from ._forms import Form


class CallersQueue:
    def __init__(self, queue: cl.CommandQueue | None, allocator: Any) -> None:
        if queue is None:
            raise ValueError("the array has no queue: give queue=, or call its with_queue()")
        if not isinstance(queue, cl.CommandQueue):
            raise TypeError(f"queue= is a {type(queue).__name__}, but must be a pyopencl.CommandQueue")
        self.queue = queue
        self.allocator = allocator
        self.engine = engine_for(queue.context.int_ptr, queue.device.int_ptr)

    def empty(self, form: Form) -> Array:
        size = form.span_bytes
        data = None
        if form.has_gaps:  # PyOpenCL would allocate for the elements alone
            data = (
                self.allocator(size) if self.allocator else cl.Buffer(self.queue.context, cl.mem_flags.READ_WRITE, size)
            )
        return Array(self.queue, form.shape, form.dtype, strides=form.byte_strides, allocator=self.allocator, data=data)

    def upload(self, values: NDArray[Any], form: Form) -> Array:
        data = cl.Buffer(self.queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=packed(values, form))
        return Array(self.queue, form.shape, form.dtype, strides=form.byte_strides, data=data)

    def place(self, array: Array) -> tuple[int, int]:
        if array.base_data is None:
            return 0, 0
        if not isinstance(array.base_data, cl.MemoryObjectHolder):
            raise TypeError("an array in shared virtual memory is not supported: allocate it in a buffer")
        return array.base_data.int_ptr, array.offset // array.dtype.itemsize

    def finish(self) -> None:
        self.queue.finish()

    def workspace(self, size: int) -> Array:
        # A pool gives the memory out again while our work is pending, which only an in-order queue makes safe.
        in_order = not self.queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        return Array(self.queue, (size,), "uint8", allocator=self.allocator if in_order else None)

    @contextmanager
    def submission(
        self, workspace_bytes: int, used: Iterable[Array], written: Iterable[Array]
    ) -> Iterator[_core.Submission]:
        pending = [event for array in used for event in array.events]
        workspace = self.workspace(workspace_bytes) if workspace_bytes else None
        scratch = 0 if workspace is None else self.place(workspace)[0]
        submission = _core.Submission(self.queue.int_ptr, scratch, [event.int_ptr for event in pending])
        yield submission
        done = cl.Event.from_int_ptr(submission.take_event(), False)
        for array in written:
            array.add_event(done)
