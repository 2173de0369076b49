"""Floats give NumPy's bits: the product is rounded, then the sum. The operators are cut into as
many stages as `clock_mhz` needs, so a faster clock makes the pipeline deeper, and it still takes an
element a cycle.
"""

import hlsgen as hg
from hlsgen import Global, f32, get_global_id


@hg.kernel
def saxpy(a: f32, x: Global[f32], y: Global[f32]) -> None:
    i = get_global_id(0)
    y[i] = a * x[i] + y[i]
