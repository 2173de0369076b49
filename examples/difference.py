"""Accesses need no alignment. With several lanes, `a[i + 1]` straddles two bus words every so
often; its load unit keeps the previous word, so it still fetches each word once.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32


@hg.kernel
def difference(a: Global[i32], out: Global[i32]) -> None:
    i = get_global_id(0)
    out[i] = a[i + 1] - a[i]
