#!/usr/bin/env python3
"""Checks the fenced blocks of code in the repository's Markdown files.

A block of C, C++, OpenCL C or CMake must be consecutive lines of a file that is built, less indentation and blank
lines. With --run-python, a page's Python blocks also run, as one program in an empty folder.
"""

import argparse
import re
import subprocess
import sys
import tempfile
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


def faults_of(page: Path, run_python: bool) -> list[str]:
    faults = []
    blocks = blocks_of(page)
    for block in blocks:
        if block.language in PATTERNS_OF_LANGUAGE:
            if not is_excerpt(block):
                faults.append(f"{page}:{block.line}: no file in {', '.join(SOURCE_FOLDERS)} has these lines")
        elif block.language not in ("python", *NOT_CODE):
            faults.append(f"{page}:{block.line}: a block of {block.language} cannot be checked")
    python = [block for block in blocks if block.language == "python"]
    if run_python and python and not runs(python):
        faults.append(f"{page}: its Python blocks failed")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--run-python", action="store_true", help="needs clconv and PyOpenCL installed")
    run_python = parser.parse_args().run_python
    pages = sorted(page for folder in (".", "bench", "docs", "examples") for page in (ROOT / folder).glob("*.md"))
    faults = [fault for page in pages for fault in faults_of(page, run_python)]
    print("\n".join(faults) or f"The code in {len(pages)} pages passed{'' if run_python else ', Python aside'}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
