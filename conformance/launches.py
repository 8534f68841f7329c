"""A kernel launch, and what it must leave in its buffers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Buffers = dict[int, Array]
"""What a launch left, by the position of the argument."""


@dataclass(frozen=True)
class Buffer:
    """Memory that the kernel only reads, unless it is an `Output`."""

    data: Array
    points_into_itself: int | None = None
    """The offset that a pointer in the first bytes points to."""


@dataclass(frozen=True)
class Output(Buffer):
    """Memory that the kernel writes."""

    want: Array | None = None
    """The right contents. Without them, those that the reference's code leaves."""
    tolerance: float = 0.0
    """Relative to each value, plus as much again of the mean magnitude, which covers cancellation. At 0, bits count."""
    is_bfloat: bool = False
    rows_are_unordered: bool = False
    defined: Array | None = None
    """The elements that count, if not all."""

    def values(self, raw: Array) -> Array:
        if self.is_bfloat:
            return from_bfloat(raw)
        return raw[np.lexsort(raw.T)] if self.rows_are_unordered else raw

    def mismatch(self, raw: Array, want: Array, least_tolerance: float) -> str | None:
        got = self.values(raw).reshape(want.shape)
        allowed = max(self.tolerance, least_tolerance)
        if got.dtype.kind != "f":
            right = got == want
        elif allowed == 0:
            bits = f"u{got.itemsize}"
            right = got.view(bits) == want.astype(got.dtype).view(bits)
        else:
            finite = np.abs(want[np.isfinite(want)].astype(np.float64))
            right = np.isclose(got.astype(np.float64), want, allowed, allowed * finite.mean(), equal_nan=True)
        wrong = np.flatnonzero(~right if self.defined is None else ~right & self.defined)
        if len(wrong) == 0:
            return None
        return f"{len(wrong)} of {want.size} differ; [{wrong[0]}] is {got.flat[wrong[0]]}, not {want.flat[wrong[0]]}"


@dataclass(frozen=True)
class Value:
    """A parameter's bytes."""

    data: Array


@dataclass(frozen=True)
class Shared:
    """A pointer to this many bytes of shared memory."""

    size: int


Argument = Buffer | Value | Shared | int | float
"""A Python number stands for 32 bits."""


@dataclass(frozen=True)
class Launch:
    name: str
    ir: Path
    target: str
    kernel: str
    grid: Sequence[int]
    block: Sequence[int]
    arguments: Sequence[Argument]
    shared_bytes: int = 0

    @property
    def needs_reference(self) -> bool:
        return any(isinstance(argument, Output) and argument.want is None for argument in self.arguments)

    def mismatch(self, buffers: Buffers, reference: Buffers, least_tolerance: float) -> str | None:
        """The first thing that is wrong. An output that stays as it was proves nothing, so that is wrong too."""
        for index, got in buffers.items():
            argument = self.arguments[index]
            assert isinstance(argument, Buffer)
            is_unchanged = got.tobytes() == argument.data.tobytes()
            if not isinstance(argument, Output):
                problem = None if is_unchanged else "an input was written"
            elif is_unchanged:
                problem = "nothing was written"
            else:
                want = argument.values(reference[index]) if argument.want is None else argument.want
                problem = argument.mismatch(got, want, least_tolerance)
            if problem:
                return f"argument {index}: {problem}"
        return None


def to_bfloat(values: Array) -> Array:
    """The bits, rounded toward zero."""
    return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


def from_bfloat(bits: Array) -> Array:
    return (bits.astype(np.uint32) << 16).view(np.float32)


def groups(count: int, size: int) -> int:
    """How many groups of `size` it takes to cover `count`."""
    return -(-count // size)
