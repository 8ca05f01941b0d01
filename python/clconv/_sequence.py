"""Calls that are recorded once, and run as one."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from . import _core
from ._call import Call
from ._choice import Explanation, Measurement, Progress, explain, tune
from ._core import Role
from ._keywords import Keywords
from ._options import AnyArray
from ._plan import (
    Function,
    Plan,
    bytes_on,
    call_of_function,
    call_of_words,
    engine_for_target,
    required,
    with_constant_w,
)
from ._queues import Queue, check_kind, common_kind
from ._signature import Signature


class Step(NamedTuple):
    """How a sequence runs one of its calls."""

    kernel: str
    first_launch: int  # the calls of a chain have the same one
    launches: int
    chained: bool
    chain_refusal: str  # why no chain can take the call, if none can
    modelled_us: float
    alone: Explanation  # the candidates and refusals that the call has as a plan


@dataclass(frozen=True, repr=False)
class SequenceExplanation:
    steps: tuple[Step, ...]
    launches: int
    workspace_bytes: int

    def __repr__(self) -> str:
        total = sum(step.modelled_us for step in self.steps)
        width = max(len(step.kernel) for step in self.steps)
        lines = [
            f"calls: {len(self.steps)}, launches: {self.launches}, workspace: {self.workspace_bytes} bytes, "
            f"modelled: {total:.1f} us",
            f"call  launch  modelled, us  {'kernel':{width}}  problem",
        ]
        lines += [
            f"{index:4}  {step.first_launch:6}  {step.modelled_us:12.1f}  {step.kernel:{width}}  {step.alone.problem}"
            for index, step in enumerate(self.steps)
        ]
        return "\n  ".join(lines)


def call_of(layer: str | Function | Plan, arguments: tuple[Any, ...], keywords: Keywords) -> Call[Any]:
    if isinstance(layer, Plan):
        return layer._defaults.with_arguments(Signature.of(layer.problem), arguments, keywords)
    if not isinstance(layer, str):
        return call_of_function(layer, arguments, keywords)
    rest = dict(keywords)
    defaults = call_of_words(layer, {key: rest.pop(key, None) for key in ("kernel", "shifts")})
    return defaults.with_arguments(Signature.of(layer), arguments, rest)


def bound_for_good(call: Call[Any], signature: Signature, queue: Queue) -> dict[Role, AnyArray]:
    if common_kind(call.arrays.values()) == "NumPy":
        raise TypeError("a sequence would not see a NumPy array change: move it with clconv.to_device()")
    check_kind(queue, call.arrays.values())
    return call.bound(signature, queue)


class Site(NamedTuple):
    engine: _core.Engine
    queue: Queue | None  # a named target has none
    recording: _core.Recording

    @staticmethod
    def of(engine: _core.Engine, queue: Queue | None) -> Site:
        return Site(engine, queue, _core.Recording(engine))

    @staticmethod
    def for_call(call: Call[Any]) -> Site:
        queue = call.queue()
        return Site.of(queue.engine, queue)


class Sequence:
    """Calls on device arrays, which run in order each time, and share launches where the device allows it.

    It runs on the device of its first array. With `target`, such as "sm_90", it is for a card that is absent, can be
    explained and dumped, and takes arrays of any kind as examples.
    """

    def __init__(self, *, target: str | None = None) -> None:
        self._lock = threading.RLock()
        self._site = None if target is None else Site.of(engine_for_target(target, {}), None)
        self._calls: list[tuple[_core.Problem, _core.PlanOptions]] = []
        self._used: list[AnyArray] = []
        self._written: list[AnyArray] = []
        self._compiled: _core.Sequence | None = None
        self._ready: tuple[_core.Sequence, AnyArray] | None = None  # with the array of its prepared filters

    def add(self, layer: str | Function | Plan, /, *arguments: Any, constant_w: bool = False, **keywords: Any) -> Any:
        """Records a call, and returns the array that it will write.

        It takes a function and its arguments, or else problem words or a plan, and the arguments of a plan's call. With
        `constant_w`, the filter is read only when the sequence is prepared. A call that fails is not added.
        """
        call = with_constant_w(call_of(layer, arguments, keywords), constant_w)
        request = call.request()
        signature = request.signature()
        with self._lock:
            site = self._site or Site.for_call(call)
            arrays = {} if site.queue is None else bound_for_good(call, signature, site.queue)
            places = {role: site.queue.place(array) for role, array in arrays.items()} if site.queue else {}
            site.recording.add(signature.problem, request.plan_options, places, *call.blend)
            results = [arrays[role] if arrays else signature.forms[role].host_array() for role in signature.written]
            self._site, self._compiled, self._ready = site, None, None
            self._calls.append((signature.problem, request.plan_options))
            self._used += arrays.values()
            self._written += results
        return call.returned(signature, results)

    def __len__(self) -> int:
        return len(self._calls)

    def _recorded(self) -> Site:
        if self._site is None or not self._calls:
            raise ValueError("the sequence has no calls: add() some")
        return self._site

    def _native(self) -> _core.Sequence:
        with self._lock:
            self._compiled = self._compiled or _core.Sequence(self._recorded().recording)
            return self._compiled

    def _prepared(self, queue: Queue) -> tuple[_core.Sequence, AnyArray]:
        native = self._native()
        filters = bytes_on(queue, native.prepared_w_bytes)
        if native.prepared_w_bytes:
            with queue.submission(0, self._used, [filters]) as submission:
                native = native.prepared(submission, queue.place(filters)[0])
        return native, filters

    @property
    def launches(self) -> int:
        return self._native().launches

    @property
    def workspace_bytes(self) -> int:
        return self._native().workspace_bytes

    def prepare(self) -> None:
        """Compiles, and reads the constant filters as they are now. The first run after add() or tune() does so too."""
        with self._lock:
            self._ready = self._prepared(required(self._recorded().queue, "prepared"))

    def run(self) -> None:
        """Enqueues all the calls, and does not wait. Reading a result does."""
        with self._lock:
            queue = required(self._recorded().queue, "run")
            native, filters = self._ready = self._ready or self._prepared(queue)
            with queue.submission(native.workspace_bytes, [*self._used, filters], self._written) as submission:
                native.enqueue(submission)

    def explain(self) -> SequenceExplanation:
        with self._lock:
            native, engine = self._native(), self._recorded().engine
            steps = (
                Step(
                    info.kernel,
                    info.first_launch,
                    info.launches,
                    info.chained,
                    info.chain_refusal,
                    info.modelled_us,
                    explain(engine, problem, _core.PlanOptions("", ()) if info.chained else options),
                )
                for info, (problem, options) in zip(native.calls, self._calls, strict=True)
            )
            return SequenceExplanation(tuple(steps), native.launches, native.workspace_bytes)

    def tune(
        self, seconds: float = 2, *, top: int | None = None, progress: Progress | None = None
    ) -> list[Measurement]:
        """As Plan.tune(), with `seconds` for each different problem. It does not touch the sequence's arrays."""
        with self._lock:
            site = self._recorded()
            required(site.queue, "tuned").finish()
            try:
                return tune(site.engine, [problem.text for problem, _ in self._calls], seconds, top, progress)
            finally:
                self._compiled = self._ready = None

    def dump(self, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
        """As Plan.dump(). The subfolder holds one for each plan, and a list of the launches."""
        return Path(self._native().dump(os.fsdecode(folder), bool(force)))

    def __repr__(self) -> str:
        return f"<clconv.Sequence, calls: {len(self)}>"
