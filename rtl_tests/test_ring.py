"""The ring gives every token its laps, keeps groups whole, and retires in order."""

import random
from collections import deque

import cocotb
import pytest
from bench import parameters, run, start
from cocotb.triggers import RisingEdge

from hlsgen.hw.ring import Ring

SLOTS = 64
# A token is its number, and above that the laps that it has left. The bit `last` follows it.
NUMBER, TOKEN = 10, 14


@cocotb.test()
async def ring_bench(dut):
    group, pause = parameters()["group"], parameters()["pause"]
    rng = random.Random(group)
    laps = [count for _ in range(300 // group) for count in [rng.randint(1, 6)] * group]
    await start(
        dut,
        dut.enter_valid,
        dut.enter_payload,
        dut.start_ready,
        dut.lap_valid,
        dut.lap_payload,
        dut.leave_ready,
    )
    body, started = deque([None] * 3), []
    entered = left = cycles = 0
    while left < len(laps):
        # The compiler admits a group only when all of it has room.
        room = entered % group or entered - left <= SLOTS - 2 - group
        offer = entered < len(laps) and bool(room) and rng.random() >= pause
        if offer:
            last = entered % group == group - 1
            token = entered | laps[entered] << NUMBER
            dut.enter_payload.value = token | last << TOKEN | (entered % 256) << TOKEN + 1
        dut.enter_valid.value = offer
        dut.start_ready.value = rng.random() >= pause
        dut.leave_ready.value = rng.random() >= pause
        circling = body.popleft()
        dut.lap_valid.value = circling is not None
        if circling is not None:
            circling -= 1 << NUMBER
            again, number = bool(circling % (1 << TOKEN) >> NUMBER), circling % (1 << NUMBER)
            dut.lap_payload.value = circling | (again | number << 1) << len(dut.start_payload)
        await RisingEdge(dut.clk)
        cycles += 1
        entered += offer and bool(dut.enter_ready.value)
        taken = dut.start_valid.value and dut.start_ready.value
        body.append(int(dut.start_payload.value) if taken else None)
        started += [body[-1] % (1 << NUMBER)] if taken else []
        if dut.leave_valid.value and dut.leave_ready.value:
            assert dut.leave_payload.value == left | (left % 256) << NUMBER
            left += 1
        assert cycles < 10 * sum(laps)
    assert [started.count(number) for number in range(len(laps))] == laps
    for k in range(0, len(started), group):
        assert started[k : k + group] == list(range(started[k], started[k] + group))
    if parameters()["new_first"]:
        assert pause or started[: SLOTS - 2] == list(range(SLOTS - 2))
    # With new ones first, each may cost a cycle more.
    assert pause or cycles <= sum(laps) + 60 + parameters()["new_first"] * len(laps)


@pytest.mark.parametrize(
    ("group", "pause", "new_first"),
    [(1, 0, False), (1, 0.4, False), (5, 0.3, False), (1, 0, True), (1, 0.4, True)],
)
def test_ring_retires_in_order(group, pause, new_first, tmp_path):
    ring = Ring(SLOTS, TOKEN, NUMBER, 8, new_first=new_first)
    run(ring, ring_bench, tmp_path, group=group, pause=pause, new_first=new_first)
