import numpy as np
import pytest
from amaranth.back import rtlil

import hlsgen as hg
from hlsgen import Global, get_global_id, get_local_id, i32, u8

from .checking import check, ints, run_small, zeros


def test_a_large_group_keeps_a_loaded_value_over_a_barrier():
    @hg.kernel(local_size=320)
    def keep(x: Global[i32], out: Global[i32]):
        tile, me = hg.local_array(i32, 320), get_local_id(0)
        tile[me] = me
        mine = x[me]
        hg.barrier()
        out[me] = mine + tile[319 - me]

    x, out = ints(320), zeros(320)
    run_small(keep, x, out, global_size=320)
    np.testing.assert_array_equal(out, x + np.arange(320)[::-1])


def test_an_atomic_before_a_barrier_does_not_hold_up_its_group():
    @hg.kernel(local_size=32)
    def count(total: Global[i32], out: Global[i32]):
        tile, me = hg.local_array(i32, 32), get_local_id(0)
        tile[me] = me
        hg.atomic_add(total, 0, 1)
        hg.barrier()
        out[get_global_id(0)] = tile[31 - me]

    total, out = zeros(1), zeros(64)
    run_small(count, total, out, global_size=64)
    assert total[0] == 64
    np.testing.assert_array_equal(out, np.tile(np.arange(32)[::-1], 2))


def test_an_endless_loop_that_is_skipped_holds_nothing_up():
    def spin(n: i32, out: Global[i32]):
        if n < 0:
            while True:
                out[1] = 1
        out[0] = 7

    check(spin, 1, zeros(2), bus_width=32, latency=4)


def test_a_local_load_that_one_lane_never_needs():
    @hg.kernel(local_size=4)
    def neighbour(out: Global[i32]):
        tile, me = hg.local_array(i32, 4), get_local_id(0)
        tile[me] = me
        hg.barrier()
        out[me] = tile[3 - me] if hg.get_sub_group_local_id() > 0 else 9

    out = zeros(4)
    run_small(neighbour, out, global_size=4)
    np.testing.assert_array_equal(out, 9)


@pytest.mark.parametrize("decorate, size", [(hg.task, None), (hg.kernel, 1)])
def test_an_assert_faults_before_the_endless_loop_that_it_guards(decorate, size):
    def remainder(table: Global[i32], x: i32, y: i32, out: Global[i32]):
        offset = table[table[0]]
        assert y > 0
        while x > 0:
            x -= y
        out[0] = x + offset

    with pytest.raises(hg.KernelFault, match="y > 0"):
        run_small(decorate(remainder), zeros(1), 5, 0, zeros(1), global_size=size)


def test_one_line_checked_hundreds_of_times():
    @hg.task
    def differs(n: i32):
        for k in hg.unroll(range(400)):
            assert n != k

    run_small(differs, 400)
    with pytest.raises(hg.KernelFault, match="n != k"):
        run_small(differs, 3)


def test_an_inner_loop_starts_from_an_outer_value_that_all_lanes_share():
    def ramps(rows: Global[i32], steps: Global[i32], n: i32, out: Global[i32]):
        i = get_global_id(0)
        base = 0
        for row in range(rows[i]):
            level = base
            for k in range(n):
                out[i, row, k] = level
                level += steps[k]
            base += 3

    rows = np.array([1, 3, 0, 2, 3], np.int32)
    check(ramps, rows, ints(2), 2, zeros((5, 3, 2)), global_size=5, simd=2, bus_width=32, latency=4)


def test_a_copy_of_a_value_that_changes_slowly_and_seldom():
    def lagging(x: Global[i32], out: Global[i32]):
        state, before = 3, 0
        for i in range(len(x)):
            out[i] = before
            if x[i] > 50:
                state = state * state + x[i]
            before = state

    check(lagging, ints(20), zeros(20), bus_width=32, latency=4)


def test_atomics_count_the_dimensions_that_a_fixed_local_size_leaves_out():
    @hg.kernel(local_size=2)
    def census(total: Global[i32]):
        hg.atomic_add(total, 0, 1)

    total = zeros(1)
    run_small(census, total, global_size=(4, 3, 2))
    assert total[0] == 24


def test_dozens_of_stores_share_one_port():
    def scatter(start: i32, out: Global[i32]):
        table = hg.private_array(i32, 64)
        for k in hg.unroll(range(40)):
            table[(start + k) & 63] = k * k
        for k in range(40):
            out[k] = table[(start + k) & 63]

    check(scatter, 50, zeros(40), bus_width=32, latency=4)


def test_one_element_is_loaded_under_hundreds_of_conditions():
    def pick(key: i32, a: Global[u8], out: Global[u8]):
        found = 0
        for k in hg.unroll(range(400)):
            found |= a[0] if key == k else 0
        out[0] = found

    check(pick, 399, np.uint8([5]), np.uint8([3]), bus_width=32, latency=4, bounds_check=False)


def test_an_array_may_have_the_name_of_a_cache_s_unit():
    @hg.kernel
    def count(h: Global[i32], h_2_fill: Global[i32]):
        hg.atomic_add(h, h_2_fill[get_global_id(0)], 1)

    rtlil.convert(hg.compile(count, bus_width=32).component)
