#!/usr/bin/env python3
"""Time shift convolution, int8, upsampling and CHWN beside the plain layers that they are judged against.

    bench/features.py --tool build/clconv

The exit status is 1 if a goal is missed.
"""

import argparse
import math
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from comparison import PASSES
from running import BENCH, precompile, problem_lines, timed_rows

CORE = BENCH / "workloads" / "core.txt"
SHIFT_LAYERS = {"256 on 28x28": (256, "28x28"), "512 on 14x14": (512, "14x14")}
CLOSE_TO_PLAIN = {("f32", "nchw"), ("f16", "chwn")}
STRICT_LAYERS = ("wide-14x14", "vgg16-conv3")


@dataclass(frozen=True)
class Run:
    words: str
    kernel: str = ""  # empty for the library's choice


@dataclass(frozen=True)
class Pair:
    """A feature, and the runs that it replaces together."""

    layer: str
    feature: Run
    baseline: tuple[Run, ...]


@dataclass(frozen=True)
class Goal:
    title: str
    least_speed: float  # the baseline's time over the feature's
    pairs: list[Pair]
    on_average: bool = False


def layers_of(workload: Path) -> dict[str, dict[str, str]]:
    layers = [dict(word.split("=") for word in line.split()) for line in problem_lines(workload)]
    return {layer.pop("name"): layer for layer in layers}


def run_of(layer: dict[str, str], words: str, kernel: str = "") -> Run:
    return Run(" ".join([*map("=".join, layer.items()), words]), kernel)


def shift_goals(pass_name: str) -> Iterator[Goal]:
    close, fused = [], []
    for name, (channels, image) in SHIFT_LAYERS.items():
        for kind in ("f32", "f16"):
            for layout in ("nchw", "nhwc", "chwn"):
                words = f"n=64 c={channels} k={channels} in={image} type={kind} layout={layout} pass={pass_name}"
                shift, plain = Run(f"{words} op=shift filter=3x3"), Run(f"{words} filter=1x1")
                depthwise = Run(f"{words} filter=3x3 pad=1 groups={channels}")
                fused.append(Pair(f"{name} {kind} {layout}", shift, (depthwise, plain)))
                if (kind, layout) in CLOSE_TO_PLAIN:
                    close.append(Pair(f"{name} {kind} {layout}", shift, (plain,)))
    yield Goal(f"shift against a plain 1x1, {pass_name}", 1 / 1.3, close)
    yield Goal(f"shift against a depthwise 3x3 and a 1x1, {pass_name}", 1, fused)


def int8_goal() -> Goal:
    pairs = [
        Pair(
            name,
            run_of(layer, "pass=fwd layout=nhwc type=i8 out_type=i8"),
            (run_of(layer, "pass=fwd layout=nhwc type=f16", "igemm/mma"),),
        )
        for name, layer in layers_of(CORE).items()
        if "groups" not in layer and int(layer["c"]) >= 32
    ]
    return Goal("int8 against f16 on mma.sync", 1.4, pairs, on_average=True)


def strict_goals() -> Iterator[Goal]:
    strict = "pass=fwd type=f32 math=strict"
    upsampled, batch_last = [], []
    for name in STRICT_LAYERS:
        layer = layers_of(CORE)[name]
        filled = "x".join(str(2 * int(size)) for size in layer["in"].split("x"))
        upsampled.append(Pair(name, run_of(layer, f"{strict} upsample=2"), (run_of(layer, f"{strict} in={filled}"),)))
        batch_last.append(Pair(name, run_of(layer, f"{strict} layout=chwn"), (run_of(layer, strict),)))
    yield Goal("upsample=2 against the zero-filled tensor", 2.5, upsampled)
    yield Goal("CHWN against NCHW", 1 / 1.2, batch_last)


def measure(goals: list[Goal], tool: str, options: list[str]) -> dict[Run, float]:
    """The microseconds of each run that could be timed, from one call of the tool for each forced kernel."""
    pairs = [pair for goal in goals for pair in goal.pairs]
    runs = list(dict.fromkeys(run for pair in pairs for run in (pair.feature, *pair.baseline)))
    times: dict[Run, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        workload = Path(folder) / "features.txt"
        for kernel in sorted({run.kernel for run in runs}):
            lines = [f"name={index} {run.words}\n" for index, run in enumerate(runs) if run.kernel == kernel]
            workload.write_text("".join(lines), encoding="utf-8")
            chosen = [*options, "--kernel", kernel] if kernel else options
            precompile(tool, [workload], chosen)
            try:
                rows, _ = timed_rows([tool, "bench", "--json", f"@{workload}", *chosen])
            except ValueError as error:
                print(f"features.py: {error}", file=sys.stderr)
                continue
            for row in rows:
                run = runs[int(row["name"])]
                times[run] = min(row["median_us"], times.get(run, math.inf))
    return times


def report(goal: Goal, times: dict[Run, float]) -> bool:
    """Prints a goal's table, and returns whether it is met."""
    print(f"\n{goal.title:<56}{'us':>10}{'baseline':>10}{'speed':>8}")
    speeds = []
    for pair in goal.pairs:
        if any(run not in times for run in (pair.feature, *pair.baseline)):
            print(f"  {pair.layer:<54}{'not timed':>10}")
            continue
        ours, baseline = times[pair.feature], sum(times[run] for run in pair.baseline)
        speeds.append(baseline / ours)
        print(f"  {pair.layer:<54}{ours:>10.1f}{baseline:>10.1f}{speeds[-1]:>8.2f}")
    if len(speeds) < len(goal.pairs):
        return False
    label, speed = ("geometric mean", statistics.geometric_mean(speeds)) if goal.on_average else ("worst", min(speeds))
    met = speed >= goal.least_speed
    print(f"  {label} {speed:.2f}, goal {goal.least_speed:.2f}: {'met' if met else 'MISSED'}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tool", type=Path, default=BENCH.parent / "build" / "clconv", help="default: build/clconv")
    parser.add_argument("--device", help="the OpenCL device; default: the strongest")
    parser.add_argument("--shift-pass", choices=PASSES, action="append", help="may be repeated; default: fwd")
    parser.add_argument("--top", default="4", help="each side takes the best of so many candidates; default: 4")
    args = parser.parse_args()

    goals = [goal for pass_name in args.shift_pass or ["fwd"] for goal in shift_goals(pass_name)]
    goals += [int8_goal(), *strict_goals()]
    device = ["--device", args.device] if args.device else []
    times = measure(goals, str(args.tool.resolve()), ["--top", args.top, *device])
    verdicts = [report(goal, times) for goal in goals]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        print(f"features.py: {error}", file=sys.stderr)
        sys.exit(2)
