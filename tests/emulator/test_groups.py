import operator

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, get_group_id, get_local_id, get_local_size, i32


@pytest.fixture(autouse=True, params=[16, 1 << 15], ids=["many batches", "one batch"])
def batch(request, monkeypatch):
    monkeypatch.setattr("hlsgen.emulator.machine.BATCH_ITEMS", request.param)


def test_ids_follow_the_groups():
    @hg.kernel
    def ids(out: Global[i32]):
        x, y, z = get_global_id(0), get_global_id(1), get_global_id(2)
        for d in hg.unroll(range(3)):
            out[z, y, x, d] = 10 * get_group_id(d) + get_local_id(d) + 100 * hg.get_num_groups(d)

    out = np.zeros((4, 6, 4, 3), np.int32)
    hg.emulate(ids, out, global_size=(4, 6, 4), local_size=(2, 3, 1))
    for z, y, x in np.ndindex(4, 6, 4):
        expected = [200 + 10 * (x // 2) + x % 2, 200 + 10 * (y // 3) + y % 3, 400 + 10 * z]
        assert out[z, y, x].tolist() == expected


def test_a_tree_reduction_sums_each_group():
    @hg.kernel
    def reduce(a: Global[i32], out: Global[i32]):
        tile = hg.local_array(i32, 8)
        me = get_local_id(0)
        tile[me] = a[get_global_id(0)]
        reach = get_local_size(0) // 2
        while reach > 0:
            hg.barrier()
            if me < reach:
                tile[me] += tile[me + reach]
            reach //= 2
        if me == 0:
            out[get_group_id(0)] = tile[0]

    a, out = np.arange(48, dtype=np.int32) ** 2, np.zeros(6, np.int32)
    hg.emulate(reduce, a, out, global_size=48, local_size=8)
    np.testing.assert_array_equal(out, a.reshape(6, 8).sum(axis=1))


def test_a_work_item_that_returns_or_skips_a_barrier_holds_nobody_up():
    @hg.kernel
    def reverse(out: Global[i32]):
        tile = hg.local_array(i32, 8)
        me = get_local_id(0)
        tile[me] = get_global_id(0)
        if me == 7:
            return
        for _ in range(me):
            hg.barrier()
        hg.barrier()
        out[get_global_id(0)] = tile[7 - me]

    out = np.full(24, -1, np.int32)
    hg.emulate(reverse, out, global_size=24, local_size=8)
    assert out.tolist() == [-1 if i % 8 == 7 else i ^ 7 for i in range(24)]


ATOMICS = {
    hg.atomic_add: operator.add, hg.atomic_sub: operator.sub, hg.atomic_min: min,
    hg.atomic_max: max, hg.atomic_and: operator.and_, hg.atomic_or: operator.or_,
    hg.atomic_xor: operator.xor, hg.atomic_xchg: lambda old, new: new,
}  # fmt: skip


@pytest.mark.parametrize("is_task", [False, True])
@pytest.mark.parametrize("atomic", ATOMICS)
def test_atomics_land_one_by_one_and_give_the_old_value(atomic, is_task):
    @hg.kernel
    def parallel(bins: Global[i32], keys: Global[i32], values: Global[i32]):
        i = get_global_id(0)
        values[i] = atomic(bins, keys[i], values[i])

    @hg.task
    def serial(bins: Global[i32], keys: Global[i32], values: Global[i32]):
        for i in range(len(keys)):
            values[i] = atomic(bins, keys[i], values[i])

    random = np.random.default_rng(2)
    bins, values = (random.integers(-(2**31), 2**31, n, np.int32) for n in (5, 70))
    keys = random.integers(0, 4, 70, np.int32)
    expected_bins, expected_old = bins.tolist(), []
    for key, value in zip(keys, values.tolist(), strict=True):
        expected_old.append(expected_bins[key])
        expected_bins[key] = (ATOMICS[atomic](expected_bins[key], value) + 2**31) % 2**32 - 2**31
    hg.emulate(
        serial if is_task else parallel, bins, keys, values, global_size=None if is_task else 70
    )
    assert (bins.tolist(), values.tolist()) == (expected_bins, expected_old)


def test_a_compare_and_exchange_loop_loses_no_update():
    @hg.kernel
    def total(out: Global[i32]):
        seen = 0
        while True:
            found = hg.atomic_cmpxchg(out, 0, seen, seen + get_global_id(0))
            if found == seen:
                break
            seen = found

    out = np.zeros(1, np.int32)
    hg.emulate(total, out, global_size=200)
    assert out[0] == sum(range(200))


def test_local_atomics_count_for_each_group():
    @hg.kernel
    def histogram(keys: Global[i32], out: Global[i32]):
        bins = hg.local_array(i32, 8)
        bins[get_local_id(0)] = 0
        hg.barrier()
        hg.atomic_add(bins, keys[get_global_id(0)], 1)
        hg.barrier()
        out[get_group_id(0), get_local_id(0)] = bins[get_local_id(0)]

    keys, out = np.random.default_rng(3).integers(0, 8, 40, np.int32), np.zeros((5, 8), np.int32)
    hg.emulate(histogram, keys, out, global_size=40, local_size=8)
    np.testing.assert_array_equal(out, [np.bincount(k, minlength=8) for k in keys.reshape(5, 8)])


@pytest.mark.parametrize("simd", [1, 4, 8])
@pytest.mark.parametrize("along", [0, 1])
def test_sub_groups_see_only_their_active_lanes(simd, along):
    across = 1 - along

    @hg.kernel(local_size=(1, 6, 2) if along else (6, 1, 2))
    def lanes(a: Global[i32], out: Global[i32]):
        x, y, z = get_global_id(along), get_global_id(across), get_global_id(2)
        value = a[z, y, x]
        if value % 3:
            answers = (
                hg.get_sub_group_local_id(), hg.get_sub_group_size(), hg.get_max_sub_group_size(),
                hg.get_sub_group_id(), hg.get_num_sub_groups(),
                hg.sub_group_reduce_add(value), hg.sub_group_reduce_min(value),
                hg.sub_group_reduce_max(value), hg.sub_group_scan_inclusive_add(value),
                hg.sub_group_broadcast(value, 0), hg.sub_group_shuffle(value, value % 7 - 1),
                i32(hg.sub_group_any(value > 30)), i32(hg.sub_group_all(value > 10)),
            )  # fmt: skip
            for k in hg.unroll(range(13)):
                out[z, y, x, k] = answers[k]

    a = np.random.default_rng(4).integers(1, 50, (2, 3, 12), np.int32)
    out = np.zeros((*a.shape, 13), np.int32)
    hg.emulate(lanes, a, out, global_size=(3, 12, 2) if along else (12, 3, 2), simd=simd)
    in_row = -(-6 // simd)
    for z, y, x in np.argwhere(a % 3):
        number, lane = divmod(x % 6, simd)
        members = a[z, y, x // 6 * 6 :][:6][number * simd :][:simd]
        active = {k: value for k, value in enumerate(members) if value % 3}
        values = list(active.values())
        assert out[z, y, x].tolist() == [
            lane, len(members), simd, z * in_row + number, 2 * in_row,
            sum(values), min(values), max(values), sum(v for k, v in active.items() if k <= lane),
            active.get(0, 0), active.get(a[z, y, x] % 7 - 1, 0), max(values) > 30, min(values) > 10,
        ]  # fmt: skip


def test_floats_are_summed_in_lane_order():
    @hg.kernel(simd=8)
    def total(a: Global[f32]):
        a[get_global_id(0)] = hg.sub_group_reduce_add(a[get_global_id(0)])

    a = np.random.default_rng(5).normal(size=64).astype(np.float32)
    expected = a.reshape(8, 8).cumsum(axis=1)[:, -1].repeat(8)
    hg.emulate(total, a, global_size=64, local_size=16)
    np.testing.assert_array_equal(a, expected)
