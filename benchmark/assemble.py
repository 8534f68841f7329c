#!/usr/bin/env python3
"""Compile each file for the GPU that its folder names, and have ptxas assemble the result."""

import argparse
import sys
import tempfile
from pathlib import Path

from compare import ptx_code
from compilers import Failed, Warpsmith


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tool", default="target/release/warpsmith")
    args = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as work:
        ptx = Path(work, "out.ptx")
        for ir in args.files:
            try:
                Warpsmith(args.tool, optimize=False).compile(ir, ir.parent.name, ptx)
                ptx_code(ptx)
            except Failed as error:
                print(f"FAIL {ir}: {error}")
                failed += 1
    print(f"{len(args.files) - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
