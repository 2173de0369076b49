"""The smallest kernel. The body runs once for each work-item, and becomes a pipeline that takes a
new work-item every cycle. `hg.compile(vector_add, simd=8)` makes it take eight, provided that
`bus_width` is wide enough to feed them.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32


@hg.kernel
def vector_add(a: Global[i32], b: Global[i32], out: Global[i32]) -> None:
    i = get_global_id(0)
    out[i] = a[i] + b[i]
