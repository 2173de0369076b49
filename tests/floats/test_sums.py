"""Sums keep their order, unless `fp_relaxed` lets them take a term every cycle."""

from fractions import Fraction

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, i32, i64, u32
from hlsgen.arith import accumulator
from hlsgen.arith.formats import Format
from hlsgen.passes import prepare
from hlsgen.passes.float_sums import relaxable_loops

from . import exact
from .harness import TYPES, after_passes, apply, assert_same_bits, in_verilog
from .operands import triples


def row_sums(T):
    @hg.task
    def rows(x: Global[T], out: Global[T]):
        for row in range(len(out)):
            total = 0.0
            for k in range(x.shape[1]):
                total += x[row, k]
            out[row] = total

    return rows


def summed(stage, rows, dtype, **options):
    x = np.array(rows, dtype)
    out = np.zeros(len(x), dtype)
    stage(row_sums(TYPES[dtype]), x, out, **options)
    return out


def test_a_strict_sum_keeps_its_order():
    rows = [[2**24, 1, 1, -(2**24)], [1, 1, 2**24, -(2**24)]]
    assert summed(in_verilog, rows, np.float32).tolist() == [0, 2]


def test_a_strict_sum_takes_at_most_seven_cycles_a_term():
    inner = max(hg.compile(row_sums(f32)).report.loops, key=lambda loop: loop.line)
    assert 1 < inner.ii <= 7
    assert "`total`" in inner.reason


def test_a_running_maximum_takes_a_value_every_cycle():
    @hg.task
    def greatest(x: Global[f32], out: Global[f32]):
        best = -np.inf
        for i in range(len(x)):
            best = max(x[i], best)
        out[0] = best

    assert hg.compile(greatest).report.loops[0].ii == 1


@pytest.mark.parametrize("dtype", exact.FLOATS)
def test_relaxed_operators_differ_only_by_flushing(dtype):
    tiny = np.finfo(dtype).tiny
    operators = exact.ARITHMETIC | {"sqrt": exact.UNARY["sqrt"]}
    operators |= exact.with_constant(0.25) | exact.with_constant(4.0)

    def flushed(x):
        return np.where(abs(x) < tiny, np.copysign(dtype(0), x), x)

    operands = triples(dtype, 50_000)[:2]
    functions = [function for function, _ in operators.values()]
    results = apply(after_passes, functions, operands, [dtype] * len(functions), fp_relaxed=True)
    for name, function, actual in zip(operators, functions, results, strict=True):
        with np.errstate(all="ignore"):
            expected = flushed(function(*map(flushed, operands[: function.__code__.co_argcount])))
        # Rounding may lift a subnormal to the least normal number.
        kept = ~((abs(expected) <= tiny) & (actual == 0))
        assert_same_bits(name, actual[kept], expected[kept], [x[kept] for x in operands])


@pytest.mark.parametrize("dtype", exact.FLOATS)
def test_a_relaxed_sum_is_accurate_at_every_magnitude(dtype):
    random, info = np.random.default_rng(0), np.finfo(dtype)
    centres = random.integers(info.minexp, info.maxexp - 6, (400, 1))
    spreads = random.choice([1, 8, 40, 150], (400, 1))
    exponents = np.maximum(centres - random.integers(0, spreads, (400, 12)), info.minexp)
    x = np.ldexp(random.uniform(1, 2, exponents.shape), exponents).astype(dtype)
    x *= random.choice([-1, 1], x.shape)
    x[::3, 7] = -x[::3, 2]
    totals = summed(after_passes, x, dtype, fp_relaxed=True)
    for row, actual in zip(x.tolist(), totals.tolist(), strict=True):
        true = sum(map(Fraction, row))
        allowed = float(info.eps) * (abs(true) / 2 + max(map(abs, row)) / 16)
        flushes = abs(true) < float(info.tiny) and actual == 0
        assert abs(Fraction(actual) - true) <= allowed or flushes, row


def test_a_relaxed_sum_of_whole_numbers_is_exact():
    random = np.random.default_rng(1)
    x = random.integers(-3, 4, (500, 6)) << random.choice([0, 0, 10, 20], (500, 6))
    assert summed(after_passes, x, np.float32, fp_relaxed=True).tolist() == x.sum(axis=1).tolist()


def test_an_accumulator_holds_more_terms_than_a_test_can_add():
    fmt, random, count = Format(8, 23, flushes=True), np.random.default_rng(4), 4000

    @hg.kernel
    def one_more(x: Global[u32], top: Global[i64], lower: Global[u32], out: Global[u32]):
        i = get_global_id(0)
        state = False, False, i64(2), i64(lower[i]), i64(lower[i]), top[i], True, True
        out[i] = accumulator.total(fmt, *accumulator.absorb(fmt, x[i], True, *state))

    x = np.ldexp(random.uniform(-2, 2, count), random.integers(-100, 70, count)).astype(np.float32)
    top = random.integers(-(2**38), 2**38, count) >> random.integers(0, 30, count)
    lower, out = random.integers(0, 2**32, count, np.uint32), np.zeros(count, np.float32)
    after_passes(one_more, x.view(np.uint32), top, lower, out.view(np.uint32), global_size=count)
    held = np.ldexp(top + 1 + (lower + 1.0) / 2**32, 64 + 2 * 32 - 127 - 23 - 8)
    assert (abs(out - (held + x)) <= 2.0**-23 * (abs(held) + abs(x))).all()


def test_a_relaxed_sum_keeps_infinities_and_nan():
    inf, nan, most = np.inf, np.nan, np.finfo(np.float32).max
    rows = [[1, inf, -5], [-inf, most, most], [inf, 1, -inf], [nan, 1, 2], [most] * 3, [1, 2, 3]]
    actual = summed(in_verilog, rows, np.float32, fp_relaxed=True)
    np.testing.assert_array_equal(actual, [inf, -inf, nan, nan, inf, 6])


def under_conditions(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total = out[0]
    for i in range(len(x)):
        if x[i] > 2:
            total += x[i]
        elif x[i] < 0:
            total -= x[i] * x[i]
    out[0] = total


def unrolled(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total = 1.5
    for i in hg.unroll(range(len(x)), 3):
        total = hg.fma(x[i], 2.0, total)
    out[0] = total


def running(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total = 0.0
    for i in range(len(x)):
        if x[i] == 3:
            total = 0.0
        total += x[i]
        out[i] = total


def for_each_row(x: Global[f32], starts: Global[i32], out: Global[f32]):
    for row in range(len(starts) - 1):
        for k in range(starts[row], starts[row + 1]):
            out[row] += x[k]


def across_the_nest(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total, negated = 0.0, 0.0
    for row in range(len(starts) - 1):
        for k in range(starts[row], starts[row + 1]):
            total += x[k]
            negated -= x[k]
    out[0] = total + 2 * negated


def at_both_levels(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total = 0.0
    for row in range(len(starts) - 1):
        total += x[row]
        for k in range(starts[row], starts[row + 1]):
            total += x[k]
    out[0] = total


def read_at_both_levels(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total = 0.0
    for row in range(len(starts) - 1):
        total += x[row]
        for k in range(starts[row], starts[row + 1]):
            total += x[k]
            out[k] = total
    out[0] = total


def three_deep(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total = 2.0
    for row in range(len(starts) - 1):
        if x[row] > 0:
            for k in range(starts[row], starts[row + 1]):
                for j in range(k & 3):
                    if x[j] == x[k]:
                        break
                    total += x[k] * j
        elif x[row] < -2:
            out[row], total = total, x[row]
    out[0] = total


def one_sum_of_another(x: Global[f32], starts: Global[i32], out: Global[f32]):
    speed, distance = 0.0, 0.0
    for i in range(len(x)):
        speed += x[i]
        distance += speed
    out[0] = distance


def feeding_itself(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total = 0.0
    for i in range(len(x)):
        total += x[i] if total < 9 else -4
    out[0] = total


def deciding_the_exit(x: Global[f32], starts: Global[i32], out: Global[f32]):
    total, i = 0.0, 0
    while i < len(x) and total < 20:
        total += x[i]
        i += 1
    out[0] = total


FREED = [under_conditions, unrolled, running, for_each_row, across_the_nest, at_both_levels]
MIXED = [read_at_both_levels, three_deep, one_sum_of_another]
BOUND = [feeding_itself, deciding_the_exit]


def check_against_python(stage, function, monkeypatch):
    """Small whole numbers give one sum in any order."""
    random, task = np.random.default_rng(2), hg.task(function)
    starts = np.cumsum([0, *random.integers(0, 6, 100)], dtype=np.int32)
    x, out = random.integers(-4, 6, (2, starts[-1])).astype(np.float32)
    expected = out.copy()
    monkeypatch.setattr(hg, "fma", lambda a, b, c: a * b + c)
    function(x, starts, expected)
    run = stage(task, x, starts, out, fp_relaxed=True)
    np.testing.assert_array_equal(out, expected)
    return run


@pytest.mark.parametrize("function", [*FREED, *BOUND, *MIXED])
def test_relaxed_sums_of_every_shape_are_right(function, monkeypatch):
    check_against_python(after_passes, function, monkeypatch)


def test_a_relaxed_sum_across_a_ragged_nest_takes_a_term_a_cycle(monkeypatch):
    assert check_against_python(in_verilog, across_the_nest, monkeypatch).cycles < 500


@pytest.mark.parametrize("function", FREED + BOUND)
def test_the_compiler_knows_where_relaxing_helps(function):
    task = hg.task(function)
    relaxed = hg.compile(task, fp_relaxed=True).report.loops
    assert all(loop.ii == 1 for loop in relaxed) == (function in FREED)
    lines = {span.line for span in relaxable_loops(prepare(task.program, task.options))}
    assert (max(loop.line for loop in relaxed) in lines) == (function in FREED)


def test_a_relaxed_chain_becomes_a_tree():
    @hg.kernel
    def window(x: Global[f32], out: Global[f32]):
        i, total = get_global_id(0), 0.0
        for row in range(len(x)):
            for k in hg.unroll(range(8)):
                total -= x[row, i + k]
        out[i] = total

    x = np.random.default_rng(3).integers(-9, 9, (3, 47)).astype(np.float32)
    out = np.zeros(40, np.float32)
    after_passes(window, x, out, global_size=40, fp_relaxed=True)
    np.testing.assert_array_equal(out, -np.convolve(x.sum(axis=0), np.ones(8), "valid"))
    strict, relaxed = (hg.compile(window, fp_relaxed=on).report.depth for on in (False, True))
    assert relaxed < 0.7 * strict


def test_a_relaxed_sum_of_squares_takes_a_term_a_cycle():
    @hg.task(fp_relaxed=True)
    def norm(x: Global[f32], out: Global[f32]):
        total = 0.0
        for i in range(len(x)):
            total += x[i] * x[i]
        out[0] = total

    assert hg.compile(norm).report.loops[0].ii == 1
