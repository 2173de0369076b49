"""Kernels of no one kind. Each should come within 1.5 times its floor."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

import hlsgen as hg
from benchmarks.applications.black_scholes import black_scholes
from benchmarks.applications.edit_distance import edit_distance
from benchmarks.applications.fft import BITS, POINTS, fft
from benchmarks.applications.jacobi import jacobi
from benchmarks.applications.k_means import k_means
from benchmarks.applications.n_body import n_body
from benchmarks.applications.radix_sort import radix_sort
from benchmarks.case import STREAM, Case, Inputs, Workload
from benchmarks.floor import access, sweep, tokens
from examples.convolution import convolution
from examples.sha256 import sha256
from examples.string_search import string_search


def _sha256(inputs: Inputs) -> Workload:
    messages = [row.tobytes() for row in inputs.bytes(inputs.size(1600, least=2), 55)]
    padded = b"".join(each + b"\x80" + (8 * 55).to_bytes(8) for each in messages)
    hashed = b"".join(hashlib.sha256(each).digest() for each in messages)
    blocks = np.frombuffer(padded, ">u4").astype(np.uint32).reshape(-1, 16)
    expected = np.frombuffer(hashed, ">u4").reshape(-1, 8)
    digests, count = np.zeros(expected.shape, np.uint32), len(blocks)
    writes = [access(digests, np.arange(count), k) for k in range(8)]
    return Workload(
        (blocks, digests), digests, expected, count * 128, [sweep(blocks)], writes, count
    )


def _fft(inputs: Inputs) -> Workload:
    both = inputs.floats(2, inputs.size(136), POINTS)
    exact = np.fft.fft(both[0] + 1j * both[1].astype(np.float64))
    items, touched = both[0].size // 2, [sweep(both[0])] * 2
    expected = np.array([exact.real, exact.imag])
    return Workload(
        tuple(both), both, expected, items * (BITS + 4), touched, touched, items, margin=1e-4
    )


def _convolution(inputs: Inputs) -> Workload:
    side, channels, features = inputs.size(14, rank=2), 16, inputs.size(8, least=2)
    image = inputs.bytes(side + 2, side + 2, channels).view(np.int8)
    weights = inputs.bytes(features, 3, 3, channels).view(np.int8)
    bias, out = inputs.integers(features), np.zeros((side, side, features), np.int8)
    windows = np.lib.stride_tricks.sliding_window_view(image.astype(np.int32), (3, 3), (0, 1))
    expected = np.clip(np.einsum("yxcij,fijc->yxf", windows, weights) + bias >> 9, 0, 127)
    y, x, f, dy, dx, c = np.indices((*out.shape, 3, 3, channels))
    reads = [access(image, y + dy, x + dx, c), access(weights, f, dy, dx, c)]
    reads.append(access(bias, f[..., 0, 0, 0]))
    args = image, weights, bias, 9, out
    return Workload(args, out, expected, c.size, reads, [sweep(out)], out.shape[::-1])


def _k_means(inputs: Inputs) -> Workload:
    points, centres = inputs.floats(inputs.size(3200, least=6), 8), inputs.floats(8, 8)
    expected = np.cumsum((points[:, None] - centres) ** 2, axis=2)[..., -1].argmin(axis=1)
    labels = np.full(len(points), -1, np.int32)
    point, centre, axis = np.indices((len(points), *centres.shape))
    reads = [access(points, point, axis), access(centres, centre, axis)]
    args = points, centres, labels
    return Workload(args, labels, expected, axis.size, reads, [sweep(labels)], len(points))


def _n_body(inputs: Inputs) -> Workload:
    bodies, softening = inputs.floats(inputs.size(450, rank=2, least=3), 4), np.float32(0.01)
    offsets = bodies[None, :, :3] - bodies[:, None, :3]
    squared = np.cumsum(offsets * offsets, axis=2)[..., -1] + softening
    scale = bodies[:, 3] / (squared * np.sqrt(squared))
    expected = np.cumsum(offsets * scale[..., None], axis=1)[:, -1]
    pull, (i, j) = np.zeros_like(expected), np.indices(squared.shape)
    # A body is one bus word, so its four loads count as one.
    reads = [access(bodies, j, 0), access(bodies, i, 0)]
    args = bodies, softening, pull
    return Workload(args, pull, expected, i.size, reads, [sweep(pull)], len(bodies))


def _edit_distance(inputs: Inputs) -> Workload:
    a, b = (inputs.bytes(inputs.size(n, rank=2)) % 4 for n in (120, 160))
    row = list(range(len(b) + 1))
    for i, letter in enumerate(a, 1):
        above, row = row, [i]
        for j, other in enumerate(b):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + int(letter != other)))
    out, count = np.full(1, -1, np.int32), (len(a) + 1) * len(b) + 1
    reads = [sweep(a), np.tile(sweep(b), len(a))]
    return Workload((a, b, out), out, np.array(row[-1:]), count, reads, [sweep(out)])


def _radix_sort(inputs: Inputs) -> Workload:
    keys = inputs.bytes(inputs.size(2048, least=8), 4).view(np.uint32).ravel()
    order, writes = keys, []
    for shift in range(0, 32, 8):
        moves = np.argsort(order >> shift & 255, kind="stable")
        writes.append(access(keys, np.argsort(moves)))
        order = order[moves]
    args, count = (keys, np.zeros_like(keys)), 8 * (len(keys) + 256)
    return Workload(args, keys, np.sort(keys), count, [sweep(keys)] * 8, writes)


def _jacobi(inputs: Inputs) -> Workload:
    grid = inputs.floats(inputs.size(128, rank=2, least=4), inputs.size(131, rank=2, least=4))
    expected, out = grid.copy(), np.zeros_like(grid)
    y, x = np.indices(grid.shape)[:, 1:-1, 1:-1]
    around = (y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)
    expected[y, x] = sum(grid[place] for place in around) / 4
    border = np.setdiff1d(sweep(grid), access(grid, y, x))
    reads = [*(access(grid, *place) for place in around), border]
    writes = [access(out, y, x), border]
    return Workload((grid, out), out, expected, grid.size, reads, writes, grid.shape[::-1])


def _string_search(inputs: Inputs) -> Workload:
    text = inputs.bytes(inputs.size(150_000, least=30)) % 4
    pattern, count = text[3:9].copy(), np.zeros(1, np.int32)
    equal = np.lib.stride_tricks.sliding_window_view(text, len(pattern)) == pattern
    trips = np.minimum(np.cumprod(equal, axis=1).sum(axis=1) + 1, len(pattern))
    start, k = np.nonzero(np.arange(len(pattern)) < trips[:, None])
    reads, expected = [access(text, start + k), access(pattern, k)], equal.all(axis=1).sum()[None]
    args = text, pattern, count
    return Workload(args, count, expected, tokens(trips), reads, [sweep(count)], len(equal))


def _black_scholes(inputs: Inputs) -> Workload:
    spot, strike = inputs.floats(2, inputs.size(STREAM), low=50, high=150)
    years, call = inputs.floats(len(spot), low=0.25, high=5), np.zeros_like(spot)
    rate, volatility = 0.03125, 0.25
    spread = volatility * np.sqrt(years, dtype=np.float64)
    d1 = (np.log(spot / strike.astype(np.float64)) + rate * years) / spread + spread / 2
    cdf = np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)
    expected = spot * cdf(d1) - strike * np.exp(-rate * years) * cdf(d1 - spread)
    args, reads = (spot, strike, years, rate, volatility, call), [sweep(spot)] * 3
    return Workload(args, call, expected, len(call), reads, [sweep(call)], len(call), margin=1e-3)


def _case(kernel: hg.Kernel, build: Callable[[Inputs], Workload], placed: bool = False) -> Case:
    return Case(kernel.name, "applications", kernel, build, 1.5, placed=placed, by_command=True)


LARGE = (
    _case(sha256, _sha256, placed=True),
    _case(fft, _fft),
    _case(convolution, _convolution, placed=True),
    _case(k_means, _k_means),
    _case(n_body, _n_body),
    _case(edit_distance, _edit_distance),
    _case(radix_sort, _radix_sort),
    _case(jacobi, _jacobi),
    _case(string_search, _string_search, placed=True),
    _case(black_scholes, _black_scholes),
)
SMALL = tuple(replace(case, name=f"{case.name}_small", scale=0.1, placed=False) for case in LARGE)
CASES = tuple(case for case in LARGE if case.placed)  # those among the examples
