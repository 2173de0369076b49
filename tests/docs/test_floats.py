import numpy as np

import hlsgen as hg

PAGE = "docs/floats.md"


def test_the_sum_is_in_order_and_only_a_relaxed_one_takes_a_term_every_cycle(page):
    total, out = page.names["total"], np.float32([0])
    x = np.random.default_rng(0).normal(size=100).astype(np.float32)
    hg.emulate(total, x, out)
    assert out[0] == np.cumsum(x)[-1]
    assert hg.compile(total).report.loops[0].ii > 1
    assert hg.compile(total, fp_relaxed=True).report.loops[0].ii == 1
