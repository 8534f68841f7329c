"""Turn OpenCL C into self-contained LLVM IR for one GPU, with clang 22 and libclc."""

import re
import subprocess
from importlib.metadata import distribution
from pathlib import Path

WORKITEM_HEADER = Path(__file__).with_name("workitem.h")
LIBCLC = Path("/usr/lib/clc")
EXTENSIONS = "+cl_khr_fp16,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"
CLANG = [
    "clang-22", "-x", "cl", "-w", "-Wno-incompatible-pointer-types", "-nogpulib",
    "-Xclang", f"-cl-ext={EXTENSIONS}", "-include", str(WORKITEM_HEADER), "-S", "-emit-llvm",
]  # fmt: skip

# `raw` is what a front end hands to its optimiser; `O0` also forbids inlining.
LEVELS = {"O2": ["-O2"], "O0": ["-O0"], "raw": ["-O2", "-Xclang", "-disable-llvm-passes"]}


def is_ptx(target: str) -> bool:
    return target.startswith("sm_")


def cuda_file(relative: str) -> Path:
    """A file of NVIDIA's compiler wheel: `bin/ptxas`, `nvvm/libdevice/libdevice.10.bc`."""
    return Path(str(distribution("nvidia-cuda-nvcc-cu12").locate_file(f"nvidia/cuda_nvcc/{relative}")))


def to_ir(source: Path, options: list[str], target: str, level: str = "O2") -> str:
    """Compile `source`, link what it calls, and keep only what its kernels reach."""
    if is_ptx(target):
        flags = ["-target", "nvptx64-unknown-nvidiacl", f"-march={target}", "--cuda-feature=+ptx80"]
        libraries = [LIBCLC / "nvptx64--nvidiacl.bc", cuda_file("nvvm/libdevice/libdevice.10.bc")]
    else:
        flags = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={target}"]
        libraries = [LIBCLC / "amdgcn-amd-amdhsa.bc"]
    for library in libraries:
        flags += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(library)]
    ir = output_of([*CLANG, *LEVELS[level], *flags, *options, "-o", "-", str(source)])
    kernels = re.findall(r"^define .*_kernel void @([\w.$]+)\(", ir, re.MULTILINE)
    keep = f"-internalize-public-api-list={','.join(kernels)}"
    inline = ",cgscc(inline)" if level == "O2" else ""  # clang leaves each kernel as a stub and a body
    return output_of(["opt-22", "-S", f"-passes=internalize,globaldce{inline}", keep], ir)


def output_of(command: list[str], given: str = "") -> str:
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout
