"""Compares `warpsmith check` with FileCheck on what llc prints for LLVM's tests.

    python conformance/filecheck.py [--sample N] [--cache DIR] FOLDER...

Each RUN line that ends in FileCheck is a case. Both checkers get the output of LLVM's own tools, then that output with
one line deleted, then with one line changed. The script fails if an exit status differs, and reports the CPU time.
"""

import argparse
import hashlib
import os
import random
import re
import resource
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TEMPORARY = "temporary-file"
PRODUCER_SECONDS = 20
CHECK_SECONDS = 60


@dataclass(frozen=True)
class Case:
    test: Path
    producer: str  # A shell script that prints FileCheck's input.
    flags: tuple[str, ...]


def run_lines(test: Path) -> Iterator[str]:
    text = "\n".join(re.findall(r"\bRUN: *(.*?)\s*$", test.read_text(errors="replace"), re.MULTILINE))
    yield from text.replace("\\\n", " ").splitlines()


def cases(test: Path) -> Iterator[Case]:
    """The RUN lines that end in FileCheck. One that reads a temporary file comes with the lines that write it."""
    set_up = ""
    for line in run_lines(test):
        line = line.replace("%s", shlex.quote(str(test))).replace("%S", shlex.quote(str(test.parent)))
        prelude, line = (set_up, line.replace("%t", TEMPORARY)) if "%t" in line else ("", line)
        found = re.fullmatch(r"(?:(.*)\| *)?(?:not )?FileCheck( [^|]*)", line)
        if TEMPORARY in line:
            set_up += f"({(found[1] if found else line) or 'true'}) >/dev/null\n"
        if not found or re.search(r"%[a-z{]", found[1] or ""):
            continue
        producer, flags = found[1], found[2]
        if reads := re.search(rf"(?:<|--?input-file[= ]) *(\S*{TEMPORARY}\S*)", flags):
            producer, flags = f"cat {reads[1]}", flags.replace(reads[0], "")
        if producer and TEMPORARY not in flags:
            yield Case(test, prelude + producer, tuple(shlex.split(flags)))


def output_of(case: Case, llvm: Path, cache: Path) -> bytes:
    """Whatever the producer prints within its time limit. It runs once for each command."""
    path = cache / hashlib.sha256(f"{llvm} {case.producer}".encode()).hexdigest()[:24]
    if not path.exists():
        command = ["timeout", str(PRODUCER_SECONDS), "bash", "-c", case.producer]
        environment = {**os.environ, "PATH": f"{llvm}{os.pathsep}{os.environ['PATH']}"}
        with tempfile.TemporaryDirectory() as scratch:
            done = subprocess.run(command, cwd=scratch, env=environment, input=b"", capture_output=True, check=False)
        path.with_suffix(".part").write_bytes(done.stdout)
        path.with_suffix(".part").rename(path)
    return path.read_bytes()


def variants(output: bytes, rng: random.Random) -> Iterator[tuple[str, bytes]]:
    yield "whole", output
    lines = output.splitlines(keepends=True)
    # Most of the output is directives and comments, which few tests look at.
    code = [index for index, line in enumerate(lines) if re.match(rb"\s+[a-z]", line)] or list(range(len(lines)))
    if code:
        index = rng.choice(code)
        yield "deleted", b"".join(lines[:index] + lines[index + 1 :])
        index = rng.choice(code)
        line = bytearray(lines[index])
        if spots := [found.start() for found in re.finditer(rb"\w", line)]:
            spot = rng.choice([spot for spot in spots if chr(line[spot]).isdigit()] or spots)
            line[spot] = ord("7" if line[spot] != ord("7") else "1")
        yield "changed", b"".join([*lines[:index], line, *lines[index + 1 :]])


def check(command: list[str], text: Path) -> tuple[int, float]:
    """The exit status and the CPU seconds, start-up included."""
    with text.open("rb") as stdin:
        child = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    resource.prlimit(child.pid, resource.RLIMIT_CPU, (CHECK_SECONDS, CHECK_SECONDS))
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return child.returncode, usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="folders of LLVM's tests")
    parser.add_argument("--tool", default="target/release/warpsmith")
    parser.add_argument("--llvm-config", default="llvm-config-22", help="tells where llc and FileCheck are")
    parser.add_argument("--sample", type=int, help="take this many cases")
    parser.add_argument("--seed", type=int, default=0, help="picks the sample and the lines to spoil")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "warpsmith-llc-outputs")
    args = parser.parse_args()
    llvm = Path(subprocess.check_output([args.llvm_config, "--bindir"], text=True).strip())
    args.cache.mkdir(parents=True, exist_ok=True)

    tests = sorted(test for folder in args.folders for test in folder.resolve().glob("*.ll"))
    chosen = [case for test in tests for case in cases(test)]
    if args.sample:
        chosen = random.Random(args.seed).sample(chosen, min(args.sample, len(chosen)))
    statuses: Counter[tuple[str, int]] = Counter()
    differences, our_seconds, their_seconds = 0, defaultdict[str, float](float), defaultdict[str, float](float)
    for case in chosen:
        rng = random.Random(f"{args.seed} {case.test.name} {case.flags}")
        for kind, text in variants(output_of(case, llvm, args.cache), rng):
            with tempfile.NamedTemporaryFile(dir=args.cache, suffix=".input", delete=False) as file:
                file.write(text)
            theirs, their_time = check([str(llvm / "FileCheck"), *case.flags], Path(file.name))
            ours, our_time = check([args.tool, "check", *case.flags], Path(file.name))
            statuses[kind, theirs] += 1
            our_seconds[kind] += our_time
            their_seconds[kind] += their_time
            if ours == theirs:
                os.remove(file.name)
            else:
                differences += 1
                print(f"status {ours}, not {theirs}: {shlex.join(case.flags)} < {file.name}", flush=True)

    print(f"{len(chosen)} RUN lines of {len({case.test for case in chosen})} tests")
    for kind in our_seconds:
        counts = ", ".join(f"{count} exit {status}" for (of, status), count in sorted(statuses.items()) if of == kind)
        print(f"{kind}: {counts}; CPU {our_seconds[kind]:.1f} s against {their_seconds[kind]:.1f} s")
    share = sum(our_seconds.values()) / max(sum(their_seconds.values()), 1e-9)
    print(f"{differences} of {statuses.total()} verdicts differ; {share:.3f} of FileCheck's CPU time")
    return 1 if differences or not chosen else 0


if __name__ == "__main__":
    sys.exit(main())
