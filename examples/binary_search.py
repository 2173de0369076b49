"""Each work-item looks for its key in a sorted table, and stores its position, or -1. Every step
waits a whole memory latency for the load that decides the next. The other work-items' searches fill
that time, so a probe still starts nearly every cycle.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32


@hg.kernel
def binary_search(table: Global[i32], keys: Global[i32], positions: Global[i32]) -> None:
    i = get_global_id(0)
    key = keys[i]
    low, high = 0, len(table)
    position = -1
    while low < high:
        middle = (low + high) // 2
        value = table[middle]
        if value == key:
            position = middle
            break
        if value < key:
            low = middle + 1
        else:
            high = middle
    positions[i] = position
