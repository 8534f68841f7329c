"""The page of `compile --report=html`, in headless Chromium."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- &amp; é"
KERNEL = "<img src:x><b>&lt"
"""Names with quotes and slashes are for functions that a code object does not export."""
SOURCE = f"// {MARKUP}\r\nint word = *in; // <b>\r\n*out = word * word;\r\n" + "\r\n" * 9 + "not near the code\r\n"
FILE = "<i>é&amp;.cl"


def quoted(text):
    return '"' + "".join(f"\\{byte:02X}" for byte in text.encode()) + '"'


def module(convention, kernel):
    return f"""define internal void @{quoted(MARKUP)}() noinline {{
  fence seq_cst ; {MARKUP}
  ret void
}}
define {convention} void @{quoted(kernel)}(ptr addrspace(1) %in, ptr addrspace(1) %out) !dbg !1 {{
  %word = load volatile i32, ptr addrspace(1) %in, !dbg !2
  %square = mul i32 %word, %word, !dbg !3
  store i32 %square, ptr addrspace(1) %out, !dbg !3
  call void @{quoted(MARKUP)}()
  ret void
}}
!0 = !DIFile(filename: {quoted(FILE)}, directory: ".")
!1 = distinct !DISubprogram(name: "k", file: !0, line: 1)
!2 = !DILocation(line: 2, scope: !1)
!3 = !DILocation(line: 3, scope: !1)
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report on a module. The page must throw nothing and fetch nothing."""
    page, incidents = browser.new_page(), []
    page.on("pageerror", lambda error: incidents.append(error))
    page.on("console", lambda message: incidents.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or incidents.append(request.url))

    def open_report(ir, gpu):
        (path := tmp_path / "<u>.ll").write_bytes(ir if isinstance(ir, bytes) else ir.encode())
        command = [sys.executable, "-m", "warpsmith", "compile", path, "--target", gpu, "--report=html"]
        (report := tmp_path / "report.html").write_bytes(subprocess.check_output(command))
        page.goto(report.as_uri())
        return page

    (tmp_path / FILE).write_text(f"\ufeff{SOURCE}", newline="")
    yield open_report
    page.close()
    assert incidents == []


def linked(page, pane):
    return [" ".join(text.split()) for text in page.locator(f"#{pane} .linked").all_text_contents()]


def test_markup_stays_text(show):
    page = show(module("amdgpu_kernel", KERNEL), "gfx942")
    assert page.locator("td:first-child").all_text_contents() == [KERNEL, MARKUP]
    source = page.locator("#source .rows div").all_text_contents()
    assert source[:4] == [f"./{FILE}", *SOURCE.splitlines()[:3]] and "not near the code" not in source
    page.locator("tbody tr").last.click()
    assert MARKUP in page.locator("#ir").text_content()
    assert page.locator("img, i, u, b:not(figcaption b)").count() == 0
    assert page.title().endswith("<u>.ll for gfx942")


@pytest.mark.parametrize(
    ("gpu", "convention", "multiply"), [("gfx942", "amdgpu_kernel", "_mul_"), ("sm_90", "ptx_kernel", "mul.lo")]
)
def test_the_panes_and_the_plot_are_linked(show, gpu, convention, multiply):
    page = show(module(convention, "k"), gpu)
    page.locator("#source").get_by_text("word * word").click()
    assert [line.split()[0] for line in linked(page, "ir")] == ["%square", "store"]
    assert any(multiply in line for line in linked(page, "assembly"))

    page.locator("#assembly").get_by_text(multiply).click()
    assert linked(page, "ir") == ["%square = mul i32 %word, %word, !dbg !3"]
    assert linked(page, "source") == ["*out = word * word;"]
    bar = page.locator("#marks").bounding_box()

    page.locator("#ir").get_by_text("%word = load").click()
    assert linked(page, "source") == ["int word = *in; // <b>"]
    page.mouse.click(bar["x"] + bar["width"] / 2, bar["y"] + bar["height"] / 2)
    assert linked(page, "ir") == ["%square = mul i32 %word, %word, !dbg !3"]
    assert ("Only ptxas knows" in page.locator("#notes").text_content()) == (gpu == "sm_90")


def test_bitcode_shows_warpsmiths_own_ir(show):
    ir = b"define ptx_kernel void @k(ptr %p) {\n  store i32 7, ptr %p\n  ret void\n}"
    page = show(subprocess.check_output(["llvm-as-22"], input=ir), "sm_90")
    page.locator("#assembly").get_by_text("st.global").click()
    assert linked(page, "ir")[-1].startswith("store") and page.locator("#source").is_hidden()


def test_an_empty_module_has_a_page(show):
    assert show("", "sm_90").locator("#notes").text_content() == "There are no kernels."
