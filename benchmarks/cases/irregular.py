"""Tasks whose next address waits for a load. They have a floor, but no target for their cycles."""

from __future__ import annotations

import numpy as np

from benchmarks.case import STREAM, Case, Inputs, Workload
from benchmarks.cases.loops import NODES
from benchmarks.floor import access, sweep, tokens
from examples.bfs_queue import bfs_queue
from examples.insertion_sort import insertion_sort
from examples.merge import merge


def _bfs_queue(inputs: Inputs) -> Workload:
    nodes = inputs.size(NODES, least=10)
    starts, edges = inputs.graph(nodes)
    root = int(np.argmax(np.diff(starts)))
    found, order, walked = {root: 0}, [root], []
    for node in order:
        for edge in range(starts[node], starts[node + 1]):
            walked.append(edge)
            if (neighbour := int(edges[edge])) not in found:
                found[neighbour] = found[node] + 1
                order.append(neighbour)
    queue, distances = np.full((2, nodes), -1, np.int32)
    slots = np.arange(len(order))
    reads = [access(queue, slots), access(distances, order), access(starts, order)]
    reads += [
        access(starts, np.add(order, 1)),
        access(edges, walked),
        access(distances, edges[walked]),
    ]
    writes = [access(queue, 0), access(distances, root)]
    writes += [access(distances, order[1:]), access(queue, slots[1:])]
    expected = np.array([found.get(node, -1) for node in range(nodes)])
    count = tokens(np.diff(starts)[order])
    return Workload(
        (starts, edges, root, queue, distances), distances, expected, count, reads, writes
    )


def _insertion_sort(inputs: Inputs) -> Workload:
    a = inputs.integers(inputs.size(264, least=4, rank=2))
    i = np.arange(1, len(a))
    places = np.array([np.count_nonzero(a[:k] <= a[k]) for k in i])
    shifted = np.concatenate([np.arange(k, place, -1) for k, place in zip(i, places, strict=True)])
    compared = [
        np.arange(k - 1, max(place - 2, -1), -1) for k, place in zip(i, places, strict=True)
    ]
    reads = [access(a, i), access(a, np.concatenate(compared))]
    writes = [access(a, shifted), access(a, places)]
    return Workload((a,), a, np.sort(a), tokens(i - places), reads, writes)


def _merge(inputs: Inputs) -> Workload:
    a, b = (np.sort(inputs.integers(inputs.size(n))) for n in (STREAM // 4, STREAM * 3 // 4))
    expected = np.sort(np.concatenate([a, b]))
    out = np.zeros_like(expected)
    from_a = np.arange(len(a)) + np.searchsorted(b, a, "left")
    from_b = np.arange(len(b)) + np.searchsorted(a, b, "right")
    writes = [access(out, from_a), access(out, from_b)]
    return Workload((a, b, out), out, expected, len(out), [sweep(a), sweep(b)], writes)


KIND = "irregular"
CASES = (
    Case("bfs_queue", KIND, bfs_queue, _bfs_queue),
    Case("insertion_sort", KIND, insertion_sort, _insertion_sort),
    Case("merge", KIND, merge, _merge),
)
