import numpy as np
import pytest

import hlsgen as hg
from examples.float_sum import float_sum
from hlsgen import Global, get_global_id, i8, i32, u8, u32

from .checking import assert_full_rate, check, ints, ragged, zeros

STARTS = ragged(200)
ITERATIONS = np.maximum(np.diff(STARTS), 1).sum()
VALUES = ints(STARTS[-1])


def test_a_value_crosses_rows_with_no_bubble():
    def running_total(starts: Global[i32], x: Global[i32], out: Global[i32]):
        total = 0
        for row in range(len(out)):
            for k in range(starts[row], starts[row + 1]):
                total += x[k]
            out[row] = total

    design, cycles = check(running_total, STARTS, VALUES, zeros(200))
    assert [loop.ii for loop in design.report.loops] == [1, 1]
    assert_full_rate(cycles, ITERATIONS)


def test_a_value_changed_between_rows_does_not_wait_for_the_loads():
    def digest(starts: Global[i32], x: Global[i32], out: Global[i32]):
        h = 1
        for row in range(len(out)):
            h ^= row
            for k in range(starts[row], starts[row + 1]):
                h += x[k]
            h = h >> 1
            out[row] = h

    _, cycles = check(digest, STARTS, VALUES, zeros(200))
    assert_full_rate(cycles, ITERATIONS + 200)


def test_a_sum_crosses_sibling_loops_with_no_bubble():
    def both(starts: Global[i32], x: Global[i32], out: Global[i32]):
        total = 0
        for row in range(len(out)):
            for k in range(starts[row], starts[row + 1]):
                total += x[k]
            for k in range(3):
                total -= x[k + row]
            out[row] = total

    _, cycles = check(both, STARTS, VALUES, zeros(200))
    assert_full_rate(cycles, ITERATIONS + 600, start_up=350)


def test_a_counting_while_has_no_bubble():
    def row_sums(starts: Global[i32], x: Global[i32], out: Global[i32]):
        for row in range(len(out)):
            k, total = starts[row], 0
            while k < starts[row + 1]:
                total += x[k]
                k += 1
            out[row] = total + k

    _, cycles = check(row_sums, STARTS, VALUES, zeros(200))
    assert_full_rate(cycles, ITERATIONS)


def test_a_search_runs_ahead_of_its_exit_but_faults_nowhere():
    def length(text: Global[u8], out: Global[i32]):
        n = 0
        while text[n] != 0:
            n += 1
        out[0] = n

    text = np.append(ints(700, 1, 256, dtype=np.uint8), np.uint8(0))
    _, cycles = check(length, text, zeros(1))
    assert_full_rate(cycles, 700)


def test_an_update_under_a_condition_costs_only_when_taken():
    def rare(x: Global[u32], out: Global[u32]):
        h = u32(7)
        for i in range(len(x)):
            if x[i] < 2:
                h = h * h + x[i] + 1
        out[0] = h

    x = ints(1000, dtype=np.uint32)
    design, cycles = check(rare, x, zeros(1, np.uint32))
    assert "`h`" in design.report.loops[0].reason
    assert_full_rate(cycles, 1000 + 4 * (x < 2).sum())


def test_a_long_recurrence_is_named_with_its_interval():
    def horner(x: Global[u32], out: Global[u32]):
        h = u32(3)
        for i in range(len(x)):
            h = h * h + x[i]
        out[0] = h

    design, cycles = check(horner, ints(300, dtype=np.uint32), zeros(1, np.uint32))
    (loop,) = design.report.loops
    assert loop.ii > 1 and "`h`" in loop.reason
    assert 300 * loop.ii <= cycles <= 300 * loop.ii + 200


def test_the_report_says_when_relaxed_floats_would_help():
    (strict,) = hg.compile(float_sum).report.loops
    assert 1 < strict.ii <= 7 and "fp_relaxed" in strict.reason
    (relaxed,) = hg.compile(float_sum, fp_relaxed=True).report.loops
    assert (relaxed.ii, relaxed.reason) == (1, "")


def test_a_task_has_one_lane_whatever_the_options():
    report = hg.compile(float_sum, simd=4, compute_units=2).report
    assert (report.simd, report.compute_units) == (1, 1)


def test_a_recurrence_over_several_earlier_elements():
    def tribonacci(a: Global[u32]):
        for i in range(3, len(a)):
            a[i] += a[i - 1] ^ a[i - 2] ^ a[i - 3]

    _, cycles = check(tribonacci, ints(500, dtype=np.uint32))
    assert_full_rate(cycles, 500)


@pytest.mark.parametrize("start, stop, step", [(0, 0, 1), (9, 0, -2), (1, 30, 7), (5, 9, -1)])
def test_run_time_ranges(start, stop, step):
    def mark(out: Global[i32], start: i32, stop: i32, step: i32):
        count = 0
        for i in range(start, stop, step):
            count += 2
            out[i] = count

    check(mark, zeros(30), start, stop, step, stall=0.3)


def test_a_counter_at_the_end_of_its_type_does_not_wrap():
    def count(out: Global[i32], low: i8, high: i8, top: i32):
        for i in range(low, high, 100):
            out[0] += 1 + i * 0
        for _ in range(top - 9, top, 4):
            out[1] += 1
        for _ in range(256):
            out[2] += 1

    check(count, zeros(3), -128, 127, 2**31 - 1)


@pytest.mark.parametrize("simd", [1, 4])
def test_lanes_leave_a_loop_at_their_own_times(simd):
    def leave(x: Global[i32], out: Global[i32]):
        i = get_global_id(0)
        seen = 0  # equal in all lanes until some leave
        for k in range(12):
            if k == x[i] % 5:
                continue
            if k > x[i] % 13:
                break
            if x[i] == k + 50:
                return
            seen += 2
        out[i] = seen

    check(leave, ints(77), zeros(77), global_size=77, simd=simd, stall=0.2)


@pytest.mark.parametrize("simd", [1, 4])
def test_ragged_rows_as_work_items(simd):
    def row_sums(starts: Global[i32], x: Global[i32], out: Global[i32]):
        row = get_global_id(0)
        total = 0
        for k in range(starts[row], starts[row + 1]):
            total += x[k]
        out[row] = total

    _, cycles = check(row_sums, STARTS, VALUES, zeros(200), global_size=200, simd=simd)
    assert_full_rate(cycles, ITERATIONS)


def test_work_items_hide_a_long_recurrence():
    def churn(x: Global[u32], out: Global[u32]):
        i = get_global_id(0)
        h = x[i]
        for _ in range(10):
            h = h * h + 1
        out[i] = h

    x = ints(100, dtype=np.uint32)
    design, cycles = check(churn, x, np.zeros_like(x), global_size=100)
    assert design.report.loops[0].ii == 1
    assert_full_rate(cycles, 1000)


def test_more_work_items_than_a_ring_has_slots():
    def nested(x: Global[i32], out: Global[i32]):
        i = get_global_id(0)
        n, steps = x[i], 0
        while n > 0:
            m = n
            while m & 1:
                m >>= 1
                steps += 1
            n >>= 2
        out[i] = steps

    x = ints(700, 0, 4)
    x[3] = 2**31 - 1
    check(nested, x, zeros(700), global_size=700, latency=2)


@pytest.mark.parametrize("count", [0, 5, 403])
def test_unrolling_leaves_no_remainder(count):
    def dot(a: Global[i32], b: Global[i32], out: Global[i32]):
        total = 0
        for i in hg.unroll(range(len(a)), 4):
            total += a[i] * b[i]
        out[0] = total

    _, cycles = check(dot, ints(count), ints(count, seed=1), zeros(1), bus_width=256)
    assert_full_rate(cycles, count / 4, start_up=160)


@pytest.mark.parametrize("simd", [1, 2])
def test_each_work_item_has_its_own_private_array(simd):
    def mode(x: Global[i32], out: Global[i32]):
        i = get_global_id(0)
        counts = hg.private_array(i32, 5, fill=0)
        for k in range(9):
            counts[x[i, k] % 5] += 1
        out[i] = counts[x[i, 0] % 5]

    check(mode, ints((40, 9)), zeros(40), global_size=40, simd=simd, stall=0.1)
