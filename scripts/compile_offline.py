#!/usr/bin/env python3
"""Has `clconv inspect` compile the kernels that are chosen for absent cards with their vendors' back ends.

Each must compile, multiply by the instruction of its id or its path, fit local memory and not spill, and AMD's
barriers must wait for local memory. NVIDIA's pass through another front end than its driver's, so their spills are
only reported.
Exit status: 0, 1 for a fault, or 77 if there was none but a target was skipped for lack of a compiler.
"""

import argparse
import re
import shlex
import sys
from dataclasses import dataclass

from offline_plans import ROOT, SKIPPED, Inspector, Launch, MissingCompilerError, Plan, parse_with_tool, report_skipped

KIB = 1024
CORE = shlex.quote(f"@{ROOT / 'bench/workloads/core.txt'}")
LAYER = "n=64 c=256 k=256 in=14x14 filter=3x3 pad=1 layout=nhwc"  # for the instructions of the other types
CHANGED = "n=16 in=128x128 type=f16 layout=nhwc pass=fwd in_affine=1 in_act=silu"
DEFAULT_PROBLEMS = [
    f"{CORE} type=f32",
    f"{CORE} type=f16 layout=nhwc",
    f"{LAYER} type=bf16",
    f"{LAYER} type=i8",
    f"{LAYER} type=i8 pass=fwd name=dot --kernel igemm/dot",
    f"{LAYER} type=u8 w_type=i8 x_zero=1 w_zero=channel out_type=u8 y_zero=1 pass=fwd name=quantised",
    f"{LAYER} type=u8 w_type=i8 x_zero=1 out_type=u8 y_zero=1 constant_w=1 pass=fwd name=quantised-constant",
    f"{LAYER} type=f16 pixel_shuffle=2 pass=fwd name=shuffled",
    f"{CHANGED} c=256 k=128 filter=1 name=changed-pointwise",
    f"{CHANGED} c=128 k=3 filter=3 pad=1 pad_mode=reflect name=changed-head",
    "n=8 c=64 k=64 groups=64 in=8000 filter=255 pad=127 pass=fwd name=long-filter",
    "n=2 c=64 k=64 groups=64 in=32x32x32 filter=7 pad=3 pass=bwd-weights name=volume",
    "n=32 c=3 k=1024 in=224x224 filter=14 stride=14 type=f16 pass=bwd-data name=patches",
]

# Each producer, view, sum and store of Hopper's pipeline, whatever the model prefers.
PIXELS, PLANES = "n=8 c=128 k=128 in=24x24 type=f16 layout=nhwc", "n=8 c=128 k=128 in=24x24 type=f16 filter=1"
HOPPER_KERNELS = {
    f"{PIXELS} filter=3 op=shift edge=keep pass=fwd": "hopper/g2x1-b1x1x4x24-c64",
    f"{PIXELS} filter=3 k=32 pass=fwd": "hopper/g1x1-b1x1x8x11-c64-halo-doubled",
    f"{PIXELS} filter=3 dilation=4 pass=bwd-weights": "hopper/g1x1-b1x1x4x16-c64-halo-spaced-split4-join-spread",
    f"{PIXELS} filter=3 c=2048 out_type=f32 pass=fwd": "hopper/g1x1-b1x1x4x22-c64-halo-split2-join",
    f"{PIXELS} filter=3 pad=1 pad_mode=reflect pass=bwd-data": "hopper/g1x1-b1x1x7x26-c64-halo",
    f"{PIXELS} filter=3 pad=1 pad_mode=reflect in_affine=1 pass=fwd": "hopper/g1x1-b1x1x24x8-c64-halo-wide",
    f"{PIXELS} filter=3 pixel_shuffle=2 pass=fwd": "hopper/g2x1-b1x1x8x22-c64-halo",
    f"{PLANES} residual=pre pass=fwd": "hopper/g2x1-b1x1x1x192-c64-resident-runs64",
    f"{PLANES} pass=bwd-weights": "hopper/g2x1-b1x1x1x64-c64-split8",
    f"{PLANES} layout=chwn n=64 pass=bwd-weights": "hopper/g2x1-b64x1x1x1-c64",
    f"{PLANES} stride=2 pass=bwd-data": "hopper/g2x1-b1x1x6x12-c64-gather7-pairs",
    f"{PLANES} stride=2 pass=bwd-weights": "hopper/g2x1-b1x1x4x12-c64-gather8",
    f"{PLANES} type=f32 math=tf32 pass=fwd": "hopper/g2x1-b1x1x1x96-c32-gather7-runs32",
    f"{PLANES} type=f32 math=tf32 stride=2 pass=bwd-weights": "hopper/g2x1-b2x1x4x4-c64-gather8",
    f"{PLANES} type=f32 math=tf32 filter=3 pass=bwd-weights": "repack/images+hopper/g2x1-b32x1x1x1-c64",
    f"{PLANES} type=f32 math=bf16x3 filter=3 pass=fwd": "repack/bf16x3+hopper/g2x1-b1x1x8x22-c64-halo",
    f"{PLANES} type=f32 math=bf16x3 n=512 pass=bwd-weights": "repack/bf16x3+hopper/g1x1-b1x1x64x1-c64",
}
TRIPLES = f"{LAYER} math=bf16x3 pass=fwd name=triples --kernel repack"


@dataclass(frozen=True)
class Vendor:
    products: dict[str, str]  # for a word in a kernel id, the beginning of the instruction that it must multiply by
    forbids_spills: bool = True


AMD = Vendor({"mfma": "v_mfma_", "wmma": "v_wmma_", "dot": "v_dot4"})
INTEL = Vendor({"dpas": "dpas"})
NVIDIA = Vendor({"mma": "mma.sync", "dot": "dp4a", "hopper": "wgmma.mma_async"}, forbids_spills=False)


@dataclass(frozen=True)
class Target:
    vendor: Vendor
    local_kib: int  # of a work-group; restated from the vendor's documents, so that it checks the library's own table
    is_default: bool = True
    own_problems: tuple[str, ...] = ()  # which no sample leaves out


TARGETS = {
    "gfx906": Target(AMD, 64),
    "gfx90a": Target(AMD, 64),
    "gfx942": Target(AMD, 64, own_problems=(TRIPLES,)),
    "gfx1030": Target(AMD, 64),
    "gfx1100": Target(AMD, 64, own_problems=(TRIPLES,)),
    "gfx1102": Target(AMD, 64, is_default=False),
    "gfx1201": Target(AMD, 64),
    "tgllp": Target(INTEL, 64),
    "acm-g10": Target(INTEL, 64, own_problems=(TRIPLES,)),
    "pvc": Target(INTEL, 128),
    "bmg": Target(INTEL, 128),
    "lnl-m": Target(INTEL, 128),
    "sm_61": Target(NVIDIA, 48, is_default=False),
    "sm_70": Target(NVIDIA, 48, is_default=False),
    "sm_75": Target(NVIDIA, 48),
    "sm_80": Target(NVIDIA, 163, own_problems=(TRIPLES,)),
    "sm_86": Target(NVIDIA, 99),
    "sm_89": Target(NVIDIA, 99, is_default=False),
    "sm_90": Target(NVIDIA, 227, own_problems=tuple(map(" --kernel ".join, HOPPER_KERNELS.items()))),
    "sm_100": Target(NVIDIA, 227, is_default=False),
    "sm_120": Target(NVIDIA, 99, is_default=False),
}
DEFAULT_TARGETS = [name for name, target in TARGETS.items() if target.is_default]


def family_of(kernel_id: str) -> str:
    """Such as igemm/mfma, or winograd."""
    return re.split(r"-|/[a-z]\d", kernel_id)[0]


def sample_of(plans: list[Plan]) -> list[Plan]:
    """One plan for each kernel family, multiply unit, type and pass."""

    def kind_of(plan: Plan) -> tuple[str, ...]:
        units = re.findall(r"\+\w+/[a-z]+", plan.kernel_id)
        return (family_of(plan.kernel_id), *units, *re.findall(r"\b(?:type|pass)=\S+", plan.problem))

    return list({kind_of(plan): plan for plan in plans}.values())


def compiled_launches(plan: Plan) -> list[Launch]:
    """CLBlast's have no program."""
    return [launch for launch in plan.launches if launch["program"]]


def faults_of(target: Target, plan: Plan) -> list[str]:
    launches = compiled_launches(plan)
    faults = [launch["error"] for launch in launches if launch["error"]]
    if faults:
        return faults
    for word in sorted(set(re.findall(r"[a-z]+", " ".join([plan.kernel_id, *plan.matrix_paths])))):
        product = target.vendor.products.get(word)
        if product and not any(launch["product"].startswith(product) for launch in launches):
            faults.append(f"it does not multiply by {product}")
    for launch in launches:
        if launch["overtaking_barriers"]:
            faults.append("a barrier does not wait for the stores to local memory before it")
        if launch["spill_bytes"] > 0 and target.vendor.forbids_spills:
            faults.append(f"{launch['function']} spills {launch['spill_bytes']} bytes")
        if launch["local_bytes"] > target.local_kib * KIB:
            faults.append(f"{launch['function']} takes {launch['local_bytes']} bytes of local memory")
    return faults


def span(values: list[int]) -> str:
    return str(values[0]) if min(values) == max(values) else f"{min(values)}-{max(values)}"


def figures_of(launches: list[Launch]) -> str:
    in_memory = sum(launch["private_bytes"] > 0 for launch in launches)
    return (
        f"registers {span([launch['registers'] for launch in launches]):8}"
        f"local KiB {span([round(launch['local_bytes'] / KIB) for launch in launches]):8}"
        f"waves a SIMD {span([launch['simd_waves'] for launch in launches])}"
        f"{f'   {in_memory} with private memory' if in_memory else ''}"
    )


def check_target(target: str, plans: list[Plan], verbose: bool) -> int:
    """Prints the faults and the figures of each kernel family, and returns how many plans failed."""
    failed = 0
    families: dict[str, list[Launch]] = {}
    for plan in plans:
        launches = compiled_launches(plan)
        if launches and not any(launch["error"] for launch in launches):
            family = plan.kernel_id if verbose else family_of(plan.kernel_id)
            families.setdefault(family, []).append(max(launches, key=lambda launch: launch["registers"]))
        if faults := dict.fromkeys(faults_of(TARGETS[target], plan)):
            failed += 1
            print(f"FAILED {target}: {'; '.join(faults)}\n  {plan.problem} --kernel {plan.kernel_id}")

    programs = {launch["program"] for plan in plans for launch in compiled_launches(plan)}
    print(f"{target}: {len(plans) - failed} of {len(plans)} plans passed, in {len(programs)} programs")
    for family, largest in sorted(families.items()):
        print(f"  {family:{44 if verbose else 20}}{len(largest):4} plans   {figures_of(largest)}")
    return failed


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "problems",
        nargs="*",
        help="each quoted problem words, and then options such as --kernel; "
        "default: core.txt in f32 and f16, a few layers of other types and kinds, and each target's own",
    )
    parser.add_argument(
        "--target", action="append", choices=TARGETS, help=f"may be repeated; default: {' '.join(DEFAULT_TARGETS)}"
    )
    parser.add_argument("--sample", action="store_true", help="one plan for each kernel family, unit, type and pass")
    parser.add_argument("--verbose", action="store_true", help="a line for each kernel id")
    return parse_with_tool(parser)


def main() -> int:
    arguments = parse_arguments()
    failed = skipped = 0
    for target in arguments.target or DEFAULT_TARGETS:
        inspector = Inspector(arguments.tool, target, arguments.jobs)
        plans = inspector.list_plans(arguments.problems or DEFAULT_PROBLEMS)
        own_plans = inspector.list_plans(() if arguments.problems else TARGETS[target].own_problems)
        try:
            compiled = inspector.compile((sample_of(plans) if arguments.sample else plans) + own_plans)
            failed += check_target(target, compiled, arguments.verbose)
        except MissingCompilerError as missing:
            skipped += 1
            report_skipped(target, missing)
        sys.stdout.flush()
    return 1 if failed else SKIPPED if skipped else 0


if __name__ == "__main__":
    sys.exit(main())
