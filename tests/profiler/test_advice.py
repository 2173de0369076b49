import numpy as np
import pytest

import hlsgen as hg
from examples.vector_add import vector_add
from hlsgen import Global, get_global_id, get_local_id, i32
from tests.report.kernels import rows

from .planted import numbers
from .test_profile import run


def test_each_pattern_of_access_gets_its_own_advice():
    @hg.kernel(simd=4)
    def patterns(a: Global[i32], b: Global[i32], c: Global[i32], out: Global[i32]):
        x, y = get_global_id(0), get_global_id(1)
        out[y, x] = a[x, y] + b[8 * x] + c[b[x]]

    square = numbers(256).reshape(16, 16)
    args = square, numbers(128, 128), numbers(128), square.copy()
    profile = run(patterns, args, {"global_size": (16, 16)}, profile=True).profile
    advice = {site.array: site.advice for site in profile.notable}
    assert "the slow way round" in advice["a"]
    assert "moves by 8 elements" in advice["b"]
    assert "jumps about" in advice["c"]


def test_a_recurrence_names_the_lines_of_its_update_alone():
    @hg.task
    def mix(a: Global[i32], out: Global[i32]):
        state = 1
        for i in range(len(a)):
            value = a[i] * 7
            square = state * state
            out[i] = square * value
            state = square + value

    loop = run(mix, (numbers(300), numbers(300)), {}, profile=True).profile.bottleneck
    assert f"the update on lines {loop.line + 2}, {loop.line + 4}," in loop.advice


def test_loops_that_take_turns_keep_the_pipeline_busy():
    @hg.task
    def passes(out: Global[i32]):
        first, second = hg.local_array(i32, 256), hg.local_array(i32, 256)
        for i in range(256):
            first[i] = i
        for i in range(256):
            second[i] = first[255 - i]
        for i in range(256):
            out[i] = second[255 - i]

    profile = run(passes, (numbers(256),), {}, profile=True).profile
    assert max(site.occupancy for site in profile.sites) < 0.5
    assert "`hg.unroll`" in profile.verdict()[0]


def test_an_atomic_is_blamed_for_the_loads_and_stores_that_it_slows():
    @hg.kernel(simd=4, local_size=64)
    def count(a: Global[i32], out: Global[i32]):
        counts, x = hg.local_array(i32, 64), get_local_id(0)
        counts[x] = 0
        hg.barrier()
        hg.atomic_add(counts, a[get_global_id(0)] & 63, 1)
        hg.barrier()
        out[get_global_id(0)] = counts[x]

    profile = run(count, (numbers(256), numbers(256)), {"global_size": 256}, profile=True).profile
    (blamed,) = profile.notable
    assert blamed.kind == "atomic"
    assert "cache" not in blamed.advice


def test_a_rare_store_costs_no_more_than_its_own_writes():
    @hg.task
    def stores(a: Global[i32], out: Global[i32]):
        table = hg.local_array(i32, 256)
        for i in range(len(a)):
            value = a[i]
            table[i & 255], table[value & 255] = 1, 2
            if value < 20:
                table[value] = 3
        out[0] = table[a[0] & 255]

    a = numbers(400)
    profile = run(stores, (a, numbers(1)), {}, profile=True).profile
    (rare,) = (site for site in profile.sites if site.source == "table[value] = 3")
    assert rare.stall_cycles <= (a < 20).sum() < profile.bottleneck.stall_cycles / 10


def test_loads_that_wait_in_turn_bear_the_whole_cost_of_a_narrow_bus():
    a = numbers(768)
    args, sizes = (a, a, a.copy()), {"global_size": len(a)}
    profile = run(vector_add, args, sizes, profile=True, bus_width=32).profile
    assert [site.cause for site in profile.notable] == ["a full bus"] * 2
    assert sum(site.stall_cycles for site in profile.notable) == pytest.approx(len(a), rel=0.05)


def test_a_load_that_keeps_a_block_uses_all_of_its_beats():
    a = numbers(256).reshape(16, 16)
    profile = run(rows, (a, a, numbers(16)), {"global_size": 16}, profile=True).profile
    loads = [site for site in profile.sites if site.kind == "load"]
    assert [(x.beats, x.useful_bytes_per_beat, x.lane_use) for x in loads] == [(64, 16, 1)] * 2


def test_a_busy_loop_is_named_before_the_barrier_that_waits_for_it():
    @hg.kernel(local_size=32)
    def uneven(trips: Global[i32], out: Global[i32]):
        totals, x, total = hg.local_array(i32, 32), get_local_id(0), 0
        for k in range(trips[get_global_id(0)]):
            total += k ^ x
        totals[x] = total
        hg.barrier()
        out[get_global_id(0)] = totals[31 - x]

    trips = np.where(np.arange(128) % 32, 1, 200).astype(np.int32)
    profile = run(uneven, (trips, numbers(128)), {"global_size": 128}, profile=True).profile
    assert profile.bottleneck.kind == "loop"
    assert f"the loop at {profile.bottleneck.where}" in profile.verdict()[0]


def test_a_ring_right_after_a_groups_gate_shares_no_blame_with_the_barrier():
    @hg.kernel(local_size=8)
    def steps(n: i32, out: Global[i32]):
        trail, me = hg.local_array(i32, (8, 64)), get_local_id(0)
        x = n if me == 0 else 2
        while x > 1:
            x -= 1 + (x * x & 1)
            trail[me, x & 63] = x
        hg.barrier()
        out[get_global_id(0)] = trail[7 - me, 1]

    profile = run(steps, (40, numbers(128)), {"global_size": 128}, profile=True).profile
    assert [site.kind for site in profile.notable] == ["loop"]


def test_an_inner_ring_with_too_few_work_items_is_blamed():
    @hg.kernel
    def nest(n: i32, out: Global[i32]):
        x = get_global_id(0)
        for _ in range(n):
            for k in range(n):
                x = x * x + k
            x *= x
        out[get_global_id(0)] = x

    profile = run(nest, (12, numbers(2)), {"global_size": 2}, profile=True).profile
    inner = profile.bottleneck
    assert (inner.source, inner.cause) == ("for k in range(n):", "too few work-items in the loop")
    assert inner.stall_cycles == pytest.approx(profile.cycles - inner.tokens, rel=0.3)
