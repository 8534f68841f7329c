#!/usr/bin/env python3
"""Checks that IR compiles to the same bytes from bitcode as from text, and that the device libraries are read whole.

Each file's folder names its GPU, as in the corpus.
"""

import argparse
import re
import sys
import tempfile
from importlib.metadata import distribution
from math import prod
from pathlib import Path

from harness import Failure, call

LIBRARIES = {"nvidia/lib/libdevice.10.bc": "sm_90", "amd/lib/ocml.bc": "gfx942"}


def target_of(file: Path) -> str:
    gpu = file.parent.name
    return "sm_90a" if gpu == "sm_90" else gpu


def compile_to(out: Path, tool: str, file: Path, gpu: str, *wrapper: str) -> bytes:
    # An AMD object may refer to other modules only if it is relocatable.
    machine = ["-mtriple=amdgcn-amd-amdhsa", "-filetype=obj"] if gpu.startswith("gfx") else ["-march=nvptx64"]
    call(*wrapper, tool, "llc", *machine, f"-mcpu={gpu}", file, "-o", out)
    return out.read_bytes()


def instructions(folder: Path, tool: str, file: Path, gpu: str) -> int:
    """Executed by the compiler. Unlike a time, that does not depend on what else the machine is doing."""
    log = folder / "counts"
    compile_to(folder / "out", tool, file, gpu, "valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={log}")
    return int(re.findall(r"^summary: (\d+)", log.read_text(), re.MULTILINE)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--count", action="store_true", help="also compare the compiler's instructions, with valgrind")
    args = parser.parse_args()
    backends = Path(str(distribution("triton").locate_file("triton/backends")))
    libraries = [(backends / name, gpu) for name, gpu in LIBRARIES.items()]
    jobs, failures, ratios = libraries + [(file, target_of(file)) for file in args.files], 0, []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, gpu in jobs:
            is_text = file.suffix == ".ll"
            other = folder / ("in.bc" if is_text else "in.ll")
            text, bitcode = (file, other) if is_text else (other, file)
            try:
                call("llvm-as-22" if is_text else "llvm-dis-22", file, "-o", other)
                outputs = [compile_to(folder / "out", args.tool, form, gpu) for form in (text, bitcode)]
                # LLVM rewrites old intrinsics as it reads them, so a library's text is not the same program.
                if is_text and outputs[0] != outputs[1]:
                    raise Failure("the outputs differ")
                if args.count:
                    counts = [instructions(folder, args.tool, form, gpu) for form in (text, bitcode)]
                    ratios.append(counts[1] / counts[0])
                    print(f"{file}: bitcode takes {ratios[-1]:.2f} of text's instructions", flush=True)
            except Failure as failure:
                print(f"FAIL {file}: {failure}", flush=True)
                failures += 1
    print(f"{len(jobs) - failures} of {len(jobs)} files pass")
    if ratios:
        print(
            f"bitcode takes {prod(ratios) ** (1 / len(ratios)):.2f} of text's instructions, at most {max(ratios):.2f}"
        )
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
