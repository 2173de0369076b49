"""The running sum within each group of up to 256, by doubling the distance each round. A round has
two barriers: one before anybody reads, and one before anybody writes again. The private `total`
survives both.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, get_local_id, get_local_size, i32


@hg.kernel
def scan(a: Global[i32], out: Global[i32]) -> None:
    shared = hg.local_array(i32, 256)
    i, item = get_global_id(0), get_local_id(0)
    total = a[i]
    distance = 1
    while distance < get_local_size(0):
        shared[item] = total
        hg.barrier()
        if item >= distance:
            total += shared[item - distance]
        hg.barrier()
        distance *= 2
    out[i] = total
