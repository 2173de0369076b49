"""A matrix product in tiles, for sides that are multiples of 16. A group copies a tile of each
matrix into local memory, where every element is used 16 times. That is what lets the unrolled loop
do 16 multiplies a cycle on two global loads. The second barrier keeps a tile until all have read
it.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, get_local_id, i32

TILE = 16


@hg.kernel(local_size=(TILE, TILE))
def tiled_matmul(a: Global[i32], b: Global[i32], out: Global[i32]) -> None:
    a_tile = hg.local_array(i32, (TILE, TILE))
    b_tile = hg.local_array(i32, (TILE, TILE))
    x, y = get_local_id(0), get_local_id(1)
    column, row = get_global_id(0), get_global_id(1)
    total = 0
    for start in range(0, a.shape[1], TILE):
        a_tile[y, x] = a[row, start + x]
        b_tile[y, x] = b[start + y, column]
        hg.barrier()
        for k in hg.unroll(range(TILE)):
            total += a_tile[y, k] * b_tile[k, x]
        hg.barrier()
    out[row, column] = total
