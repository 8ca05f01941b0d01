#!/usr/bin/env python3
"""Runs each case of the test programs in a process of its own, the longest first, and a sweep in several.

A GPU driver may compile only one program at a time in a process, so this is what keeps every core busy.
"""

import argparse
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

ALL_SKIPPED = 77  # the exit status of a test program


class Outcome(IntEnum):
    """A case has the greatest of its shards'."""

    SKIPPED = 0
    PASSED = 1
    FAILED = 2


@dataclass(frozen=True)
class Job:
    program: Path
    case: str
    shard: int
    shards: int
    length: float  # in programs to compile, as far as that is known

    @property
    def label(self) -> str:
        return self.case if self.shards == 1 else f"{self.case} [{self.shard}/{self.shards}]"


@dataclass(frozen=True)
class Result:
    job: Job
    outcome: Outcome
    seconds: float
    log: str


def jobs_of(program: Path, pattern: str, shard_programs: int) -> list[Job]:
    """tests/support/shards.hpp explains the marks."""
    listing = subprocess.check_output([program, "--list-test-cases", "--reporters=marks"], text=True)
    jobs = []
    for mark, case in (line.split("\t") for line in listing.splitlines()):
        if not re.search(pattern, case):
            continue
        sweep = re.fullmatch(r"sweeps (\d+) programs", mark)
        programs = int(sweep[1]) if sweep else 1
        shards = math.ceil(programs / shard_programs)
        length = math.inf if mark == "slow" else programs / shards
        jobs += [Job(program, case, shard, shards, length) for shard in range(1, shards + 1)]
    return jobs


def run(job: Job, timeout: float, deadline: float) -> Result:
    start = time.monotonic()
    if start >= deadline:
        return Result(job, Outcome.FAILED, 0, "It was not started before the deadline.\n")
    command = [
        str(job.program),
        "--no-colors",
        "--case-sensitive",
        "--test-case=" + re.sub(r"([\\,])", r"\\\1", job.case),
    ]
    shard = f"{job.shard}/{job.shards}"
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            status = subprocess.call(
                command,
                env={**os.environ, "CLCONV_TEST_SHARD": shard},
                stdout=output,
                stderr=output,
                timeout=min(timeout, deadline - start),
            )
            ending = f"It ended with status {status}."
        except subprocess.TimeoutExpired:
            status, ending = 1, "It ran out of time."
        output.seek(0)
        log = f"CLCONV_TEST_SHARD={shard} {shlex.join(command)}\n{output.read()}{ending}\n"

    outcome = {0: Outcome.PASSED, ALL_SKIPPED: Outcome.SKIPPED}.get(status, Outcome.FAILED)
    if not re.search(r"^\[clconv\] \d+ passed", log, re.MULTILINE):  # no case ran to its end
        outcome = Outcome.FAILED
    return Result(job, outcome, time.monotonic() - start, log)


def report(result: Result, log_file: Path) -> None:
    print(f"{result.outcome.name.lower():7} {result.seconds:5.0f} s  {result.job.label}", flush=True)
    if result.outcome == Outcome.FAILED:
        log_file.parent.mkdir(parents=True, exist_ok=True)
        log_file.write_text(f"{result.job.label}\n{result.log}")


def summarise(results: list[Result], logs: Path) -> bool:
    """Returns whether no case failed."""
    cases: dict[tuple[Path, str], Outcome] = {}
    for result in results:
        key = (result.job.program, result.job.case)
        cases[key] = max(result.outcome, cases.get(key, Outcome.SKIPPED))
    skips = {line for result in results for line in re.findall(r"^\[clconv\] (skipped.*)", result.log, re.MULTILINE)}
    failures = [f"FAILED: {case}" for (_, case), outcome in cases.items() if outcome == Outcome.FAILED]
    print("", *sorted(skips), *failures, sep="\n")
    if failures:
        print(f"Their logs are in {logs}")
    count = list(cases.values()).count
    print(f"{count(Outcome.PASSED)} passed, {len(failures)} failed, {count(Outcome.SKIPPED)} skipped")
    return not failures


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("programs", nargs="+", type=Path, metavar="PROGRAM", help="such as build/clconv_tests")
    parser.add_argument("-j", "--jobs", type=positive, default=os.cpu_count(), help="processes at a time")
    parser.add_argument("--match", default="", help="a regular expression for the names of the cases to run")
    parser.add_argument("--shard-programs", type=positive, default=40, help="of a sweep, for each process")
    parser.add_argument("--timeout", type=positive, default=600, help="seconds for each process")
    parser.add_argument(
        "--deadline", type=positive, default=math.inf, help="seconds after which all that is left fails"
    )
    parser.add_argument("--logs", type=Path, default=Path("build/failed_tests"), help="receives a log for each failure")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    deadline = time.monotonic() + arguments.deadline
    try:
        programs = [program.resolve() for program in arguments.programs]
        jobs = [job for program in programs for job in jobs_of(program, arguments.match, arguments.shard_programs)]
    except (OSError, ValueError, re.error, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot list the test cases: {error}")
    if not jobs:
        sys.exit(f"no test case matches {arguments.match!r}")
    jobs.sort(key=lambda job: job.length, reverse=True)
    for stale in arguments.logs.glob("failure-*.log"):
        stale.unlink()

    results: list[Result] = []
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(arguments.jobs) as pool:
        os.environ.setdefault("CLCONV_TEST_CACHE_DIR", cache)
        try:
            for done in as_completed([pool.submit(run, job, arguments.timeout, deadline) for job in jobs]):
                results.append(done.result())
                report(results[-1], arguments.logs / f"failure-{len(results)}.log")
        finally:
            pool.shutdown(cancel_futures=True)  # after Ctrl-C
    return 0 if summarise(results, arguments.logs) else 1


if __name__ == "__main__":
    sys.exit(main())
