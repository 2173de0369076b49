"""Floating point. Strict results must have NumPy's bits."""

from __future__ import annotations

import dataclasses
from functools import partial

import numpy as np

from benchmarks.case import STREAM, Case, Inputs, Workload
from benchmarks.cases.loops import NODES, matrix_product, row_reads, row_sums
from benchmarks.cases.streams import elementwise
from benchmarks.floor import access, sweep, tokens
from examples.decay import decay
from examples.float_sum import float_sum, sum_above
from examples.mandelbrot import mandelbrot
from examples.matmul import matmul_f32
from examples.saxpy import saxpy
from examples.spmv import spmv

ULP = 2.0**-23
REORDERED = 1e-5  # for a sum of positive terms in any order; far less than one term of 16,384


def _saxpy(inputs: Inputs) -> Workload:
    a = np.float32(2.7)
    x, y = inputs.floats(2, inputs.size(STREAM))
    return Workload((a, x, y), y, a * x + y, len(x), [sweep(x), sweep(y)], [sweep(y)], len(x))


def _decay(inputs: Inputs) -> Workload:
    time, lifetime = inputs.floats(2, inputs.size(STREAM), low=0.1, high=10)
    exact = np.exp(-np.sqrt(time / lifetime).astype(np.float64))
    reads = [sweep(time), sweep(lifetime)]
    workload = elementwise((time, lifetime), exact.astype(np.float32), reads, inputs.simd)
    return dataclasses.replace(workload, expected=exact, tolerance=3 * ULP)  # OpenCL's, for `exp`


def _strict_sum(inputs: Inputs) -> Workload:
    x, out = inputs.floats(inputs.size(STREAM), low=1, high=2), np.zeros(1, np.float32)
    return Workload((x, out), out, np.cumsum(x)[-1:], len(x), [sweep(x)], [sweep(out)])


def _relaxed_sum(inputs: Inputs) -> Workload:
    workload = _strict_sum(inputs)
    exact = workload.args[0].sum(dtype=np.float64, keepdims=True)
    return dataclasses.replace(workload, expected=exact, tolerance=REORDERED)


def _sum_above(inputs: Inputs) -> Workload:
    x, out = inputs.floats(inputs.size(STREAM, least=300)), np.zeros(1, np.float32)
    limit = np.float32(np.quantile(x, 0.99))
    expected = np.cumsum(x[x > limit])[-1:]
    return Workload((x, limit, out), out, expected, len(x), [sweep(x)], [sweep(out)])


def _mandelbrot(inputs: Inputs) -> Workload:
    height, width = inputs.size(64, rank=2), inputs.size(80, rank=2)
    limit = inputs.size(176, least=12)
    left, top, step = np.float32(-2.1), np.float32(-1.2), np.float32(2.4 / height)
    row, column = np.indices((height, width), np.float32)
    real, imaginary = left + step * column, top + step * row
    x, y = np.zeros_like(real), np.zeros_like(real)
    counts, expected = np.zeros((2, height, width), np.int32)
    for _ in range(limit):
        inside = x * x + y * y <= 4
        x, y = np.where(inside, (x * x - y * y + real, 2 * x * y + imaginary), (x, y))
        expected += inside
    args, count = (left, top, step, limit, counts), tokens(expected, inputs.simd)
    return Workload(args, counts, expected, count, [], [sweep(counts)], (width, height))


def _spmv(inputs: Inputs) -> Workload:
    rows = inputs.size(NODES, least=10)
    starts, columns = inputs.graph(rows)
    values, x = (inputs.floats(n, low=1, high=2) for n in (len(columns), rows))
    y = np.full(rows, -1, np.float32)
    return Workload(
        (starts, columns, values, x, y),
        y,
        row_sums(starts, values.astype(np.float64) * x[columns]),
        tokens(np.diff(starts)),
        [*row_reads(starts, columns), sweep(values), access(x, columns)],
        [sweep(y)],
        tolerance=REORDERED,
    )


KIND = "floats"
SAXPY = Case("saxpy", KIND, saxpy, _saxpy, 1.02)
CASES = (
    SAXPY,
    Case("decay", KIND, decay, _decay, 1.02),
    Case("sum_relaxed", KIND, float_sum, _relaxed_sum, 1.02, {"fp_relaxed": True}),
    Case("sum_strict", KIND, float_sum, _strict_sum, target_ii=7),
    Case("sum_above", KIND, sum_above, _sum_above, 1.10),
    Case(
        "matmul_f32",
        KIND,
        matmul_f32,
        partial(matrix_product, floats=True),
        1.15,
        {"simd": 4, "bus_width": 256},
    ),
    Case("mandelbrot", KIND, mandelbrot, _mandelbrot, 1.10),
    Case("spmv", KIND, spmv, _spmv, 1.15, {"fp_relaxed": True}),
)
