"""Loops as textbooks write them, whose dependences look worse than they are."""

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, i32

from .checking import assert_full_rate, check, ints, zeros


def summed_area(a: Global[i32], sums: Global[i32]):
    for y in range(a.shape[0]):
        for x in range(a.shape[1]):
            value = a[y, x]
            if x > 0:
                value += sums[y, x - 1]
            if y > 0:
                value += sums[y - 1, x]
            if x > 0 and y > 0:
                value -= sums[y - 1, x - 1]
            sums[y, x] = value


def common_subsequence(a: Global[i32], b: Global[i32], best: Global[i32]):
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            if a[i - 1] == b[j - 1]:
                best[i, j] = best[i - 1, j - 1] + 1
            else:
                best[i, j] = max(best[i - 1, j], best[i, j - 1])


def knapsack(weights: Global[i32], values: Global[i32], out: Global[i32]):
    best = hg.private_array(i32, 128, fill=0)
    for i in range(len(weights)):
        for room in range(127, weights[i] - 1, -1):
            best[room] = max(best[room], best[room - weights[i]] + values[i])
    out[0] = best[127]


def best_run(a: Global[i32], out: Global[i32]):
    best = run = 0
    for i in range(len(a)):
        run = max(run + a[i], 0)
        best = max(best, run)
    out[0] = best


def column_sums(a: Global[f32], sums: Global[f32]):
    for y in range(a.shape[0]):
        for x in range(a.shape[1]):
            sums[x] += a[y, x]


def least_and_greatest(a: Global[i32], out: Global[i32]):
    for row in range(a.shape[0]):
        least = greatest = 0
        for j in range(1, a.shape[1]):
            if a[row, j] < a[row, least]:
                least = j
            elif a[row, j] >= a[row, greatest]:
                greatest = j
        out[row, 0], out[row, 1] = least, greatest


def keep_small(a: Global[i32], out: Global[i32]):
    kept = 0
    for i in range(len(a)):
        if a[i] < 50:
            a[kept] = a[i]
            kept += 1
    out[0] = kept


def eliminate(a: Global[i32], k: i32):
    for i in range(k + 1, a.shape[0]):
        a[i, k] -= a[k, k]
        for j in range(k + 1, a.shape[1]):
            a[i, j] -= a[i, k] ^ a[k, j]


FULL_RATE = {
    keep_small: lambda: ((ints(800), zeros(1)), 800),
    eliminate: lambda: ((ints((30, 30)), 2), 27 * 27),
    summed_area: lambda: ((ints((24, 30)), zeros((24, 30))), 24 * 30),
    common_subsequence: lambda: ((ints(24, 0, 4), ints(30, 0, 4, 1), zeros((25, 31))), 24 * 30),
    knapsack: lambda: ((ints(8, 1, 9), ints(8), zeros(1)), 9 * 128),
    best_run: lambda: ((ints(800, -50, 50), zeros(1)), 800),
    column_sums: lambda: ((ints((40, 20), dtype=np.float32) / 7, zeros(20, np.float32)), 800),
    least_and_greatest: lambda: ((ints((4, 200)), zeros((4, 2))), 800),
}


@pytest.mark.parametrize("function", FULL_RATE)
def test_an_iteration_starts_in_every_cycle(function):
    args, iterations = FULL_RATE[function]()
    _, cycles = check(function, *args, latency=16)
    assert_full_rate(cycles, iterations)


def test_a_slow_update_in_global_memory_sees_its_own_latest_value():
    def weigh(bins: Global[i32], a: Global[i32], out: Global[i32]):
        for i in range(len(a)):
            if a[i] & 7:
                out[bins[i]] = out[bins[i]] * 3 + a[i]

    bins = np.concatenate([ints(150, 0, 3), ints(300, 0, 140)])
    check(weigh, bins, ints(450), ints(140), stall=0.2)


def test_the_best_index_may_start_outside_the_array():
    def nearest(order: Global[i32], a: Global[i32], out: Global[i32]):
        item, best = get_global_id(0), -1
        for k in range(item):
            j = order[k]
            if j < len(a) and (best < 0 or a[j] < a[best]):
                best = j
        out[item] = best

    check(nearest, ints(21, 0, 14), ints(10, seed=1), zeros(21), global_size=21, simd=2, stall=0.1)


def test_an_element_that_the_loop_changes_is_loaded_again():
    def sink(a: Global[i32], out: Global[i32]):
        best = 0
        for j in range(len(a)):
            if a[j] < a[best]:
                best = j
            a[best] += 9
        out[0] = best

    check(sink, ints(30), zeros(1), latency=2)


@pytest.mark.parametrize(("first", "gain", "gap"), [(1, 1, 0), (0, 2, 0), (0, 1, 1), (-1, 1, 1)])
def test_a_cursor_that_may_overtake_the_counter_is_waited_for(first, gain, gap):
    def spread(a: Global[i32]):
        cursor = first
        for i in range(len(a) // 3):
            if a[i] < 90:
                a[cursor + gap] = a[i] + 1
                cursor += gain

    check(spread, ints(60), latency=8)


@pytest.mark.parametrize(("past", "step"), [(0, 1), (-2, 1), (1, 1), (0, -1), (2, -1)])
def test_a_triangle_that_holds_its_own_corner_is_waited_for(past, step):
    def sweep(a: Global[i32], k: i32):
        for i in range(k + past, k + 6 * step, step):
            a[i] += a[k]

    check(sweep, ints(20), 9, latency=8)


def test_a_loop_runs_beside_the_ring_that_follows_it():
    def two_loops(a: Global[i32], out: Global[i32]):
        item, total = get_global_id(0), a[0]
        for k in range(len(a)):
            total += item ^ k
        for k in range(len(a)):
            total = total * total + k
        out[item] = total

    _, cycles = check(two_loops, ints(20), zeros(60), global_size=60, latency=4)
    assert cycles < 1.5 * 20 * 60
