"""Compiles Numba's CUDA kernels with warpsmith, in place of libNVVM."""

import functools
from collections.abc import Sequence
from typing import Any

from numba.cuda import codegen
from numba.cuda.cudadrv import nvvm

from . import CompileError, Library, compile
from ._plugin import Patches, cache_key

__all__ = ["disable", "enable"]

_DEFAULTS = {"arch": None, "opt": 3, "fma": True, "ftz": False, "prec_div": True, "prec_sqrt": True, "g": None}
"""libNVVM's options, as they are unless Numba says otherwise."""
_FAST_MATH = {"fma": True, "ftz": True, "prec_div": False, "prec_sqrt": False}

_patches = Patches()


def enable() -> None:
    """From now on warpsmith makes the PTX of Numba's kernels, and link-time optimisation is off.

    A kernel that warpsmith cannot compile raises `warpsmith.CompileError`.
    """
    disable()
    initialize, magic_tuple = codegen.CUDACodeLibrary.__init__, codegen.JITCUDACodegen.magic_tuple

    def without_lto(library: Any, *arguments: Any, **keywords: Any) -> None:
        initialize(library, *arguments, **keywords)
        library._lto = False

    _patches.replace(nvvm, "compile_ir", _compile_ir)
    _patches.replace(codegen.CUDACodeLibrary, "__init__", without_lto)
    # It keys the files of `cache=True`.
    _patches.replace(codegen.JITCUDACodegen, "magic_tuple", lambda self: (*magic_tuple(self), cache_key()))


def disable() -> None:
    """Gives the kernels that are compiled from now on back to libNVVM."""
    _patches.undo()


@functools.cache
def _libdevice() -> Library:
    return Library(nvvm.LibDevice().get(), "libdevice")


def _with_atomics(module: str) -> str:
    """Numba defines some atomics as it rewrites the text for libNVVM. The rest of that work is slow, and not needed."""
    return str(nvvm.llvm_replace(module)) if "___numba_atomic" in module else module


def _compile_ir(llvmir: str | Sequence[str], *, fastmath: bool = False, **given: Any) -> bytes:
    """The first module has the kernel, and the others have what it calls."""
    if "gen-lto" in given:
        raise CompileError('only libNVVM makes LTO-IR: ask for `output="ptx"`, or call `warpsmith.numba.disable()`')
    options = _DEFAULTS | {name.replace("-", "_"): value for name, value in given.items()}
    options |= _FAST_MATH if fastmath else {}
    if unknown := options.keys() - _DEFAULTS.keys():
        raise CompileError(f"libNVVM's option `{min(unknown)}` is not supported")
    if options["arch"] is None:
        raise CompileError("libNVVM's option `arch` is needed")
    # A function that is called along two paths brings its module twice.
    first, *others = map(_with_atomics, dict.fromkeys([llvmir] if isinstance(llvmir, str) else llvmir))
    ftz, prec_div, prec_sqrt = (bool(options[name]) for name in ("ftz", "prec_div", "prec_sqrt"))
    return compile(
        first,
        str(options["arch"]).replace("compute_", "sm_"),
        name="module 0",
        link=[*(Library(module, f"module {number}") for number, module in enumerate(others, 1)), _libdevice()],
        optimize=bool(options["opt"]),
        fp_contract="fast" if options["fma"] else "off",
        flush_denormals=ftz,
        division="exact" if prec_div else "approx",
        approximate_sqrt=not prec_sqrt,
        reflect={"__CUDA_FTZ": int(ftz), "__CUDA_PREC_DIV": int(prec_div), "__CUDA_PREC_SQRT": int(prec_sqrt)},
    )
