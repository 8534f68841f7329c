#!/usr/bin/env python3
"""Call AMD's intrinsics as `amd_intrinsics.txt` lists them, and compare with llc's code.

Both kernels run in the simulator on seeded operands, and not a bit may differ. Where the simulator does not execute the
instruction, its text must agree with llc's but for the numbers of the registers. If it is arithmetic, the kernels then
run with a checksum of its operands in its place, which shows that each register holds what it should.
"""

import argparse
import re
import sys
import tempfile
from itertools import chain
from pathlib import Path

import numpy as np

from harness import Failure, Runner, call
from launches import Buffer, Launch, Output

GPUS = ["gfx600", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"]
THREADS = 64
SLOT = 128
"""The bytes that each thread has for an operand or a result."""
MOST_OPERANDS = 9
UNSIMULATED = re.compile(r"\s(\w*(?:mfma|wmma|_sr_|_format_|_tr_|_gws_|_prefetch_|sendmsg)\w*.*)")
ARITHMETIC = re.compile(r"^\s+(v_\w*(?:mfma|wmma|_sr_)\w*) (.*)", re.MULTILINE)
READS_ITS_RESULT = re.compile("smfmac|swmmac|_sr_(?!pk32)")

HEAD = """
@lds = addrspace(3) global [2048 x i8] poison, align 16
attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
"""
KERNEL = """
define amdgpu_kernel void @{name}(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(1) %data) #0 {{
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %at = mul i32 %thread, 16
  %own = mul i32 %thread, {slot}
  %operands = getelementptr i8, ptr addrspace(1) %in, i32 %own
  %result = getelementptr i8, ptr addrspace(1) %out, i32 %own
  store i64 -1, ptr addrspace(1) %result
  %global = getelementptr i8, ptr addrspace(1) %data, i32 %at
  %shared = getelementptr i8, ptr addrspace(3) @lds, i32 %at
  store <4 x i32> splat (i32 7), ptr addrspace(3) %shared
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(
    ptr addrspace(1) %data, i16 {stride}, i64 4096, i32 {flags})
  %whole = ptrtoint ptr addrspace(8) %buffer to i128
  %words = bitcast i128 %whole to <4 x i32>
  {wait}
  {body}
  {wait}
  %left = load <4 x i32>, ptr addrspace(3) %shared
  %behind = getelementptr i8, ptr addrspace(1) %global, i32 4096
  store <4 x i32> %left, ptr addrspace(1) %behind
  ret void
}}
"""
WAIT = "fence seq_cst\n  call void @llvm.amdgcn.s.barrier()"


def kernel(name: str, line: str, gpu: str) -> str:
    """The calls of one line. The last one's result is stored."""
    body: list[str] = []
    for step, text in enumerate(line.split("; ")):
        found = re.fullmatch(r"(.*?) ([\w.]+)\((.*)\)", text)
        assert found, text
        result, callee, arguments = found[1], found[2], []
        for index, argument in enumerate(filter(None, found[3].split(", "))):
            if re.search(r" (-?\d[^ >]*|[%@]\w+|true|false|zeroinitializer|splat .*)$", argument):
                arguments.append(argument)
                continue
            kind, value = argument.removeprefix("uniform "), f"%v{step}.{index}"
            base = "%operands" if kind == argument else "%in"
            body.append(f"{value}.at = getelementptr i8, ptr addrspace(1) {base}, i32 {index * THREADS * SLOT}")
            body.append(f"{value} = load {kind}, ptr addrspace(1) {value}.at, align 16")
            arguments.append(f"{kind} {value}")
        callee = callee if callee.startswith("llvm.") else f"llvm.amdgcn.{callee}"
        body.append(f"{'' if result == 'void' else f'%r{step} = '}call {result} @{callee}({', '.join(arguments)})")
    if result != "void":
        body.append(f"store {result} %r{step}, ptr addrspace(1) %result")
    flags = 0x27000 if len(gpu) == len("gfx900") else 0x11016000 if "struct." in line else 0x31016000
    stride = 32 if "struct." in line else 0
    return KERNEL.format(name=name, slot=SLOT, stride=stride, flags=flags, wait=WAIT, body="\n  ".join(body))


def operands(size: int, seed: int) -> np.ndarray:
    """Bytes that are moderate numbers in every floating-point format of 16 bits or more."""
    random = np.random.default_rng(seed)
    data = random.integers(0, 256, size, np.uint8)
    data[1::2] = data[1::2] & 0x80 | random.integers(0x3E, 0x42, size // 2, np.uint8)
    return data


def unsimulated(assembly: str, name: str) -> list[str]:
    """A kernel's instructions of the kinds that may not be simulated, with the width of each register operand."""
    code = re.split(rf"^{name}:", assembly, flags=re.MULTILINE)[1].split("s_endpgm")[0]
    found = (re.sub(r"\s*;.*|_e32|_e64", "", text) for text in UNSIMULATED.findall(code))
    found = (re.sub(r"\b[vas]\[(\d+):(\d+)\]", lambda m: f"r{int(m[2]) - int(m[1]) + 1}", text) for text in found)
    return [re.sub(r"\b[vas]\d+\b", "r1", text) for text in found]


def assembled(assembly: str, gpu: str, folder: Path) -> str:
    """The text as `llvm-mc` spells it."""
    (folder / "code.s").write_text(assembly)
    return call("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", folder / "code.s")


def checksum(instruction: re.Match[str]) -> str:
    """Code that mixes an instruction's source registers, in their order, into its result."""
    result, *sources = (
        [f"{bank}{number}" for number in range(int(first), int(last or first) + 1)]
        for bank, first, last in re.findall(r"\b([vas])\[?(\d+)(?::(\d+))?", instruction[2])
    )
    if READS_ITS_RESULT.search(instruction[1]):
        sources.append(result)
    rotate, code = "v_alignbit_b32 v126, v126, v126, 7", ["v_mov_b32 v126, 0"]
    for source in chain(*sources):
        copy = "v_accvgpr_read_b32" if source.startswith("a") else "v_mov_b32"
        code += [f"{copy} v127, {source}", "v_xor_b32 v126, v127, v126", rotate]
    for register in result:
        code += [f"{'v_accvgpr_write_b32' if register.startswith('a') else 'v_mov_b32'} {register}, v126", rotate]
    return "".join(f"{text}\ns_nop 3\n" for text in code)


def with_checksums(assembly: str, gpu: str, path: Path) -> Path:
    """A code object in which checksums stand in for the arithmetic that may not be simulated."""
    assembly = re.sub(r"(?<=\.amdhsa_next_free_vgpr ).*", "256", ARITHMETIC.sub(checksum, assembly))
    source, unlinked = path.with_suffix(".s"), path.with_suffix(".o")
    source.write_text(re.sub(r"(?<=\.amdhsa_accum_offset ).*", "128", assembly))
    call("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-filetype=obj", source, "-o", unlinked)
    call("ld.lld-22", "-shared", unlinked, "-o", path)
    return path


def check(tool: str, gpu: str, lines: list[str], folder: Path) -> int:
    """Returns how many of the lines fail."""
    ir, runner = folder / f"{gpu}.ll", Runner(tool, "sim", folder)
    ir.write_text(HEAD + "".join(kernel(f"k{index}", line, gpu) for index, line in enumerate(lines)))
    ours = assembled(call(tool, "compile", ir, "--target", gpu), gpu, folder)
    theirs = call("llc-22", "-O3", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", ir, "-o", "-")
    texts, mixing = {"warpsmith": ours, "llc": theirs}, Runner(tool, "sim", folder)
    mixing.compiled = {(ir, name): with_checksums(text, gpu, folder / f"{name}.hsaco") for name, text in texts.items()}
    inputs = Buffer(operands(MOST_OPERANDS * THREADS * SLOT, 1))
    buffers = [inputs, Output(np.zeros(THREADS * SLOT, np.uint8)), Output(operands(8192, 2))]
    failed = by_text = 0
    for index, line in enumerate(lines):
        launch = Launch(line, ir, gpu, f"k{index}", (1, 1, 1), (THREADS, 1, 1), buffers)
        try:
            try:
                reference = runner.run(launch, "llc")
            except Failure as error:
                got, want = unsimulated(ours, launch.kernel), unsimulated(theirs, launch.kernel)
                if "does not execute" not in str(error) or not want:
                    raise
                by_text += 1
                if got != want:
                    raise Failure(f"{got}, not {want}") from None
                if want[0].startswith("v_"):
                    mixing.judge(launch, mixing.run(launch, "warpsmith"), mixing.run(launch, "llc"))
            else:
                runner.judge(launch, runner.run(launch, "warpsmith"), reference)
        except Failure as error:
            print(f"FAIL {gpu} {line}: {error}", flush=True)
            failed += 1
    print(f"{gpu}: {len(lines) - failed} of {len(lines)} agree with llc; {by_text} were compared as text")
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--target", action="append", choices=GPUS)
    parser.add_argument("--only", default="", help="a regular expression for the calls")
    args = parser.parse_args()
    rows = [row.split("|", 1) for row in Path(__file__).with_suffix(".txt").read_text().splitlines() if "|" in row]
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for gpu in args.target or GPUS:
            lines = [line.strip() for gpus, line in rows if gpu[3:] in gpus.split() and re.search(args.only, line)]
            failed += check(args.tool, gpu, lines, Path(folder)) if lines else 0
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
