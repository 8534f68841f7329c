#!/usr/bin/env python3
"""Run piglit, the Triton kernels and the applications on a GPU, and time warpsmith's kernels beside llc's.

`--device sim` rehearses it without one: executed instructions then stand in for time, and sm_90a is left out.
"""

import argparse
import itertools
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import applications
import harness
import triton_corpus
from harness import Failure, Result, Runner
from launches import Launch

PIGLIT_SHARE = 0.9
"""Some expectations are wrong, and the driver cannot pass `.const` pointers. No case may fail for warpsmith alone."""


def piglit_passes(args: argparse.Namespace, level: str) -> bool:
    command = [sys.executable, str(args.shared / "conformance" / "run.py"), "--tool", args.tool, "--target", "sm_90"]
    command += ["--device", args.device, "--level", level, "--share", str(PIGLIT_SHARE), "--only", args.piglit]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    for line in done.stdout.splitlines():
        if not line.startswith(("SKIP", "BOTH")):
            print(f"piglit {level}: {line}", flush=True)
    return done.returncode == 0


def launches(args: argparse.Namespace) -> Iterator[Launch]:
    scale = args.scale or (16 if args.device == "cuda" else 1)
    suites = [triton_corpus.launches(args.corpus, scale, target) for target in ("sm_80", "sm_90")]
    for launch in itertools.chain(*suites, applications.launches(args.corpus, scale)):
        if re.search(args.only, launch.name) and (args.device == "cuda" or launch.target != "sm_90a"):
            yield launch


def cost(result: Result) -> float:
    return 1000 * result.milliseconds if result.milliseconds is not None else float(result.instructions or 0)


def compare(runner: Runner, launch: Launch) -> tuple[float, float]:
    """The costs of warpsmith's code and of llc's, once both are found right."""
    results: dict[str, Result] = {}
    for compiler in ("llc", "warpsmith"):
        try:
            results[compiler] = runner.run(launch, compiler)
            runner.judge(launch, results[compiler], results["llc"])
        except Failure as failure:
            raise Failure(f"{compiler}'s code: {failure}") from None
    return cost(results["warpsmith"]), cost(results["llc"])


def main() -> int:
    parser = harness.options(__doc__, "cuda")
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with conformance/run.py")
    parser.add_argument("--piglit", default="", help="a regular expression for the names of piglit's programs")
    parser.add_argument("--scale", type=int, help="how much to enlarge the inputs: 16 on a GPU, else 1")
    args = parser.parse_args()

    ratios, failed = [], 0
    print(f"{'microseconds' if args.device == 'cuda' else 'instructions':<48}{'warpsmith':>14}{'llc':>14}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(args.tool, args.device, Path(folder), rounds=20, constants_are_global=True)
        for launch in launches(args):
            try:
                ours, theirs = compare(runner, launch)
            except Failure as failure:
                print(f"FAIL {launch.name}: {failure}", flush=True)
                if "no CUDA driver" in str(failure):
                    return 1
                failed += 1
                continue
            ratios.append(ours / theirs)
            print(f"{launch.name:<48}{ours:>14.1f}{theirs:>14.1f}{ratios[-1]:>8.2f}", flush=True)
    if ratios:
        print(f"geometric mean of the ratios: {statistics.geometric_mean(ratios):.3f}")
    print(f"{len(ratios)} passed, {failed} failed")
    piglit = [piglit_passes(args, level) for level in ("O2", "O0")]
    return int(failed > 0 or not ratios or not all(piglit))


if __name__ == "__main__":
    sys.exit(main())
