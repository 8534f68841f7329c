"""What the plug-ins share."""

import functools
import hashlib
import os
from pathlib import Path

from . import _native

_INHERITED = object()


class Patches:
    """Replaces attributes of a host's modules and classes, and puts them back."""

    def __init__(self) -> None:
        self._replaced: list[tuple[object, str, object]] = []

    def __bool__(self) -> bool:
        return bool(self._replaced)

    def replace(self, owner: object, name: str, value: object) -> None:
        self._replaced.append((owner, name, vars(owner).get(name, _INHERITED)))
        setattr(owner, name, value)

    def undo(self) -> None:
        while self._replaced:
            owner, name, value = self._replaced.pop()
            if value is _INHERITED:
                delattr(owner, name)
            else:
                setattr(owner, name, value)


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
