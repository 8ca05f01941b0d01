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
    sys.stderr.write(f"running {' '.join(command)}\n")
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", errors="replace", check=False)
    rows = [json.loads(line) | labels for line in done.stdout.splitlines() if line.startswith("{")]
    if not rows:
        raise ValueError(f"{' '.join(command)} timed nothing")
    return rows, done.returncode == 0


def precompile(tool: str, workloads: list[Path], arguments: list[str]) -> None:
    """Fills the program cache from a process on each core, since NVIDIA's driver compiles one program at a time."""

    def dump(lines: list[str]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "part.txt").write_text("\n".join(lines), encoding="utf-8")
            command = [tool, "dump", f"@{folder}/part.txt", *arguments, "--jobs", "1", "--out", folder]
            subprocess.run(command, capture_output=True, check=False)  # what fails here fails again when it is timed

    sys.stderr.write(f"compiling {', '.join(path.name for path in workloads)}\n")
    lines = sorted({line for workload in workloads for line in problem_lines(workload)})
    parts = min(os.cpu_count() or 1, len(lines))
    with ThreadPoolExecutor() as pool:
        list(pool.map(dump, (lines[part::parts] for part in range(parts))))
