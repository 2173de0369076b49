"""Orders and limits that matter only when one token is far slower than the next.

At full rate, neighbours share a bus word and a burst, and so finish together. The loops over
`range(delay)` here pull them apart, or fill the queues before them.
"""

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, get_global_id, get_local_id, i32, u8, u32

from .checking import check, run_small, zeros

SMALL = {"bus_width": 32, "latency": 4}
LARGE = 2048  # elements: an on-chip array so large has only two copies


def dawdle(value, delay):
    for k in range(delay):
        value ^= k
    return value


def test_a_load_does_not_reuse_a_word_from_before_its_own_store():
    def echo(a: Global[u8], offset: i32, delay: i32, out: Global[u8]):
        i = get_global_id(0)
        a[i + offset] = dawdle(i + 1, delay)
        out[i] = a[i]

    check(echo, zeros(8, "u1"), 0, 40, zeros(8, "u1"), global_size=8, **SMALL)


def test_a_barrier_waits_for_a_store_and_a_load_after_it_reads_afresh():
    @hg.kernel(local_size=2)
    def hand_down(scratch: Global[u8], delay: i32, out: Global[u8]):
        i = get_global_id(0)
        scratch[i] = dawdle(i, delay)
        hg.barrier()
        if get_local_id(0) == 0:
            out[i] = scratch[i + 1]

    out = zeros(8, "u1")
    run_small(hand_down, zeros(8, "u1"), 40, out, global_size=8, latency=32)
    assert out[::2].tolist() == [1, 3, 5, 7]


@pytest.mark.parametrize("barrier_first", [False, True])
def test_a_lap_of_a_barrier_loop_sees_the_global_stores_of_the_lap_before(barrier_first):
    @hg.kernel(local_size=3)
    def shift(cells: Global[u8], laps: i32):
        i = get_global_id(0)
        for _ in range(laps):
            if barrier_first:
                hg.barrier()
            right = cells[i + 1]
            hg.barrier()
            cells[i] = right
            if not barrier_first:
                hg.barrier()

    cells = np.uint8([1, 2, 3, 4])
    run_small(shift, cells, 2, global_size=3, latency=32)
    assert cells.tolist() == [3, 4, 4, 4]


def test_a_group_keeps_its_copy_of_a_local_array_however_long_it_reads():
    @hg.kernel(local_size=2)
    def linger(delay: i32, out: Global[i32]):
        tile, me = hg.local_array(i32, LARGE), get_local_id(0)
        tile[me] = get_global_id(0)
        hg.barrier()
        total = 0
        for k in range(delay):
            total += tile[k & 1]
        out[get_global_id(0)] = total

    out = zeros(12)
    run_small(linger, 20, out, global_size=12)
    np.testing.assert_array_equal(out, 10 * (np.arange(12) + (np.arange(12) ^ 1)))


def test_a_work_item_keeps_its_copy_of_a_private_array_however_long_it_reads():
    def linger(places: Global[i32], delay: i32, out: Global[i32]):
        i, table = get_global_id(0), hg.private_array(i32, LARGE)
        table[delay] = i
        total = 0
        for k in range(delay):
            total += table[places[k]]
        out[i] = total

    check(linger, np.full(2, 2, np.int32), 2, zeros(9), global_size=9, **SMALL)


def test_more_groups_reach_a_barrier_than_it_can_hold():
    @hg.kernel
    def crowd(delay: i32, out: Global[i32]):
        i = get_global_id(0)
        out[i] = 1
        hg.barrier()
        for k in range(delay):
            out[i + 60 * (k + 1)] = i

    out = zeros((9, 60))
    run_small(crowd, 8, out.ravel(), global_size=60, local_size=1)
    np.testing.assert_array_equal(out[1:], np.tile(np.arange(60), (8, 1)))


def add(keys: Global[u8], bins: Global[u8]):
    for i in range(len(keys)):
        bins[keys[i]] += 1


def square(keys: Global[u8], bins: Global[u8]):
    for i in range(len(keys)):
        old = u32(bins[keys[i]])
        bins[keys[i]] = old * old * old + 3 & 255


@pytest.mark.parametrize("update", [add, square])
def test_a_key_repeats_just_beyond_the_window_while_its_store_is_in_flight(update):
    # On iCE40 the window is 16 tokens, which this latency fills.
    keys = np.concatenate([np.arange(2 * d) % d * 8 for d in range(15, 20)]).astype("u1")
    check(update, keys, zeros(160, "u1"), target="ice40", bus_width=32, stall=0.2)
