#!/usr/bin/env python3
"""Takes the examples in examples/front-ends from their sources through warpsmith, and runs them in the simulator.

clang compiles CUDA, HIP and OpenCL at two levels. Numba's dialect must give what libNVVM's code gives.
"""

import argparse
import ctypes
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from harness import Failure, call, cuda_file
from launches import Array

EXAMPLES = Path(__file__).parent.parent / "examples" / "front-ends"
THREAD = np.arange(32)
CLANG = {
    ("shapes.cu", "sm_80"): "-x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx80 -nocudainc",
    ("shapes.cu", "gfx942"): "-x hip --offload-device-only --offload-arch=gfx942 -nogpuinc",
    ("reverse.cl", "sm_80"): "-target nvptx64-nvidia-nvcl -march=sm_80 --cuda-feature=+ptx80",
    ("reverse.cl", "gfx942"): "-target amdgcn-amd-amdhsa -mcpu=gfx942",
}
RESULTS = {"shapes": 10 * np.where(THREAD % 2, THREAD * THREAD, 2 * THREAD) + 1003, "reverse": 4 * (31 - THREAD) + 10}
CUDA_OXIDE = "-march=nvptx64 -mcpu=sm_100a -mattr=+ptx87 -fp-contract=fast --nvvm-reflect-add=__CUDA_PREC_DIV=1"


def through_libnvvm(ir: bytes) -> bytes:
    nvvm, program, size = ctypes.CDLL(str(cuda_file("nvvm/lib64/libnvvm.so"))), ctypes.c_void_p(), ctypes.c_size_t()
    nvvm.nvvmCreateProgram(ctypes.byref(program))
    nvvm.nvvmAddModuleToProgram(program, ir, ctypes.c_size_t(len(ir)), b"example")
    has_failed = nvvm.nvvmCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=compute_80"))
    text = "ProgramLog" if has_failed else "CompiledResult"
    getattr(nvvm, f"nvvmGet{text}Size")(program, ctypes.byref(size))
    getattr(nvvm, f"nvvmGet{text}")(program, buffer := ctypes.create_string_buffer(size.value))
    if has_failed:
        raise Failure(buffer.value.decode())
    return buffer.value


@dataclass
class Checker:
    tool: str
    folder: Path

    def compile(self, ir: Path, gpu: str) -> Path:
        code = self.folder / ("code.ptx" if gpu.startswith("sm_") else "code.hsaco")
        call(self.tool, "compile", ir, "--target", gpu, "--emit", "asm" if code.suffix == ".ptx" else "obj", "-o", code)
        if code.suffix == ".ptx":
            call(cuda_file("bin/ptxas"), f"-arch={gpu}", code, "-o", code.with_suffix(".cubin"))
        return code

    def run(self, code: Path, kernel: str, *values: str) -> tuple[Array, str]:
        """What one warp leaves in the buffer, and what it prints."""
        np.save(out := self.folder / "out.npy", np.zeros(len(THREAD), np.int32))
        launch = ["--kernel", kernel, "--grid", "1", "--block", str(len(THREAD)), "--out", str(self.folder)]
        printed = call(self.tool, "run", code, *launch, out, *values)
        return np.load(self.folder / "arg0.npy"), printed

    def clang(self, source: str, gpu: str, level: str) -> bool:
        ir, kernel = self.folder / "clang.ll", Path(source).stem
        flags = [*CLANG[source, gpu].split(), "-nogpulib", level, "-g", "-S", "-emit-llvm"]
        call("clang-22", *flags, EXAMPLES / source, "-o", ir)
        words, printed = self.run(self.compile(ir, gpu), kernel)
        should_print = "square 3 has area 9.0\n" if (kernel, gpu) == ("shapes", "sm_80") else ""
        return np.array_equal(words, RESULTS[kernel]) and printed == should_print

    def numba(self) -> bool:
        # libNVVM wants every mode to be a constant, which takes inlining.
        ir, reference = EXAMPLES / "numba.ll", self.folder / "libnvvm.ptx"
        reference.write_bytes(through_libnvvm(ir.read_bytes().replace(b" noinline", b" alwaysinline")))
        return np.array_equal(self.run(self.compile(ir, "sm_80"), "lanes")[0], self.run(reference, "lanes")[0])

    def cuda_oxide(self) -> bool:
        ours, theirs = self.folder / "ours.ptx", self.folder / "theirs.ptx"
        call(self.tool, "llc", *CUDA_OXIDE.split(), EXAMPLES / "rust.ll", "-o", ours)
        call("llc-22", *CUDA_OXIDE.split(), EXAMPLES / "rust.ll", "-o", theirs)
        call(cuda_file("bin/ptxas"), "-arch=sm_100a", ours, "-o", ours.with_suffix(".cubin"))
        words, wanted = (self.run(code, "digits", f"i64:{len(THREAD)}")[0] for code in (ours, theirs))
        return np.array_equal(words, wanted) and "LLVM version 22" in call(self.tool, "llc", "--version")

    def checks(self) -> Iterator[tuple[str, Callable[[], bool]]]:
        for (source, gpu), level in product(CLANG, ["-O0", "-O2"]):
            yield f"{source} {gpu} {level}", partial(self.clang, source, gpu, level)
        yield from [("numba.ll", self.numba), ("rust.ll", self.cuda_oxide)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="target/release/warpsmith")
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, check in Checker(parser.parse_args().tool, Path(folder)).checks():
            try:
                if not check():
                    raise Failure("the results are wrong")
                passed += 1
            except Failure as failure:
                print(f"FAIL {name}: {failure}", flush=True)
                failed += 1
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
