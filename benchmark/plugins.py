#!/usr/bin/env python3
"""Time Triton's, Numba's or tinygrad's compiles with warpsmith and without, as the least CPU time of some rounds."""

import argparse
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import geometric_mean
from typing import Any
from unittest import mock

import warpsmith
from compilers import children_seconds


def clock() -> float:
    """With that of `ptxas` and any other child."""
    return time.process_time() + children_seconds()


def seconds(job: Callable[[], object]) -> float:
    start = clock()
    job()
    return clock() - start


class Stopwatch:
    """Adds up the time in each of Triton's stages, and in what its `llir` stage asks of LLVM."""

    def __init__(self) -> None:
        self.times: dict[str, float] = {}

    def timed(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **keywords: Any) -> Any:
            start, result = clock(), function(*arguments, **keywords)
            self.times[name] = self.times.get(name, 0) + clock() - start
            return result

        return run

    def hook(self, *arguments: Any) -> tuple[str, str]:
        stages = arguments[1] if arguments else {}
        stages.update({name: self.timed(name, stage) for name, stage in stages.items()})
        return "", ""

    def measure(self, job: Callable[[], object]) -> dict[str, float]:
        self.times = {}
        self.timed("whole", job)()
        return self.times


def triton_times(gpu: str, rounds: int) -> None:
    from triton import knobs
    from triton._C.libtriton import llvm

    from triton_kernels import CASES, TARGETS

    watch, stock, ours, ratios = Stopwatch(), Counter[str](), Counter[str](), []
    knobs.runtime.add_stages_inspection_hook = watch.hook
    for name in ("link_extern_libs", "optimize_module"):
        setattr(llvm, name, watch.timed("middle", getattr(llvm, name)))
    # The first compile in a process hashes Triton's own files.
    CASES[0].compile(TARGETS[gpu])
    for case in CASES:
        wholes = []
        for switch, totals in ((warpsmith.triton.disable, stock), (warpsmith.triton.enable, ours)):
            switch()
            tries = [watch.measure(partial(case.compile, TARGETS[gpu])) for _ in range(rounds)]
            least = {name: min(it[name] for it in tries) for name in tries[0]}
            totals.update(least)
            wholes.append(least["whole"])
        ratios.append(wholes[0] / wholes[1])
        print(f"{case.name:20} {1e3 * wholes[0]:6.0f} ms, with warpsmith {1e3 * wholes[1]:6.0f}")
    for name, totals in (("stock", stock), ("warpsmith", ours)):
        print(f"{name}:", ", ".join(f"{stage} {total:.2f} s" for stage, total in totals.items()))
    backend = ("ptx", "amdgcn", "hsaco")
    in_llvm = stock["middle"] + sum(stock[name] for name in backend)
    # IR that is not optimised takes longer to print, which counts against warpsmith.
    saved = sum(stock[name] - ours[name] for name in ("llir", *backend))
    print(f"{saved / in_llvm:.1%} of LLVM's time is gone")
    print(f"{stock['whole'] / ours['whole']:.2f} times as fast in sum, {geometric_mean(ratios):.2f} as a mean")


def compare(jobs: Mapping[str, Sequence[tuple[Callable[[], object], Callable[[], object]]]], rounds: int) -> None:
    """For each case, its compiles by the stock compiler and by warpsmith."""
    ratios = []
    for name, pairs in jobs.items():
        theirs, ours = (sum(min(seconds(it[side]) for _ in range(rounds)) for it in pairs) for side in (0, 1))
        ratios.append(theirs / ours)
        print(f"{name:20} {1e3 * theirs:7.2f} ms, with warpsmith {1e3 * ours:6.2f}: {ratios[-1]:5.1f}")
    print(f"{geometric_mean(ratios):.1f} times as fast, and {min(ratios):.1f} at least")


def numba_times(rounds: int) -> None:
    from numba.cuda.cudadrv import nvvm

    from numba_kernels import cases

    stock, jobs = nvvm.compile_ir, {}
    warpsmith.numba.enable()
    ours = nvvm.compile_ir
    for case in cases():
        with mock.patch.object(nvvm, "compile_ir", wraps=ours) as spy:
            case.compile()
        calls = spy.call_args_list
        jobs[case.kernel.__name__] = [
            (partial(stock, *it.args, **it.kwargs), partial(ours, *it.args, **it.kwargs)) for it in calls
        ]
    compare(jobs, rounds)


def tinygrad_times(gpu: str, rounds: int) -> None:
    from tinygrad import Context
    from tinygrad.runtime.support.compiler_llvm import AMDLLVMCompiler

    from tinygrad_kernels import cases, simulating

    stock, ours, jobs = AMDLLVMCompiler(gpu).compile, warpsmith.tinygrad.Compiler(gpu).compile, {}
    warpsmith.tinygrad.enable()
    for case in cases():
        spying = mock.patch.object(warpsmith.tinygrad.Compiler, "compile", wraps=ours)
        with simulating(gpu), Context(PARALLEL=0), spying as spy:
            case.run()
        jobs[case.name] = [(partial(stock, *it.args), partial(ours, *it.args)) for it in spy.call_args_list]
    compare(jobs, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", choices=["triton", "numba", "tinygrad"])
    parser.add_argument("--target", default="gfx942", help="for Triton and tinygrad; Numba's is sm_80")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if args.host == "numba":
        numba_times(args.rounds)
    elif args.host == "tinygrad":
        tinygrad_times(args.target, args.rounds)
    else:
        with tempfile.TemporaryDirectory() as cache:
            os.environ.update(TRITON_ALWAYS_COMPILE="1", TRITON_CACHE_DIR=cache)
            triton_times(args.target, args.rounds)


if __name__ == "__main__":
    main()
