"""A transpose reads rows and writes columns, and a column takes a bus word for each element.
Turning a tile in local memory makes both sides run along rows. Round the launch up to whole tiles:
the tests keep the spare work-items out of memory, and all of them still reach the barrier.
"""

import hlsgen as hg
from hlsgen import Global, get_group_id, get_local_id, i32

TILE = 8


@hg.kernel(local_size=(TILE, TILE))
def transpose(a: Global[i32], out: Global[i32]) -> None:
    tile = hg.local_array(i32, (TILE, TILE))
    x, y = get_local_id(0), get_local_id(1)
    left, top = get_group_id(0) * TILE, get_group_id(1) * TILE
    if top + y < a.shape[0] and left + x < a.shape[1]:
        tile[y, x] = a[top + y, left + x]
    hg.barrier()
    if left + y < out.shape[0] and top + x < out.shape[1]:
        out[left + y, top + x] = tile[x, y]
