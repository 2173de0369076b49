"""A sample may hit the bin that the one before it is still updating. The compiler sees that, and
forwards the new count, so no count is lost whatever the data. The first task counts in block RAM
and writes the bins out at the end; the second adds to the bins where they lie, in global memory.
"""

import hlsgen as hg
from hlsgen import Global, i32, u8

BINS = 256


@hg.task
def histogram(samples: Global[u8], bins: Global[i32]) -> None:
    counts = hg.local_array(i32, BINS)
    for k in range(BINS):
        counts[k] = 0
    for i in range(len(samples)):
        counts[samples[i]] += 1
    for k in range(BINS):
        bins[k] = counts[k]


@hg.task
def histogram_global(samples: Global[u8], bins: Global[i32]) -> None:
    for i in range(len(samples)):
        bins[samples[i]] += 1
