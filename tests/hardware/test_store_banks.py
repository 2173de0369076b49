"""Several stores to one on-chip array in each iteration."""

import pytest

import hlsgen as hg
from hlsgen import Global, get_global_id, i32

from .checking import assert_full_rate, check, ints, zeros


def unrolled(a: Global[i32], out: Global[i32]):
    kept = hg.local_array(i32, 2048)
    for i in hg.unroll(range(len(a)), 4):
        kept[i] = a[i] + 1
    for i in hg.unroll(range(len(a)), 4):
        out[i] = kept[i] + kept[len(a) - 1 - i]


def halves(a: Global[i32], out: Global[i32]):
    kept = hg.local_array(i32, 1024)
    for i in range(512):
        kept[i], kept[i + 512] = a[i], -a[i]
    for i in range(512):
        out[i] = kept[2 * i] * 3 + kept[2 * i + 1]


def butterflies(a: Global[i32], out: Global[i32]):
    x = hg.local_array(i32, 256)
    for i in range(256):
        x[i] = a[i]
    for stage in range(8):
        half = 1 << stage
        for k in range(128):
            low = (k >> stage << stage + 1) + (k & half - 1)
            x[low], x[low + half] = x[low] + x[low + half], x[low] - x[low + half]
    for i in range(256):
        out[i] = x[i]


@pytest.mark.parametrize(
    ("function", "size", "iterations"),
    [(unrolled, 2046, 2 * 512), (halves, 512, 2 * 512), (butterflies, 256, 8 * 128 + 2 * 256)],
)
def test_stores_in_different_banks_share_a_cycle(function, size, iterations):
    design, cycles = check(function, ints(size), zeros(size), latency=4)
    assert {loop.ii for loop in design.report.loops} == {1}
    assert_full_rate(cycles, iterations)


@pytest.mark.parametrize("stall", [0.0, 0.3])
def test_stores_that_meet_land_in_program_order(stall):
    def scatter(a: Global[i32], out: Global[i32]):
        table = hg.private_array(i32, 8, fill=0)
        for i in range(len(a)):
            table[a[i] & 7], table[a[i] >> 3 & 7], table[a[i] >> 6 & 7] = i, -i, i + 1000
            out[i] = table[i & 7]

    design, _ = check(scatter, ints(200, 0, 512), zeros(200), stall=stall)
    assert design.report.arrays[0].write_ports == 4


def test_each_work_item_keeps_its_own_copy_in_the_banks():
    def pairs(a: Global[i32], out: Global[i32]):
        item = get_global_id(0)
        own = hg.private_array(i32, 4, fill=7)
        own[a[item] & 3], own[a[item] >> 2 & 3] = item, -item
        out[item] = own[a[item] >> 4 & 3]

    check(pairs, ints(300, 0, 64), zeros(300), global_size=300, stall=0.1)


def test_a_histogram_in_banks_still_forwards_its_counts():
    def histogram(a: Global[i32], out: Global[i32]):
        counts = hg.local_array(i32, 64)
        for k in hg.unroll(range(64), 4):
            counts[k] = 0
        for i in range(len(a)):
            counts[a[i]] += 1
        for k in range(64):
            out[k] = counts[k]

    _, cycles = check(histogram, ints(1500, 3, 6), zeros(64))
    assert_full_rate(cycles, 1500 + 80)


def test_a_choice_by_the_bit_that_picks_the_bank_sees_the_forwarded_value():
    def rank_odd_keys(keys: Global[i32], out: Global[i32]):
        counts = hg.local_array(i32, 8)
        for k in hg.unroll(range(8), 2):
            counts[k] = 0
        for i in range(len(keys)):
            key = keys[i]
            seen = counts[key]
            counts[key] = seen + 1
            out[i] = seen if key & 1 else -1

    design, _ = check(rank_odd_keys, ints(40, 0, 4), zeros(40), bus_width=32, latency=4)
    assert design.report.arrays[0].write_ports == 2


def test_stores_that_exclude_each_other_need_one_port():
    @hg.task
    def either(a: Global[i32], n: i32):
        kept = hg.local_array(i32, 64)
        for i in range(64):
            if i < n:
                kept[i] = 1
            else:
                kept[63 - i + n] = 2
        a[0] = kept[a[1]]

    report = hg.compile(either).report
    assert (report.loops[0].ii, report.arrays[0].write_ports) == (1, 1)
