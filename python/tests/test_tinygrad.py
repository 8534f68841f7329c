"""The tinygrad plug-in. There is no GPU, so tinygrad gets a device that runs its kernels in the simulator."""

import re

import numpy as np
import pytest
from tinygrad import Context, Device
from tinygrad.device import CompileError
from tinygrad.runtime.support.elf import elf_loader

import tinygrad_kernels
import warpsmith

CASES = {case.name: case for case in tinygrad_kernels.cases()}


@pytest.fixture(autouse=True, scope="module")
def enabled():
    warpsmith.tinygrad.enable()
    yield
    warpsmith.tinygrad.disable()


def check(case):
    np.testing.assert_allclose(case.run(), case.want, case.tolerance, case.tolerance)


@pytest.mark.parametrize("gpu", ["gfx942", "gfx1100", "gfx1201"])
@pytest.mark.parametrize("name", CASES)
def test_kernels_match_numpy(name, gpu):
    with tinygrad_kernels.simulating(gpu), Context(PARALLEL=0):
        assert isinstance(Device.default.compiler, warpsmith.tinygrad.Compiler)
        check(CASES[name])


def test_workers_compile_with_warpsmith(monkeypatch):
    """LLVM's objects are not linked, so the simulator would refuse them. The workers do not share the patch."""
    monkeypatch.setattr(warpsmith.tinygrad.Compiler, "compile", lambda *_: pytest.fail("no worker compiled this"))
    with tinygrad_kernels.simulating("gfx950"), Context(PARALLEL=1):
        check(CASES["softmax"])


def test_tinygrads_loader_finds_the_kernel():
    ir = "define amdgpu_kernel void @k(ptr %p) {\n  store i32 1, ptr %p\n  ret void\n}"
    image, sections, relocations = elf_loader(warpsmith.tinygrad.Compiler("gfx1100").compile(ir))
    starts = {section.name: section.header.sh_addr for section in sections}
    descriptor = bytes(image[starts[".rodata"] :][:64])
    entry = starts[".rodata"] + int.from_bytes(descriptor[16:24], "little", signed=True)
    assert entry == starts[".text"] and entry % 256 == 0 and not relocations


def test_a_refusal_is_tinygrads_error():
    ir = "define amdgpu_kernel void @k() {\n  call void @llvm.amdgcn.nonsense()\n  ret void\n}"
    with pytest.raises(CompileError, match=re.compile("llvm.amdgcn.nonsense.*:2:", re.DOTALL)):
        warpsmith.tinygrad.Compiler("gfx1100").compile(ir)
