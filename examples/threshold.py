"""A branch costs no cycles: each side runs under a mask of the lanes that took it. So this kernel
is legal at `simd=64`, where it turns a whole 512-bit word of pixels black or white every cycle.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, u8


@hg.kernel
def threshold(pixels: Global[u8], level: u8, out: Global[u8]) -> None:
    i = get_global_id(0)
    if pixels[i] > level:
        out[i] = 255
    else:
        out[i] = 0
