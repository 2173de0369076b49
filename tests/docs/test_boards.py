import shutil

import numpy as np

import hlsgen as hg
from examples.pagerank import pagerank
from examples.saxpy import saxpy
from hlsgen.runtime import ports, self_test
from tests.boards.model import ModelBoard

from .chips import without_placing

PAGE = "docs/boards.md"
X = np.arange(4096, dtype=np.float32)
RING = np.arange(8, dtype=np.int32)


def saxpy_in_python(model):
    a = np.uint32(model.setting("arg_a")).view(np.float32)
    model.array("y", np.float32)[:] += a * model.array("x", np.float32)


def pagerank_in_python(model):
    starts, edges, shares, ranks = map(model.array, ("starts", "edges", "shares", "ranks"))
    ranks[:] = np.add.reduceat(shares[edges], starts[:-1])


def prepare(page):
    without_placing(page)
    page.model = ModelBoard(hg.compile(saxpy, target="ulx3s-85f"), saxpy_in_python)
    page.patch.setattr(ports, "find_port", lambda board: "model")
    page.patch.setattr(ports, "open_port", page.model.open)
    page.patch.setattr(self_test, "RETENTION_SECONDS", 0.02)
    shutil.copy("examples/saxpy.py", "saxpy.py")
    np.save("x.npy", X)
    np.save("y.npy", X)
    page.names |= {"hg": hg, "saxpy": saxpy, "x": X[:64], "y": X[:64].copy()}


def with_pagerank_loaded(page, example):
    design = hg.compile(pagerank, target="ulx3s-85f")
    page.model.flash(design, pagerank_in_python)
    graph = {"starts": np.arange(9, dtype=np.int32), "edges": np.roll(RING, 1)}
    page.names |= graph | {"design": design, "first": RING}
    page.run(example)


def on_a_real_port(page, example):
    page.patch.setattr(ports, "open_port", OPEN_PORT)
    page.run(example)


OPEN_PORT = ports.open_port
INSTEAD = {"board.array(starts)": with_pagerank_loaded, "VirtualBoard(": on_a_real_port}


def test_the_examples_give_numpys_answers(page):
    assert "FAILED" not in page.of("hlsgen doctor")
    np.testing.assert_array_equal(np.load("y.npy"), 3.5 * X)
    np.testing.assert_array_equal(page.names["y"], 3.5 * X[:64])
    np.testing.assert_array_equal(page.names["result"], np.roll(RING, 20))
    assert page.of("VirtualBoard(").startswith("198 /dev/")
