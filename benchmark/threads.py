#!/usr/bin/env python3
"""Join IR files into one module, and compile it on one thread and on several: wall time, and whether bytes agree."""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path

from compilers import Warpsmith, run


def renamed(ir: Path, number: int, work: Path) -> str:
    """A copy whose functions clash with no other's."""
    text, copy = ir.read_text(), work / f"{number}.ll"
    defined = "|".join(re.findall(r"(?m)^define [^@]*@(\w+)", text))
    copy.write_text(re.sub(rf"([@$](?:{defined}))(?![\w.])", rf"\1_{number}", text))
    return str(copy)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--target", required=True)
    parser.add_argument("--optimize", action="store_true")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--copies", type=int, default=8, help="of each file")
    parser.add_argument("--rounds", type=int, default=20, help="of which the quickest counts")
    args = parser.parse_args()
    agree = True
    with tempfile.TemporaryDirectory() as work:
        first, *others = (renamed(ir, number, Path(work)) for number, ir in enumerate(args.files * args.copies))
        for module, flags in ((Path(work, "module.ll"), ["-S"]), (Path(work, "module.bc"), [])):
            run(["llvm-link-22", *flags, first, *(f"--override={ir}" for ir in others), "-o", str(module)])
            out = Path(work, "out")
            command = Warpsmith(args.tool, args.optimize).command(module, args.target, out)
            times, outputs = {1: float("inf"), args.threads: float("inf")}, set()
            for threads in [1, args.threads] * args.rounds:
                start = time.perf_counter()
                run([*command, f"--threads={threads}"])
                times[threads] = min(times[threads], time.perf_counter() - start)
                outputs.add(out.read_bytes())
            agree &= len(outputs) == 1
            print(
                f"{module.name}, {module.stat().st_size >> 10} KiB: {1e3 * times[1]:.1f} ms on one thread,"
                f" {times[1] / times[args.threads]:.2f} times as fast on {args.threads},"
                f" {'the same' if len(outputs) == 1 else 'OTHER'} bytes"
            )
    return int(not agree)


if __name__ == "__main__":
    sys.exit(main())
