"""`compile`, `run`, `check` and the command."""

import ast
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import warpsmith

SAXPY = (Path(__file__).parents[2] / "examples" / "saxpy.ll").read_text()
PUT = """define amdgpu_kernel void @put(ptr addrspace(1) %out, i8 %a, double %b, ptr addrspace(3) %room) {
  store volatile double %b, ptr addrspace(3) %room
  %back = load volatile double, ptr addrspace(3) %room
  %wide = sitofp i8 %a to double
  %sum = fadd double %wide, %back
  store double %sum, ptr addrspace(1) %out
  ret void
}"""
IDLE = "define ptx_kernel void @idle() { ret void }"


def command(*arguments, **keywords):
    program = Path(sys.executable).with_name("warpsmith")
    return subprocess.run([program, *arguments], capture_output=True, timeout=60, check=False, **keywords)


def test_the_code_is_that_of_the_command():
    code = warpsmith.compile(SAXPY, "sm_80", optimize=True, ptx_version="8.0", fp_contract="off", reflect={"A": 1})
    flags = ["--target=sm_80", "--optimize", "--ptx-version=8.0", "--fp-contract=off", "--reflect=A=1"]
    assert command("compile", "-", *flags, input=SAXPY.encode()).stdout == code
    assert b".version 8.0" in code and b"fma" not in code


def test_the_command_keeps_its_statuses_and_its_other_names(tmp_path):
    assert command("compile", "missing.ll", "--target=sm_90").returncode == 1
    assert command("compile").returncode == 2
    (link := tmp_path / "llc").symlink_to(Path(sys.executable).with_name("warpsmith"))
    assert b"LLVM version 22" in subprocess.check_output([link, "--version"])


def test_the_stub_has_every_option():
    help_text = command("compile", "-h").stdout.decode()
    flags = re.findall(r"^ +--([\w-]+)", help_text[help_text.index("Code:") : help_text.index("Report:")], re.MULTILINE)
    stub = ast.parse(Path(warpsmith.__file__).with_name("_native.pyi").read_text())
    (function,) = (node for node in stub.body if getattr(node, "name", "") == "compile")
    assert [it.arg for it in function.args.kwonlyargs] == ["link", "name", *(it.replace("-", "_") for it in flags)]


def test_importing_brings_nothing_heavy():
    script = "import sys; old = set(sys.modules); import warpsmith; print(*set(sys.modules) - old)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in imported if not name.startswith(("warpsmith", "__future__"))] == []


def test_an_error_carries_its_place_even_through_a_pickle():
    with pytest.raises(warpsmith.CompileError) as caught:
        warpsmith.compile("\ufeff; é\r\ndefine void @f() {\r\n  ret i32 0\r\n}", "gfx942", name="é.ll")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.message, error.line, error.column) == ("expected `void`, found `i32`", 3, 3)
        assert "--> é.ll:3:3" in str(error) and "ret i32 0" in str(error)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("sm90", {}, "did you mean `sm_90`"),
        ("sm_90", {"fp_contrct": "on"}, "did you mean `fp_contract`"),
        ("sm_90", {"optimize": "yes"}, "neither true nor false"),
        ("sm_90", {"emit": "obj"}, "comes from ptxas"),
        ("sm_90", {"only": "idel"}, "did you mean `idle`"),
        ("gfx942", {"wave_size": 32}, "no waves of 32 lanes"),
    ],
)
def test_wrong_options_are_refused(target, options, message):
    with pytest.raises(warpsmith.CompileError, match=message) as caught:
        warpsmith.compile(IDLE, target, **options)
    assert caught.value.offset is None


def test_a_library_gives_what_the_module_lacks(tmp_path):
    (path := tmp_path / "é.ll").write_text("define i32 @answer() { ret i32 42 }")
    ir = """declare i32 @answer()
    define ptx_kernel void @k(ptr %p) {
      %a = call i32 @answer()
      store i32 %a, ptr %p
      ret void
    }"""
    out = np.zeros(1, np.int32)
    warpsmith.run(warpsmith.compile(ir, "sm_90", link=[warpsmith.Library.read(path)]), "k", 1, 1, out)
    assert out[0] == 42
    with pytest.raises(warpsmith.CompileError) as caught:
        warpsmith.compile(ir, "sm_90", link=[warpsmith.Library("\nnonsense", "mine")])
    assert (caught.value.library, caught.value.line) == ("mine", 2)
    with pytest.raises(FileNotFoundError, match="missing"):
        warpsmith.Library.read(tmp_path / "missing")


@pytest.mark.parametrize("is_compiled", [False, True])
def test_arrays_change_in_place(is_compiled):
    x, y = np.arange(1000, dtype=np.float32), np.ones((10, 100), np.float32)
    x.flags.writeable = False
    warpsmith.run(warpsmith.compile(SAXPY, "sm_90") if is_compiled else SAXPY, "saxpy", 4, (256,), 1000, 2, x, y)
    assert np.array_equal(y.ravel(), 2 * x + 1)


@pytest.mark.parametrize(("a", "b"), [(-128, 0.1), (np.int8(-128), np.float64(0.1)), (b"\x80", 0.1), (128, 0.1)])
def test_values_take_their_parameters_size(a, b):
    out = np.zeros(())
    warpsmith.run(PUT, "put", 1, 1, out, a, b, warpsmith.Shared(8))
    assert out == -128 + 0.1


@pytest.mark.parametrize("target", ["gfx942", "sm_90"])
def test_a_parameter_without_a_type_takes_no_bare_number_but_zero(target):
    ir = "define ptx_kernel void @k(ptr %out, float %a) {\n  store float %a, ptr %out\n  ret void\n}"
    if target == "gfx942":
        code = warpsmith.compile(ir.replace("ptx_kernel", "amdgpu_kernel"), target, emit="obj")
    else:
        code = warpsmith.compile(ir, target).replace(b".param .f32", b".param .b32")
    out = np.ones((), np.float32)
    for number in (2, 2.0, -0.0):
        with pytest.raises(TypeError, match="argument 1.*pass a NumPy scalar"):
            warpsmith.run(code, "k", 1, 1, out, number)
    for number in (0, np.float32(2), 0.0):
        warpsmith.run(code, "k", 1, 1, out, number)
        assert out == number


def test_what_was_printed_before_a_fault_is_kept(capsys):
    ir = """@text = addrspace(1) constant [3 x i8] c"hi\\00"
    declare i32 @vprintf(ptr, ptr)
    define ptx_kernel void @k(ptr %out) {
      call i32 @vprintf(ptr addrspacecast (ptr addrspace(1) @text to ptr), ptr null)
      store i32 1, ptr %out
      ret void
    }"""
    with pytest.raises(warpsmith.RunError):
        warpsmith.run(warpsmith.compile(ir, "sm_90"), "k", 1, 1, 0)
    assert capsys.readouterr().out == "hi"


def test_a_launch_that_cannot_be_right_is_refused_and_changes_nothing():
    ptx, x, y = warpsmith.compile(SAXPY, "sm_90"), np.ones(8, np.float32), np.ones(8, np.float32)
    frozen = np.frombuffer(x.tobytes(), np.float32)
    for arguments, kind, message in [
        ((9, 2.0, x, y), warpsmith.RunError, "thread 8,0,0"),
        ((8, 2.0, x), warpsmith.RunError, "takes 4 arguments"),
        ((8.0, 2.0, x, y), warpsmith.RunError, "argument 0 is a float"),
        ((np.int64(8), 2.0, x, y), warpsmith.RunError, "an integer of 8 bytes"),
        ((8, 2.0, y, y), warpsmith.RunError, "overlaps argument 2"),
        ((8, 2.0, x, frozen), warpsmith.RunError, "read-only"),
        ((1 << 32, 2.0, x, y), OverflowError, "no integer of 32 bits"),
        ((8, 1e300, x, y), OverflowError, "no float of 32 bits"),
        ((4, 2.0, x, y[::2]), ValueError, "ascontiguousarray"),
        ((8, 2.0, x.astype(">f4"), y), TypeError, "big-endian"),
        ((8, 2.0, [1.0], y), TypeError, "is a list"),
    ]:
        with pytest.raises(kind, match=message):
            warpsmith.run(ptx, "saxpy", 1, 32, *arguments)
        assert (y == 1).all()


def test_a_signal_ends_a_long_simulation():
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        warpsmith.run(IDLE, "idle", (1 << 30, 1000), 32)


def test_other_threads_go_on_during_a_compile():
    """With so long an interval, a thread only gives up the GIL of its own accord."""
    source, events = "".join(f"define void @f{index}() {{ ret void }}\n" for index in range(20_000)), []
    worker = threading.Thread(target=lambda: (warpsmith.compile(source, "gfx942"), events.append("compiled")))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        worker.start()
        events.append("went on")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["went on", "compiled"]


def test_a_terminal_sees_the_progress_of_a_long_simulation(tmp_path):
    (path := tmp_path / "idle.ll").write_text(IDLE)
    ours, theirs = os.openpty()
    flags = ["--kernel=idle", "--grid=1000000000,1000", "--block=32"]
    child = subprocess.Popen([sys.executable, "-m", "warpsmith", "run", path, *flags], stderr=theirs)
    start = time.monotonic()
    try:
        os.close(theirs)
        assert re.match(rb"simulated \d+ of 1000000000000 work-groups", os.read(ours, 200))
        assert time.monotonic() - start >= 1
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == -signal.SIGINT
    finally:
        child.kill()
        os.close(ours)


def test_check_raises_filechecks_report():
    ptx = warpsmith.compile(SAXPY, "sm_90")
    warpsmith.check("PTX: .entry [[NAME]](\nPTX: fma.rn.f32", ptx, prefixes=["PTX"], defines={"NAME": "saxpy"})
    with pytest.raises(warpsmith.CheckError, match="<checks>:2:.*expected string not found") as caught:
        warpsmith.check("CHECK: .entry\nCHECK: wgmma", ptx)
    error = caught.value
    assert (error.message, error.line, error.column) == ("CHECK: expected string not found in input", 2, 8)
    with pytest.raises(AssertionError, match="no check strings") as caught:
        warpsmith.check("", ptx)
    assert caught.value.line is None
