"""A 64-bit atomic works in two halves, which must agree at every edge of either."""

import itertools

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator
from atomic_bench import UPDATES

from hlsgen.hw.atomic.alu import Alu
from hlsgen.ir.types import I64, U64

HALVES = (0, 1, 2**31 - 1, 2**31, 2**32 - 1)


@pytest.mark.parametrize("element", [I64, U64], ids=str)
def test_carries_and_comparisons_cross_the_halves(element):
    edges = [element.wrap(high << 32 | low) for high in HALVES for low in HALVES]
    alu, m = Alu(element, UPDATES), Module()
    old, value, results = Signal(64), Signal(64), {kind: Signal(64) for kind in UPDATES}
    for kind, result in results.items():
        command = Signal(alu.layout)
        fields = alu.encode(kind, value, expected=~value)
        m.d.comb += [command[name].eq(field) for name, field in fields.items()]
        m.d.comb += result.eq(alu.apply(old, command))

    async def bench(context):
        for before, operand in itertools.product(edges, repeat=2):
            context.set(old, before)
            context.set(value, operand)
            for kind, result in results.items():
                wanted = UPDATES[kind](before, operand, element.wrap(~operand)) % 2**64
                assert context.get(result) == wanted, (kind, before, operand)

    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()
