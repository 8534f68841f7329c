"""The two compilers under comparison, behind one signature."""

import re
import resource
import shlex
import subprocess
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from opencl import is_ptx

Command = list[str]

LIBRARIES = {b"__nv_": "nvidia/lib/libdevice.10.bc", b"__ocml_": "amd/lib/ocml.bc", b"__ockl_": "amd/lib/ockl.bc"}
"""Triton's copies, by how the names in them start."""


def text_of(ir: Path) -> bytes:
    """Bitcode has its text beside it."""
    return ir.with_suffix(".ll").read_bytes()


def libraries(ir: Path) -> list[str]:
    """Those that define something that the module declares."""
    declared = b" ".join(re.findall(rb"(?m)^declare [^@]*(@\w+)", text_of(ir)))
    paths = [f"triton/backends/{path}" for start, path in LIBRARIES.items() if b"@" + start in declared]
    return [str(distribution("triton").locate_file(path)) for path in paths]


def link_command(ir: Path) -> Command:
    """Writes the module, with what it needs of its libraries, to standard output."""
    return ["llvm-link-22", "--only-needed", "--internalize", "--suppress-warnings", str(ir), *libraries(ir)]


def suffix(target: str) -> str:
    return ".ptx" if is_ptx(target) else ".hsaco"


@dataclass
class Warpsmith:
    tool: str
    optimize: bool
    repeat_flag = "--repeat"

    def command(self, ir: Path, target: str, out: Path) -> Command:
        flags = ["--emit", "asm" if is_ptx(target) else "obj", "--jobs=1", *["--optimize"] * self.optimize]
        flags += [f"--link={library}" for library in libraries(ir) if self.optimize]
        return [self.tool, "compile", str(ir), "--target", with_features(target, ir), *flags, "-o", str(out)]

    def compile(self, ir: Path, target: str, out: Path) -> None:
        run(self.command(ir, target, out))


@dataclass
class Llc:
    """`llc -O3`, behind `llvm-link` and `opt -O3` if `optimize`."""

    optimize: bool

    @property
    def repeat_flag(self) -> str | None:
        return None if self.optimize else "-time-compilations"

    def command(self, ir: Path, target: str, out: Path) -> Command:
        machine = [f"-mtriple={triple(target)}", f"-mcpu={with_features(target, ir)}"]
        llc = ["llc-22", "-O3", *machine, "-mattr=+ptx87" if is_ptx(target) else "-filetype=obj", "-o", str(out)]
        if not self.optimize:
            return [*llc, str(ir)]
        opt = ["opt-22", "-O3", *machine]
        steps = [link_command(ir), opt, llc] if libraries(ir) else [[*opt, str(ir)], llc]
        return ["sh", "-c", " | ".join(map(shlex.join, steps))]

    def compile(self, ir: Path, target: str, out: Path) -> None:
        unlinked = out if is_ptx(target) else out.with_suffix(".o")
        run(self.command(ir, target, unlinked))
        if is_ptx(target):  # as Triton does: `debug` stops ptxas optimising
            out.write_text(re.sub(r"(?m)^(\.target \w+), debug", r"\1", out.read_text()))
        else:
            run(["ld.lld-22", "-shared", str(unlinked), "-o", str(out)])


Compiler = Warpsmith | Llc


def triple(target: str) -> str:
    return "nvptx64-nvidia-cuda" if is_ptx(target) else "amdgcn-amd-amdhsa"


def with_features(target: str, ir: Path) -> str:
    """`sm_90a` for a module that needs Hopper's own instructions."""
    return "sm_90a" if target == "sm_90" and re.search(rb"wgmma|setmaxnreg", text_of(ir)) else target


def run(command: Command, seconds: int = 600) -> str:
    """Run to completion; raise `Failed` with the first line of the complaint."""
    try:
        done = subprocess.run(command, check=False, capture_output=True, text=True, errors="replace", timeout=seconds)
    except subprocess.TimeoutExpired:
        raise Failed(f"{Path(command[0]).name}: no answer in {seconds} s") from None
    if done.returncode:
        complaint = (done.stderr.strip().splitlines() or [f"exit {done.returncode}"])[0]
        raise Failed(f"{Path(command[0]).name}: {complaint[:200]}")
    return done.stdout + done.stderr


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Failed(Exception):
    pass
