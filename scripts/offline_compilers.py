"""The vendors' compiler back ends, run without a card: from OpenCL C to each kernel's registers and local memory."""

import math
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Where scripts/install_offline_compilers puts what has no package of its own.
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clconv-tools"
CLANG = "clang-19"
KIB = 1024


class MissingCompilerError(Exception):
    pass


class CompileError(Exception):
    pass


@dataclass(frozen=True)
class Program:
    target: str
    source: str
    options: tuple[str, ...]
    group_size: int


@dataclass(frozen=True)
class Kernel:
    name: str
    registers: int  # of 32 bits, for each work-item
    scratch_bytes: int  # spills, and private arrays that did not fit in registers
    local_bytes: int
    waves: int  # resident on each SIMD: the occupancy


@dataclass(frozen=True)
class Compiled:
    kernels: list[Kernel]
    assembly: str


@dataclass(frozen=True)
class Limits:
    group_local_bytes: int
    unit_local_bytes: int
    simds: int  # in a compute unit
    waves: int  # on each SIMD

    def occupancy(self, group_waves: int, local_bytes: int, register_waves: int) -> int:
        by_waves = self.simds * min(self.waves, register_waves) // group_waves
        groups = min(by_waves, self.unit_local_bytes // max(local_bytes, 1))
        return math.ceil(groups * group_waves / self.simds)


def _run(command: list[str], folder: Path, environment: dict[str, str] | None = None, tolerated: str = "") -> str:
    """Returns the output. A failure raises, unless each of its errors contains `tolerated`."""
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, **(environment or {})}, capture_output=True, text=True, check=False
    )
    output = done.stdout + done.stderr
    errors = [line for line in output.splitlines() if "error" in line]
    if done.returncode != 0 and not (tolerated and errors and all(tolerated in line for line in errors)):
        raise CompileError(output.strip() or f"{command[0]} ended with status {done.returncode}")
    return output


def _number(pattern: str, text: str, default: int | None = None) -> int:
    if match := re.search(pattern, text):
        return int(match[1])
    if default is None:
        raise CompileError(f"the compiler's report has no {pattern!r}")
    return default


def _find(what: str, *places: Path) -> Path:
    for place in places:
        if place.exists():
            return place
    raise MissingCompilerError(what)


def _program_path(name: str, *folders: Path) -> str:
    search = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    if path := shutil.which(name, path=search):
        return path
    raise MissingCompilerError(name)


def _clang(program: Program, folder: Path, *flags: str) -> str:
    options = [option for option in program.options if not option.startswith("-cl-nv-")]
    _run([_program_path(CLANG), "-x", "cl", "-O3", "-S", "kernel.cl", "-o", "kernel.s", *options, *flags], folder)
    return (folder / "kernel.s").read_text()


def compile_amd(program: Program, folder: Path, _: Limits) -> Compiled:
    libraries = _find("ROCm's device libraries", TOOLS / "rocm/lib/amdgcn/bitcode", Path("/opt/rocm/amdgcn/bitcode"))
    flags = ["--target=amdgcn-amd-amdhsa", f"-mcpu={program.target}", f"--rocm-device-lib-path={libraries}"]
    assembly = _clang(program, folder, *flags)
    kernels = [
        Kernel(
            name=name,
            registers=_number(r"; TotalNumVgprs: (\d+)", report, _number(r"; NumVgprs: (\d+)", report)),
            scratch_bytes=_number(r"; ScratchSize: (\d+)", report),
            local_bytes=_number(r"; LDSByteSize: (\d+)", report),
            waves=_number(r"; Occupancy: (\d+)", report),
        )
        for name, report in re.findall(r"\.amdhsa_kernel (\w+)(.*?; Occupancy: \d+)", assembly, re.DOTALL)
    ]
    return Compiled(kernels, assembly)


def _intel_kernel(program: Program, limits: Limits, patch_list: Path) -> tuple[Kernel, str]:
    report = patch_list.read_text()
    assembly = patch_list.with_suffix(".asm").read_text()
    lanes = _number(r"LargestCompiledSIMDSize = (\d+)", report)
    register_words = 16 if program.target == "pvc" else 8
    code = re.sub(r"//.*", "", assembly)
    local_bytes = _number(r"TotalInlineLocalMemorySize = (\d+)", report, 0)
    register_waves = 4 if "numGRF=256" in assembly else 8
    kernel = Kernel(
        name=re.findall(r"Kernel Name = (\w+)", report)[0],
        registers=len(set(re.findall(r"\br(\d+)", code))) * register_words // lanes,
        scratch_bytes=_number(r"PerThreadScratchSpace = (\d+)", report, 0) // lanes
        + _number(r"PerThreadPrivateMemorySize ?= (\d+)", report, 0),
        local_bytes=local_bytes,
        waves=limits.occupancy(math.ceil(program.group_size / lanes), local_bytes, register_waves),
    )
    return kernel, code


def compile_intel(program: Program, folder: Path, limits: Limits) -> Compiled:
    ocloc = _program_path("ocloc", TOOLS / "ocloc/usr/bin")
    environment = {
        "LD_LIBRARY_PATH": str(TOOLS / "ocloc/usr/lib/x86_64-linux-gnu"),
        "IGC_ShaderDumpEnable": "1",
        "IGC_DumpToCustomDir": "dump",
    }
    # The driver defines this macro on a card with matrix units, but ocloc does not.
    options = " ".join([*program.options, "-Dcl_intel_subgroup_matrix_multiply_accumulate"])
    _run([ocloc, "compile", "-file", "kernel.cl", "-device", program.target, "-options", options], folder, environment)
    # The compiler tries again after a spill. Only the attempt that it keeps has a patch list.
    found = [_intel_kernel(program, limits, path) for path in sorted(folder.glob("dump/*_entry_*.cos"))]
    return Compiled([kernel for kernel, _ in found], "\n".join(code for _, code in found))


def compile_nvidia(program: Program, folder: Path, limits: Limits) -> Compiled:
    """This is not the driver's front end, so the counts are estimates."""
    ptxas = _program_path("ptxas", TOOLS / "cuda/bin", Path("/usr/local/cuda/bin"))
    builtins = _find("libclc", Path("/usr/lib/clc/nvptx64--nvidiacl.bc"))
    chip = "sm_90a" if program.target == "sm_90" else program.target
    flags = ["-Dasm=__asm__", "--target=nvptx64--nvidiacl", f"-march={chip}"]
    for flag in ("-target-feature", "+ptx85", "-mlink-builtin-bitcode", str(builtins)):
        flags += ["-Xclang", flag]
    ptx = _clang(program, folder, *flags).replace("//sm90a ", "")
    (folder / "kernel.ptx").write_text(ptx)

    caps = [f"-maxrregcount={cap}" for cap in re.findall(r"-cl-nv-maxrregcount[= ](\d+)", " ".join(program.options))]
    # ptxas holds static arrays to CUDA's 48 KiB, and still reports. The caller applies the card's own limit.
    log = _run([ptxas, "-v", f"-arch={chip}", *caps, "kernel.ptx"], folder, tolerated="too much shared data")
    kernels = []
    for name, report in re.findall(r"Compiling entry function '(\w+)'(.*?Used [^\n]*)", log, re.DOTALL):
        registers = _number(r"Used (\d+) registers", report)
        local_bytes = _number(r"(\d+) bytes smem", report, 0)
        waves = limits.occupancy(math.ceil(program.group_size / 32), local_bytes, 64 // math.ceil(registers / 8))
        kernels.append(Kernel(name, registers, _number(r"(\d+) bytes stack frame", report), local_bytes, waves))
    return Compiled(kernels, re.sub(r"//.*", "", ptx))


@dataclass(frozen=True)
class Target:
    compile: Callable[[Program, Path, Limits], Compiled]
    limits: Limits
    instructions: dict[str, str]  # for a word in a kernel id, what its assembly must contain
    forbids_spills: bool = True


_AMD = {"mfma": "v_mfma_", "wmma": "v_wmma_", "dot": "v_dot4"}
_INTEL = {"dpas": "dpas."}
_NVIDIA = {"mma": "mma.sync", "dot": "dp4a.", "hopper": "wgmma.mma_async"}

# The limits are restated from the vendors' documents, so that they check the library's own table.
TARGETS = {
    "gfx906": Target(compile_amd, Limits(64 * KIB, 64 * KIB, 4, 10), _AMD),
    "gfx90a": Target(compile_amd, Limits(64 * KIB, 64 * KIB, 4, 8), _AMD),
    "gfx942": Target(compile_amd, Limits(64 * KIB, 64 * KIB, 4, 8), _AMD),
    "gfx1030": Target(compile_amd, Limits(64 * KIB, 128 * KIB, 4, 16), _AMD),
    "gfx1100": Target(compile_amd, Limits(64 * KIB, 128 * KIB, 4, 16), _AMD),
    "gfx1201": Target(compile_amd, Limits(64 * KIB, 128 * KIB, 4, 16), _AMD),
    "tgllp": Target(compile_intel, Limits(64 * KIB, 128 * KIB, 16, 7), _INTEL),
    "acm-g10": Target(compile_intel, Limits(64 * KIB, 128 * KIB, 16, 8), _INTEL),
    "pvc": Target(compile_intel, Limits(128 * KIB, 128 * KIB, 8, 8), _INTEL),
    "sm_75": Target(compile_nvidia, Limits(48 * KIB, 64 * KIB, 4, 8), _NVIDIA, forbids_spills=False),
    "sm_80": Target(compile_nvidia, Limits(163 * KIB, 164 * KIB, 4, 16), _NVIDIA, forbids_spills=False),
    "sm_86": Target(compile_nvidia, Limits(99 * KIB, 100 * KIB, 4, 12), _NVIDIA, forbids_spills=False),
    "sm_90": Target(compile_nvidia, Limits(227 * KIB, 228 * KIB, 4, 16), _NVIDIA, forbids_spills=False),
}
