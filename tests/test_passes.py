"""Rewrites keep a kernel's result, and let its common spellings start an iteration every cycle."""

import itertools

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, i8, i32, u8, u32
from hlsgen.emulator import run_program
from hlsgen.launch import check_launch
from hlsgen.passes import optimize
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.forward_stores import forward_stores


def run_optimized(kernel, *args):
    program, _ = forward_stores(optimize(kernel.program, kernel.options))
    launch = check_launch(program, kernel.options, args, None, None)
    run_program(program, kernel.options, launch, checks=False)


def wrapped(number):
    return (number + 2**31) % 2**32 - 2**31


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
            assert after == step(wrapped(before + 1), limit)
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


def test_a_store_is_not_forwarded_to_the_same_column_of_another_row():
    @hg.task
    def hop(rows: Global[i32], a: Global[i32]):
        for i in range(1, len(rows)):
            a[rows[i], i] = a[rows[i], i - 1] + 1

    a = np.zeros((2, 6), np.int32)
    run_optimized(hop, np.int32([0, 0, 0, 1, 1, 0]), a)
    assert a.tolist() == [[0, 1, 2, 0, 0, 1], [0, 0, 0, 1, 2, 0]]


@pytest.mark.parametrize(("first", "second"), [(3, 2), (2, 2), (2, 3)])
def test_a_load_under_one_limit_serves_another_only_where_it_ran(first, second):
    @hg.task
    def twice(a: Global[i32], out: Global[i32]):
        for i in range(len(a)):
            x = out[i]
            y = a[i] if x > first else 0
            z = a[i] if x > second else 0
            out[i] = y + 100 * z

    a, x = np.arange(11, 17, dtype=np.int32), np.arange(6, dtype=np.int32)
    run_optimized(twice, a, out := x.copy())
    np.testing.assert_array_equal(out, a * (x > first) + 100 * a * (x > second))


@pytest.mark.parametrize("strictly", [False, True])
@pytest.mark.parametrize("step", [1, 3, -1, -3])
def test_a_while_counter_that_steps_over_its_limit_wraps(step, strictly):
    def goes_on(i, limit):
        low, high = (i, limit) if step > 0 else (limit, i)
        return low < high if strictly else low <= high

    @hg.task
    def count(out: Global[i32], i: i32, limit: i32):
        n = 0
        while goes_on(i, limit):
            out[n] = i
            if n == 5:
                break
            i += step
            n += 1

    end = 2**31 - 1 if step > 0 else -(2**31)
    for limit in end, end - step:
        start, out = end - 2 * step - step // abs(step), np.zeros(6, np.int32)
        counters = (wrapped(start + n * step) for n in range(6))
        expected = [*itertools.takewhile(lambda i, limit=limit: goes_on(i, limit), counters)]
        run_optimized(count, out, start, limit)
        assert out.tolist() == expected + [0] * (6 - len(expected))


def test_a_signed_shift_and_xor_recurrence_keeps_its_sign():
    def mix(x):
        x ^= x >> 3
        x ^= x << 7
        x ^= x >> 30
        return x

    def flip(x):
        return x ^ (0x1234567 if x < 0 else 0)

    @hg.task
    def stir(data: Global[i8], x: i32, out: Global[i32]):
        for i in range(len(data)):
            x = flip(mix(x ^ i8(x))) ^ data[i]
            out[i] = x

    data = np.random.default_rng(0).integers(-128, 128, 30, np.int8)
    x, expected = np.int32(-12345), []
    for byte in data:
        expected.append(x := np.int32(flip(mix(x ^ x.astype(np.int8)))) ^ byte)
    run_optimized(stir, data, -12345, out := np.zeros(30, np.int32))
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("flag", "expected"), [(0, 0), (1, -1)])
def test_a_long_chain_of_selects_that_one_condition_decides_needs_no_deep_stack(flag, expected):
    @hg.task
    def last_below(flag: i32, limit: i32, out: Global[i32]):
        last = 0
        for k in hg.unroll(range(600)):
            if flag > 0 and k < limit:
                last = k
        out[0] = -1 if flag > 0 else last

    out = np.ones(1, np.int32)
    run_optimized(last_below, flag, 77, out)
    assert out[0] == expected


def test_a_shift_by_a_count_that_is_always_negative_gives_zero():
    @hg.task
    def shift(a: Global[i32]):
        a[0] = (a[0] & 255) << (a[1] & 3) - 20

    a = np.int32([9, 2])
    run_optimized(shift, a)
    assert a[0] == 0
