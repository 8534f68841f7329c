import os
from collections.abc import Sequence
from typing import ClassVar, Literal, final

__all__ = ["VERSION", "Kind", "Library", "check", "compile", "main", "newest_ptx_version", "run", "targets"]

VERSION: str

@final
class Library:
    def __new__(cls, source: str | bytes, name: str = "<library>") -> Library: ...
    @staticmethod
    def read(path: str | os.PathLike[str]) -> Library: ...

@final
class Kind:
    Buffer: ClassVar[Kind]
    Shared: ClassVar[Kind]
    Bytes: ClassVar[Kind]
    SizedInteger: ClassVar[Kind]
    SizedFloat: ClassVar[Kind]
    BareInteger: ClassVar[Kind]
    BareFloat: ClassVar[Kind]

def newest_ptx_version() -> str: ...
def targets() -> list[str]: ...
def compile(
    source: str | bytes,
    target: str,
    *,
    link: Sequence[Library] = ...,
    name: str = "<input>",
    emit: Literal["asm", "obj", "ir"] = "asm",
    optimize: bool = False,
    only: str | list[str] | tuple[str, ...] = ...,
    strip_debug: bool = False,
    threads: int = 1,
    fp_contract: Literal["on", "off", "fast"] = "on",
    division: Literal["exact", "full", "approx"] = "exact",
    flush_denormals: bool = False,
    approximate_sqrt: bool = False,
    approximate_log2: bool = False,
    unsafe_math: bool = False,
    ptx_version: str | None = None,
    short_pointers: bool = False,
    reflect: dict[str, int] = ...,
    cu_mode: bool = False,
    wave_size: Literal[32, 64] | None = None,
) -> bytes: ...
def check(
    checks: str | bytes,
    text: str | bytes,
    *,
    prefixes: Sequence[str] = ...,
    defines: dict[str, str] | None = None,
    implicit_check_not: Sequence[str] = ...,
    match_full_lines: bool = False,
    strict_whitespace: bool = False,
    ignore_case: bool = False,
) -> None: ...
def run(
    code: str | bytes,
    kernel: str,
    shape: tuple[Sequence[int], Sequence[int]],
    arguments: Sequence[tuple[Kind, object]],
    shared_bytes: int,
    on_gpu: bool,
    step_limit: int | None,
) -> list[bytes | None]: ...
def main(arguments: Sequence[str]) -> int: ...
