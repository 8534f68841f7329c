#!/usr/bin/env python3
"""The speed-up over llc through the command line, C and Python, on text and on bitcode. Needs the package installed."""

import argparse
import ctypes
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import warpsmith
from compare import cost, llc_can_compile
from compilers import Failed, Llc, Warpsmith, libraries, run, with_features
from opencl import is_ptx

TRIES, SECONDS_PER_TRY = 3, 0.05


class Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("size", ctypes.c_size_t))


def c_job(c: ctypes.CDLL, source: bytes, gpu: str, optimize: bool, link: list[str]) -> Callable[[], object]:
    def call(name: str, *arguments: object) -> None:
        function = getattr(c, f"warpsmith_{name}")
        function.restype = ctypes.c_void_p
        if function(*arguments):
            raise Failed(f"warpsmith_{name} failed")

    c.warpsmith_compiler_new.restype = ctypes.c_void_p
    compiler, options, code = ctypes.c_void_p(c.warpsmith_compiler_new()), ctypes.c_void_p(), ctypes.pointer(Buffer())
    call("options_new", gpu.encode(), ctypes.byref(options))
    call("options_set", options, b"emit", b"asm" if is_ptx(gpu) else b"obj")
    call("options_set", options, b"optimize", b"true" if optimize else b"false")
    for library in (Path(path).read_bytes() for path in link):
        call("options_link", options, b"library", library, ctypes.c_size_t(len(library)))

    def job() -> None:
        call("compile", compiler, options, source, ctypes.c_size_t(len(source)), code)
        c.warpsmith_buffer_free(code)

    return job


def python_job(source: bytes, gpu: str, optimize: bool, link: list[str]) -> Callable[[], object]:
    job = partial(warpsmith.compile, source, gpu, optimize=optimize, link=list(map(warpsmith.Library.read, link)))
    return partial(job, emit="asm" if is_ptx(gpu) else "obj")


def warm_seconds(job: Callable[[], object]) -> float:
    timer = timeit.Timer(job, timer=time.process_time)
    calls = int(SECONDS_PER_TRY / min(timer.repeat(2, 1))) + 1
    return min(timer.repeat(TRIES, calls)) / calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--build", type=Path, default="target/release", help="with the command and the C library")
    parser.add_argument("--target", required=True)
    parser.add_argument("--optimize", action="store_true", help="for raw IR: compare with `opt -O3 | llc -O3`")
    args = parser.parse_args()
    c, tool = ctypes.CDLL(str(args.build.resolve() / "libwarpsmith.so")), str(args.build / "warpsmith")
    speedups: dict[tuple[str, str], list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        text, bitcode = work / "module.ll", work / "module.bc"
        for file in (ir for ir in args.files if llc_can_compile(ir, args.target)):
            text.write_bytes(file.read_bytes())
            run(["llvm-as-22", str(text), "-o", str(bitcode)])
            gpu, link = with_features(args.target, text), libraries(text) if args.optimize else []
            for form, ir in (("text", text), ("bitcode", bitcode)):
                theirs = cost(Llc(args.optimize), ir, gpu, work).warm
                ours = {
                    "command line": cost(Warpsmith(tool, args.optimize), ir, gpu, work).warm,
                    "C": warm_seconds(c_job(c, ir.read_bytes(), gpu, args.optimize, link)),
                    "Python": warm_seconds(python_job(ir.read_bytes(), gpu, args.optimize, link)),
                }
                for interface, seconds in ours.items():
                    speedups.setdefault((form, interface), []).append(theirs / seconds)
    for (form, interface), ratios in speedups.items():
        print(f"{args.target}, {form}, {interface}: speedup {geometric_mean(ratios):.1f}, least {min(ratios):.1f}")


if __name__ == "__main__":
    main()
