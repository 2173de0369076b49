from pathlib import Path

import numpy as np

PAGE = "docs/opencl.md"


def test_the_call_reverses_each_block_and_the_command_restores_it(page):
    blocks = np.arange(64).reshape(4, 16)
    np.testing.assert_array_equal(page.names["a"], blocks[:, ::-1].ravel())
    np.testing.assert_array_equal(np.load("out/a.npy"), blocks.ravel())
    assert Path("build/reverse.v").read_text() == page.names["design"].verilog
