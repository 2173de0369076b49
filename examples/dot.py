"""Unrolling is how a task gets wider. The eight neighbouring loads of each array merge into one,
and the eight additions become a tree. The length need not be a multiple of eight.
"""

import hlsgen as hg
from hlsgen import Global, i32


@hg.task
def dot(a: Global[i32], b: Global[i32], out: Global[i32]) -> None:
    total = 0
    for i in hg.unroll(range(len(a)), 8):
        total += a[i] * b[i]
    out[0] = total
