"""Sorts each group's elements with a bitonic network; the group's size is a power of two, up to
256. The barrier stands in two nested loops. In each round only the lower work-item of a pair
touches the pair's elements, so there is no race.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, get_local_id, get_local_size, i32


@hg.kernel
def bitonic_sort(a: Global[i32], out: Global[i32]) -> None:
    shared = hg.local_array(i32, 256)
    i, item = get_global_id(0), get_local_id(0)
    shared[item] = a[i]
    size = 2
    while size <= get_local_size(0):
        distance = size // 2
        while distance > 0:
            hg.barrier()
            partner = item ^ distance
            if partner > item:
                mine, theirs = shared[item], shared[partner]
                if (mine > theirs) == (item & size == 0):
                    shared[item], shared[partner] = theirs, mine
            distance //= 2
        size *= 2
    hg.barrier()
    out[i] = shared[item]
