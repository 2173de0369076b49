from pathlib import Path

import numpy as np

PAGE = "README.md"


def test_the_first_kernel_adds_two_elements_a_cycle(page):
    np.testing.assert_array_equal(page.names["out"], 2 * np.arange(4096))
    assert 2048 < page.names["run"].cycles < 1.1 * 2048
    assert {file.suffix for file in Path("build").glob("vector_add.*")} == {".v", ".json", ".h"}
