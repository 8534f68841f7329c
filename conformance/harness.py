"""Compiles a launch's IR, runs it with `warpsmith run`, and judges what it leaves."""

import argparse
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from launches import Argument, Buffer, Buffers, Launch, Shared, Value

INTERPRETER = "none"
GPU_TOLERANCE = 1e-5
"""On a GPU, `ptxas` may fuse and approximate differently for two compilers' code."""

RAW_FOLDERS = {"applications": "raw", "triton": "raw-triton"}
"""Where the corpus has the same kernels as no optimiser has seen them."""

Suite = Callable[..., Iterable[Launch]]
"""Makes launches from the corpus folder, with inputs that grow with a scale, for its own target or a given one."""


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Result:
    buffers: Buffers
    milliseconds: float | None
    """Of the kernel, on a GPU."""
    instructions: int | None
    """Issued by all warps, in the simulator."""
    cycles: int | None
    """The AMD simulator's estimate."""


@dataclass
class Runner:
    tool: str
    device: str
    folder: Path
    rounds: int = 1
    constants_are_global: bool = False
    """Moves constant memory to global memory first: the CUDA driver cannot pass a pointer to constant memory."""
    optimizes: bool = False
    """Gives warpsmith the raw IR, to link and optimise."""
    compiled: dict[tuple[Path, str], Path] = field(default_factory=dict)

    def code(self, launch: Launch, compiler: str) -> Path:
        if compiler == INTERPRETER:
            return launch.ir
        if (launch.ir, compiler) not in self.compiled:
            self.compiled[launch.ir, compiler] = self.compile(launch.ir, launch.target, compiler)
        return self.compiled[launch.ir, compiler]

    def compile(self, ir: Path, target: str, compiler: str) -> Path:
        flags = []
        if self.optimizes and compiler != "llc":
            ir = ir.parents[2] / RAW_FOLDERS[ir.parents[1].name] / ir.parent.name / ir.name
            flags = ["--optimize", *(f"--link={library}" for library in device_libraries(target))]
        if target.startswith("gfx"):
            return self.compile_for_amd(ir, target, compiler, flags)
        ptx = self.folder / f"{ir.stem}.{target}.{compiler}.ptx"
        if self.constants_are_global or self.device == "cuda":
            text = re.sub(r"(?<=[.\d])p4(?=[.(])", "p1", ir.read_text().replace("addrspace(4)", "addrspace(1)"))
            ir = ptx.with_suffix(".ll")
            ir.write_text(text)
        if compiler == "llc":
            call("llc-22", "-O3", "-mtriple=nvptx64-nvidia-cuda", f"-mcpu={target}", "-mattr=+ptx87", ir, "-o", ptx)
            # `debug` would keep the driver from optimising.
            ptx.write_text(ptx.read_text().replace(f".target {target}, debug", f".target {target}"))
        else:
            call(self.tool, "compile", ir, "--target", target, *flags, "-o", ptx)
        return ptx

    def compile_for_amd(self, ir: Path, target: str, compiler: str, flags: list[str]) -> Path:
        code = self.folder / f"{ir.stem}.{target}.{compiler}.hsaco"
        if compiler == "llc":
            unlinked = code.with_suffix(".o")
            call("llc-22", "-O3", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj", ir, "-o", unlinked)
            call("ld.lld-22", "-shared", unlinked, "-o", code)
        else:
            call(self.tool, "compile", ir, "--target", target, *flags, "--emit", "obj", "-o", code)
        return code

    def run(self, launch: Launch, compiler: str) -> Result:
        device = "sim" if compiler == INTERPRETER else self.device
        command = [self.tool, "run", str(self.code(launch, compiler)), "--kernel", launch.kernel, "--device", device]
        command += [
            "--grid",
            commas(launch.grid),
            "--block",
            commas(launch.block),
            "--shared",
            str(launch.shared_bytes),
        ]
        command += ["--rounds", str(self.rounds), "--stats", "--out", str(self.folder)]
        for index, argument in enumerate(launch.arguments):
            command += self.spell(index, argument)
        stats = call(*command)
        time = re.search(r"kernel time: (\S+) ms", stats)
        counts = [re.search(pattern, stats) for pattern in (r"total +\d+ +(\d+)", r"estimated +(\d+)")]
        indices = [index for index, argument in enumerate(launch.arguments) if isinstance(argument, Buffer)]
        buffers = {index: np.load(self.folder / f"arg{index}.npy") for index in indices}
        return Result(buffers, float(time[1]) if time else None, *(int(it[1]) if it else None for it in counts))

    def spell(self, index: int, argument: Argument) -> list[str]:
        match argument:
            case Buffer(data, pointee):
                path = self.folder / f"in{index}.npy"
                np.save(path, np.ascontiguousarray(data))
                return [str(path), *([] if pointee is None else [f"--pointer={index}={index}+{pointee}"])]
            case Value(data):
                return [f"u8:{commas(data.tobytes())}"]
            case Shared(size):
                return [f"shared:{size}"]
            case _:
                return [f"i32:{argument}" if isinstance(argument, int) else f"f32:{argument}"]

    def judge(self, launch: Launch, result: Result, reference: Result | None) -> None:
        tolerance = GPU_TOLERANCE if self.device == "cuda" else 0.0
        if problem := launch.mismatch(result.buffers, reference.buffers if reference else {}, tolerance):
            raise Failure(problem)


def cuda_file(relative: str) -> Path:
    """A file of NVIDIA's compiler wheel, such as `bin/ptxas`."""
    return Path(str(distribution("nvidia-cuda-nvcc-cu12").locate_file(f"nvidia/cuda_nvcc/{relative}")))


def device_libraries(target: str) -> list[Path]:
    """Triton's copies."""
    names = ["amd/lib/ocml.bc", "amd/lib/ockl.bc"] if target.startswith("gfx") else ["nvidia/lib/libdevice.10.bc"]
    return [Path(str(distribution("triton").locate_file(f"triton/backends/{name}"))) for name in names]


def commas(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


def call(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=600, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from None
    if done.returncode != 0:
        raise Failure(" ".join(done.stderr.split())[:400] or f"{command[0]} ended with {done.returncode}")
    return done.stdout


def report(cases: Iterable[tuple[object, list[str]]]) -> int:
    """Prints the problems of each named case as they come, and the totals. Returns the exit status."""
    passed = failed = 0
    for name, problems in cases:
        for problem in problems:
            print(f"FAIL {name}: {problem}", flush=True)
        passed, failed = passed + (not problems), failed + bool(problems)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


def options(description: str | None, device: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="the folder that holds triton/ and applications/")
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--device", choices=["sim", "cuda"], default=device)
    parser.add_argument("--only", default="", help="a regular expression for the names of launches")
    return parser


def count(ours: Result, theirs: Result, ratios: dict[str, list[float]]) -> Iterator[str]:
    """Adds one launch to the ratios, and spells it out."""
    pairs = {"instructions": (ours.instructions, theirs.instructions), "estimated cycles": (ours.cycles, theirs.cycles)}
    for name, (own, other) in pairs.items():
        if own and other:
            ratios.setdefault(name, []).append(own / other)
            yield f"{own:10}/{other:<10} {own / other:.2f}"


def check(description: str | None, suite: Suite) -> int:
    """The whole of a command that checks one compiler's code. Returns its exit status."""
    parser = options(description, "sim")
    compilers = ["warpsmith", "llc", INTERPRETER]
    parser.add_argument("--compiler", choices=compilers, default="warpsmith", help="`none` interprets the IR")
    parser.add_argument("--target", help="the corpus's folder for a GPU, such as gfx942; NVIDIA's by default")
    parser.add_argument("--optimize", action="store_true", help="give warpsmith the raw IR, and llc the optimised")
    parser.add_argument("--count", action="store_true", help="also print instructions and estimated cycles over llc's")
    args = parser.parse_args()
    witness = INTERPRETER if args.compiler == "llc" else "llc"
    everything = suite(args.corpus, 1, args.target) if args.target else suite(args.corpus, 1)
    launches = [launch for launch in everything if re.search(args.only, launch.name)]
    failed = 0
    ratios: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(args.tool, args.device, Path(folder), optimizes=args.optimize)
        for launch in launches:
            try:
                reference = runner.run(launch, witness) if launch.needs_reference or args.count else None
                result = runner.run(launch, args.compiler)
                runner.judge(launch, result, reference)
                if args.count and reference:
                    print(f"{launch.name:50}", *count(result, reference, ratios))
            except Failure as failure:
                print(f"FAIL {launch.name}: {failure}", flush=True)
                failed += 1
    for name, values in ratios.items():
        print(f"{name}: {statistics.geometric_mean(values):.3f} times llc's, and {max(values):.2f} at worst")
    print(f"{len(launches) - failed} passed, {failed} failed")
    return int(failed > 0 or not launches)
