"""Counts the places where a pattern occurs, with a work-item for each place."""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32, u8


@hg.kernel
def string_search(text: Global[u8], pattern: Global[u8], count: Global[i32]) -> None:
    start = get_global_id(0)
    for k in range(len(pattern)):
        if text[start + k] != pattern[k]:
            return
    hg.atomic_add(count, 0, 1)
