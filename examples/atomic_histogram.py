"""Work-items that update the same bin need atomics: a plain `+=` is a race, which `hg.emulate`
reports. The first kernel has each group count `share` samples for each of its work-items in local
memory, and add its totals at the end. The second sends every sample to the global bins.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, get_local_id, i32, u8

BINS = 256


@hg.kernel(local_size=BINS)
def histogram_local_atomics(samples: Global[u8], share: i32, bins: Global[i32]) -> None:
    counts = hg.local_array(i32, BINS)
    item = get_local_id(0)
    counts[item] = 0
    hg.barrier()
    first = get_global_id(0) * share
    for i in range(first, first + share):
        hg.atomic_add(counts, samples[i], 1)
    hg.barrier()
    hg.atomic_add(bins, item, counts[item])


@hg.kernel
def histogram_global_atomics(samples: Global[u8], bins: Global[i32]) -> None:
    hg.atomic_add(bins, samples[get_global_id(0)], 1)
