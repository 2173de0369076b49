from pathlib import Path

import numpy as np
import pytest

import hlsgen as hg

TEMPLATE = """
def scaled(x):
    return x * 2
def make():
    @hg.task
    def k(a: Global[i32]):
        a[0] = scaled(a[0]) + 1
    return k
# the end
"""


def run_after_edit(module, old, new):
    loaded = module(TEMPLATE)
    path = Path(loaded["__file__"])
    path.write_text(path.read_text().replace(old, new))
    a = np.int32([10])
    hg.emulate(loaded["make"](), a)
    return a[0]


@pytest.mark.parametrize(("old", "new"), [("* 2", "* 30"), ("+ 1", "- 10")])
def test_function_edited_after_import_is_refused(module, old, new):
    with pytest.raises(hg.CompileError, match="has changed since Python read it"):
        run_after_edit(module, old, new)


def test_edit_elsewhere_in_the_file_is_harmless(module):
    assert run_after_edit(module, "# the end", "MORE = 1") == 21
