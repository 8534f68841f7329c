#!/usr/bin/env python3
"""Grow one kernel tenfold in each of several ways, and report how CPU time and memory grow."""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from compare import cpu_seconds
from compilers import Failed, Warpsmith, run
from opencl import is_ptx

GROWTH = 10
PATIENCE_SECONDS = 60
Lines = Iterator[str]


def cell(name: str, index: int) -> str:
    return f"%{name} = getelementptr i32, ptr addrspace(1) %mine, i32 {index % 4096}"


def instructions(count: int) -> Lines:
    """One block of loads, arithmetic and stores."""
    yield "%v0 = add i32 %t, %n"
    for i in range(count // 8):
        yield f"""{cell(f"p{i}", 3 * i)}
        %l{i} = load i32, ptr addrspace(1) %p{i}
        %m{i} = mul i32 %l{i}, %v{i}
        %s{i} = lshr i32 %m{i}, {i % 31 + 1}
        %c{i} = icmp ult i32 %s{i}, %n
        %x{i} = xor i32 %m{i}, {i}
        %v{i + 1} = select i1 %c{i}, i32 %s{i}, i32 %x{i}
        store i32 %v{i + 1}, ptr addrspace(1) %p{i}"""


def blocks(count: int) -> Lines:
    """Diamonds in a row, on which the threads disagree."""
    yield "%v0 = add i32 %t, %n"
    for i in range(count // 8):
        yield f"""%c{i} = icmp ult i32 %v{i}, {i + 1}
        br i1 %c{i}, label %then{i}, label %else{i}
        then{i}: store i32 %v{i}, ptr addrspace(1) %mine
        br label %join{i}
        else{i}: %e{i} = mul i32 %v{i}, %n
        br label %join{i}
        join{i}: %j{i} = phi i32 [ %t, %then{i} ], [ %e{i}, %else{i} ]
        %v{i + 1} = add i32 %j{i}, {i}"""


def nested_branches(count: int) -> Lines:
    depth = count // 7
    yield f"%v0 = add i32 %t, %n\nbr label %in0\nin{depth}: %r{depth} = mul i32 %v{depth}, 3\nbr label %out{depth - 1}"
    for i in range(depth):
        inner = f"%out{i + 1}" if i + 1 < depth else f"%in{depth}"
        yield f"""in{i}: %v{i + 1} = mul i32 %v{i}, %t
        %c{i} = icmp ugt i32 %v{i + 1}, {i}
        br i1 %c{i}, label %in{i + 1}, label %out{i}
        out{i}: %j{i} = phi i32 [ {i}, %in{i} ], [ %r{i + 1}, {inner} ]
        %r{i} = xor i32 %j{i}, %n
        store i32 %r{i}, ptr addrspace(1) %mine
        br label {f"%out{i - 1}" if i else "%done"}"""
    yield "done:"


def nested_loops(count: int) -> Lines:
    """Each counts in memory, so that few values are live."""
    depth = count // 7
    yield "br label %head0"
    for i in range(depth):
        yield f"head{i}: store volatile i32 {i}, ptr addrspace(1) %mine\nbr label %head{i + 1}"
    yield f"head{depth}:"
    for i in reversed(range(depth)):
        yield f"""%l{i} = load volatile i32, ptr addrspace(1) %mine
        %s{i} = add i32 %l{i}, %t
        %x{i} = xor i32 %s{i}, {i}
        %c{i} = icmp ult i32 %x{i}, %n
        br i1 %c{i}, label %head{i}, label %after{i}
        after{i}:"""


def counted_loops(count: int) -> Lines:
    """Nested, each with a counter that is live in all those within it."""
    depth = count // 6
    yield "br label %head0"
    for i in range(depth):
        yield f"""head{i}: %i{i} = phi i32 [ %t, {f"%head{i - 1}" if i else "%entry"} ], [ %next{i}, %latch{i} ]
        br label {f"%head{i + 1}" if i + 1 < depth else f"%latch{i}"}"""
    for i in reversed(range(depth)):
        yield f"""latch{i}: store volatile i32 %i{i}, ptr addrspace(1) %mine
        %next{i} = add nsw i32 %i{i}, 1
        %c{i} = icmp slt i32 %i{i}, %n
        br i1 %c{i}, label %head{i}, label {f"%latch{i - 1}" if i else "%done"}"""
    yield "done:"


def live_values(count: int) -> Lines:
    """All are loaded before a loop, and used after it."""
    values = count // 4
    for i in range(values):
        yield f"{cell(f'p{i}', i)}\n%v{i} = load volatile i32, ptr addrspace(1) %p{i}"
    yield """br label %wait
    wait: %flag = load volatile i32, ptr addrspace(1) %mine
    %is.set = icmp eq i32 %flag, %n
    br i1 %is.set, label %sum, label %wait
    sum: %s0 = add i32 %flag, 1"""
    for i in range(values):
        yield f"%m{i} = mul i32 %s{i}, %flag\n%s{i + 1} = xor i32 %m{i}, %v{i}"
    yield f"store i32 %s{values}, ptr addrspace(1) %mine"


def switch_cases(count: int) -> Lines:
    cases = range(count // 4)
    yield "switch i32 %t, label %join ["
    yield from (f"i32 {3 * i}, label %case{i}" for i in cases)
    yield "]"
    for i in cases:
        yield f"""case{i}: %v{i} = mul i32 %n, {2 * i + 3}
        %w{i} = xor i32 %v{i}, %t
        store i32 %w{i}, ptr addrspace(1) %out
        br label %join"""
    yield "join: %r = phi i32 [ 0, %entry ]" + "".join(f", [ %v{i}, %case{i} ]" for i in cases)
    yield "store i32 %r, ptr addrspace(1) %mine"


def functions(count: int) -> Lines:
    """The kernel calls each once."""
    calls = count // 8
    yield "%v0 = add i32 %t, %n"
    yield from (f"%v{i + 1} = call i32 @f{i}(i32 %v{i}, ptr addrspace(1) %mine)" for i in range(calls))
    for i in range(calls):
        yield f"""ret {"i32 %s" if i else "void"}
        }}
        define internal i32 @f{i}(i32 %x, ptr addrspace(1) %p) {{
        %l = load i32, ptr addrspace(1) %p
        %m = mul i32 %l, %x
        %a = add i32 %m, {i}
        %s = xor i32 %a, %x
        %r = lshr i32 %s, 3
        store i32 %r, ptr addrspace(1) %p"""


def variables(count: int) -> Lines:
    """As a front end leaves them: each is an alloca, and is set in a branch."""
    every = range(count // 9)
    yield from (f"%a{i} = alloca i32, addrspace(5)" for i in every)
    yield "%v0 = add i32 %t, %n"
    for i in every:
        yield f"""store i32 %v{i}, ptr addrspace(5) %a{i}
        %c{i} = icmp ult i32 %v{i}, %n
        br i1 %c{i}, label %then{i}, label %join{i}
        then{i}: %l{i} = load volatile i32, ptr addrspace(1) %mine
        store i32 %l{i}, ptr addrspace(5) %a{i}
        br label %join{i}
        join{i}: %j{i} = load i32, ptr addrspace(5) %a{i}
        %v{i + 1} = add i32 %j{i}, {i}"""


Shape = Callable[[int], Lines]
SHAPES: list[Shape] = [
    instructions,
    blocks,
    nested_branches,
    nested_loops,
    counted_loops,
    live_values,
    switch_cases,
    functions,
    variables,
]
MOST_ON_AMD: dict[Shape, int] = {counted_loops: 50_000, live_values: 100_000}
"""With many more, the spills would not fit the 128 KiB of stack that the hardware gives a work-item."""


def module(shape: Shape, count: int, target: str) -> str:
    """About `count` instructions. `%t` is the thread, `%n` a parameter and `%mine` the thread's place in `%out`."""
    convention, thread = ("ptx", "nvvm.read.ptx.sreg.tid.x") if is_ptx(target) else ("amdgpu", "amdgcn.workitem.id.x")
    head = f"""define {convention}_kernel void @grown(ptr addrspace(1) %out, i32 %n) {{
    entry: %t = call i32 @llvm.{thread}()
    %mine = getelementptr i32, ptr addrspace(1) %out, i32 %t"""
    text = "\n".join([head, *shape(count), "ret i32 %s" if shape is functions else "ret void", "}\n"])
    return re.sub(r"\n +", "\n", text)


@dataclass
class Cost:
    seconds: float
    mib: float


def cost(tool: str, text: str, target: str, rounds: int, work: Path) -> Cost:
    """The least of several rounds, since other work on the machine only ever adds time."""
    (work / "in.ll").write_text(text)
    command = Warpsmith(tool, optimize=False).command(work / "in.ll", target, work / "out")
    peak_kib = int(run(["/usr/bin/time", "-f", "%M", "timeout", str(PATIENCE_SECONDS), *command]).split()[-1])
    return Cost(min(cpu_seconds(command) for _ in range(rounds)), peak_kib / 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--target", required=True)
    parser.add_argument("--instructions", type=int, default=1_000_000, help="in the larger kernel")
    parser.add_argument("--only", default="", help="a regular expression for the names of shapes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--most", type=float, default=14, help="exit 1 if anything grows by more")
    args = parser.parse_args()
    holds = True
    with tempfile.TemporaryDirectory() as work:
        for shape in (shape for shape in SHAPES if re.search(args.only, shape.__name__)):
            most = min(args.instructions, sys.maxsize if is_ptx(args.target) else MOST_ON_AMD.get(shape, sys.maxsize))
            texts = (module(shape, count, args.target) for count in (most // GROWTH, most))
            try:
                small, large = (cost(args.tool, text, args.target, args.rounds, Path(work)) for text in texts)
            except Failed as error:
                print(f"{shape.__name__:16} {error}", flush=True)
                holds = False
                continue
            time, memory = large.seconds / small.seconds, large.mib / small.mib
            print(
                f"{shape.__name__:16} {small.seconds:7.3f} s to {large.seconds:7.3f} s {time:5.1f}x"
                f" {small.mib:7.0f} MiB to {large.mib:5.0f} MiB {memory:5.1f}x",
                flush=True,
            )
            holds &= max(time, memory) <= args.most
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
