"""Merges two sorted arrays. The values just loaded decide which one to load next, so the memory's
latency is part of the recurrence, and a task has no other work-item to run meanwhile.
`design.report` names what limits such a loop.
"""

import hlsgen as hg
from hlsgen import Global, i32


@hg.task
def merge(a: Global[i32], b: Global[i32], out: Global[i32]) -> None:
    i, j = 0, 0
    for k in range(len(out)):
        if j == len(b) or (i < len(a) and a[i] <= b[j]):
            out[k] = a[i]
            i += 1
        else:
            out[k] = b[j]
            j += 1
