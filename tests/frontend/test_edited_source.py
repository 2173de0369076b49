from importlib import util

import numpy as np
import pytest

import hlsgen as hg

TEMPLATE = """
import hlsgen as hg
def scaled(x):
    return x * 2
def make():
    @hg.task
    def k(a: hg.Global[hg.i32]):
        a[0] = scaled(a[0]) + 1
    return k
# the end
"""


def run_after_edit(folder, old, new):
    path = folder / "template.py"
    path.write_text(TEMPLATE)
    spec = util.spec_from_file_location("template", path)
    spec.loader.exec_module(module := util.module_from_spec(spec))
    path.write_text(TEMPLATE.replace(old, new))
    a = np.int32([10])
    hg.emulate(module.make(), a)
    return a[0]


@pytest.mark.parametrize(("old", "new"), [("* 2", "* 30"), ("+ 1", "- 10")])
def test_function_edited_after_import_is_refused(tmp_path, old, new):
    with pytest.raises(hg.CompileError, match="has changed since Python read it"):
        run_after_edit(tmp_path, old, new)


def test_edit_elsewhere_in_the_file_is_harmless(tmp_path):
    assert run_after_edit(tmp_path, "# the end", "MORE = 1") == 21
