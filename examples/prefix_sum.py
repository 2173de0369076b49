"""Each iteration reads what the one before it stored. As the distance is a constant, the value is
handed on in a register, and never makes the round trip through memory.
"""

import hlsgen as hg
from hlsgen import Global, i32


@hg.task
def prefix_sum(a: Global[i32]) -> None:
    for i in range(1, len(a)):
        a[i] += a[i - 1]
