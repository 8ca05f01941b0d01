#!/usr/bin/env python3
"""Checks the rules of docs/architecture.md and docs/kernels.md: who may include whom, where instructions are written
out, and that each kernel file includes what it uses and declares parameters that the host sets.
"""

import argparse
import fnmatch
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A folder of src/ includes only those before it, and some only a few of those.
LAYERS = [
    "base",
    "problem",
    "formats",
    "device",
    "recipe",
    "codegen",
    "algorithms",
    "select",
    "runtime",
    "reference",
    "trial",
    "engine",
    "api",
    "inspect",
    "cli",
]
NARROW_LAYERS = {
    "codegen": {"base", "recipe"},
    "runtime": {"base", "device", "recipe"},
    "inspect": {"base", "device", "recipe", "runtime"},
}
CALLED_FAMILIES = {"repack": {"hopper", "igemm"}, "rewrite": {"expand"}, "winograd": {"cpu", "igemm"}}
SHARED_KERNEL_FOLDERS = ["common", "arch", "matrix"]  # likewise; a family includes these three
WRAPPED_BUILTINS = {"get_group_id", "get_global_id", "get_num_groups"}  # by common/parts.cl
FOR_EVERY_KERNEL = {"arch/amd_barrier.cl", "arch/quick_math.cl"}  # which common includes, so that none can forget them

VENDOR_CODE = re.compile(r"\b(__)?asm(__)?\b|__builtin_amdgcn|\bintel_sub_group_")
WRITTEN_ONCE = {
    "mma.sync": r"mma\.sync",
    "cp.async": r"cp\.async(?!\.bulk)",
    "cp.async.bulk": r"cp\.async\.bulk",
    "ldmatrix": r"ldmatrix\.sync",
}
PLACEHOLDER = "side_"


def without_comments(text: str) -> str:
    return re.sub(r"//.*", "", text)


def may_include(path: str, header: str) -> bool:
    """Both are relative to src/."""
    (layer, *rest), (other_layer, *other_rest) = path.split("/"), header.split("/")
    if layer != other_layer:
        return other_layer in NARROW_LAYERS.get(layer, LAYERS[: LAYERS.index(layer)])
    if layer != "algorithms" or len(rest) == 1:
        return True
    return other_rest[0] in {"common", rest[0], *CALLED_FAMILIES.get(rest[0], ())}


def host_faults(sources: dict[str, str]) -> Iterator[str]:
    for path, text in sources.items():
        if path.split("/")[0] not in LAYERS:
            yield f"src/{path}: its folder is not among the layers"
            continue
        for header in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
            if header in sources and not may_include(path, header):
                yield f"src/{path}: may not include {header}"
        if re.search(r'"[^"\n]*(?<![-.])\basm\b', without_comments(text)):  # not an option or a file's ending
            yield f"src/{path}: asm belongs in cl_kernels/arch"


def in_instance(name: str, instance: str) -> str:
    for placeholder, word in ((PLACEHOLDER, instance), (PLACEHOLDER.upper(), instance.upper())):
        if instance and name.startswith(placeholder):
            return word + name.removeprefix(placeholder)
    return name


@dataclass(frozen=True)
class KernelFile:
    text: str

    @property
    def code(self) -> str:
        return re.sub(r'"[^"\n]*"', "", without_comments(self.text))

    @property
    def parameters(self) -> dict[str, str]:
        return dict(re.findall(r"^// @param (\w+)\S* +(.*)", self.text, re.MULTILINE))

    @property
    def definitions(self) -> set[str]:
        found = re.findall(r"^#define (\w+)|^(?:INLINE|SEPARATE|KERNEL|kernel) [^(]*?(\w+)\(", self.text, re.MULTILINE)
        return {macro or function for macro, function in found} | set(self.parameters)

    @property
    def uses(self) -> set[str]:
        """Macros and calls. Any other name may be a variable's."""
        return set(re.findall(r"\b[A-Z][A-Z0-9_]+\b|\b[a-z]\w*(?=\()", self.code))


class Kernels:
    def __init__(self, texts: dict[str, str]) -> None:
        self.files = {path: KernelFile(text) for path, text in texts.items()}
        self.includes = {path: list(self._read_includes(path)) for path in self.files}
        self.definitions = {path: file.definitions for path, file in self.files.items()}

    def _read_includes(self, path: str) -> Iterator[tuple[str, str]]:
        """With their instances. The meaning of a parameter that names a file says which files it may name."""
        file = self.files[path]
        for quoted, parameter, instance in re.findall(
            r'^#include (?:"(.+)"|(\w+))(?: +// @as (\w+))?', file.text, re.MULTILINE
        ):
            patterns = re.findall(r"\S+\.cl", quoted or file.parameters.get(parameter, ""))
            for pattern in patterns or [parameter]:
                for match in fnmatch.filter(self.files, pattern) or [pattern]:
                    yield match, instance

    def instances_of(self, path: str) -> set[str]:
        """The words that a file is included as, or only the empty one."""
        words = {word for includes in self.includes.values() for other, word in includes if other == path}
        return words - {PLACEHOLDER} or {""}

    def names_in_reach(self, path: str, own_instance: str) -> set[str]:
        reached, waiting = set(), [(path, own_instance)]
        while waiting:
            current, instance = entry = waiting.pop()
            if entry in reached or current not in self.files:
                continue
            reached.add(entry)
            waiting += [(other, in_instance(word, instance)) for other, word in self.includes[current]]
        return {in_instance(name, instance) for file, instance in reached for name in self.definitions[file]}

    def include_faults(self) -> Iterator[str]:
        for path, includes in self.includes.items():
            folder = path.split("/")[0]
            shared = SHARED_KERNEL_FOLDERS
            allowed = {folder, *(shared[: shared.index(folder)] if folder in shared else shared)}
            for other in dict(includes):
                if other not in self.files:
                    yield f"cl_kernels/{path}: includes {other}, which is no file"
                elif other.split("/")[0] not in allowed and other not in FOR_EVERY_KERNEL:
                    yield f"cl_kernels/{path}: may not include {other}"

    def name_faults(self) -> Iterator[str]:
        in_reach = {
            (path, word): self.names_in_reach(path, word) for path in self.files for word in self.instances_of(path)
        }
        known = set().union(*in_reach.values()) - WRAPPED_BUILTINS
        for (path, instance), names in in_reach.items():
            uses = {in_instance(name, instance) for name in self.files[path].uses}
            for name in sorted(uses & known - names):
                yield f"cl_kernels/{path}: uses {name}, but includes no file that has it"

    def instruction_faults(self) -> Iterator[str]:
        for path, file in self.files.items():
            if not path.startswith("arch/") and VENDOR_CODE.search(file.code):
                yield f"cl_kernels/{path}: a vendor's instruction belongs in cl_kernels/arch"
        for instruction, pattern in WRITTEN_ONCE.items():
            written = re.compile(rf'"[^"\n]*\b{pattern}')
            paths = [path for path, file in self.files.items() if written.search(without_comments(file.text))]
            if len(paths) != 1:
                yield f"cl_kernels: {instruction} is written out in {' and '.join(paths) or 'no file'}"

    def host_faults(self, host_code: str) -> Iterator[str]:
        literals = set(re.findall(r'"([^"\n]*)"', host_code))
        included = {other for includes in self.includes.values() for other, _ in includes}
        instances = {"", *(instance for includes in self.includes.values() for _, instance in includes)}
        words = set(re.findall(r"\w+", " ".join(file.code for file in self.files.values())))
        for path, file in self.files.items():
            if path not in included and path not in literals:
                yield f"cl_kernels/{path}: no file includes it, and src/ does not name it"
            if not file.text.startswith("// ") or file.text.startswith("// @"):
                yield f"cl_kernels/{path}: it must open with a comment that says what it is"
            for name in file.parameters:
                if not any(literal.split("(")[0] == name for literal in literals):
                    yield f'cl_kernels/{path}: src/ has no "{name}"'
                if not any(in_instance(name, instance) in words for instance in instances):
                    yield f"cl_kernels/{path}: no kernel uses {name}"


def texts_under(folder: Path, pattern: str) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): path.read_text() for path in sorted(folder.rglob(pattern))}


def faults_of(root: Path) -> list[str]:
    sources = texts_under(root / "src", "*.[ch]pp")
    kernels = Kernels(texts_under(root / "cl_kernels", "*.cl"))
    return [
        *host_faults(sources),
        *kernels.include_faults(),
        *kernels.name_faults(),
        *kernels.instruction_faults(),
        *kernels.host_faults(without_comments("\n".join(sources.values()))),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parent.parent)
    faults = faults_of(parser.parse_args().root)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
