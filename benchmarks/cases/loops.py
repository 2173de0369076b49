"""Ragged nests, divergent loops and dependences through memory."""

from __future__ import annotations

from functools import partial

import numpy as np

from benchmarks.case import STREAM, Case, Inputs, Workload
from benchmarks.floor import Array, access, sweep, tokens
from examples.bfs import bfs
from examples.binary_search import binary_search
from examples.collatz import collatz
from examples.dot import dot
from examples.histogram import BINS, histogram, histogram_global
from examples.matmul import matmul
from examples.pagerank import pagerank
from examples.prefix_sum import prefix_sum

NODES = 4096


def row_reads(starts: Array, edges: Array) -> list[Array]:
    """What a walk over compressed rows reads of them."""
    row = np.arange(len(starts) - 1)
    return [access(starts, row), access(starts, row + 1), sweep(edges)]


def row_sums(starts: Array, terms: Array) -> Array:
    return np.array([row.sum() for row in np.split(terms, starts[1:-1])])


def _bfs(inputs: Inputs) -> Workload:
    nodes = inputs.size(NODES, least=10)
    starts, edges = inputs.graph(nodes)
    levels = np.zeros(nodes, np.int32)
    expected = np.where(np.isin(np.arange(nodes), edges), 7, 0)
    reads, writes = row_reads(starts, edges), [access(levels, edges)]
    args = (starts, edges, 7, levels)
    return Workload(args, levels, expected, tokens(np.diff(starts)), reads, writes, nodes)


def _pagerank(inputs: Inputs) -> Workload:
    nodes = inputs.size(NODES, least=10)
    starts, edges = inputs.graph(nodes)
    shares, ranks = np.abs(inputs.integers(nodes, bound=2**16)), np.full(nodes, -1, np.int32)
    expected = row_sums(starts, shares[edges])
    reads = [*row_reads(starts, edges), access(shares, edges)]
    args = (starts, edges, shares, ranks)
    return Workload(args, ranks, expected, tokens(np.diff(starts)), reads, [sweep(ranks)])


def _histogram(inputs: Inputs, pattern: tuple[int, ...] = ()) -> Workload:
    n = inputs.size(STREAM)
    samples = np.resize(np.array(pattern, np.uint8), n) if pattern else inputs.bytes(n)
    bins = np.full(BINS, -1, np.int32)
    expected = np.bincount(samples, minlength=BINS)
    count = BINS + n + BINS  # the three loops
    return Workload((samples, bins), bins, expected, count, [sweep(samples)], [sweep(bins)])


def global_histogram(inputs: Inputs) -> Workload:
    samples, bins = inputs.bytes(inputs.size(STREAM)), inputs.integers(BINS)
    expected = bins + np.bincount(samples, minlength=BINS)
    update = access(bins, samples)
    return Workload(
        (samples, bins), bins, expected, len(samples), [sweep(samples), update], [update]
    )


def _prefix_sum(inputs: Inputs) -> Workload:
    a = inputs.integers(inputs.size(STREAM, least=2))
    i = np.arange(1, len(a))
    return Workload((a,), a, np.cumsum(a), len(i), [access(a, i), access(a, i - 1)], [access(a, i)])


def _dot(inputs: Inputs) -> Workload:
    a, b = inputs.integers(2, inputs.size(8 * STREAM))
    out = np.zeros(1, np.int32)
    count = tokens(np.ones(len(a), int), 8)
    return Workload((a, b, out), out, np.array([a @ b]), count, [sweep(a), sweep(b)], [sweep(out)])


def _collatz_steps(n: int) -> int:
    steps = 0
    while n > 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    return steps


def collatz_starts(inputs: Inputs, items: int) -> Workload:
    # No sequence that starts below 100,000 leaves `i32`.
    starts = inputs.random.integers(1, inputs.size(100_000, least=30), inputs.size(items), np.int32)
    expected = np.array([_collatz_steps(n) for n in starts.tolist()])
    steps = np.full_like(starts, -1)
    count = tokens(expected, inputs.simd)
    args = (starts, steps)
    return Workload(args, steps, expected, count, [sweep(starts)], [sweep(steps)], len(starts))


def _probes(table: list[int], key: int) -> list[int]:
    low, high, probes = 0, len(table), []
    while low < high:
        probes.append(middle := (low + high) // 2)
        if table[middle] == key:
            break
        low, high = (middle + 1, high) if table[middle] < key else (low, middle)
    return probes


def _binary_search(inputs: Inputs) -> Workload:
    length = inputs.size(4096, least=8)
    table = np.sort(inputs.random.permutation(2 * length)[:length]).astype(np.int32)
    keys = inputs.random.integers(0, 2 * length, inputs.size(18_432), np.int32)
    expected = np.where(np.isin(keys, table), np.searchsorted(table, keys), -1)
    listed = table.tolist()
    probes = [_probes(listed, key) for key in keys.tolist()]
    out = np.zeros_like(keys)
    reads = [sweep(keys), access(table, np.concatenate(probes))]
    count = tokens([len(each) for each in probes])
    return Workload((table, keys, out), out, expected, count, reads, [sweep(out)], len(keys))


def matrix_product(inputs: Inputs, floats: bool = False) -> Workload:
    simd = inputs.simd
    side = simd * inputs.size(96 // simd, rank=3)
    a, b = inputs.floats(2, side, side) if floats else inputs.integers(2, side, side)
    out, expected = np.zeros_like(a), np.zeros_like(a)
    for term in range(side):  # in order, as floats need
        expected += np.outer(a[:, term], b[term])
    row, sub_group, k, lane = np.indices((side, side // simd, side, simd))
    reads = [access(a, row, k), access(b, k, sub_group * simd + lane)]
    count = tokens(np.full(out.shape, side), simd)
    return Workload((a, b, out), out, expected, count, reads, [sweep(out)], (side, side))


KIND = "loops"
CASES = (
    Case("bfs", KIND, bfs, _bfs, 1.05),
    Case("pagerank", KIND, pagerank, _pagerank, 1.10),
    Case("histogram_random", KIND, histogram, _histogram, 1.03),
    Case("histogram_one_bin", KIND, histogram, partial(_histogram, pattern=(7,)), 1.03),
    Case("histogram_alternating", KIND, histogram, partial(_histogram, pattern=(7, 200)), 1.03),
    Case("histogram_global", KIND, histogram_global, global_histogram, 2.0),
    Case("prefix_sum", KIND, prefix_sum, _prefix_sum, 1.05),
    Case("dot", KIND, dot, _dot, 1.05, {"bus_width": 512}),
    Case("collatz", KIND, collatz, partial(collatz_starts, items=2048), 1.10),
    Case("collatz_simd8", KIND, collatz, partial(collatz_starts, items=9216), 1.10, {"simd": 8}),
    Case("binary_search", KIND, binary_search, _binary_search, 1.30),
    Case("matmul", KIND, matmul, matrix_product, 1.15, {"simd": 4, "bus_width": 256}),
)
