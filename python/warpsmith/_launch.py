"""Runs a kernel on NumPy's arrays. NumPy is imported by the first launch."""

from __future__ import annotations

from . import _native
from ._errors import RunError
from ._native import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal, TypeAlias

    import numpy
    from numpy.typing import NDArray

    Argument: TypeAlias = "NDArray[Any] | numpy.generic | int | float | bytes | Shared"


class Shared:
    """As an argument, a pointer to this many bytes of each work-group's shared memory."""

    __module__ = "warpsmith"

    def __init__(self, size: int) -> None:
        self.size = size


def run(
    code: str | bytes,
    kernel: str,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    *arguments: Argument,
    shared: int = 0,
    device: Literal["sim", "cuda"] = "sim",
    max_steps: int | None = None,
) -> None:
    """Runs a kernel of PTX, an AMD code object or LLVM IR, in the simulator or on an NVIDIA GPU.

    `grid` counts work-groups, and `shared` is their dynamic shared memory. An array is a buffer, which changes in place
    once the kernel has ended without a fault. A NumPy scalar must have the size of its parameter, and `bytes` stand for
    a value of any type. An `int` or a `float` takes the parameter's type, so where the code states none, as in an AMD
    code object, it must be 0. Raises `RunError`.
    """
    if device not in ("sim", "cuda"):
        raise ValueError(f'the device is "sim" or "cuda", not {device!r}')
    shape = _extent("grid", grid), _extent("block", block)
    given = [_describe(index, argument) for index, argument in enumerate(arguments)]
    buffers = _native.run(code, kernel, shape, given, shared, device == "cuda", max_steps)
    changed = {index: data for index, data in enumerate(buffers) if data is not None and data != given[index][1]}
    _write_back(arguments, changed)


def _extent(name: str, extent: int | Sequence[int]) -> list[int]:
    import numpy

    lengths = numpy.ravel(extent).tolist()
    if not 1 <= len(lengths) <= 3:
        raise ValueError(f"the {name} has one to three axes, not {len(lengths)}")
    return [*lengths, 1, 1][:3]


def _describe(index: int, argument: Argument) -> tuple[Kind, object]:
    import numpy

    if isinstance(argument, numpy.ndarray | numpy.generic):
        if argument.dtype.hasobject or argument.dtype != argument.dtype.newbyteorder("<"):
            raise TypeError(f"argument {index} holds Python's objects or big-endian numbers, which a GPU has not")
        if isinstance(argument, numpy.generic):
            kinds = {"i": Kind.SizedInteger, "u": Kind.SizedInteger, "f": Kind.SizedFloat}
            return kinds.get(argument.dtype.kind, Kind.Bytes), argument.tobytes()
        if not argument.flags.c_contiguous:
            raise ValueError(f"argument {index} does not lie row by row in memory: pass `numpy.ascontiguousarray(a)`")
        return Kind.Buffer, argument.tobytes()
    if isinstance(argument, Shared):
        return Kind.Shared, argument.size
    for builtin, kind in ((int, Kind.BareInteger), (float, Kind.BareFloat), (bytes, Kind.Bytes)):
        if isinstance(argument, builtin):
            return kind, argument
    raise TypeError(f"argument {index} is a {type(argument).__name__}, and no array, number, bytes or `Shared`")


def _write_back(arguments: Sequence[Argument], changed: dict[int, bytes]) -> None:
    """Each argument was a buffer of its own, which is only right if none that changed overlaps another."""
    import numpy

    arrays = {index: argument for index, argument in enumerate(arguments) if isinstance(argument, numpy.ndarray)}
    for index in changed:
        if not arrays[index].flags.writeable:
            raise RunError(f"the kernel wrote to argument {index}, which is read-only")
        for other, array in arrays.items():
            if other != index and numpy.may_share_memory(array, arrays[index]):
                raise RunError(f"the kernel wrote to argument {index}, which overlaps argument {other}: pass a copy")
    for index, data in changed.items():
        numpy.asarray(arrays[index]).reshape(-1).view(numpy.uint8)[:] = numpy.frombuffer(data, numpy.uint8)
