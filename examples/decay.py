"""A divide, a square root and an exponential in a row. Slow operators cost area and stages, but no
throughput: a result leaves every cycle. The functions are those of Python's `math`.
"""

import math

import hlsgen as hg
from hlsgen import Global, f32, get_global_id


@hg.kernel
def decay(time: Global[f32], lifetime: Global[f32], out: Global[f32]) -> None:
    i = get_global_id(0)
    out[i] = math.exp(-math.sqrt(time[i] / lifetime[i]))
