#!/usr/bin/env python3
"""Count the instructions that piglit's raw kernels execute after `--optimize`, beside those after `opt -O3 | llc -O3`.

The programs come from the yardstick `run.py`, which is also what checks their results.
"""

import argparse
import random
import statistics
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from harness import Failure, Runner
from launches import Argument, Buffer, Launch, Shared, Value

CASES_PER_PROGRAM = 3


def launch_of(yardstick: ModuleType, case: Any, ir: Path, target: str) -> Launch:
    def argument(arg: Any) -> Argument:
        if isinstance(arg, yardstick.Buffer):
            return Buffer(yardstick.padded(arg.data))
        return Shared(arg.size) if isinstance(arg, yardstick.Shared) else Value(arg.data)

    return Launch(case.name, ir, target, case.kernel, case.grid, case.block, [argument(arg) for arg in case.args])


def counts(yardstick: ModuleType, program: Any, ir: Path, target: str, runner: Runner) -> list[int]:
    """Ours and LLVM's, summed over some of the program's cases."""
    cases = random.Random(0).sample(program.cases, min(len(program.cases), CASES_PER_PROGRAM))
    totals = []
    for name, compiler in {"warpsmith": yardstick.Warpsmith(runner.tool, True), "llc": yardstick.Llc(True)}.items():
        code = runner.compiled[ir, name] = runner.folder / (name + yardstick.compilers.suffix(target))
        compiler.compile(ir, target, code)
        results = (runner.run(launch_of(yardstick, case, ir, target), name) for case in cases)
        totals.append(sum(result.instructions or 0 for result in results))
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardsticks", help="the folder that holds run.py")
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--target", required=True)
    parser.add_argument("--sample", type=int, default=40, help="how many programs to draw")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    sys.path.append(args.yardsticks)
    yardstick, ratios = import_module("run"), []
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(args.tool, "sim", Path(folder))
        for program in random.Random(args.seed).sample(yardstick.piglit_programs(), args.sample):
            if not program.cases or (ir := yardstick.cached_ir(program, args.target, "raw")) is None:
                continue
            try:
                ours, theirs = counts(yardstick, program, ir, args.target, runner)
            except (Failure, yardstick.Failed) as failure:
                print(f"SKIP {program.name}: {failure}", flush=True)
                continue
            ratios.append(ours / theirs)
            print(f"{program.name:50} {ours:10}/{theirs:<10} {ratios[-1]:.2f}", flush=True)
        mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
    print(
        f"executed instructions over LLVM's, in {len(ratios)} programs: geometric mean {mean:.3f}, median {median:.3f}"
    )


if __name__ == "__main__":
    main()
