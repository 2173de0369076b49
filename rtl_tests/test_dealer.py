"""The dealer gives each token to one unit, evenly, and knows when all are done."""

import random

import cocotb
import pytest
from bench import parameters, run, start
from cocotb.triggers import RisingEdge

from hlsgen.hw.dealer import Dealer

UNITS, TOKENS = 3, 120


@cocotb.test()
async def dealer_bench(dut):
    pause, rng = parameters()["pause"], random.Random(1)
    ports = [
        [getattr(dut, f"o_{k}_{name}") for name in ("valid", "ready", "payload")]
        for k in range(UNITS)
    ]
    await start(dut, dut.i_valid, dut.i_payload, dut.done, *(ready for _, ready, _ in ports))
    dealt, held = [[] for _ in ports], [0] * UNITS
    sent = finished = unfinished_for = 0
    for _ in range(TOKENS * (8 if pause else 1) + 10):
        dut.i_valid.value = offer = sent < TOKENS and rng.random() >= pause
        dut.i_payload.value = sent
        ends = [count > 0 and rng.random() >= pause for count in held]
        dut.done.value = sum(end << k for k, end in enumerate(ends))
        for _, ready, _ in ports:
            ready.value = rng.random() >= pause
        await RisingEdge(dut.clk)
        unfinished_for = unfinished_for + 1 if finished < sent else 0
        assert unfinished_for < 2 or not dut.idle.value
        sent += offer and bool(dut.i_ready.value)
        finished += sum(ends)
        for k, (valid, ready, payload) in enumerate(ports):
            held[k] -= ends[k]
            if valid.value and ready.value:
                dealt[k].append(int(payload.value))
                held[k] += 1
    assert sorted(token for tokens in dealt for token in tokens) == list(range(TOKENS))
    assert min(map(len, dealt)) >= (TOKENS // UNITS) * (0.6 if pause else 1)
    assert dut.idle.value


@pytest.mark.parametrize("pause", [0, 0.5])
def test_dealer_shares_tokens_evenly(pause, tmp_path):
    run(Dealer(8, UNITS), dealer_bench, tmp_path, pause=pause)
