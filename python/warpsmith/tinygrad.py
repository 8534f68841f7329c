"""Compiles tinygrad's kernels for AMD GPUs with warpsmith, in place of LLVM. They are those of `DEV=AMD:LLVM`."""

from typing import Any

from tinygrad import device, helpers
from tinygrad.engine.worker import terminate_worker_pool
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support import compiler_llvm

from . import CompileError, compile
from ._plugin import Patches, cache_key

__all__ = ["Compiler", "disable", "enable"]

_patches = Patches()


class Compiler(device.Compiler):  # type: ignore[misc]
    """What `AMDLLVMCompiler` is to tinygrad. It raises tinygrad's own `CompileError`, caused by warpsmith's."""

    def __init__(self, arch: str) -> None:
        self.arch, self.optimizes = arch, bool(helpers.getenv("LLVMOPT", 1))
        super().__init__(f"compile_{cache_key()}_{arch}{'_opt' if self.optimizes else ''}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiler, (self.arch,)

    def compile(self, src: str) -> bytes:
        try:
            return compile(src, self.arch, emit="obj", optimize=self.optimizes, cu_mode=True)
        except CompileError as error:
            raise device.CompileError(f"warpsmith cannot compile this kernel for {self.arch}: {error}") from error

    def disassemble(self, lib: bytes) -> None:
        helpers.amdgpu_disassemble(lib)


def enable() -> None:
    """From now on warpsmith compiles what tinygrad renders as LLVM IR for AMD GPUs, in its workers too.

    Call it before the device is first used, which is when tinygrad makes its compiler.
    """
    if not _patches:
        _patches.replace(compiler_llvm, "AMDLLVMCompiler", Compiler)
        _patches.replace(AMDLLVMRenderer, "__reduce__", lambda self: (_rebuild_renderer, (type(self), self.target)))


def disable() -> None:
    """Gives the devices that are opened from now on back to LLVM."""
    if _patches:
        _patches.undo()
        terminate_worker_pool()


def _rebuild_renderer(kind: Any, target: Any) -> Any:
    """A worker is a new process, and it is sent a renderer that makes its compiler there."""
    enable()
    return kind(target)
