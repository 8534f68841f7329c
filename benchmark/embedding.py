#!/usr/bin/env python3
"""Measure what the C library and the Python package add to a compile, and compile for long on many threads."""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import warpsmith

ROOT = Path(__file__).parent.parent
CALLS, TRIES, STAGES = 2000, 7, 10
STEADY = 1.1
"""The most by which resident memory may grow after the first stages."""


def import_milliseconds() -> float:
    script = "import time; start = time.process_time(); import warpsmith; print(time.process_time() - start)"
    return 1e3 * statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(21))


def calls(folder: Path) -> None:
    """The whole call on an empty module is a bound on what the interface adds."""
    with tempfile.TemporaryDirectory() as work:
        program, include = Path(work, "call"), ROOT / "crates/warpsmith-c/include"
        link = [f"-L{folder}", "-lwarpsmith", f"-Wl,-rpath,{folder.resolve()}"]
        subprocess.run(["cc", "-O2", f"-I{include}", str(ROOT / "benchmark/call.c"), *link, "-o", program], check=True)
        for name, ir in [("an empty module", ""), ("saxpy.ll", (ROOT / "examples/saxpy.ll").read_text())]:
            in_c = min(float(subprocess.check_output([program, "sm_90", ir, str(CALLS)])) for _ in range(TRIES))
            call = partial(warpsmith.compile, ir, "sm_90", fp_contract="on", optimize=False)
            in_python = 1e6 * min(timeit.repeat(call, timer=time.process_time, repeat=TRIES, number=CALLS)) / CALLS
            print(f"{name}: {in_c:.1f} µs from C, {in_python:.1f} µs from Python")


def outcome(ir: bytes, gpu: str, optimize: bool, library: Callable[[], warpsmith.Library] | None) -> bytes | str:
    try:
        link = [library()] if library else []
        return warpsmith.compile(ir, gpu, emit="obj" if "gfx" in gpu else "asm", optimize=optimize, link=link)
    except warpsmith.CompileError as error:
        assert not error.message.startswith("internal error"), error
        return str(error)


def jobs() -> list[Callable[[], bytes | str]]:
    """Each example as it is, and now and then cut short or with a wrong byte."""
    chance = random.Random(0)
    # One library is made anew each time, so that the compilers must let go of it. All threads share the other.
    fresh = partial(warpsmith.Library, b"define void @linked() { ret void }")
    shared = fresh()
    libraries: dict[int, Callable[[], warpsmith.Library]] = {0: fresh, 4: lambda: shared}
    made: list[Callable[[], bytes | str]] = []
    examples = {"saxpy": "sm_90", "sum": "sm_80", "front-ends/numba": "sm_80", "front-ends/tinygrad": "gfx942"}
    examples |= {"front-ends/reverse.amdgcn": "gfx1100", "front-ends/julia": "sm_90"}
    for (name, gpu), optimize, number in itertools.product(examples.items(), (False, True), range(12)):
        ir, library = (ROOT / f"examples/{name}.ll").read_bytes(), libraries.get(number)
        at = chance.randrange(len(ir))
        if library:
            ir += b"\ndeclare void @linked()\ndefine void @links() {\n  call void @linked()\n  ret void\n}"
        ir = {1: ir[:at], 2: ir[:at] + b"?" + ir[at + 1 :], 3: ir[:at] + ir[at + 9 :]}.get(number, ir)
        made.append(partial(outcome, ir, gpu, optimize, library))
    return made


def resident_mebibytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def soak(count: int, threads: int) -> bool:
    """Whether each job always gives what it gave at first, in steady memory."""
    expected = [(job, job()) for job in jobs()]

    def work(seed: int) -> tuple[int, int]:
        chosen = random.Random(seed).choices(expected, k=count // STAGES // threads)
        return sum(job() != wanted for job, wanted in chosen), sum(isinstance(wanted, str) for _, wanted in chosen)

    counts: list[tuple[int, int]] = []
    sizes = []
    with ThreadPoolExecutor(threads) as pool:
        for stage in range(STAGES):
            counts += pool.map(work, range(stage * threads, (stage + 1) * threads))
            sizes.append(resident_mebibytes())
    different, refused = map(sum, zip(*counts, strict=True))
    print(f"{count} compiles on {threads} threads: {refused} of bad input, {different} with another result")
    print("resident MiB after each tenth:", *(f"{size:.1f}" for size in sizes))
    return different == 0 and refused > 0 and sizes[-1] <= STEADY * sizes[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, metavar="FOLDER", help="time calls, with the C library in this folder")
    parser.add_argument("--compiles", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=4)
    args = parser.parse_args()
    if args.library:
        print(f"import: {import_milliseconds():.1f} ms")
        calls(args.library)
    return int(not soak(args.compiles, args.threads))


if __name__ == "__main__":
    sys.exit(main())
