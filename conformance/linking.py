#!/usr/bin/env python3
"""Link two AMD modules with ld.lld, from objects and from text, and run the result or see the link fail."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness import Failure, call, report

KERNEL = """
define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  {call}
  %sum = add i32 %y, %x
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %x
  store i32 %sum, ptr addrspace(1) %place
  ret void
}}"""
DIRECT = KERNEL.format(call="%y = call i32 @f(i32 %x)")
INDIRECT = KERNEL.format(call="%f = load ptr, ptr addrspace(1) @v\n%y = call i32 %f(i32 %x)")


def triple(linkage: str = "", clobbers: str = "", attributes: str = "") -> str:
    overwrite = "\\0A".join(f"v_mov_b32 {register}, 0" for register in clobbers.split())
    constraints = ",".join(f"~{{{register}}}" for register in clobbers.split())
    return f"""define {linkage} i32 @f(i32 %x) {attributes} {{
      call void asm sideeffect "{overwrite}", "{constraints}"()
      %y = mul i32 %x, 3
      ret i32 %y
    }}"""


IMPORT = "declare i32 @f(i32)" + DIRECT
CASES = {
    "an imported function": (triple(clobbers="v1 v2 v40"), IMPORT, None),
    "an imported variable": (
        "@v = addrspace(1) global i32 3",
        "@v = external addrspace(1) global i32"
        + KERNEL.format(call="%n = load i32, ptr addrspace(1) @v\n%y = mul i32 %x, %n"),
        None,
    ),
    "two copies of an inline function": (triple("linkonce_odr", "v1 v2 v3"), triple("linkonce_odr") + DIRECT, None),
    "a replaced weak function": (triple(), triple("weak") + DIRECT, "duplicate"),
    "too many registers": (triple(clobbers="v58"), IMPORT, "undefined"),
    "another denormal mode": (triple(attributes='"denormal-fp-math"="preserve-sign"'), IMPORT, "undefined"),
    "a pointer to a function": (
        "@v = addrspace(1) global ptr @f\n" + triple(),
        "@v = external addrspace(1) global ptr" + INDIRECT,
        "duplicate",
    ),
}
"""Two modules, and a word of the linker's complaint if they must not link."""


def outcome(tool: str, gpu: str, modules: list[str], as_text: bool, work: Path) -> str | None:
    """What went wrong."""
    objects = [work / f"{index}.o" for index in range(len(modules))]
    for module, unlinked in zip(modules, objects, strict=True):
        ir, text = work / "in.ll", work / "in.s"
        ir.write_text(module)
        flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={gpu}"]
        call(tool, "llc", *flags, ir, f"-filetype={'asm' if as_text else 'obj'}", "-o", text if as_text else unlinked)
        if as_text:
            call("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", flags[1], "-filetype=obj", text, "-o", unlinked)
    code, out = work / "linked.hsaco", work / "arg0.npy"
    try:
        call("ld.lld-22", "-shared", "--no-undefined", *objects, "-o", code)
    except Failure as error:
        return str(error)
    np.save(out, np.zeros(64, np.int32))
    call(tool, "run", code, "--kernel", "k", "--grid", "1", "--block", "64", "--out", work, out)
    return None if np.array_equal(np.load(out), 4 * np.arange(64)) else "wrong results"


def cases(tool: str, gpu: str, work: Path) -> Iterator[tuple[str, list[str]]]:
    for name, (first, second, complaint) in CASES.items():
        for as_text in (False, True):
            problem = outcome(tool, gpu, [first, second], as_text, work)
            is_expected = complaint in (problem or "") if complaint else problem is None
            yield name + ", as text" * as_text, [] if is_expected else [problem or "it links"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--target", default="gfx942")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        sys.exit(report(cases(args.tool, args.target, Path(work))))


if __name__ == "__main__":
    main()
