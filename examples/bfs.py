"""One step of a breadth-first search, over a graph in compressed rows: the edges of `node` are
`edges[starts[node]:starts[node + 1]]`. The inner loop's length differs for every node, yet the next
node enters right behind the last edge. Work-items that store the same value do not race.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32


@hg.kernel
def bfs(starts: Global[i32], edges: Global[i32], level: i32, levels: Global[i32]) -> None:
    node = get_global_id(0)
    for edge in range(starts[node], starts[node + 1]):
        levels[edges[edge]] = level
