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
from ._native import newest_ptx_version
from ._plugin import Patches, cache_key, library

__all__ = ["disable", "enable"]

_Metadata = dict[str, Any]
_Stages = dict[str, Callable[[Any, _Metadata], Any]]

_VERSIONS = [(3, minor) for minor in range(6, 10)]
_BACKENDS = {"cuda": ("nvidia", "CUDABackend"), "hip": ("amd", "HIPBackend")}
_STAND_INS = {107: 100}
"""The capabilities whose PTX is written as for another, as Triton does with LLVM."""

_patches = Patches()
_assembling: ContextVar["_Job | None"] = ContextVar("assembling", default=None)
_deferring: ContextVar["_Job | None"] = ContextVar("deferring", default=None)


def enable(*, backend_only: bool = False) -> None:
    """From now on warpsmith links, optimises and compiles Triton's kernels.

    With `backend_only`, LLVM still links and optimises them. A stages hook that is installed goes on being called, and
    sees warpsmith's stages. A kernel that warpsmith cannot compile raises `warpsmith.CompileError`.
    """
    if tuple(map(int, re.findall(r"\d+", triton.__version__)[:2])) not in _VERSIONS:
        raise RuntimeError(f"warpsmith works with Triton 3.6 to 3.9, and this is {triton.__version__}")
    disable()
    key = f"{cache_key()}_{'backend' if backend_only else 'all'}"
    _patches.replace(_Hook, "identity", (key, hashlib.sha256(key.encode()).hexdigest()))
    _patches.replace(knobs.runtime, "add_stages_inspection_hook", _Hook(knobs.runtime.add_stages_inspection_hook))
    for folder, name in _BACKENDS.values():
        if folder in triton.backends.backends:
            module = _backend_module(folder)
            backend = getattr(module, name)
            _patches.replace(module, "llvm", _Llvm(module.llvm))
            _patches.replace(backend, "hash", _extend_hash(backend.hash, key))
            _patches.replace(backend, "add_stages", _with_job(backend.add_stages, backend_only))


def disable() -> None:
    """Gives the kernels that are compiled from now on back to LLVM. Other hooks stay installed."""
    _patches.undo()


def _backend_module(folder: str) -> Any:
    return importlib.import_module(f"triton.backends.{folder}.compiler")


class _Hook:
    """Triton calls it with a compile's stages. From 3.7 on, each compile and launch also asks it for a key.

    A later hook may hold on to it past `disable`, so it has no settings of its own, and then only passes calls on.
    """

    identity = "", ""
    """The key and its digest."""

    def __init__(self, earlier: Any) -> None:
        self.earlier = earlier

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        # A later hook passes on the question for a key as it got it, with `None` for each parameter.
        if all(it is None for it in (*arguments, *keywords.values())):
            key, digest = self.earlier() if self.earlier else ("", "")
            return f"{key}{self.identity[0]}", f"{digest}{self.identity[1]}"
        if job := _assembling.get():
            job.replace_stages()
        return self.earlier(*arguments, **keywords) if self.earlier else None


def _extend_hash(original: Callable[[Any], str], key: str) -> Callable[[Any], str]:
    """The caches of Triton 3.6, of the autotuner and of PyTorch know a back end only by its hash."""

    def extended(backend: Any) -> str:
        # A hook that is installed later may or may not call ours.
        is_first = isinstance(knobs.runtime.add_stages_inspection_hook, _Hook)
        return f"{original(backend)}-{key}-{is_first}"

    return extended


def _with_job(original: Callable[..., None], backend_only: bool) -> Callable[..., None]:
    """`add_stages` calls the hooks, so its end is where all have had their say, whichever came first."""

    def add_stages(backend: Any, stages: _Stages, options: Any, language: Any) -> None:
        job = _Job(backend, stages, options, backend_only)
        token = _assembling.set(job if backend.target.backend in _BACKENDS else None)
        try:
            original(backend, stages, options, language)
        finally:
            _assembling.reset(token)
        job.guard_last_stage()

    return add_stages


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

    def __init__(self, backend: Any, stages: _Stages, options: Any, backend_only: bool) -> None:
        self.backend, self.stages, self.options, self.backend_only = backend, stages, options, backend_only
        self.libraries: list[str] = []
        self.optimizes = self.has_stages = self.owes_work = False
        self.ir = self.assembly = ""

    def replace_stages(self) -> None:
        """A chain of hooks may hold several of ours, and the first does it."""
        if self.has_stages:
            return
        stages, self.stock, self.has_stages = self.stages, dict(self.stages), True
        if not self.backend_only:
            stages["llir"] = self.llir
        if "ptx" in stages:
            stages["ptx"] = self.ptx
        else:
            stages["amdgcn"], stages["hsaco"] = self.amdgcn, self.hsaco

    def guard_last_stage(self) -> None:
        """Only once it has run is it known whether a hook's stage calls ours, or takes its place."""
        name, make = list(self.stages.items())[-1]

        def guarded(code: Any, metadata: _Metadata) -> Any:
            if self.owes_work:
                raise CompileError(
                    "a stages hook generates the code in warpsmith's place, from IR that is not yet linked or "
                    "optimised: call `warpsmith.triton.enable(backend_only=True)`"
                )
            return make(code, metadata)

        self.stages[name] = guarded

    def llir(self, module: Any, metadata: _Metadata) -> Any:
        self.owes_work = True
        token = _deferring.set(self)
        try:
            return self.stock["llir"](module, metadata)
        finally:
            _deferring.reset(token)

    def ptx(self, ir: str, metadata: _Metadata) -> str:
        nvidia, capability = _backend_module("nvidia"), self.backend.target.arch
        # As with LLVM, the text is written for a version that the compiler knows, and then claims that of `ptxas`.
        major, minor = divmod(nvidia.get_ptx_version_from_options(self.options, capability), 10)
        known = min(f"{major}.{minor}", newest_ptx_version(), key=float)
        gpu = nvidia.sm_arch_from_capability(_STAND_INS.get(capability, capability))
        ptx = self.compile(ir, gpu, ptx_version=known, short_pointers=True).decode()
        ptx = re.sub(r"\.version \d+\.\d+", f".version {major}.{minor}", ptx, count=1)
        ptx = re.sub(r"\.target sm_\d+", f".target sm_{capability}", ptx, count=1)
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
        self.owes_work = False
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
