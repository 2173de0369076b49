import re

import numpy as np
import pytest

PAGE = "docs/tuning.md"


def figure(text, unit):
    """The last one."""
    return int(re.findall(rf"([\d,]+) {unit}", text)[-1].replace(",", ""))


def test_the_examples_print_what_is_shown_and_bear_out_the_text(page):
    # One test, so that parallel workers do not each run the page.
    small, large = (figure(page.of(f"--local-size {n}"), "cycles") for n in (16, 64))
    assert 2048 < small <= large < 1.1 * 2048
    a = np.load("a.npy")
    np.testing.assert_array_equal(np.load("out/out.npy"), a.reshape(-1, 64)[:, ::-1].ravel())

    plain, lanes, units, unrolled = (x for name, x in page.printed.items() if "ragged" in name)
    gains = [figure(plain, "cycles") / figure(x, "cycles") for x in (lanes, units, unrolled)]
    assert gains == pytest.approx([2.5, 4, 3.8], rel=0.05)
    assert figure(units, "LUTs") > 2 * max(figure(lanes, "LUTs"), figure(unrolled, "LUTs"))

    slow, fast = (figure(page.of(f"hashes.py:{name}"), "cycles") for name in ("slow", "fast"))
    assert slow > 100 * fast
    assert slow / 512 == pytest.approx(40, rel=0.1)
    hashes, table = np.zeros(128, np.uint8), np.load("table.npy")
    for column in np.load("text.npy").reshape(4, 128):
        hashes = table[hashes ^ column]
    for folder in ("slow", "fast"):
        np.testing.assert_array_equal(np.load(f"{folder}/out.npy"), hashes)
