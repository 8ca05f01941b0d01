#!/usr/bin/env python3
"""Time whole networks as sequences, beside cuDNN's CUDA graphs in the same run, in f16 NHWC and f32 NCHW.

Each is timed again with its filters prepared ahead, beside the same graph.

bench/networks.py --save networks.jsonl --chart networks.svg
bench/networks.py --load networks.jsonl
"""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from chart import draw
from comparison import Case, Comparison, Row, mean_speed
from running import BENCH, precompile, timed_rows

SETTINGS = {"f16 NHWC": ["type=f16", "layout=nhwc"], "f32 NCHW": ["type=f32", "layout=nchw"]}
CONSTANT = "constant_w=1"


def measure(lists: list[Path], tool: str) -> list[Row]:
    rows = []
    peer = [sys.executable, str(BENCH / "cudnn_times.py"), *map(str, lists)]
    ours = SETTINGS | {f"{setting}, {CONSTANT}": [*words, CONSTANT] for setting, words in SETTINGS.items()}
    with ThreadPoolExecutor(1) as pool:  # a graph is timed on the device, so the host may compile meanwhile
        compiled = [pool.submit(precompile, tool, lists, words) for words in ours.values()]
        for setting, words in SETTINGS.items():
            graphs = timed_rows([*peer, *words, "--network"], library="cuDNN", setting=setting)[0]
            rows += graphs + [row | {"setting": f"{setting}, {CONSTANT}"} for row in graphs]
        for job in compiled:
            job.result()
    for setting, words in ours.items():
        for path in lists:
            command = [tool, "bench", "--network", "--json", f"@{path}", *words]
            rows += timed_rows(command, library="clconv", setting=setting, name=path.stem)[0]
    return rows


def comparison_of(rows: list[Row], setting: str) -> Comparison:
    ours, theirs = (
        {row["name"]: row for row in rows if (row["library"], row["setting"]) == (library, setting)}
        for library in ("clconv", "cuDNN")
    )
    if ours.keys() != theirs.keys():
        raise ValueError(f"only one side has timed {', '.join(ours.keys() ^ theirs.keys())} in {setting}")
    cases = [
        Case(
            name,
            "fwd",
            f"{row['calls']} calls, {row['launches']} launches",
            0,
            0,
            row["median_us"],
            theirs[name]["median_us"],
        )
        for name, row in ours.items()
    ]
    return Comparison(cases, [], 0, "cuDNN", next(iter(ours.values()))["device"], setting)


def report(comparison: Comparison) -> str:
    width = max(len(case.name) for case in comparison.cases)
    lines = [f"{comparison.setting} on {comparison.device}", f"{'network':{width}}  clconv, us   cuDNN, us  speed"]
    for case in comparison.cases:
        lines.append(
            f"{case.name:{width}}  {case.our_us:10.0f}  {case.peer_us:10.0f}  {case.speed:5.2f}  {case.kernel}"
        )
    return "\n".join([*lines, f"geometric mean {mean_speed(comparison.cases):.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lists", nargs="*", type=Path, help="default: those of workloads/networks")
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build", help="the folder of the clconv command")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep both sides' JSON lines")
    parser.add_argument("--load", type=Path, metavar="FILE", help="report on a saved run, and time nothing")
    parser.add_argument("--chart", type=Path, metavar="SVG")
    args = parser.parse_args()
    if args.load:
        rows = [json.loads(line) for line in args.load.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    else:
        lists = args.lists or sorted((BENCH / "workloads/networks").glob("*.txt"))
        rows = measure(lists, str(args.build.resolve() / "clconv"))
    if args.save:
        args.save.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    comparisons = [comparison_of(rows, setting) for setting in dict.fromkeys(row["setting"] for row in rows)]
    print("\n\n".join(map(report, comparisons)))
    if args.chart:
        args.chart.write_text(draw([one for one in comparisons if one.setting in SETTINGS]), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        print(f"networks.py: {error}", file=sys.stderr)
        sys.exit(2)
