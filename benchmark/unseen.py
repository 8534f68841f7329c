#!/usr/bin/env python3
"""Build a second corpus, of other kernels, shapes and front ends than the first: `unseen.py OUT`.

OUT/<target> has optimised IR, and OUT/raw/<target> the same tinygrad and Numba kernels as those programs leave them.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import numba_kernels
import opencl_kernels
import triton_kernels as kernels
from compilers import link_command, run, triple
from triton_kernels import ATTENTION, SIZES, Case

TRITON = [
    Case("add_tiny", kernels.vector_add, "*fp16 *fp16 *fp16 i32:16", {"TILE": 128}, warps=1),
    Case("softmax_f32", kernels.softmax, "*fp32 *fp32 i32", {"TILE": 1024}),
    Case("layer_norm_bf16", kernels.layer_norm, "*bf16 *bf16 *bf16 *bf16 *fp32 i32:16 fp32", {"TILE": 8192}),
    Case("rms_norm_f32", kernels.rms_norm, "*fp32 *fp32 *fp32 i32 fp32", {"TILE": 512}, warps=2),
    Case("gelu_f32", kernels.gated, "*fp32 *fp32 *fp32 i32:16", {"GELU": True, "TILE": 2048}, warps=8),
    Case("dropout_f16", kernels.dropout, "*fp16 *fp16 i32:16 fp32 i64", {"TILE": 2048}, warps=8),
    Case("matmul_narrow", kernels.matmul, f"*fp16 *fp16 *fp32 {SIZES}", {"TM": 32, "TN": 128, "TK": 64}),
    Case("matmul_deep", kernels.matmul, f"*bf16 *bf16 *fp32 {SIZES}", {"TM": 128, "TN": 64, "TK": 128}, warps=8),
    Case("attention_square", kernels.attention, ATTENTION, {"TQ": 64, "TK": 64, "DIM": 32}),
    Case("cumsum_long", kernels.cumsum, "*fp32 *fp32 i32:16", {"TILE": 4096}, warps=8),
    Case("argmax_f16", kernels.argmax, "*fp16 *i64 i32:16", {"TILE": 8192}),
    Case("cross_entropy_f32", kernels.cross_entropy, "*fp32 *i64 *fp32 i32", {"TILE": 1024}),
]
DARKTABLE = "bilateral bloom colorreconstruction demosaic_ppg guided_filter highpass locallaplacian"
HASHCAT = "00100_a3-optimized 01700_a3-optimized"
NUMBA = ("saxpy", "matmul", "blur", "black_scholes", "mandelbrot", "median")
"""llc cannot compile the others' shuffles and atomics."""


def tinygrad_sources(gpu: str) -> Iterator[tuple[str, str]]:
    """The longest kernel of each computation."""
    from tinygrad import Context, Tensor
    from tinygrad.runtime.support.compiler_llvm import AMDLLVMCompiler

    empty = Tensor.empty
    computations: dict[str, Callable[[], Tensor]] = {
        "add": lambda: empty(4096) + empty(4096),
        "gelu": lambda: empty(256, 1024).gelu(),
        "softmax": lambda: empty(128, 1000).softmax(),
        "matmul": lambda: empty(512, 384) @ empty(384, 256),
        "convolution": lambda: empty(8, 16, 32, 32).conv2d(empty(32, 16, 3, 3), padding=1).relu(),
        "pooling": lambda: empty(8, 16, 62, 62).max_pool2d(3, stride=2),
    }
    for name, compute in computations.items():
        spying = mock.patch.object(AMDLLVMCompiler, "compile", return_value=b"")
        with Context(DEV=f"NULL:AMDLLVM:{gpu}", CACHELEVEL=0, PARALLEL=0), spying as spy:
            compute().realize()
        yield f"tinygrad-{name}", max((call.args[0] for call in spy.call_args_list), key=len)


def numba_sources() -> Iterator[tuple[str, str]]:
    from numba.cuda.cudadrv import nvvm

    for case in (case for case in numba_kernels.cases() if case.kernel.__name__ in NUMBA):
        with mock.patch.object(nvvm, "compile_ir", wraps=nvvm.compile_ir) as spy:
            case.compile()
        with tempfile.TemporaryDirectory() as work:
            modules = {Path(work, f"{number}.ll"): text for number, text in enumerate(spy.call_args.args[0])}
            for path, text in modules.items():
                path.write_text(text)
            yield (
                f"numba-{case.kernel.__name__}",
                run(["llvm-link-22", "-S", "--suppress-warnings", *map(str, modules)]),
            )


def write_both(out: Path, target: str, name: str, source: str) -> None:
    raw = out / "raw" / target / f"{name}.ll"
    raw.parent.mkdir(parents=True, exist_ok=True)
    raw.write_text(source)
    opt = ["opt-22", "-O3", "-S", f"-mtriple={triple(target)}", f"-mcpu={target}", "-o", str(out / target / raw.name)]
    subprocess.run(opt, input=subprocess.check_output(link_command(raw)), check=True)


def main(out: str) -> None:
    kernels.write_corpus(TRITON, [__file__, out])
    opencl_kernels.build(DARKTABLE, HASHCAT, out)
    for target in opencl_kernels.TARGETS:
        for name, source in tinygrad_sources(target) if target.startswith("gfx") else numba_sources():
            write_both(Path(out), target, name, source)


if __name__ == "__main__":
    main(*sys.argv[1:])
