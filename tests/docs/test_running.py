import shutil
from pathlib import Path

import numpy as np

from .chips import without_placing
from .stand_ins import compiles

PAGE = "docs/running.md"
INSTEAD = {"hlsgen explore": compiles}
A = np.arange(4096, dtype=np.int32)


def prepare(page):
    without_placing(page)
    shutil.copy("examples/vector_add.py", "add.py")
    np.save("a.npy", A)
    np.save("b.npy", 7 * A)


def test_the_examples_add_their_vectors_and_reach_each_target(page):
    np.testing.assert_array_equal(page.names["out"], 2 * A)
    np.testing.assert_array_equal(page.names["total"].numpy(), 2 * A)
    np.testing.assert_array_equal(np.load("out.npy"), 8 * A)
    assert "module vector_add" in Path("build/vector_add.v").read_text()
    assert list(map(str, page.placed)) == ["ecp5", "ice40", "ulx3s-85f"]
