"""PyOpenCL arrays: a call is enqueued on the caller's queue, with no copy and no wait."""

import math
from collections.abc import Iterable

import pyopencl as cl
from pyopencl.array import Array

from . import _core
from ._core import Role
from ._plans import Form, engine_for

DEFAULT_ALIGNMENT = 16


def buffer_of(array: Array) -> int:
    if array.base_data is None:
        return 0
    if not isinstance(array.base_data, cl.MemoryObjectHolder):
        raise TypeError("an array in shared virtual memory is not supported: allocate it in a buffer")
    return array.base_data.int_ptr


class DeviceArrays:
    def __init__(self, first: Array, queue: cl.CommandQueue | None) -> None:
        queue = queue or first.queue
        if queue is None:
            raise ValueError("the array has no queue: give queue=, or call its with_queue()")
        self.queue = queue
        self.allocator = first.allocator
        self.engine = engine_for(queue.context.int_ptr, queue.device.int_ptr)

    def usable(self, array: Array) -> Array:
        return array

    def alignment_words(self, arrays: Iterable[Array]) -> str:
        return f" align={math.gcd(DEFAULT_ALIGNMENT, *(array.offset for array in arrays))}"

    def empty(self, form: Form) -> Array:
        return Array(self.queue, form.shape, form.dtype, strides=form.byte_strides, allocator=self.allocator)

    def workspace(self, size: int) -> Array:
        # A pool gives the memory out again while our work is pending, which only an in-order queue makes safe.
        in_order = not self.queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        return Array(self.queue, (size,), "uint8", allocator=self.allocator if in_order else None)

    def run(
        self, plan: _core.Plan, operands: dict[Role, Array], results: dict[Role, Array], alpha: float, beta: float
    ) -> None:
        arrays = operands | results
        places = {role: (buffer_of(array), array.offset // array.dtype.itemsize) for role, array in arrays.items()}
        pending = [event for array in arrays.values() for event in array.events]
        wait_for = [event.int_ptr for event in pending]
        workspace = self.workspace(plan.workspace_bytes) if plan.workspace_bytes else None
        scratch = 0 if workspace is None else buffer_of(workspace)
        done = cl.Event.from_int_ptr(plan.enqueue(self.queue.int_ptr, places, scratch, wait_for, alpha, beta), False)
        for array in results.values():
            array.add_event(done)
