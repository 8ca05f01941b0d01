"""A layer whose kernels are chosen and compiled once."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._call import BATCHED, Call
from ._choice import Explanation, Measurement, Progress, explain, tune
from ._core import Role, Type
from ._forms import Form
from ._functions import DESCRIPTIONS
from ._keywords import Keywords, checked
from ._layer import shift_offsets
from ._options import AnyArray
from ._queues import Queue, check_kind

Function = Callable[..., Any]


def call_of_function(function: Function, arguments: Iterable[Any], keywords: Keywords) -> Call[Any]:
    if not callable(function) or function not in DESCRIPTIONS:
        raise TypeError(f"{function!r} is neither problem words nor one of clconv's functions, such as clconv.conv")
    return DESCRIPTIONS[function](*arguments, **keywords)


def call_of_words(words: str, keywords: Keywords) -> Call[Any]:
    """It has no arrays yet."""
    options = checked(keywords, ("kernel", "shifts", "alpha", "beta", "device", "queue"))
    return Call(words, {}, {}, options, shifts=shift_offsets(options.get("shifts")))


def with_constant_w(call: Call[Any], constant_w: bool) -> Call[Any]:
    return replace(call, words=f"{call.words} constant_w=1") if constant_w else call


def engine_for_target(target: str, options: Keywords) -> _core.Engine:
    if "device" in options or "queue" in options:
        raise TypeError("target= names a card that is absent: leave out device= and queue=")
    return _core.Engine.for_target(str(target))


def required(queue: Queue | None, action: str) -> Queue:
    if queue is None:
        raise ValueError(f"what is made for a named target cannot be {action}: leave out target=")
    return queue


def bytes_on(queue: Queue, size: int) -> AnyArray:
    return queue.empty(Form.dense(Type.u8, (size,)))


class Plan:
    """One pass of a layer, with its kernels chosen and compiled.

    Plan(clconv.conv, x, w, padding=1) takes a function and arguments for it, whose arrays are only examples of their
    shapes, dtypes and orders in memory. Plan("c=3 k=8 in=32x32 filter=3") takes problem words, and the keywords kernel,
    shifts, alpha, beta, device and queue.

    With `target`, such as "sm_90", the plan is for a card that is absent, and can be explained and dumped.
    With `constant_w`, it runs once it is prepared().
    """

    def __init__(
        self,
        layer: str | Function,
        /,
        *arguments: Any,
        target: str | None = None,
        constant_w: bool = False,
        **keywords: Any,
    ) -> None:
        if isinstance(layer, str) and arguments:
            raise TypeError("a plan from words takes no arrays until it is called")
        call = (
            call_of_words(layer, keywords) if isinstance(layer, str) else call_of_function(layer, arguments, keywords)
        )
        request = with_constant_w(call, constant_w).request()
        self._signature = request.signature()
        self._options = request.plan_options
        self._defaults = replace(call, arrays={}, options=call.numbers)
        self._queue = call.queue() if target is None else None
        self._engine = self._queue.engine if self._queue else engine_for_target(str(target), call.options)
        self._native = _core.Plan(self._engine, self._signature.problem, self._options)
        self._filter: AnyArray | None = None

    @property
    def problem(self) -> str:
        """Its words, as the command takes them."""
        return self._signature.words

    @property
    def kernel(self) -> str:
        return self._native.kernel

    @property
    def origin(self) -> str:
        """How the kernel was chosen: "modelled", "tuned" or "forced"."""
        return self._native.origin.name

    @property
    def launches(self) -> int:
        return self._native.launches

    @property
    def workspace_bytes(self) -> int:
        """Of device memory that a call takes besides its arrays."""
        return self._native.workspace_bytes

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of each array that a call takes, by its keyword. The result is "out"."""
        forms, batched = self._signature.forms, self._defaults.batched
        roles = self._signature.roles.items()
        return {name: forms[role].shape[0 if batched or role not in BATCHED else 1 :] for name, role in roles}

    @property
    def dtypes(self) -> dict[str, np.dtype[Any]]:
        """As `shapes`."""
        return {name: self._signature.forms[role].dtype for name, role in self._signature.roles.items()}

    def __call__(self, *arrays: AnyArray, **keywords: Any) -> Any:
        """Takes x, w and bias; or w and dy; or x and dy. Further arrays, out, alpha and beta go by keyword."""
        queue = required(self._queue, "run")
        if self._native.prepared_w_bytes and self._filter is None:
            raise ValueError(
                "a plan with constant_w runs once it has its filter: call the one that prepared(w) returns"
            )
        call = self._defaults.with_arguments(self._signature, arrays, keywords)
        check_kind(queue, call.arrays.values())
        return call.run_with(self._native, self._signature, queue, *([] if self._filter is None else [self._filter]))

    def prepared(self, w: AnyArray) -> Plan:
        """For constant_w: a plan that holds w as its kernel reads it, and is called without it."""
        queue = required(self._queue, "prepared")
        if self._filter is not None:
            raise ValueError("the plan is prepared already: for a new filter, prepare the one that it came from")
        if not self._native.prepared_w_bytes:
            raise ValueError("the plan reads its filter at each call: make it with constant_w=True")
        check_kind(queue, [w])
        w = self._signature.placed(Role.w, w, queue.upload)
        other = copy.copy(self)
        other._signature = self._signature.without(Role.w)
        other._filter = bytes_on(queue, self._native.prepared_w_bytes)
        with queue.submission(0, [w], [other._filter]) as submission:
            other._native = self._native.prepared(submission, queue.place(w), queue.place(other._filter)[0])
        return other

    def explain(self) -> Explanation:
        return explain(self._engine, self._signature.problem, self._options)

    def tune(
        self, seconds: float = 2, *, top: int | None = None, progress: Progress | None = None
    ) -> list[Measurement]:
        """Measures candidates, or the `top` ones, and takes up the fastest correct one, as all later plans do.

        It returns the candidates that it tried, and a further call goes on from there. `progress` gets each, and may
        return False to stop. What was found is kept then, and after Ctrl-C too.
        """
        required(self._queue, "tuned").finish()
        if self._filter is not None:
            raise ValueError("a prepared filter is for one kernel: tune the plan that it came from, and prepare again")
        try:
            return tune(self._engine, [self.problem], seconds, top, progress)
        finally:
            self._native = _core.Plan(self._engine, self._signature.problem, self._options)

    def dump(self, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Writes the sources, binaries and launches to a subfolder, and returns it. Only `force` overwrites edits."""
        return Path(self._native.dump(os.fsdecode(folder), bool(force)))

    def __repr__(self) -> str:
        return f"<clconv.Plan {self.problem}: {self.kernel}>"
