#!/usr/bin/env python3
"""Set warpsmith beside `llc -O3` on the same IR files: compile time, or the code that comes out."""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import compilers
from compilers import Command, Compiler, Failed, Llc, Warpsmith, children_seconds, run
from opencl import cuda_file, is_ptx

TIMING_SECONDS = 0.4

Measured = tuple[list[float], dict[str, float]]
"""Each file's speed-up or ratio of instructions, and the figures of all together."""


@dataclass
class Cost:
    """CPU seconds over all threads: of one whole process, and of one more compile inside a running one."""

    cold: float
    warm: float
    peak_mib: float


@dataclass
class Code:
    """Summed over a module's kernels. Occupancy is their mean share of the most waves possible."""

    instructions: int
    occupancy: float
    scratch_bytes: int
    slowdowns: int = 0
    """Warnings of ptxas, such as that it serialises `wgmma`, which the other figures do not show."""
    assembler_seconds: float = 0
    """The CPU time of ptxas."""


def cpu_seconds(command: Command) -> float:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise Failed(f"{Path(command[0]).name} failed")
    return usage.ru_utime + usage.ru_stime


def least_seconds(command: Command) -> float:
    times = [cpu_seconds(command)]
    while sum(times) < TIMING_SECONDS and len(times) < 20:
        times.append(cpu_seconds(command))
    return min(times)


def cost(compiler: Compiler, ir: Path, target: str, work: Path) -> Cost:
    command = compiler.command(ir, target, work / "out")
    peak_kib = int(run(["/usr/bin/time", "-f", "%M", *command]).split()[-1])
    cold = least_seconds(command)
    if compiler.repeat_flag and cold < TIMING_SECONDS:
        more = int(TIMING_SECONDS / cold) + 1
        warm = (cpu_seconds([*command, f"{compiler.repeat_flag}={more + 1}"]) - cold) / more
    else:
        (work / "empty.ll").touch()
        warm = cold - least_seconds(compiler.command(work / "empty.ll", target, work / "out"))
    return Cost(cold, max(warm, 1e-6), peak_kib / 1024)


def speed(warpsmith: Warpsmith, llc: Llc, target: str, files: list[Path], work: Path) -> Measured:
    """`speedup` leaves out start-up, as a JIT would; `cold-speedup` is process against process."""
    rows = []
    for ir in files:
        ours, theirs = cost(warpsmith, ir, target, work), cost(llc, ir, target, work)
        rows.append((ours, theirs))
        print(
            f"{ir.stem:40} {ours.warm * 1e3:9.3f} ms {ours.peak_mib:5.0f} MiB   llc"
            f" {theirs.warm * 1e3:9.1f} ms {theirs.peak_mib:5.0f} MiB {theirs.warm / ours.warm:7.1f}x"
        )
    ratios = [theirs.warm / ours.warm for ours, theirs in rows]
    return ratios, {
        "speedup": geometric_mean(ratios),
        "least-speedup": min(ratios),
        "cold-speedup": geometric_mean(theirs.cold / ours.cold for ours, theirs in rows),
        "memory": max(ours.peak_mib for ours, _ in rows) / max(theirs.peak_mib for _, theirs in rows),
    }


def ptx_code(ptx: Path) -> Code:
    """What NVIDIA's assembler makes of the PTX; a machine instruction is 16 bytes."""
    arch = re.findall(r"^\.target\s+(\w+)", ptx.read_text(), re.MULTILINE)[0]
    cubin = ptx.with_suffix(".cubin")
    start = children_seconds()
    report = run([str(cuda_file("bin/ptxas")), "-v", f"-arch={arch}", str(ptx), "-o", str(cubin)])
    seconds = children_seconds() - start
    text_sizes = re.findall(r"^\.text\S*\s+(\d+)", run(["llvm-size-22", "-A", str(cubin)]), re.MULTILINE)
    registers = re.findall(r"Used (\d+) registers", report)
    return Code(
        sum(map(int, text_sizes)) // 16,
        mean_occupancy(registers, file_size=512, granule=8, most_waves=16),
        sum(map(int, re.findall(r"(\d+) bytes stack frame", report))),
        report.count("Potential Performance Loss"),
        seconds,
    )


def amd_code(code_object: Path) -> Code:
    listing = run(["llvm-objdump-22", "-d", "--no-show-raw-insn", str(code_object)])
    notes = run(["llvm-readelf-22", "--notes", str(code_object)])
    without_padding = re.sub(r"(s_(endpgm|branch|setpc).*\n)(\s+s_(nop 0|code_end) .*\n)+", r"\1", listing)
    registers = re.findall(r"\.vgpr_count:\s+(\d+)", notes)
    is_rdna = re.search(r"--gfx1\d\d\d", notes)
    return Code(
        len(re.findall(r"^\t\w", without_padding, re.MULTILINE)),
        mean_occupancy(registers, 1536, 24, 16) if is_rdna else mean_occupancy(registers, 512, 8, 8),
        sum(map(int, re.findall(r"\.private_segment_fixed_size:\s+(\d+)", notes))),
    )


def mean_occupancy(registers: list[str], file_size: int, granule: int, most_waves: int) -> float:
    allocated = (-(-max(int(count), 1) // granule) * granule for count in registers)
    return geometric_mean(min(file_size // size, most_waves) / most_waves for size in allocated)


def quality(warpsmith: Warpsmith, llc: Llc, target: str, files: list[Path], work: Path) -> Measured:
    inspect: Callable[[Path], Code] = ptx_code if is_ptx(target) else amd_code
    out = work / f"out{compilers.suffix(target)}"
    rows = []
    for ir in files:
        warpsmith.compile(ir, target, out)
        ours = inspect(out)
        llc.compile(ir, target, out)
        theirs = inspect(out)
        rows.append((ours, theirs))
        print(
            f"{ir.stem:40} instructions {ours.instructions:7}/{theirs.instructions:<7} occupancy"
            f" {ours.occupancy:.2f}/{theirs.occupancy:.2f} scratch {ours.scratch_bytes}/{theirs.scratch_bytes}"
        )
    ratios = [ours.instructions / theirs.instructions for ours, theirs in rows]
    times = [ours.assembler_seconds / theirs.assembler_seconds for ours, theirs in rows if theirs.assembler_seconds]
    return ratios, {
        **({"ptxas-time": geometric_mean(times)} if times else {}),
        "instructions": geometric_mean(ratios),
        "most-instructions": max(ratios),
        "occupancy": geometric_mean(ours.occupancy / theirs.occupancy for ours, theirs in rows),
        "more-scratch": sum(ours.scratch_bytes > theirs.scratch_bytes for ours, theirs in rows),
        "more-slowdowns": sum(ours.slowdowns > theirs.slowdowns for ours, theirs in rows),
    }


def llc_can_compile(ir: Path, target: str) -> bool:
    """llc has no PTX lowering for these intrinsics, so such a module gives nothing to compare with."""
    return not (
        is_ptx(target) and re.search(r"@llvm\.(exp|exp10|log|log2|log10|pow)\.", ir.read_text(errors="replace"))
    )


def holds(requirement: str, figures: dict[str, float]) -> bool:
    name, relation, bound = re.split(r"([<>]=)", requirement)
    return figures[name] >= float(bound) if relation == ">=" else figures[name] <= float(bound)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "quality"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--target", required=True)
    parser.add_argument("--optimize", action="store_true", help="for raw IR: compare with `opt -O3 | llc -O3`")
    parser.add_argument("--require", action="append", default=[], help="such as 'speedup>=50'")
    parser.add_argument("--csv", type=Path, help="add each file's ratio to this table, for chart.py")
    args = parser.parse_args()
    measure = speed if args.measure == "speed" else quality
    files = [ir for ir in args.files if llc_can_compile(ir, args.target)]
    if skipped := [ir.stem for ir in args.files if ir not in files]:
        print("llc cannot compile:", *skipped)
    warpsmith, llc = Warpsmith(args.tool, args.optimize), Llc(args.optimize)
    with tempfile.TemporaryDirectory() as work:
        try:
            ratios, figures = measure(warpsmith, llc, args.target, files, Path(work))
        except Failed as error:
            sys.exit(f"{args.target}: {error}")
    if args.csv:
        with args.csv.open("a", newline="") as table:
            csv.writer(table).writerows((args.measure, args.target, *row) for row in zip(files, ratios, strict=True))
    print(f"{args.target}: " + ", ".join(f"{name} {value:.3g}" for name, value in figures.items()))
    sys.exit(not all(holds(requirement, figures) for requirement in args.require))


if __name__ == "__main__":
    main()
