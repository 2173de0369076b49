"""A range of three dimensions: a batch of images, each with its own offset. In groups of (1, 64,
64), a group is one tile of one image, and dimension 1 is the fastest within it, so that one is the
column. No cycle is lost between rows or between groups.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32


@hg.kernel
def brighten(images: Global[i32], offsets: Global[i32], out: Global[i32]) -> None:
    image, x, y = get_global_id(0), get_global_id(1), get_global_id(2)
    out[image, y, x] = images[image, y, x] + offsets[image]
