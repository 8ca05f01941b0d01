"""clconv's times beside a peer's: pairing them, saving them and reporting on them."""

import json
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PASSES = ("fwd", "bwd-data", "bwd-weights")
FUSED_KEYS = {
    "pad_mode",
    "nearest",
    "pixel_shuffle",
    "in_affine",
    "in_act",
    "in_act_param",
    "act",
    "act_param",
    "act_param2",
}
Row = dict[str, Any]  # a JSON line of `clconv bench` or of a peer


@dataclass(frozen=True)
class Case:
    name: str
    pass_name: str
    kernel: str
    channels: int
    groups: int
    our_us: float
    peer_us: float

    @property
    def speed(self) -> float:
        """Above 1 where clconv is the faster."""
        return self.peer_us / self.our_us


SUBSETS: dict[str, Callable[[Case], bool]] = {
    "all": lambda case: True,
    "dense": lambda case: case.groups == 1 and case.channels >= 32,
    "few channels": lambda case: case.groups == 1 and case.channels < 32,
    "grouped": lambda case: 1 < case.groups < case.channels,
    "depthwise": lambda case: 1 < case.groups == case.channels,
}


def mean_speed(cases: Iterable[Case]) -> float:
    return statistics.geometric_mean(case.speed for case in cases)


def by_case(rows: list[Row]) -> dict[tuple[str, str], Row]:
    found = {}
    for row in rows:
        key = (row["name"], row["pass"])
        if key in found:
            raise ValueError(f"two cases have name={row['name']} pass={row['pass']}; give each line a name of its own")
        found[key] = row
    return found


def pair(ours: Row, theirs: Row) -> Case:
    fields = dict(word.split("=", 1) for word in ours["problem"].split())
    sizes = int(fields["c"]), int(fields.get("groups", 1))
    return Case(ours["name"], ours["pass"], ours["kernel"], *sizes, ours["median_us"], theirs["median_us"])


@dataclass(frozen=True)
class Comparison:
    cases: list[Case]
    missing: list[str]  # the peer timed these, and clconv did not
    unrivalled: int  # how many cases the peer did not time
    peer: str
    device: str
    setting: str  # such as "f16 nhwc, tuned"

    @staticmethod
    def of(rows: list[Row]) -> "Comparison":
        """Each row has the `library` that it is from, and the `setting` of the run."""
        peer_rows = [row for row in rows if row["library"] != "clconv"]
        ours, theirs = by_case([row for row in rows if row["library"] == "clconv"]), by_case(peer_rows)
        cases = [pair(row, theirs[key]) for key, row in ours.items() if key in theirs]
        if not cases:
            raise ValueError("no case was timed by both clconv and the peer")
        missing = [" ".join(key) for key in theirs if key not in ours]
        first = next(iter(ours.values()))
        unrivalled = len(ours) - len(cases)
        return Comparison(cases, missing, unrivalled, peer_rows[0]["library"], first["device"], first["setting"])

    @staticmethod
    def load(path: Path) -> "Comparison":
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        try:
            return Comparison.of([json.loads(line) for line in lines if line.strip()])
        except (KeyError, TypeError, json.JSONDecodeError) as error:
            raise ValueError(f"{path} is not a file that --save wrote: {error!r}") from error

    def report(self) -> str:
        title = f"Speed relative to {self.peer} on {self.device}, {self.setting}"
        return "\n".join([title, "", *self._case_lines(), "", *self._mean_lines(), "", *self._remarks()])

    def _case_lines(self) -> list[str]:
        width = max(len(case.name) for case in self.cases)
        lines = [f"{'name':{width}}  {'pass':11}  {'clconv, us':>12}  {self.peer + ', us':>12}  {'speed':>6}  kernel"]
        for case in self.cases:
            times = f"{case.our_us:12.1f}  {case.peer_us:12.1f}  {case.speed:6.2f}"
            lines.append(f"{case.name:{width}}  {case.pass_name:11}  {times}  {case.kernel}")
        return lines

    def _mean_lines(self) -> list[str]:
        lines = ["geometric mean  cases" + "".join(f"{heading:>13}" for heading in ("all passes", *PASSES))]
        for label, belongs in SUBSETS.items():
            if subset := [case for case in self.cases if belongs(case)]:
                columns = [subset, *([case for case in subset if case.pass_name == name] for name in PASSES)]
                means = "".join(f"{mean_speed(cases):13.3f}" if cases else f"{'-':>13}" for cases in columns)
                lines.append(f"{label:14}  {len(subset):5}{means}")
        return lines

    def _remarks(self) -> list[str]:
        worst = sorted(self.cases, key=lambda case: case.speed)[:3]
        lines = ["worst: " + ", ".join(f"{case.name} {case.pass_name} {case.speed:.2f}" for case in worst)]
        if self.unrivalled:
            lines.append(f"left out: {self.unrivalled} cases that {self.peer} did not time")
        if self.missing:
            lines.append("INCOMPLETE: clconv has no time for " + ", ".join(self.missing))
        return lines
