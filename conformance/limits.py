#!/usr/bin/env python3
"""Checks that input past a limit is refused under a memory cap of 1 GiB, as text and as bitcode, and how soon."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import call

GIB = 1 << 30
SCALARS = "more scalars than the limit"
NESTING = "deeper than the limit of 200"
HUGE = "<65535 x i32>"


def lines(count: int, line: str) -> str:
    """`@@` stands for the line's number, and `@-` for the one before."""
    return "".join(line.replace("@@", str(n + 1)).replace("@-", str(n)) + "\n" for n in range(count))


def function(body: str, items: str = "") -> str:
    return f"{items}\ndefine void @f(ptr %p, i32 %i) {{\n{body}\nret void\n}}\n"


def on_huge(count: int, line: str, items: str = "") -> str:
    return function(f"%v0 = load {HUGE}, ptr %p\n{lines(count, line)}", items)


def cases() -> Iterator[tuple[str, str, str]]:
    """Each is a name, what the error says, and the text. llvm-as can take all whose names do not end in `text`."""
    yield "nested types", NESTING, f"@g = global {'[1 x ' * 300}i8{']' * 300} undef"
    yield "very nested text", NESTING, f"@g = external global {'{' * 1_000_000}"
    chain = "%t0 = type { i8 }\n" + lines(1000, "%t@@ = type { %t@- }")
    yield "chain of types", NESTING, chain + lines(1000, "@g@@ = global %t@@ undef")
    address = "ptrtoint (ptr getelementptr (i8, ptr @g, i64 " * 150 + "1" + ") to i64)" * 150
    yield "nested constants", NESTING, function(f"store i64 {address}, ptr %p", "@g = global i8 0")
    doubling = "@a@@ = internal alias i8, getelementptr (i8, ptr @a@-, i64 ptrtoint (ptr @a@- to i64))"
    yield "doubling text", SCALARS, function("store ptr @a40, ptr %p", "@a0 = global i8 0\n" + lines(40, doubling))
    yield "long vector", "from 1 to 65535", function("%v = load <65536 x i8>, ptr %p")
    yield "long array", "limit of 65535 elements", function("%v = load [65536 x i8], ptr %p")
    yield "wide integer", "wider than 8192 bits", function("%v = load i8193, ptr %p")
    yield "large type", "limit of 2^48 bytes", "@g = global [100000000000 x [1000000 x i8]] undef"
    yield "large alloca", "limit of 512 MiB", function("%v = alloca [536870912 x i8]")
    sparse = "@g@@ = global { [100000000 x i8], i8 } { [100000000 x i8] zeroinitializer, i8 1 }"
    yield "initialisers", "limit of 256 MiB", lines(100, sparse)
    yield "arithmetic", SCALARS, on_huge(1000, f"%v@@ = add {HUGE} %v@-, %v0")
    yield "stores", SCALARS, on_huge(5000, f"store {HUGE} %v0, ptr %p")
    yield "variable lanes", SCALARS, on_huge(1000, f"%v@@ = insertelement {HUGE} %v@-, i32 1, i32 %i")
    regrouping = lines(1000, "%v@@ = bitcast <16129 x i128> %v0 to <16256 x i127>")
    yield "bits", SCALARS, function(f"%v0 = load <16129 x i128>, ptr %p\n{regrouping}")
    arguments = ", ".join([f"{HUGE} %v0"] * 1000)
    yield "arguments", SCALARS, on_huge(1, f"call void %p({arguments})")
    yield "parameters", SCALARS, lines(1000, "define void @f@@([65 x [1000 x i8]], [@@ x i8]) { ret void }")
    yield "products", SCALARS, function("%v0 = load i8192, ptr %p\n" + lines(1000, "%v@@ = mul i8192 %v@-, %v0"))
    masked = f"call void @llvm.masked.store.v65535i32.p0({HUGE} %v0, ptr align 4 %p, <65535 x i1> %m)"
    yield (
        "masks",
        SCALARS,
        function(f"%v0 = load {HUGE}, ptr %p\n%m = trunc {HUGE} %v0 to <65535 x i1>\n{lines(99, masked)}"),
    )
    yield "declarations", SCALARS, lines(1000, "declare void @f@@({ [60000 x i8], [@@ x i8] })")
    unsized = f"%t = type {{ {'i8, ' * 8000}fp128 }}\n"
    yield "failed layouts", SCALARS, unsized + lines(8000, "declare void @f@@(%t)")
    yield "unclosed text", "is never closed", lines(50_000, "define void @f@@() { {\n}")
    hints = f"!0 = !{{}}\n!1 = !{{{', '.join(['!0'] * 50_000)}}}\n"
    yield "metadata", SCALARS, function(lines(5000, "br label %b@@, !llvm.loop !1\nb@@:"), hints)


def refusal(tool: str, file: Path) -> tuple[str, float]:
    """The first line of the error, and the seconds of CPU time."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [tool, "compile", str(file), "--target", "sm_90", "-o", os.devnull]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, check=False, capture_output=True, text=True, errors="replace", preexec_fn=cap)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    message = done.stderr.partition("\n")[0] if done.returncode == 1 else f"exit status {done.returncode}"
    return message, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def files(folder: Path) -> Iterator[tuple[str, str, Path]]:
    text, bitcode = folder / "in.ll", folder / "in.bc"
    for name, message, ir in cases():
        text.write_text(ir)
        yield name, message, text
        if not name.endswith("text"):
            call("llvm-as-22", "--disable-verify", text, "-o", bitcode)
            yield name, message, bitcode
    os.truncate(text, GIB + 1)
    yield "long input", "limit of 1 GiB", text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="exit 1 if a refusal takes longer")
    args = parser.parse_args()
    failures, times = 0, []
    with tempfile.TemporaryDirectory() as folder:
        for name, wanted, file in files(Path(folder)):
            message, seconds = refusal(args.tool, file)
            times.append(seconds)
            if wanted not in message or seconds > args.seconds:
                print(f"FAIL {name} ({file.suffix}) after {seconds:.2f} s: {message}", flush=True)
                failures += 1
    print(f"{len(times) - failures} of {len(times)} inputs are refused, the slowest in {max(times):.2f} s")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
