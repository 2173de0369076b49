"""A 3x3 box blur, whose output is two pixels smaller each way. Dimension 0 varies fastest, so it is
the column, and the launch is `global_size=out.shape[::-1]`. `hg.unroll` turns the two loops into
nine loads that work side by side. Sums of `u8` are `i32`, so `total` does not wrap.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, u8


@hg.kernel
def blur(image: Global[u8], out: Global[u8]) -> None:
    x, y = get_global_id(0), get_global_id(1)
    total = 0
    for dy in hg.unroll(range(3)):
        for dx in hg.unroll(range(3)):
            total += image[y + dy, x + dx]
    out[y, x] = total // 9
