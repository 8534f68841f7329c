"""Compiles Triton's kernels with warpsmith, for NVIDIA and AMD GPUs. For Triton 3.6 to 3.9."""

import hashlib
import importlib
import re
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any

import triton
from triton import knobs

from . import CompileError, compile
from ._plugin import Patches, cache_key, library

__all__ = ["disable", "enable"]

_Metadata = dict[str, Any]
_Stages = dict[str, Callable[[Any, _Metadata], Any]]

_VERSIONS = [(3, minor) for minor in range(6, 10)]
_BACKENDS = {"cuda": ("nvidia", "CUDABackend"), "hip": ("amd", "HIPBackend")}

_patches = Patches()
_deferring: ContextVar["_Job | None"] = ContextVar("deferring", default=None)


def enable(*, backend_only: bool = False) -> None:
    """From now on warpsmith links, optimises and compiles Triton's kernels.

    With `backend_only`, LLVM still links and optimises them. A stages hook that is installed goes on being called, and
    sees warpsmith's stages. A kernel that warpsmith cannot compile raises `warpsmith.CompileError`.
    """
    if tuple(map(int, re.findall(r"\d+", triton.__version__)[:2])) not in _VERSIONS:
        raise RuntimeError(f"warpsmith works with Triton 3.6 to 3.9, and this is {triton.__version__}")
    disable()
    hook = _Hook(knobs.runtime.add_stages_inspection_hook, backend_only)
    _patches.replace(knobs.runtime, "add_stages_inspection_hook", hook)
    for folder, name in _BACKENDS.values():
        if folder in triton.backends.backends:
            module = _backend_module(folder)
            _patches.replace(module, "llvm", _Llvm(module.llvm))
            _patches.replace(getattr(module, name), "hash", hook.extend_hash(getattr(module, name).hash))


def disable() -> None:
    """Gives the kernels that are compiled from now on back to LLVM, and puts back the hook that `enable` found."""
    _patches.undo()


def _backend_module(folder: str) -> Any:
    return importlib.import_module(f"triton.backends.{folder}.compiler")


class _Hook:
    """Triton calls it with a compile's stages. From 3.7 on, each compile and launch also asks it for a key."""

    def __init__(self, earlier: Any, backend_only: bool) -> None:
        self.earlier, self.backend_only = earlier, backend_only
        self.key = f"{cache_key()}_{'backend' if backend_only else 'all'}"
        self.identity = self.key, hashlib.sha256(self.key.encode()).hexdigest()

    def __call__(self, *arguments: Any) -> Any:
        if not arguments:
            if self.earlier is None:
                return self.identity
            key, digest = self.earlier()
            return f"{key}{self.identity[0]}", f"{digest}{self.identity[1]}"
        backend, stages, options = arguments[:3]
        if backend.target.backend in _BACKENDS:
            _Job(backend, options).replace_stages(stages, self.backend_only)
        return self.earlier(*arguments) if self.earlier else None

    def extend_hash(self, original: Callable[[Any], str]) -> Callable[[Any], str]:
        """The caches of Triton 3.6, of the autotuner and of PyTorch know a back end only by its hash."""

        def extended(backend: Any) -> str:
            # A hook that is installed later may or may not call this one.
            is_first = knobs.runtime.add_stages_inspection_hook is self
            return f"{original(backend)}-{self.key}-{is_first}"

        return extended


class _Llvm:
    """Stands for a back end's `llvm` module, since linking and optimising are in the middle of the `llir` stage."""

    def __init__(self, llvm: ModuleType) -> None:
        self._llvm = llvm

    def __getattr__(self, name: str) -> Any:
        return getattr(self._llvm, name)

    def link_extern_libs(self, module: Any, paths: list[str]) -> None:
        if job := _deferring.get():
            job.libraries += paths
        else:
            self._llvm.link_extern_libs(module, paths)

    def optimize_module(self, *arguments: Any, **keywords: Any) -> None:
        if job := _deferring.get():
            job.optimizes = True
        else:
            self._llvm.optimize_module(*arguments, **keywords)


class _Job:
    """One compile, and what its stages hand on to each other."""

    def __init__(self, backend: Any, options: Any) -> None:
        self.backend, self.options = backend, options
        self.libraries: list[str] = []
        self.optimizes = False
        self.ir = self.assembly = ""

    def replace_stages(self, stages: _Stages, backend_only: bool) -> None:
        self.stock = dict(stages)
        if not backend_only:
            stages["llir"] = self.llir
        if "ptx" in stages:
            stages["ptx"] = self.ptx
        else:
            stages["amdgcn"], stages["hsaco"] = self.amdgcn, self.hsaco

    def llir(self, module: Any, metadata: _Metadata) -> Any:
        token = _deferring.set(self)
        try:
            return self.stock["llir"](module, metadata)
        finally:
            _deferring.reset(token)

    def ptx(self, ir: str, metadata: _Metadata) -> str:
        nvidia, capability = _backend_module("nvidia"), self.backend.target.arch
        # As with LLVM, the text is written for a version that the compiler knows, and then claims that of `ptxas`.
        known = nvidia.get_features(self.options, capability).removeprefix("+ptx")
        major, minor = divmod(nvidia.get_ptx_version_from_options(self.options, capability), 10)
        code = self.compile(ir, nvidia.sm_arch_from_capability(capability), ptx_version=known, short_pointers=True)
        ptx = re.sub(r"\.version \d+\.\d+", f".version {major}.{minor}", code.decode(), count=1)
        metadata["name"] = _kernel_name(r"\.entry ([\w$]+)", ptx)
        if knobs.nvidia.dump_nvptx:
            print(ptx)
        return ptx

    def amdgcn(self, ir: str, metadata: _Metadata) -> str:
        if knobs.compilation.enable_asan or getattr(knobs.amd, "swap_mir", None):
            raise CompileError("TRITON_ENABLE_ASAN and TRITON_SWAP_MIR need LLVM: call `warpsmith.triton.disable()`")
        self.ir, self.assembly = ir, self.compile(ir, self.options.arch).decode()
        metadata["name"] = _kernel_name(r'\.amdhsa_kernel "?([\w$]+)', self.assembly)
        if knobs.amd.dump_amdgcn:
            print(self.assembly)
        return self.assembly

    def hsaco(self, assembly: str, metadata: _Metadata) -> Any:
        """Assembly that an override or a hook has changed goes to Triton's assembler."""
        if assembly != self.assembly:
            return self.stock["hsaco"](assembly, metadata)
        return self.compile(self.ir, self.options.arch, emit="obj")

    def compile(self, ir: str, gpu: str, **options: Any) -> bytes:
        try:
            return compile(
                ir,
                gpu,
                name="llir",
                link=[library(path) for path in self.libraries],
                optimize=self.optimizes,
                fp_contract="fast" if self.options.enable_fp_fusion else "on",
                **options,
            )
        except CompileError as error:
            advice = "`warpsmith.triton.disable()` gives the job back to LLVM"
            error.args = (f"warpsmith cannot compile this kernel for {gpu}: {error}\n{advice}",)
            raise


def _kernel_name(pattern: str, code: str) -> str:
    names: list[str] = re.findall(pattern, code)
    if len(names) != 1:
        raise CompileError(f"Triton takes a module with one kernel, and this one has {len(names)}")
    return names[0]
