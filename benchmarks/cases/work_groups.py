"""Local memory, barriers, atomics and compute units."""

from __future__ import annotations

import dataclasses
from functools import partial

import numpy as np

from benchmarks.case import STREAM, Case, Inputs, Workload
from benchmarks.cases.loops import collatz_starts, global_histogram
from benchmarks.cases.streams import elementwise
from benchmarks.floor import Array, access, sweep, tokens, work_items
from examples import tiled_matmul, transpose
from examples.atomic_histogram import BINS, histogram_global_atomics, histogram_local_atomics
from examples.bitonic_sort import bitonic_sort
from examples.collatz import collatz
from examples.reverse import reverse
from examples.scan import scan
from examples.tree_sum import tree_sum


def _by_group(groups: Array, expected: Array, rounds: int, simd: int) -> Workload:
    """A group for each row of `groups`, which takes `rounds` and writes that row of `expected`."""
    workload = elementwise((groups.ravel(),), expected.ravel(), [sweep(groups)], simd)
    count = tokens(np.full(groups.shape, rounds), simd)
    return dataclasses.replace(workload, tokens=count, local_size=groups.shape[1])


def _reverse(inputs: Inputs, group: int) -> Workload:
    a = inputs.integers(inputs.size(STREAM * inputs.simd // group, least=2), group, bound=2**31)
    return _by_group(a, a[:, ::-1], 1, inputs.simd)


def _tree_sum(inputs: Inputs) -> Workload:
    rounds = inputs.size(8, least=4)
    groups = inputs.integers(inputs.size(100, least=3), 2**rounds)
    a, sums = groups.ravel(), np.zeros(len(groups), np.int32)
    count = tokens(np.full(groups.shape, rounds), inputs.simd)
    expected = groups.sum(axis=1)
    return Workload((a, sums), sums, expected, count, [sweep(a)], [sweep(sums)], a.size, 2**rounds)


def _tiled_matmul(inputs: Inputs) -> Workload:
    tile = tiled_matmul.TILE
    rows, inner = tile * inputs.size(8), tile * inputs.size(8, least=2)
    a, b = inputs.integers(rows, inner), inputs.integers(inner, rows)
    out = np.zeros((rows, rows), np.int32)
    column, row = (ids.reshape(-1, 1, tile**2) for ids in work_items(out.shape, (tile, tile)))
    start = np.arange(0, inner, tile)[:, None]  # a whole group takes each round before the next
    reads = [access(a, row, start + column % tile), access(b, start + row % tile, column)]
    count = tokens(np.full(out.shape, len(start)), inputs.simd)
    return Workload((a, b, out), out, a @ b, count, reads, [access(out, row, column)], out.shape)


def _local_atomics(inputs: Inputs) -> Workload:
    items, share = BINS * inputs.size(50, least=2), inputs.size(16)
    samples, bins = inputs.bytes(items * share), inputs.integers(BINS)
    expected = bins + np.bincount(samples, minlength=BINS)
    update = access(bins, np.arange(items) % BINS)
    count = tokens(np.full(items, share), inputs.simd)
    args = (samples, share, bins)
    return Workload(args, bins, expected, count, [sweep(samples), update], [update], items)


def _global_atomics(inputs: Inputs) -> Workload:
    workload = global_histogram(inputs)
    return dataclasses.replace(workload, global_size=len(workload.args[0]))


def _scan(inputs: Inputs) -> Workload:
    rounds = inputs.size(8, least=5)
    a = inputs.integers(inputs.size(100, least=4), 2**rounds)
    return _by_group(a, np.cumsum(a, axis=1, dtype=np.int32), rounds, inputs.simd)


def _bitonic_sort(inputs: Inputs) -> Workload:
    levels = inputs.size(6, least=5)
    a = inputs.integers(inputs.size(150, least=4), 2**levels)
    return _by_group(a, np.sort(a, axis=1), levels * (levels + 1) // 2, inputs.simd)


def _transpose(inputs: Inputs) -> Workload:
    tile = transpose.TILE
    a = inputs.integers(inputs.size(125, least=11, rank=2), inputs.size(141, least=19, rank=2))
    out = np.zeros(a.shape[::-1], np.int32)
    size = tuple(-(-side // tile) * tile for side in out.shape)
    x, y = work_items(size, (tile, tile))
    out_y, out_x = x - x % tile + y % tile, y - y % tile + x % tile
    loads = (y < a.shape[0]) & (x < a.shape[1])
    stores = (out_y < out.shape[0]) & (out_x < out.shape[1])
    reads, writes = [access(a, y[loads], x[loads])], [access(out, out_y[stores], out_x[stores])]
    count = tokens(np.ones_like(x).reshape(-1, tile), inputs.simd)
    return Workload((a, out), out, a.T, count, reads, writes, size)


KIND = "work-groups"
COOPERATIVE = (
    Case("scan", KIND, scan, _scan),
    Case("transpose", KIND, transpose.transpose, _transpose),
    Case("bitonic_sort", KIND, bitonic_sort, _bitonic_sort),
)
CASES = (
    Case("reverse_64", KIND, reverse, partial(_reverse, group=64), 1.05),
    Case("reverse_256", KIND, reverse, partial(_reverse, group=256), 1.05),
    Case("reverse_64_simd4", KIND, reverse, partial(_reverse, group=64), 1.05, {"simd": 4}),
    Case("reverse_256_simd4", KIND, reverse, partial(_reverse, group=256), 1.05, {"simd": 4}),
    Case("tree_sum", KIND, tree_sum, _tree_sum, 1.15),
    Case("tiled_matmul", KIND, tiled_matmul.tiled_matmul, _tiled_matmul, 1.10),
    Case("histogram_local_atomics", KIND, histogram_local_atomics, _local_atomics, 1.15),
    Case("histogram_global_atomics", KIND, histogram_global_atomics, _global_atomics, 2.0),
    Case(
        "collatz_4_units",
        KIND,
        collatz,
        partial(collatz_starts, items=8192),
        1.15,
        {"compute_units": 4},
    ),
    *COOPERATIVE,
)
