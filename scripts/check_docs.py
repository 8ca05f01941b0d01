#!/usr/bin/env python3
"""Checks the fenced blocks of code in the repository's Markdown files.

A block of C, C++, OpenCL C or CMake must be consecutive lines of a file that is built, less indentation and blank
lines. With --run, a page's Python blocks also run, as one program in an empty folder, and so do the `clconv` and `sed`
commands of its shell blocks.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE_FOLDERS = ("cl_kernels", "examples", "include", "src", "tests")
PATTERNS_OF_LANGUAGE = {"c": ("*.[ch]", "*.cl"), "cpp": ("*.[ch]pp",), "cmake": ("CMakeLists.txt",)}
NOT_CODE = ("", "console", "json", "sh", "text")


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    code: str


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    fences = re.finditer(r"^ *```(\S*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)
    return [Block(text.count("\n", 0, fence.start()) + 1, fence[1], fence[2]) for fence in fences]


def bare_lines(code: str) -> str:
    return "".join(f"\n{line.strip()}" for line in code.splitlines() if line.strip()) + "\n"


def is_excerpt(block: Block) -> bool:
    patterns = PATTERNS_OF_LANGUAGE[block.language]
    sources = (path for folder in SOURCE_FOLDERS for pattern in patterns for path in (ROOT / folder).rglob(pattern))
    return any(bare_lines(block.code) in bare_lines(path.read_text()) for path in sources)


def runs(blocks: list[Block]) -> bool:
    """Each line keeps its number, so that a traceback points into the page."""
    program = ""
    for block in blocks:
        program += "\n" * (block.line - program.count("\n")) + block.code
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", program]
        return subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False).returncode == 0


def add_sample_files(folder: Path) -> None:
    """What the commands in the docs read."""
    import numpy as np

    for name, shape in {"x": (1, 3, 56, 56), "w": (8, 3, 3, 3), "b": (8,), "dy": (1, 8, 28, 28)}.items():
        np.save(folder / f"{name}.npy", np.ones(shape, np.float32))
    (folder / "train.log").write_text("MIOpenDriver conv -n 2 -c 8 -H 14 -W 14 -k 8 -y 3 -x 3 -F 1\n")
    (folder / "bench").symlink_to(ROOT / "bench")


def failed_commands(blocks: list[Block]) -> list[str]:
    shell = "".join(block.code for block in blocks if block.language == "sh")
    with tempfile.TemporaryDirectory() as folder:
        add_sample_files(Path(folder))
        environment = os.environ | {"CLCONV_CACHE_DIR": f"{folder}/cache"}
        failures = []
        for command in re.findall(r"^(?:build/)?((?:clconv|sed) .*)", shell, re.MULTILINE):
            done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, check=False)
            if done.returncode != 0:
                failures.append(f"`{command}` failed: {done.stderr.decode(errors='replace').strip()}")
        return failures


def faults_of(page: Path, run: bool) -> list[str]:
    faults = []
    blocks = blocks_of(page)
    for block in blocks:
        if block.language in PATTERNS_OF_LANGUAGE:
            if not is_excerpt(block):
                faults.append(f"{page}:{block.line}: no file in {', '.join(SOURCE_FOLDERS)} has these lines")
        elif block.language not in ("python", *NOT_CODE):
            faults.append(f"{page}:{block.line}: a block of {block.language} cannot be checked")
    python = [block for block in blocks if block.language == "python"]
    if run and python and not runs(python):
        faults.append(f"{page}: its Python blocks failed")
    if run:
        faults += [f"{page}: {failure}" for failure in failed_commands(blocks)]
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--run", action="store_true", help="needs clconv and PyOpenCL installed")
    run = parser.parse_args().run
    pages = sorted(page for folder in (".", "bench", "docs", "examples") for page in (ROOT / folder).glob("*.md"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = [fault for found in pool.map(lambda page: faults_of(page, run), pages) for fault in found]
    print("\n".join(faults) or f"The code in {len(pages)} pages passed{'' if run else ', without running any'}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
