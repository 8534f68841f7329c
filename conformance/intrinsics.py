#!/usr/bin/env python3
"""Checks NVVM's intrinsics, as LLVM defines them, against llc: `ptxas` must make the same machine code of both.

Each is compiled for the oldest GPU and PTX version that warpsmith asks for, so `ptxas` checks those too.
What warpsmith refuses is listed if llc and `ptxas` take it.
"""

import argparse
import json
import random
import re
import struct
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness import Failure, call, cuda_file

INCLUDE = "/usr/include/llvm-22"
OLDEST_GPU, NEWEST_GPUS = "sm_50", ["sm_103a", "sm_120a"]
SPACES = {"global": 1, "shared": 3, "constant": 4, "local": 5, "tmem": 6, "shared_cluster": 7}
SCALARS = {"f16": "half", "bf16": "bfloat", "f32": "float"}
OVERLOADS = {
    "anyptr": {"p0": "ptr", "p1": "ptr addrspace(1)", "p3": "ptr addrspace(3)"},
    "anyint": {"i32": "i32", "i64": "i64"},
    "anyfloat": {"f32": "float", "f64": "double", "f16": "half", "v2f16": "<2 x half>", "v2bf16": "<2 x bfloat>"},
}
UNLIKE_LLC = re.compile(r"tcgen05\.commit(\.mc)?\.cg")
"""llc hands these a generic address as if it were a shared one."""
VECTOR_OF_WORDS = re.compile(r"<(\d+) x (i32|float)>")
MOST_VALUES = 4
CACHE_LINE = 128
"""Some constants have no stated range, and must be this."""


@dataclass(frozen=True)
class Case:
    name: str
    results: tuple[str, ...]
    params: tuple[str, ...]
    constants: tuple[tuple[int, int], ...]
    """Each with the position of its operand."""

    def __str__(self) -> str:
        return " ".join([self.name, *(str(value) for _, value in self.constants)])

    def kernel(self, name: str) -> str:
        """Loads the operands and stores the results."""
        lines: list[str] = []
        arguments = []
        for index, ty in enumerate(self.params):
            constant = dict(self.constants).get(index)
            lines += load(f"%a{index}", ty) if constant is None else []
            arguments.append(f"{ty} {f'%a{index}' if constant is None else constant}")
        result = "{" + ", ".join(self.results) + "}" if len(self.results) > 1 else (*self.results, "void")[0]
        lines.append(f"{'%r = ' if self.results else ''}call {result} @{self.name}({', '.join(arguments)})")
        for index, ty in enumerate(self.results):
            if len(self.results) > 1:
                lines += [f"%r{index} = extractvalue {result} %r, {index}", *store(f"%r{index}", ty)]
            else:
                lines += store("%r", ty)
        return "\n  ".join([f"define ptx_kernel void @{name}(ptr addrspace(1) %p) {{", *lines, "ret void\n}\n"])


def load(name: str, ty: str) -> Iterator[str]:
    """Volatile accesses of one register each leave a compiler no choices."""
    if ty == "i1":
        yield from [*load(f"{name}.word", "i32"), f"{name} = icmp sgt i32 {name}.word, 0"]
    elif vector := VECTOR_OF_WORDS.fullmatch(ty):
        whole = "poison"
        for lane in reversed(range(int(vector[1]))):
            yield from load(f"{name}.{lane}", vector[2])
            grown = f"{name}.from{lane}" if lane else name
            yield f"{grown} = insertelement {ty} {whole}, {vector[2]} {name}.{lane}, i32 {lane}"
            whole = grown
    else:
        yield f"{name} = load {'' if ty == 'i128' else 'volatile '}{ty}, ptr addrspace(1) %p"


def store(name: str, ty: str) -> Iterator[str]:
    if ty == "i1":
        yield from [f"{name}.word = zext i1 {name} to i32", *store(f"{name}.word", "i32")]
    elif vector := VECTOR_OF_WORDS.fullmatch(ty):
        for lane in range(int(vector[1])):
            yield from [f"{name}.{lane} = extractelement {ty} {name}, i32 {lane}", *store(f"{name}.{lane}", vector[2])]
    else:
        yield f"store volatile {ty} {name}, ptr addrspace(1) %p"


def spelled(name: str) -> str:
    """LLVM's type for TableGen's name."""
    if name.endswith("_ptr"):
        return f"ptr addrspace({SPACES[name.removesuffix('_ptr')]})"
    if vector := re.fullmatch(r"v(\d+)(\w+)", name):
        return f"<{vector[1]} x {spelled(vector[2])}>"
    return SCALARS.get(name, name)


def constant_choices(records: dict[str, Any], intrinsic: dict[str, Any], params: list[str]) -> dict[int, list[int]]:
    choices = {}
    properties = [records[reference["def"]] for reference in intrinsic["IntrProperties"]]
    for it in properties:
        if "ImmArg" in it["!superclasses"]:
            choices[it["ArgNo"] - 1] = [0, 1] if params[it["ArgNo"] - 1] == "i1" else [0, CACHE_LINE]
    for it in properties:
        if "Range" in it["!superclasses"] and it["ArgNo"] - 1 in choices:
            choices[it["ArgNo"] - 1] = sorted({*range(it["Lower"], it["Upper"])[:MOST_VALUES], it["Upper"] - 1})
    return choices


def cases() -> Iterator[Case]:
    """Each overload of each intrinsic, with each value of each constant while the others have their first."""
    records = json.loads(call("llvm-tblgen-22", "--dump-json", "-I", INCLUDE, f"{INCLUDE}/llvm/IR/Intrinsics.td"))
    for key in (key for key in records["!instanceof"]["Intrinsic"] if key.startswith("int_nvvm")):
        record = records[key]
        name = record["LLVMName"] or "llvm." + key.removeprefix("int_").replace("_", ".")
        results, params = (
            [it["def"].removeprefix("llvm_").removesuffix("_ty") for it in record[field]]
            for field in ("RetTypes", "ParamTypes")
        )
        choices = constant_choices(records, record, params)
        first = {position: values[0] for position, values in choices.items()}
        settings = [
            first,
            *({**first, position: value} for position, values in choices.items() for value in values[1:]),
        ]
        open_types = [ty for ty in results + params if ty in OVERLOADS]
        for suffix, chosen in (OVERLOADS[open_types[0]] if open_types else {"": ""}).items():
            # Of two open types, the second is a pointer. TableGen has no name for a type that repeats the first.
            fixed = {ty: "ptr" for ty in open_types} | {ty: chosen for ty in open_types[:1]}
            types = [
                tuple(chosen if "anonymous" in ty else fixed.get(ty, spelled(ty)) for ty in it)
                for it in (results, params)
            ]
            mangled = ".".join(filter(None, [name, suffix, *["p0"] * (len(open_types) - 1)]))
            yield from (Case(mangled, types[0], types[1], tuple(setting.items())) for setting in settings)


def sections(elf: bytes) -> dict[str, bytes]:
    (table,), (size, count, names) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<3H", elf, 0x3A)
    headers = [struct.unpack_from("<I20xQQ", elf, table + index * size) for index in range(count)]
    strings = headers[names][1]
    return {
        elf[strings + at : elf.index(0, strings + at)].decode(): elf[start : start + length]
        for at, start, length in headers
    }


@dataclass
class Checker:
    tool: str
    folder: Path

    def ptx(self, compiler: str, gpu: str, batch: list[Case]) -> str:
        ir = self.folder / "in.ll"
        kernels = (case.kernel(f"k{index}") for index, case in enumerate(batch))
        ir.write_text('target datalayout = "e-p6:32:32-i64:64-i128:128"\n' + "".join(kernels))
        command = ["llc-22", "-mattr=+ptx88"] if compiler == "llc" else [self.tool, "llc"]
        return call(*command, "-mtriple=nvptx64-nvidia-cuda", f"-mcpu={gpu}", ir, "-o", "-")

    def machine_code(self, compiler: str, gpu: str, version: str, batch: list[Case]) -> list[bytes]:
        ptx, cubin = self.folder / f"{compiler}.ptx", self.folder / f"{compiler}.cubin"
        # `ptxas` makes other code for other versions.
        ptx.write_text(re.sub(r"\.version \S+", f".version {version}", self.ptx(compiler, gpu, batch)))
        call(cuda_file("bin/ptxas"), f"-arch={gpu}", ptx, "-o", cubin)
        code = sections(cubin.read_bytes())
        return [code[f".text.k{index}"] for index in range(len(batch))]

    def oldest(self, case: Case, gpu: str = OLDEST_GPU) -> tuple[str, str] | Failure:
        """The GPU and the version for which warpsmith compiles the case."""
        try:
            return gpu, re.findall(r"\.version (\S+)", self.ptx("warpsmith", gpu, [case]))[0]
        except Failure as failure:
            wanted = re.search(r"needs (?:one of )?(sm_\w+)", str(failure))
            return self.oldest(case, wanted[1].replace("f", "a")) if wanted and gpu == OLDEST_GPU else failure


def each(job: Callable[[list[Case]], list[bytes]], batch: list[Case]) -> list[bytes | Failure]:
    """Does the job for all at once, and halves the batch to find those for which it fails."""
    try:
        return list(job(batch))
    except Failure as failure:
        middle = len(batch) // 2
        return [*each(job, batch[:middle]), *each(job, batch[middle:])] if middle else [failure]


def verdicts(checker: Checker, chosen: list[Case]) -> Iterator[tuple[str, Case, object]]:
    batches = defaultdict(list)
    for case in chosen:
        target = checker.oldest(case)
        if isinstance(target, Failure):
            by_llc = (each(partial(checker.machine_code, "llc", gpu, "8.8"), [case])[0] for gpu in NEWEST_GPUS)
            yield "refused" if any(isinstance(code, bytes) for code in by_llc) else "refused by both", case, target
        else:
            batches[target].append(case)
    for (gpu, version), batch in batches.items():
        ours, theirs = (each(partial(checker.machine_code, name, gpu, version), batch) for name in ("warpsmith", "llc"))
        for case, code, reference in zip(batch, ours, theirs, strict=True):
            if isinstance(code, Failure):
                yield "FAIL", case, code
            elif isinstance(reference, Failure):
                yield "only assembled", case, reference
            elif UNLIKE_LLC.search(case.name):
                yield "only assembled", case, "it is meant to differ from llc's"
            else:
                yield "same" if code == reference else "FAIL", case, "other code"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--sample", type=int)
    args = parser.parse_args()
    chosen = [case for case in cases() if re.search(args.only, case.name)]
    if args.sample:
        chosen = random.Random(0).sample(chosen, min(args.sample, len(chosen)))
    counts: dict[str, int] = defaultdict(int)
    with tempfile.TemporaryDirectory() as folder:
        for verdict, case, reason in verdicts(Checker(args.tool, Path(folder)), chosen):
            counts[verdict] += 1
            if verdict not in ("same", "refused by both"):
                print(f"{verdict}: {case}: {str(reason)[:200]}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())))
    return int("FAIL" in counts or "same" not in counts)


if __name__ == "__main__":
    sys.exit(main())
