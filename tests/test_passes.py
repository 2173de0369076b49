"""Rewrites keep a kernel's result, and let its common spellings start an iteration every cycle."""

import itertools

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, i32, u8, u32
from hlsgen.emulator import run_program
from hlsgen.ir import BOOL, Value
from hlsgen.launch import check_launch
from hlsgen.passes import optimize
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.builder import Builder


def run_optimized(kernel, *args):
    program = optimize(kernel.program, kernel.options)
    launch = check_launch(program, kernel.options, args, None, None)
    run_program(program, kernel.options, launch, checks=False)


def intervals(kernel):
    return {loop.ii for loop in hg.compile(kernel).report.loops}


def test_crc_that_compares_its_top_bit_takes_a_byte_a_cycle():
    def update(crc, byte):
        crc ^= byte << 24
        for _ in hg.unroll(range(4)):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >= 1 << 31 else 0)) & 0xFFFFFFFF
            crc = (crc << 1 ^ (0x04C11DB7 if crc & 1 << 31 > 0 else 0)) & 0xFFFFFFFF
        return crc

    @hg.task
    def checksum(data: Global[u8], out: Global[u32]):
        crc = u32(0xFFFFFFFF)
        for i in range(len(data)):
            crc = update(crc, u32(data[i]))
        out[0] = crc

    out = np.zeros(1, np.uint32)
    run_optimized(checksum, np.frombuffer(b"123456789", np.uint8), out)
    assert out[0] == 0x0376E6E7  # the check value of CRC-32/MPEG-2
    assert intervals(checksum) == {1}


@pytest.mark.parametrize("start", [0, 9])
@pytest.mark.parametrize("size", [5, 1, 0, -1, -3, -(2**31), 2**31 - 1])
def test_counter_modulo_any_size_counts_as_in_python(start, size):
    @hg.task
    def count(out: Global[i32], size: i32):
        p = start
        for y in range(3):
            for x in range(4):
                if x != y:
                    p = (p + 1) % size
                out[y, x] = p

    expected, p = np.zeros((3, 4), np.int32), start
    for y, x in np.ndindex(3, 4):
        if x != y:
            p = (p + 1) % size if size else 0
        expected[y, x] = p
    out = np.zeros_like(expected)
    run_optimized(count, out, size)
    np.testing.assert_array_equal(out, expected)


def test_counters_that_start_again_step_every_cycle():
    @hg.task
    def count(out: Global[i32], width: i32):
        x = p = q = 0
        for i in range(len(out)):
            out[i] = x + 10 * p + 100 * q
            p, q = (p + 1) % 5, (q + 1) % width
            x += 1
            if x == width:
                x = 0

    out, i = np.zeros(20, np.int32), np.arange(20)
    run_optimized(count, out, 3)
    np.testing.assert_array_equal(out, 101 * (i % 3) + 10 * (i % 5))
    assert intervals(count) == {1}


@pytest.mark.parametrize("strictly", [False, True])
def test_counter_tested_by_order_steps_every_cycle_and_still_wraps(strictly):
    def step(x, limit):
        return 0 if (x > limit if strictly else x >= limit) else x

    @hg.task
    def count(out: Global[i32], x: i32, limit: i32):
        for i in range(len(out)):
            x = step(x + 1, limit)
            out[i] = x

    for x, limit in itertools.product([0, 2**31 - 2, 2**31 - 1], [3, -(2**31), 2**31 - 1]):
        out = np.zeros(6, np.int32)
        run_optimized(count, out, x, limit)
        for before, after in itertools.pairwise([x, *out.tolist()]):
            assert after == step((before + 1 + 2**31) % 2**32 - 2**31, limit)
    assert intervals(count) == {1}


def test_rows_that_share_a_while_counter_follow_without_a_wait():
    @hg.task
    def row_ends(ends: Global[i32], a: Global[i32], out: Global[i32]):
        j = 0
        for row in range(len(ends)):
            total = 0
            if row != 3:
                while j < ends[row]:
                    total += a[j]
                    j += 1
            out[row] = 100 * total + j

    out = np.zeros(5, np.int32)
    run_optimized(row_ends, np.int32([2, 1, 4, 5, 6]), np.arange(1, 7, dtype=np.int32), out)
    assert out.tolist() == [302, 2, 704, 4, 1106]
    assert intervals(row_ends) == {1}


def test_product_added_to_an_element_takes_one_cycle():
    @hg.task
    def product(a: Global[i32], b: Global[i32], c: Global[i32]):
        for i in range(a.shape[0]):
            for k in range(a.shape[1]):
                for j in range(b.shape[1]):
                    c[i, j] += a[i, k] * b[k, j]

    a, b, c = np.random.default_rng(0).integers(-(2**31), 2**31, (3, 3, 3), np.int32)
    expected = c + a @ b
    run_optimized(product, a, b, c)
    np.testing.assert_array_equal(c, expected)
    assert intervals(product) == {1}


def test_unrolled_neighbours_are_not_compared_in_pairs(monkeypatch):
    @hg.task
    def add_up(a: Global[i32], at: i32):
        for j in hg.unroll(range(50)):
            a[at + j + 1] += a[at + j]

    compared, compare = [], Aliasing.may_overlap
    monkeypatch.setattr(
        Aliasing, "may_overlap", lambda *args: compared.append(args) or compare(*args)
    )
    a = np.ones(51, np.int32)
    run_optimized(add_up, a, 0)
    np.testing.assert_array_equal(a, np.arange(1, 52))
    assert len(compared) < 200


@pytest.mark.parametrize("size", range(1, 7))
def test_unrolled_prefix_sum_does_not_wait_for_memory(size):
    @hg.task
    def add_up(a: Global[i32]):
        for i in hg.unroll(range(1, len(a)), 4):
            a[i] += a[i - 1]

    a = np.arange(1, size + 1, dtype=np.int32)
    expected = np.cumsum(a)
    run_optimized(add_up, a)
    np.testing.assert_array_equal(a, expected)
    assert max(intervals(add_up)) <= 4


def test_conditions_exclude_each_other_where_one_denies_a_part_of_the_other():
    b = Builder(None)
    p, q, r, s = (Value(BOOL) for _ in range(4))
    denial = b.negate(b.all(p, q))
    for others in ([], [r], [r, s, Value(BOOL)]):
        for first, second in itertools.permutations([b.all(denial, *others), b.all(p, q)]):
            assert b.facts.excludes(first, second)
        assert not b.facts.excludes(b.all(denial, *others), p)
        assert not b.facts.excludes(b.all(denial, *others), q)


def test_a_long_chain_of_selects_in_a_while_needs_no_deep_stack():
    @hg.task
    def last_square(x: i32, out: Global[i32]):
        found = hg.private_array(i32, 1, fill=0)
        while x > 0:
            for j in hg.unroll(range(1100)):
                if x == j:
                    found[0] = j * j
            x >>= 1
        out[0] = found[0]

    out = np.zeros(1, np.int32)
    run_optimized(last_square, 40, out)
    assert out[0] == 1
