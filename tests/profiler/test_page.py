import base64
import dataclasses
import html
import io
import json
import linecache
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import hlsgen as hg
from examples.vector_add import vector_add
from hlsgen import Global, get_global_id, i32
from hlsgen.cli import main
from hlsgen.report.page import render
from hlsgen.report.page.journeys import Journeys

from .planted import numbers

MARKUP = """</script></style><img src=x onerror="alert('&amp;')"> {{ 7 * 7 }} {% raw %}"""
FILE = """<img src=x onerror=alert(1)> "q" {{ 7 }}"""
HELPER = f"def fetch(table, at):\n    # about fetch\n    return table[at]  # {MARKUP}\n"
KERNEL = f"""\
import hlsgen as hg
from hlsgen import Global, i32
from page_helper import fetch

NOT_IN_THE_KERNEL = 1

@hg.kernel(simd=4, local_size=16)
def gather(index: Global[i32], täble: Global[i32], out: Global[i32]):
    tile = hg.local_array(i32, 16)
    i, x = hg.get_global_id(0), hg.get_local_id(0)
    # only a comment
    tile[x] = fetch(täble, index[i])  # {MARKUP}
    hg.barrier()
    out[i] = tile[15 - x]
"""
BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    Path("page_helper.py").write_text(HELPER, "utf-8")
    Path(f"{FILE}.py").write_text(KERNEL, "utf-8")
    np.save("a.npy", numbers(512, 512))
    yield tmp_path
    sys.modules.pop("page_helper", None)


def run_command(*more):
    inputs = "index=a.npy täble=a.npy --zeros out=512 -o out --global-size 512"
    return main(["run", f"{FILE}.py", *inputs.split(), *more])


def profiled(kernel, *args, **sizes):
    design = hg.compile(kernel, profile=True)
    return design.run(*args, **sizes, device=hg.Simulator("icarus")).profile


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def find_browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, "this test needs Chromium or Chrome: put it on PATH, or name it in $CHROMIUM"
    return found


def test_a_browser_shows_the_page_with_no_error_no_request_and_text_as_text(folder, capsys):
    assert run_command("--simulator", "icarus", "--html", "new/page.html", "--json") == 0
    result = json.loads(capsys.readouterr().out)
    address, requests, complaints = (folder / result["html"]).as_uri(), [], []
    assert str(folder) not in Path(result["html"]).read_text("utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_browser(), args=BROWSER_FLAGS, chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page(viewport={"width": 360, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(what))
        page.goto(address)

        assert page.locator("script, [onerror], [src=x]").count() == 0
        assert page.locator("h3").all_inner_texts() == [f"{FILE}.py", "page_helper.py"]
        source = page.locator(".line > code").all_text_contents()
        assert source == KERNEL.splitlines()[6:] + HELPER.splitlines()
        assert page.locator(".line:has(.cause) .number").all_inner_texts() == ["12", "3"]
        assert page.inner_text("#verdict").startswith("page_helper.py:3: load täble costs")
        assert page.locator("#sites tbody tr").count() == len(result["profile"]["sites"])
        assert (
            page.locator("#pipeline .barrier").inner_text().strip().startswith("barrier, line 13")
        )
        assert page.locator("#roofline circle.run").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        picture = page.locator("#timeline img:visible")
        whole = picture.evaluate("image => image.naturalWidth")
        assert whole == pytest.approx(result["cycles"], abs=1)
        page.get_by_text("Midway").click()
        assert 0 < picture.evaluate("image => image.naturalWidth") < whole

        background = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(background)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(background) != light
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert complaints == []


@pytest.mark.parametrize("path", ["a.npy/page.html", ".", "a.npy", "out/out.npy", f"{FILE}.py"])
def test_a_page_that_cannot_be_saved_fails_before_the_run(folder, path, monkeypatch, capsys):
    monkeypatch.setattr(hg.Design, "run", lambda *_, **__: pytest.fail("it ran"))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert run_command("--html", path) == 1
    assert path.removesuffix("/page.html") in capsys.readouterr().err
    assert {file: file.read_bytes() for file in before} == before


def test_a_failed_run_leaves_the_old_page(folder):
    Path("page.html").write_text("old")
    assert run_command("--html", "page.html", "--emulate") == 1
    assert Path("page.html").read_text() == "old"


def test_a_design_alone_has_a_page(folder):
    assert main(["report", f"{FILE}.py", "--html", "page.html"]) == 0
    page = Path("page.html").read_text("utf-8")
    assert re.findall(r'<section id="(\w+)"', page) == ["verdict", "source", "pipeline", "area"]
    assert "load täble: scattered" in text_of(page)
    assert "NOT_IN_THE_KERNEL" not in page


@pytest.mark.parametrize("edit", [Path.unlink, lambda path: path.write_text("# new\n" * 30)])
def test_a_file_that_changed_or_went_shows_what_was_compiled(folder, edit):
    file, names = folder / f"{FILE}.py", {}
    exec(compile(KERNEL, file, "exec"), names)
    design = hg.compile(names["gather"])
    edit(file)
    text = text_of(render(design.plan))
    assert text.count("has changed or gone") == 1
    assert KERNEL.splitlines()[11] in text
    assert "# new" not in text


def test_a_notebook_cell_is_listed_whole(folder, monkeypatch):
    cell, names = "<ipython-input-3>", {}
    monkeypatch.setitem(linecache.cache, cell, (1, None, KERNEL.splitlines(True), cell))
    exec(compile(KERNEL, cell, "exec"), names)
    assert "# only a comment" in text_of(render(hg.compile(names["gather"]).plan))


def test_opencl_c_is_listed_whole(tmp_path):
    lines = [
        "__kernel void twice(__global int *a)",
        "{",
        "\t/* caf\xe9",
        "\t   <b> */",
        "\ta[get_global_id(0)] *= 2;",
        "}",
    ]
    (tmp_path / "k.cl").write_bytes("\r\n".join(["int outside();", *lines]).encode("latin-1"))
    page = render(hg.compile(hg.load_opencl(tmp_path / "k.cl")["twice"]).plan)
    listed = re.findall(r'class="number">\d+</span>\s*<code>(.*)</code>', page)
    assert list(map(text_of, listed)) == [line.replace("\xe9", "\ufffd") for line in lines]


def test_the_roofline_and_the_timeline_of_a_stream(tmp_path):
    a = numbers(300)
    design, device = hg.compile(vector_add, profile=True), hg.Simulator("icarus")
    profile = design.run(a, a, a.copy(), global_size=300, device=device).profile
    roofline = profile.roofline
    assert (roofline.operations, roofline.bytes_moved, roofline.memory_roof) == (300, 2400, 16)
    assert roofline.efficiency == 300 / profile.cycles

    page = profile.write(tmp_path / "new" / "page.html").read_text("utf-8")
    picture = Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]*)', page)[1])))
    assert np.count_nonzero(np.asarray(picture)[-1, :, 3]) == profile.timeline.occupied[:, -1].sum()
    assert "<img" not in dataclasses.replace(profile, timeline=None).html()  # as on a board
    assert "No line stalls" in text_of(profile._repr_html_())

    idle = design.run(a, a, a.copy(), global_size=0, device=device).profile
    assert "the launch has no work-items" in idle.html()
    assert "<img" not in idle.html()

    narrow = hg.Simulator("icarus", bytes_per_cycle=2)
    roofline = design.run(a, a, a.copy(), global_size=300, device=narrow).profile.roofline
    assert (roofline.bytes_moved, roofline.memory_roof, roofline.is_memory_bound) == (3600, 2, True)


def test_the_timeline_follows_each_work_item_through_loops_and_a_ring():
    @hg.kernel
    def loops(trips: Global[i32], out: Global[i32]):
        i = get_global_id(0)
        total = 0
        for k in range(trips[i]):
            for j in range(2):
                total += trips[k + j]
        for k in range(trips[i]):
            total = total * total + k
        out[i] = total

    trips = numbers(40, 5) + 1
    profile = profiled(loops, trips, trips.copy(), global_size=40)
    assert [loop.interleaved for loop in hg.compile(loops).report.loops] == [False, False, True]
    serials, moving = Journeys(profile.plan, profile.timeline).serials, profile.timeline.moving
    outer, inner, _ = (site.stages[1] for site in profile.sites if site.kind == "loop")
    for stage, visits in ((inner, 2 * trips), (outer + 1, 1), (-1, 1)):
        passed = serials[moving[:, stage], stage]
        np.testing.assert_array_equal(passed, np.repeat(np.arange(40), visits))
