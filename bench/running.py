"""Running the tool and the peers."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from comparison import Row

BENCH = Path(__file__).resolve().parent


def problem_lines(workload: Path) -> list[str]:
    lines = (line.partition("#")[0].strip() for line in workload.read_text(encoding="utf-8-sig").splitlines())
    return [line for line in lines if line]


def timed_rows(command: list[str], **labels: str) -> tuple[list[Row], bool]:
    """The JSON lines that a command prints, and whether it succeeded."""
    print("running", *command, file=sys.stderr, flush=True)
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", errors="replace", check=False)
    rows = [json.loads(line) | labels for line in done.stdout.splitlines() if line.startswith("{")]
    if not rows:
        raise ValueError(f"{' '.join(command)} timed nothing")
    return rows, done.returncode == 0


def precompile(tool: str, workload: Path, arguments: list[str]) -> None:
    """Fills the program cache from a process on each core, since NVIDIA's driver compiles one program at a time."""

    def dump(line: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            command = [tool, "dump", *line.split(), *arguments, "--jobs", "1", "--out", folder]
            subprocess.run(command, capture_output=True, check=False)  # what fails here fails again when it is timed

    print("compiling", workload, file=sys.stderr, flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(dump, problem_lines(workload)))
