"""Work-items of a group trade values through local memory, with a barrier between the writes and
the reads. The barrier does not drain the pipeline: while one group leaves it, the next one fills
its own copy of `shared`. Groups may have any size up to 256.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, get_local_id, get_local_size, i32


@hg.kernel
def reverse(a: Global[i32], out: Global[i32]) -> None:
    shared = hg.local_array(i32, 256)
    i, item = get_global_id(0), get_local_id(0)
    shared[item] = a[i]
    hg.barrier()
    out[i] = shared[get_local_size(0) - 1 - item]
