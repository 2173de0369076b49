"""A whole breadth-first search, as in a textbook; `distances` starts as -1 everywhere. The loop
reads queue entries and distances that it has only just written. The hardware keeps those accesses
in order by itself, at the price of waiting for memory where they may conflict.
"""

import hlsgen as hg
from hlsgen import Global, i32


@hg.task
def bfs_queue(
    starts: Global[i32], edges: Global[i32], root: i32, queue: Global[i32], distances: Global[i32]
) -> None:
    queue[0] = root
    distances[root] = 0
    head, tail = 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        distance = distances[node] + 1
        for edge in range(starts[node], starts[node + 1]):
            neighbour = edges[edge]
            if distances[neighbour] < 0:
                distances[neighbour] = distance
                queue[tail] = neighbour
                tail += 1
