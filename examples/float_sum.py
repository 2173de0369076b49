"""Float additions happen in the written order, so each waits for the one before it, and
`design.report` gives the first loop an II above 1. `fp_relaxed=True` allows another order, and an
element a cycle. The second task needs no such option: it waits only when the test passes.
"""

import hlsgen as hg
from hlsgen import Global, f32


@hg.task
def float_sum(x: Global[f32], out: Global[f32]) -> None:
    total = 0.0
    for i in range(len(x)):
        total += x[i]
    out[0] = total


@hg.task
def sum_above(x: Global[f32], limit: f32, out: Global[f32]) -> None:
    total = 0.0
    for i in range(len(x)):
        if x[i] > limit:
            total += x[i]
    out[0] = total
