"""Each group sums its elements by halving, with a barrier in the loop. The barrier stands outside
the `if`, so that the whole group meets at it in every round. The group's size is a power of two, up
to 256.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, get_group_id, get_local_id, get_local_size, i32


@hg.kernel
def tree_sum(a: Global[i32], sums: Global[i32]) -> None:
    partial = hg.local_array(i32, 256)
    item = get_local_id(0)
    partial[item] = a[get_global_id(0)]
    stride = get_local_size(0) // 2
    while stride > 0:
        hg.barrier()
        if item < stride:
            partial[item] += partial[item + stride]
        stride //= 2
    if item == 0:
        sums[get_group_id(0)] = partial[0]
