"""The inner step of PageRank, in fixed point: each node sums the shares of the nodes that link to
it. `total` is carried from edge to edge, but the loads do not depend on it, so they run ahead and
their latency does not slow the loop.
"""

import hlsgen as hg
from hlsgen import Global, i32


@hg.task
def pagerank(
    starts: Global[i32], edges: Global[i32], shares: Global[i32], ranks: Global[i32]
) -> None:
    for node in range(len(ranks)):
        total = 0
        for edge in range(starts[node], starts[node + 1]):
            total += shares[edges[edge]]
        ranks[node] = total
