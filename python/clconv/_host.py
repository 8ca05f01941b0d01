"""NumPy arrays: each call copies them to the device, waits, and copies the results back."""

import atexit
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from . import _core
from ._core import Role
from ._plans import Form, engine_for

_queues: dict[int, _core.HostQueue] = {}
_queues_lock = threading.Lock()
atexit.register(_queues.clear)


def bytes_of(dense: NDArray[Any]) -> NDArray[np.uint8]:
    return as_strided(dense, (dense.size,), (dense.itemsize,)).view(np.uint8)


class HostArrays:
    def __init__(self, device_name: str) -> None:
        device = _core.find_device(device_name)
        with _queues_lock:
            if device not in _queues:
                _queues[device] = _core.HostQueue(device)
            self.queue = _queues[device]
            self.engine = engine_for(self.queue.context, device)

    def usable(self, array: NDArray[Any]) -> NDArray[Any]:
        """The array itself if it has no gaps, in either order of channels and pixels, or else a copy."""
        dense = array.flags.c_contiguous or (array.ndim > 2 and np.moveaxis(array, 1, -1).flags.c_contiguous)
        return array if dense else np.ascontiguousarray(array)

    def alignment_words(self, arrays: Iterable[NDArray[Any]]) -> str:
        return ""

    def empty(self, form: Form) -> NDArray[Any]:
        return np.ndarray(form.shape, form.dtype, strides=form.byte_strides)

    def run(
        self,
        plan: _core.Plan,
        operands: dict[Role, NDArray[Any]],
        results: dict[Role, NDArray[Any]],
        alpha: float,
        beta: float,
    ) -> None:
        if not all(array.flags.writeable for array in results.values()):
            raise ValueError("out is read-only: give an array that can be written")
        operand_bytes = {role: bytes_of(array) for role, array in operands.items()}
        result_bytes = {role: bytes_of(array) for role, array in results.items()}
        self.queue.run(plan, operand_bytes, result_bytes, alpha, beta)
