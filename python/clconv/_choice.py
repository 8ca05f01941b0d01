"""Why a kernel is chosen, and the tuning that chooses by measuring."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from . import _core
from ._caches import plan_for

SHOWN_CANDIDATES = 6


class Candidate(NamedTuple):
    kernel: str
    modelled_us: float
    workspace_bytes: int


class Refusal(NamedTuple):
    algorithm: str
    reason: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """The kernels that can run a problem, best first, and why other algorithms cannot."""

    problem: str
    device: str
    origin: str  # of the first candidate: "modelled", "tuned" or "forced"
    candidates: tuple[Candidate, ...]
    refusals: tuple[Refusal, ...]
    flops: float
    bytes: float  # of one pass over the arrays
    roofline_us: float

    def __repr__(self) -> str:
        lines = [
            self.problem,
            f"on {self.device}: {self.flops / 1e9:.3f} GFLOP, {self.bytes / 1e6:.2f} MB, "
            f"roofline {self.roofline_us:.1f} us",
            f"chosen: {self.candidates[0].kernel} ({self.origin})",
            "modelled, us    workspace  kernel",
        ]
        lines += [f"{us:12.1f} {size:12}  {kernel}" for kernel, us, size in self.candidates[:SHOWN_CANDIDATES]]
        if len(self.candidates) > SHOWN_CANDIDATES:
            lines.append(f"and {len(self.candidates) - SHOWN_CANDIDATES} more, in .candidates")
        lines += [f"refused by {algorithm}: {reason}" for algorithm, reason in self.refusals]
        return "\n  ".join(lines)


def explain(engine: _core.Engine, problem: _core.Problem, options: _core.PlanOptions) -> Explanation:
    found = engine.explain(problem, options)
    return Explanation(
        problem.text,
        engine.device,
        found.origin.name,
        tuple(Candidate(one.kernel, one.modelled_us, one.workspace_bytes) for one in found.candidates),
        tuple(Refusal(*refusal.partition(": ")[::2]) for refusal in found.refusals),
        found.flops,
        found.bytes,
        found.roofline_us,
    )


class Measurement(NamedTuple):
    """A candidate that tuning has tried."""

    problem: str
    kernel: str
    us: float  # 0 if it failed
    failure: str


Progress: TypeAlias = Callable[[Measurement], bool | None]


def tune(
    engine: _core.Engine, problems: list[str], seconds: float, top: int | None, progress: Progress | None
) -> list[Measurement]:
    """Gives each problem `seconds`, until `progress` returns False or anything raises."""
    if top is not None and not 1 <= operator.index(top) < 2**31:
        raise ValueError(f"top={top} is out of range: give 1 or more, or None for all candidates")
    measurements: list[Measurement] = []
    going_on = True

    def report(kernel: str, us: float, failure: str) -> bool:
        nonlocal going_on
        measurements.append(Measurement(problem, kernel, us, failure))
        answer = progress(measurements[-1]) if progress else None
        going_on = answer is None or bool(answer)
        return going_on

    try:
        for problem in dict.fromkeys(problems):
            if going_on:
                engine.tune(_core.Problem(problem), float(seconds), top or 0, report)
    finally:
        plan_for.cache_clear()  # so that the functions take up the winners too
    return measurements
