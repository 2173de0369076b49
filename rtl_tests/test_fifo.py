"""The FIFO keeps its order, its capacity, its rate and its promises."""

import random
from collections import deque

import cocotb
import pytest
from bench import parameters, run, start
from cocotb.triggers import ClockCycles, RisingEdge

from hlsgen.hw.fifo import _TAPS, Fifo


@cocotb.test()
async def queue_bench(dut):
    width, depth, latency = (parameters()[name] for name in ("width", "depth", "latency"))
    rng = random.Random(depth)
    inside = deque()
    promised = False
    await start(dut, dut.i_valid, dut.o_ready, *([dut.i_payload] if width else []))

    async def traffic(cycles, push_chance, pop_chance):
        nonlocal promised
        popped = 0
        for _ in range(cycles):
            item = rng.getrandbits(width)
            dut.i_valid.value = push = rng.random() < push_chance
            dut.o_ready.value = pop = rng.random() < pop_chance
            if width:
                dut.i_payload.value = item
            await RisingEdge(dut.clk)
            assert dut.empty.value == (not inside)
            assert dut.i_ready.value or not promised
            promised = bool(dut.ready_next.value)
            if pop and dut.o_valid.value:
                assert inside.popleft() == (dut.o_payload.value if width else 0)
                popped += 1
            if push and dut.i_ready.value:
                inside.append(item)
        return popped

    assert await traffic(50, 1, 1) == 50 - latency
    await traffic(depth + 10, 1, 0)
    assert len(inside) >= depth
    assert await traffic(50, 1, 1) == 50
    for push_chance, pop_chance in ((0.5, 0.5), (0.9, 0.5), (0.3, 0.9), (0, 1)):
        await traffic(depth + 100, push_chance, pop_chance)
    assert not inside


@pytest.mark.parametrize(
    ("width", "depth", "latency"),
    [(8, 2, 1), (0, 2, 1), (8, 3, 2), (8, 16, 2), (8, 17, 2), (0, 64, 2), (8, 33, 3), (8, 256, 3)],
)
def test_fifo_keeps_order_at_full_rate(width, depth, latency, tmp_path):
    run(Fifo(width, depth), queue_bench, tmp_path, width=width, depth=depth, latency=latency)


@cocotb.test()
async def deep_bench(dut):
    await start(dut, dut.i_valid, dut.o_ready)
    dut.i_valid.value = 1
    await ClockCycles(dut.clk, 40)
    dut.i_valid.value, dut.o_ready.value = 0, 1
    popped = 0
    for _ in range(50):
        await RisingEdge(dut.clk)
        popped += int(dut.o_valid.value)
    assert popped == 40 and dut.empty.value


def test_a_fifo_may_be_deeper_than_any_table_of_taps(tmp_path):
    run(Fifo(0, 2 << max(_TAPS)), deep_bench, tmp_path)


@pytest.mark.parametrize("bits", _TAPS)
def test_a_pointer_visits_all_places_but_one(bits):
    taps, pointer, seen = sum(1 << tap for tap in _TAPS[bits]), 0, set()
    while pointer not in seen:
        seen.add(pointer)
        pointer = (2 * pointer + 1 - (pointer & taps).bit_count() % 2) % 2**bits
    assert (pointer, len(seen)) == (0, 2**bits - 1)
