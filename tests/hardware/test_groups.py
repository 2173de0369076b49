import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, get_global_id, get_local_id, get_local_size, i32, u8

from .checking import ints, zeros


def run(kernel, *args, global_size, local_size=None, stall=0.2, **options):
    device = hg.Simulator("icarus", stall=stall, latency=8)
    return hg.compile(kernel, **options).run(
        *args, global_size=global_size, local_size=local_size, device=device, max_cycles=50_000
    )


@hg.kernel(max_local_size=32)
def reverse(x: Global[i32], out: Global[i32]):
    tile = hg.local_array(i32, 32)
    tile[get_local_id(0)] = x[get_global_id(0)]
    hg.barrier()
    out[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)]


@pytest.mark.parametrize("simd, units", [(1, 1), (4, 2)])
def test_any_group_size(simd, units):
    design = hg.compile(reverse, simd=simd, compute_units=units)
    for size in (1, 3, 13, 32):
        x, out = ints(size * 9), zeros(size * 9)
        device = hg.Simulator("icarus", stall=0.2)
        design.run(x, out, global_size=len(x), local_size=size, device=device)
        np.testing.assert_array_equal(out, x.reshape(9, size)[:, ::-1].ravel())


@pytest.mark.parametrize("simd", [1, 4])
def test_ids_and_sizes_in_three_dimensions(simd):
    @hg.kernel
    def ids(out: Global[i32]):
        x, y, z = get_global_id(0), get_global_id(1), get_global_id(2)
        code = 0
        for d in hg.unroll(range(3)):
            code = (
                code * 400 + hg.get_group_id(d) * 100 + hg.get_num_groups(d) * 10 + get_local_id(d)
            )
        out[z, y, x] = code

    out = zeros((2, 6, 10))
    run(ids, out, global_size=(10, 6, 2), local_size=(5, 2, 1), simd=simd)
    z, y, x = np.indices(out.shape)
    parts = [
        at // size * 100 + groups * 10 + at % size
        for at, size, groups in ((x, 5, 2), (y, 2, 3), (z, 1, 2))
    ]
    np.testing.assert_array_equal(out, (parts[0] * 400 + parts[1]) * 400 + parts[2])


@pytest.mark.parametrize("simd", [1, 4])
def test_a_barrier_orders_global_memory_behind_an_early_return(simd):
    @hg.kernel(local_size=8)
    def rotate(scratch: Global[i32], out: Global[i32], n: i32):
        i = get_global_id(0)
        if i >= n:
            return
        scratch[i] = i * i
        hg.barrier()
        out[i] = scratch[min(i ^ 5, n - 1)]

    out = zeros(27)
    run(rotate, zeros(27), out, 27, global_size=32, simd=simd)
    np.testing.assert_array_equal(out, np.minimum(np.arange(27) ^ 5, 26) ** 2)


@pytest.mark.parametrize("simd", [1, 4])
def test_groups_go_round_a_barrier_loop_different_numbers_of_times(simd):
    @hg.kernel(local_size=6)
    def spin(x: Global[i32], rounds: Global[i32]):
        tile = hg.local_array(i32, 6)
        kept = hg.private_array(i32, 3, fill=0)
        me, value = get_local_id(0), x[get_global_id(0)]
        for k in range(value % 4):  # a different length in each work-item
            kept[k] = k + 1
        for _ in range(rounds[hg.get_group_id(0)]):
            for _ in range(2):
                tile[me] = value
                hg.barrier()
                value = tile[(me + 1) % 6]
                hg.barrier()
        x[get_global_id(0)] = value * 10 + kept[me % 3]

    x, rounds = ints(60), ints(10, 0, 4)
    slot = np.arange(60) % 3
    moved = [np.roll(row, -2 * n) for row, n in zip(x.reshape(10, 6), rounds, strict=True)]
    expected = np.ravel(moved) * 10 + (slot + 1) * (slot < x % 4)
    run(spin, x, rounds, global_size=60, simd=simd)
    np.testing.assert_array_equal(x, expected)


def test_bank_conflicts_cost_cycles_and_nothing_else():
    @hg.kernel(local_size=16, simd=4)
    def permute(x: Global[i32], order: Global[i32], out: Global[i32]):
        tile = hg.local_array(i32, 64)
        tile[get_local_id(0) * 4] = x[get_global_id(0)]
        hg.barrier()
        out[get_global_id(0)] = tile[order[get_global_id(0)] * 4]

    x, order, out = ints(64), ints(64, 0, 16), zeros(64)
    run(permute, x, order, out, global_size=64)
    np.testing.assert_array_equal(out, x[np.arange(64) // 16 * 16 + order])
    assert "take turns" in str(hg.compile(permute).report)


def test_sub_group_functions_ignore_inactive_lanes():
    @hg.kernel(simd=4)
    def lanes(x: Global[i32], out: Global[i32]):
        i = get_global_id(0)
        out[i, 0] = (
            hg.get_sub_group_size() * 100 + hg.get_sub_group_id() * 10 + hg.get_num_sub_groups()
        )
        if x[i] > 0:
            out[i, 1] = hg.sub_group_reduce_add(x[i])
            out[i, 2] = hg.sub_group_reduce_min(x[i])
            out[i, 3] = hg.sub_group_scan_inclusive_add(x[i])
            out[i, 4] = hg.sub_group_shuffle(x[i], 3 - hg.get_sub_group_local_id())
            out[i, 5] = hg.sub_group_broadcast(x[i], 2)
            out[i, 6] = hg.sub_group_any(x[i] > 7) * 2 + hg.sub_group_all(x[i] > 2)

    x, out, expected = ints(28, -4, 10), zeros((28, 7)), zeros((28, 7))
    for i in range(28):
        number, lane = divmod(i % 7, 4)
        size = 4 - number
        group = [max(v, 0) for v in x[i - lane : i - lane + size]] + [0] * number
        active = [v for v in group if v]
        expected[i, 0] = size * 100 + number * 10 + 2
        if x[i] > 0:
            votes = (max(active) > 7) * 2 + (min(active) > 2)
            expected[i, 1:] = (
                sum(group),
                min(active),
                sum(group[: lane + 1]),
                group[3 - lane],
                group[2],
                votes,
            )
    run(lanes, x, out, global_size=28, local_size=7)
    np.testing.assert_array_equal(out, expected)


def test_atomics_when_everything_hits_one_address():
    @hg.kernel(local_size=8, simd=4, compute_units=2)
    def tickets(totals: Global[i32], mine: Global[i32]):
        count = hg.local_array(i32, 1)
        if get_local_id(0) == 0:
            count[0] = 0
        hg.barrier()
        hg.atomic_add(count, 0, 2)
        mine[get_global_id(0)] = hg.atomic_add(totals, 0, 1)
        hg.barrier()
        hg.atomic_add(totals, 1, count[0])
        hg.atomic_max(totals, 2, get_global_id(0))

    totals, mine = zeros(3), zeros(80)
    run(tickets, totals, mine, global_size=80)
    assert totals.tolist() == [80, 80 * 16, 79]
    assert sorted(mine) == list(range(80))


def test_units_that_share_a_bus_word_lose_nothing():
    @hg.kernel(compute_units=3, local_size=3)
    def number(out: Global[u8]):
        out[get_global_id(0)] = hg.get_group_id(0) + 1

    out = zeros(99, np.uint8)
    run(number, out, global_size=99)
    np.testing.assert_array_equal(out, np.arange(99) // 3 + 1)
