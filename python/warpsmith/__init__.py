"""A GPU compiler from LLVM IR to PTX and AMD GPU code, with no LLVM.

>>> ptx = warpsmith.compile(ir, "sm_90", optimize=True)
>>> warpsmith.run(ptx, "saxpy", 4, 256, 1000, 2.0, x, y)

`warpsmith.triton`, `warpsmith.numba` and `warpsmith.tinygrad` put it inside those programs.
"""

from ._errors import CheckError, CompileError, Error, RunError
from ._launch import Shared, run
from ._native import VERSION, Library, check, compile, targets

# Importing `typing` would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import numba as numba
    from . import tinygrad as tinygrad
    from . import triton as triton
else:

    def __getattr__(name: str) -> object:
        """Imports a plug-in, and with it its host, when it is first named."""
        if name not in ("numba", "tinygrad", "triton"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return import_module(f"{__name__}.{name}")


__version__ = VERSION
__all__ = [
    "CheckError",
    "CompileError",
    "Error",
    "Library",
    "RunError",
    "Shared",
    "check",
    "compile",
    "run",
    "targets",
]
