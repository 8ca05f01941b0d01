#!/usr/bin/env python3
"""Time layers that take a neighbouring operator in, beside our plain layer and beside PyTorch's separate operators.

    bench/fused.py --tool build/clconv

The exit status is 1 if a goal is missed.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from comparison import FUSED_KEYS, PASSES
from features import Goal, Pair, Run, layers_of, measure, report, run_of
from running import BENCH, timed_rows

PASSES_OF = {
    "pad_mode": PASSES,
    "nearest": PASSES,
    "pixel_shuffle": PASSES,
    "in_affine": ("fwd", "bwd-weights"),
    "act": ("fwd",),
}
HALF, BYTES = "type=f16 layout=nhwc", "pass=fwd layout=nhwc scales=1 bias=1"
QUANTISED = {
    "u8 by i8, with zero points for x and y": "type=u8 w_type=i8 out_type=u8 x_zero=1 y_zero=1",
    "u8, with all three zero points": "type=u8 out_type=u8 x_zero=1 w_zero=channel y_zero=1",
}
PYTORCH = "pytorch"  # in place of a kernel

Layers = dict[str, dict[str, str]]


def plain_twin(layer: dict[str, str]) -> dict[str, str]:
    """The layer that has the same products."""
    repeated = "x".join(str(int(size) * int(layer.get("nearest", 1))) for size in layer["in"].split("x"))
    return {key: value for key, value in layer.items() if key not in FUSED_KEYS} | {"in": repeated}


def goals_against_plain(key: str, layers: Layers, gradients: bool) -> Iterator[Goal]:
    if key == "u8":
        for constant, (title, words) in product(("constant_w=0", "constant_w=1"), QUANTISED.items()):
            both = f"{BYTES} {constant}"
            pairs = [
                Pair(name, run_of(layer, f"{both} {words}"), (run_of(layer, f"{both} type=i8 out_type=i8"),))
                for name, layer in layers.items()
            ]
            yield Goal(f"{title}, against i8, {constant}", 0.9, pairs, on_average=True)
        return
    for pass_name in PASSES_OF[key] if gradients else ("fwd",):
        words = f"{HALF} pass={pass_name}"
        pairs = [
            Pair(name, run_of(layer, words), (run_of(plain_twin(layer), words),)) for name, layer in layers.items()
        ]
        yield Goal(f"{key} against the plain layer, {pass_name}", 0.85, pairs, on_average=True)


def goal_against_pytorch(key: str, layers: Layers) -> Goal:
    words = f"{HALF} pass=fwd"
    pairs = [Pair(name, run_of(layer, words), (run_of(layer, words, PYTORCH),)) for name, layer in layers.items()]
    return Goal(f"{key} against PyTorch's operators, fwd", 1.2, pairs, on_average=True)


def pytorch_times(goals: list[Goal]) -> dict[Run, float]:
    runs = [pair.baseline[0] for goal in goals for pair in goal.pairs]
    if not runs:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        workload = Path(folder) / "fused.txt"
        workload.write_text("".join(f"name={index} {run.words}\n" for index, run in enumerate(runs)), encoding="utf-8")
        rows, _ = timed_rows([sys.executable, str(BENCH / "cudnn_times.py"), str(workload)])
    return {runs[int(row["name"])]: row["median_us"] for row in rows}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tool", type=Path, default=BENCH.parent / "build" / "clconv", help="default: build/clconv")
    parser.add_argument("--device", help="the OpenCL device; default: the strongest")
    parser.add_argument("--key", choices=[*PASSES_OF, "u8"], action="append", help="may be repeated; default: all")
    parser.add_argument("--gradients", action="store_true", help="time the backward passes too")
    parser.add_argument("--top", default="1", help="each side takes the best of so many candidates; default: 1")
    parser.add_argument("--no-pytorch", action="store_true", help="compare only with our plain layers")
    args = parser.parse_args()

    listed = layers_of(BENCH / "workloads" / "fused.txt")
    ours, theirs = [], []
    for key in args.key or [*PASSES_OF, "u8"]:
        layers = {name.partition("/")[2]: layer for name, layer in listed.items() if name.startswith(f"{key}/")}
        ours += list(goals_against_plain(key, layers, args.gradients))
        if key != "u8" and not args.no_pytorch:
            theirs.append(goal_against_pytorch(key, layers))

    device = ["--device", args.device] if args.device else []
    times = pytorch_times(theirs) | measure(ours, str(args.tool.resolve()), ["--top", args.top, *device])
    verdicts = [report(goal, times) for goal in ours + theirs]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        print(f"fused.py: {error}", file=sys.stderr)
        sys.exit(2)
