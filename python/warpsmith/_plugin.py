"""What the plug-ins share."""

import functools
import hashlib
import os
from pathlib import Path
from types import FunctionType
from typing import Any

from . import _native

_INHERITED = object()


class Patches:
    """Replaces attributes of a host's modules and classes, and puts them back.

    What another has put over a replacement in the meantime stays. It may go on calling a function of ours, which from
    then on stands for the one that it replaced.
    """

    def __init__(self) -> None:
        self._replaced: list[tuple[object, str, object, object]] = []

    def __bool__(self) -> bool:
        return bool(self._replaced)

    def replace(self, owner: object, name: str, value: Any) -> None:
        replaced, original = self._replaced, getattr(owner, name)

        def forward(*arguments: Any, **keywords: Any) -> Any:
            return (value if self._replaced is replaced else original)(*arguments, **keywords)

        ours = forward if isinstance(value, FunctionType) else value
        replaced.append((owner, name, vars(owner).get(name, _INHERITED), ours))
        setattr(owner, name, ours)

    def undo(self) -> None:
        replaced, self._replaced = self._replaced, []
        for owner, name, original, ours in reversed(replaced):
            if vars(owner).get(name) is not ours:
                continue
            if original is _INHERITED:
                delattr(owner, name)
            else:
                setattr(owner, name, original)


@functools.cache
def cache_key() -> str:
    """Differs for each build, so that a host's cache never gives out the code of another."""
    digest = hashlib.sha256()
    for path in [Path(_native.__file__), *sorted(Path(__file__).parent.glob("*.py"))]:
        digest.update(path.read_bytes())
    return f"warpsmith_{digest.hexdigest()[:16]}"


def library(path: str) -> _native.Library:
    """The same library for as long as the file is the same."""
    status = os.stat(path)
    return _read_library(path, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=32)
def _read_library(path: str, *_version: int) -> _native.Library:
    return _native.Library.read(path)
