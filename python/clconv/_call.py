"""One pass of a layer on arrays of any kind, before it is run, planned or recorded."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._caches import plan_for
from ._core import Role
from ._forms import Form
from ._keywords import Keywords, checked, further_arrays, keyword_words
from ._options import AnyArray
from ._queues import Queue, common_kind, device_kind, queue_for
from ._signature import ZERO_POINTS, Request, Signature

RESULT_OF_PASS = {"fwd": Role.y, "bwd-data": Role.x, "bwd-weights": Role.w}
BATCHED = (Role.x, Role.y, Role.residual, Role.in_scales, Role.in_shifts)
DEFAULT_ALIGNMENT = 16

Result = TypeVar("Result", covariant=True)


def typed_zero_points(role: Role, values: NDArray[Any], form: Form) -> NDArray[Any]:
    name, limits = ZERO_POINTS[role], np.iinfo(form.dtype)
    if values.dtype.kind not in "iu":
        raise TypeError(f"{name} must be an integer, or an array of integers")
    if values.ndim > 1 or values.size not in (1, *form.shape):
        raise ValueError(f"{name} has the shape {values.shape}, but must have {form.shape}")
    if int(values.min()) < limits.min or int(values.max()) > limits.max:
        raise ValueError(f"{name} must be in {limits.min}..{limits.max}, since its tensor is {form.dtype}")
    return np.broadcast_to(values.astype(form.dtype), form.shape)


@dataclass(frozen=True)
class Call(Generic[Result]):
    words: str  # without the arrays' strides and alignment
    arrays: Mapping[Role, AnyArray]  # of one kind, x or dy first, and each with its batch axis
    zero_points: Mapping[Role, NDArray[Any]]  # those in host memory, which go with arrays of any kind
    options: Keywords
    batched: bool = True
    shifts: tuple[int, ...] = ()

    @staticmethod
    def of(
        words: str, given: Mapping[Role, Any], options: Keywords, batched: bool, shifts: tuple[int, ...]
    ) -> Call[Any]:
        on_host = [role for role in ZERO_POINTS if role in given and not device_kind(given[role])]
        arrays = {role: array for role, array in given.items() if role not in on_host}
        common_kind(arrays.values())
        for role, array in arrays.items():
            if (role in BATCHED and not batched) or (role in ZERO_POINTS and not array.shape):
                arrays[role] = array[None]
        return Call(words, arrays, {role: np.array(given[role]) for role in on_host}, options, batched, shifts)

    @staticmethod
    def of_layer(
        words: str,
        pass_name: str,
        operands: Mapping[Role, AnyArray],
        options: Keywords,
        batched: bool,
        shifts: tuple[int, ...] = (),
    ) -> Call[Any]:
        """From a function's arguments. The result keeps the order of the first operand, as in PyTorch."""
        given = {**operands, **further_arrays(options)}
        if "out" in options:
            given[RESULT_OF_PASS[pass_name]] = options["out"]
        call = Call.of(words, given, options, batched, shifts)
        first = Form.of(call.arrays[next(iter(operands))])
        weights = Form.of(call.arrays[Role.w]) if Role.w in given else first
        layout = "nhwc" if first.channels_last else "nchw"
        filter_layout = "krsc" if weights.channels_last else "kcrs"
        further = " ".join(keyword_words(operands, options))
        return replace(call, words=f"{words} pass={pass_name} layout={layout} filter_layout={filter_layout} {further}")

    def with_arguments(self, signature: Signature, arrays: Iterable[Any], keywords: Keywords) -> Call[Any]:
        """From a plan's arguments. Of this call there stay the numbers: alpha, beta and the host's zero points."""
        arrays, names = list(arrays), signature.positional
        keywords = {key: value for key, value in keywords.items() if value is not None}
        while arrays and arrays[-1] is None:
            arrays.pop()
        if len(arrays) > len(names):
            raise TypeError(f"{len(arrays)} arrays are given by position, but the layer takes {', '.join(names)}")
        named = checked(dict(zip(names, arrays, strict=False)), names)
        for name in named.keys() & keywords.keys():
            raise TypeError(f"{name} is given twice")
        named |= checked(keywords, [*signature.roles, "alpha", "beta"])
        given = {**self.zero_points, **{role: named[name] for name, role in signature.roles.items() if name in named}}
        return Call.of(signature.words, given, {**self.numbers, **named}, self.batched, self.shifts)

    @property
    def numbers(self) -> dict[str, Any]:
        return {key: self.options[key] for key in ("alpha", "beta", "kernel") if key in self.options}

    @property
    def blend(self) -> tuple[float, float]:
        return float(self.options.get("alpha", 1)), float(self.options.get("beta", 0))

    def request(self) -> Request:
        offsets = (array.offset for array in self.arrays.values() if not isinstance(array, np.ndarray))
        align = math.gcd(DEFAULT_ALIGNMENT, *offsets)
        words = self.words if align == DEFAULT_ALIGNMENT else f"{self.words} align={align}"
        forms = tuple((role, Form.of(array)) for role, array in self.arrays.items())
        return Request(words, forms, str(self.options.get("kernel", "")), self.shifts)

    def queue(self) -> Queue:
        return queue_for(list(self.arrays.values()), self.options)

    def bound(self, signature: Signature, queue: Queue) -> dict[Role, AnyArray]:
        """All the arrays on the device: the results are allocated, and what is in host memory is copied."""
        beta = self.blend[1]
        if beta != 0 and ("out" not in self.options or len(signature.written) > 1):
            raise ValueError(
                f"beta={beta} scales what the result held before: give out=, and ask for that result alone"
            )
        for name, role in signature.roles.items():
            if name != "out" and role not in self.arrays and role not in self.zero_points:
                raise TypeError(f"{name} is missing: the layer takes {', '.join(signature.roles)}")

        def bound(role: Role, form: Form) -> AnyArray:
            if role in self.zero_points:
                return queue.upload(typed_zero_points(role, self.zero_points[role], form), form)
            if role not in self.arrays:
                return queue.empty(form)
            array = self.arrays[role]
            if role not in signature.written or not isinstance(array, np.ndarray):
                return signature.placed(role, array, queue.upload)
            if not array.flags.writeable:
                raise ValueError("out is read-only: give an array that can be written")
            return signature.placed(role, array, queue.upload if beta != 0 else lambda *_: queue.empty(form))

        return {role: bound(role, form) for role, form in signature.forms.items()}

    def returned(self, signature: Signature, results: list[AnyArray]) -> Result:
        first, *others = results
        if "out" in self.options:
            first = self.options["out"]
        elif not self.batched and signature.written[0] in BATCHED:
            first = first[0]
        return cast(Result, (first, *others) if others else first)

    def run_with(self, plan: _core.Plan, signature: Signature, queue: Queue, *also_read: AnyArray) -> Result:
        arrays = self.bound(signature, queue)
        results = [arrays[role] for role in signature.written]
        places = {role: queue.place(array) for role, array in arrays.items()}
        with queue.submission(plan.workspace_bytes, [*arrays.values(), *also_read], results) as submission:
            plan.enqueue(submission, places, *self.blend)
        if common_kind(self.arrays.values()) == "NumPy":
            results = [result.get() for result in results]
            if "out" in self.options:
                self.arrays[signature.written[0]][...] = results[0]
        return self.returned(signature, results)

    def run(self) -> Result:
        queue = self.queue()
        return self.run_with(*plan_for(queue.engine, self.request()), queue)
