#!/usr/bin/env python3
"""Build LLVM IR from the OpenCL kernels in Debian's darktable and hashcat: `opencl_kernels.py OUT [LEVEL]`."""

import re
import subprocess
import sys
from pathlib import Path

import opencl
from debian import unpacked

HERE = Path(__file__).resolve().parent
TARGETS = ("sm_90", "gfx942", "gfx1100")
DARKTABLE = """atrous basicadj blendop blurs channelmixer colorspaces demosaic_other demosaic_rcd
    denoiseprofile gaussian hazeremoval liquify lut3d nlmeans rgbcurve sharpen"""
HASHCAT = "00000_a3-optimized 01400_a3-optimized 03200-pure 17400_a3-optimized"
HASHCAT_DEFINES = """KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=64 DEVICE_TYPE=4 VECT_SIZE=1
    LOCAL_MEM_TYPE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11
    ATTACK_KERN=3 ATTACK_MODE=3 FIXED_LOCAL_SIZE=8 _unroll"""


def sources(filters: str, hash_modes: str) -> list[tuple[str, Path, list[str]]]:
    darktable = unpacked("darktable") / "usr/share/darktable/kernels"
    hashcat = unpacked("hashcat-data") / "usr/share/hashcat/OpenCL"
    image_options = ["-cl-std=CL1.2", "-include", str(HERE / "flat_images.h"), f"-I{darktable}"]
    hash_options = ["-cl-std=CL1.2", f"-DINCLUDE_PATH={hashcat}", *(f"-D{d}" for d in HASHCAT_DEFINES.split())]
    return [(f"darktable-{name}", darktable / f"{name}.cl", image_options) for name in filters.split()] + [
        (f"hashcat-{mode}", hashcat / f"m{mode}.cl", hash_options) for mode in hash_modes.split()
    ]


def build(filters: str, hash_modes: str, out: str, level: str = "O2") -> None:
    for target in TARGETS:
        Path(out, target).mkdir(parents=True, exist_ok=True)
        for name, source, options in sources(filters, hash_modes):
            try:
                ir = opencl.to_ir(source, options, target, level)
            except subprocess.CalledProcessError as error:
                print(f"{target} {name}: clang: {error.stderr.splitlines()[0][-160:]}")
                continue
            if missing := re.findall(r"^declare [^@]*@(?!llvm\.|__nvvm_reflect)([\w.]+)", ir, re.MULTILINE):
                print(f"{target} {name}: libclc lacks {missing[0]}")
            else:
                Path(out, target, f"{name}.ll").write_text(ir)


if __name__ == "__main__":
    build(DARKTABLE, HASHCAT, *sys.argv[1:])
