from pathlib import Path

import numpy as np

from .inputs import give_vector_add

PAGE = "docs/profiler.md"


def prepare(page):
    give_vector_add(page, 512)


def test_the_command_and_the_call_give_the_same_profile(page):
    np.testing.assert_array_equal(np.load("out/out.npy"), 2 * np.arange(512))
    assert str(page.names["profile"]) in page.of("--profile")
    assert Path("add.html").read_bytes() == Path("profile.html").read_bytes()
