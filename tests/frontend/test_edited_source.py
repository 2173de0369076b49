import gc
import os
import runpy
import subprocess
import sys
import time
import weakref
from importlib import util

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import sources

TEMPLATE = """
import numpy as np, hlsgen as hg
def scaled(x: np.uint8):
    return x * 2
def make():
    @hg.task
    def k(a: hg.Global[hg.i32]):
        total: hg.u8 = scaled(a[0]) + 1
        assert total != 0
        a[0] = total
        a[0] += 7
    return k
# the end
"""
START, RESULT = 356, 356 % 256 * 2 + 1 + 7
EDITS = [("* 2", "* 3"), ("+ 1", "- 1"), ("a[0] += 7", "# a[0] += 7")]
ANNOTATION = ("total: hg.u8", "total: hg.i8")


def imported(path):
    spec = util.spec_from_file_location("template", path)
    spec.loader.exec_module(module := util.module_from_spec(spec))
    return vars(module)


def run_as_script(path):
    return runpy.run_path(str(path))


def load_and_edit(folder, load, edit, text=TEMPLATE):
    path = folder / "template.py"
    path.write_text(text)
    os.utime(path, (0, 0))
    make = load(path)["make"]
    for cached in folder.rglob("*.pyc"):  # or else one tick of the clock may hold both
        os.utime(cached, (1, 1))
    path.write_text(text.replace(*edit))
    return make


def result_of(make):
    a = np.int32([START])
    hg.emulate(make(), a)
    return a[0]


@pytest.mark.parametrize("load", [imported, run_as_script])
@pytest.mark.parametrize("edit", EDITS)
def test_function_edited_before_its_first_use_is_refused(tmp_path, load, edit):
    with pytest.raises(hg.CompileError, match="has changed since Python read it"):
        result_of(load_and_edit(tmp_path, load, edit))


def test_edited_annotation_is_refused_until_the_file_is_imported_again(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path))
    make = load_and_edit(tmp_path, imported, ANNOTATION)
    with pytest.raises(hg.CompileError, match="has changed since Python read it"):
        result_of(make)
    assert result_of(imported(tmp_path / "template.py")["make"]) == RESULT - 256


@pytest.mark.parametrize("load", [imported, run_as_script])
@pytest.mark.parametrize("edit", [("# the end", "MORE = 1"), ("x: np.uint8", "x")])
def test_edit_that_leaves_the_code_alone_is_harmless(tmp_path, monkeypatch, load, edit):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    text = TEMPLATE.replace("return x * 2", "return x * 2 if x < 256 else 0")
    assert result_of(load_and_edit(tmp_path, load, edit, text)) == RESULT


@pytest.mark.parametrize("edit", [*EDITS, ANNOTATION])
def test_no_edit_reaches_a_file_that_took_a_name_from_hlsgen(tmp_path, edit):
    text = TEMPLATE + "from hlsgen import i32\n"
    assert result_of(load_and_edit(tmp_path, run_as_script, edit, text)) == RESULT


def test_a_file_of_the_same_name_in_another_folder_is_not_believed(tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    (tmp_path / "template.py").write_text(TEMPLATE)
    (tmp_path / "other" / "template.py").write_text(TEMPLATE.replace("* 2", "* 30"))
    monkeypatch.setattr(sources, "_STARTED", time.time() + 1)  # both are older than the run
    monkeypatch.chdir(tmp_path)
    make = run_as_script("template.py")["make"]
    monkeypatch.chdir("other")
    with pytest.raises(hg.CompileError, match="has changed since Python read it"):
        result_of(make)


def test_code_that_is_no_longer_used_is_not_kept(tmp_path):
    (path := tmp_path / "template.py").write_text(TEMPLATE + "from hlsgen import i32\n")
    code = weakref.ref(run_as_script(path)["make"].__code__)
    gc.collect()
    assert code() is None


UNDER_PYTEST = f"""
import importlib, pathlib, numpy as np, pytest, hlsgen as hg
def result_after(name, *edit):
    path, a = pathlib.Path(name + ".py"), np.int32([{START}])
    path.write_text({TEMPLATE!r})
    importlib.invalidate_caches()
    module = importlib.import_module(name)
    assert "@pytest_ar" in vars(module)
    path.write_text({TEMPLATE!r}.replace(*edit))
    hg.emulate(module.make(), a)
    return a[0]
def test():
    assert result_after("test_harmless", "# the end", "") == {RESULT}
    for number, edit in enumerate({EDITS}):
        with pytest.raises(hg.CompileError, match="has changed"):
            result_after(f"test_{{number}}", *edit)
"""


def test_edit_is_found_in_a_module_that_pytest_rewrote(tmp_path):
    (tmp_path / "test_it.py").write_text(UNDER_PYTEST)
    command = [sys.executable, "-m", "pytest", "test_it.py"]
    subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, check=True
    )
