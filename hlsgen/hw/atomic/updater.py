"""The read-modify-write pipeline over one RAM."""

from __future__ import annotations

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.atomic.alu import Alu
from hlsgen.hw.atomic.ram import LATENCY, ForwardingRam
from hlsgen.hw.signals import delayed, delayed_flag


class Updater(wiring.Component):
    """Applies an operation a cycle, and never stalls.

    Four cycles after an operation, `found` is the old value, and bit `reader - 1` of `readers` is
    high; reader 0 is nobody. For a cache, an operation with `fills` takes `fill` as its old value,
    and one with `evicts` gives what the RAM held on `evicted`.
    """

    i: stream.Interface
    fills: Signal
    fill: Signal
    evicts: Signal
    evicted: stream.Interface
    found: Signal
    readers: Signal

    def __init__(self, alu: Alu, address_bits: int, readers: int) -> None:
        self._alu = alu
        bits = alu.layout["operand"].width
        operation = {"address": address_bits, "command": alu.layout, "reader": range(readers + 1)}
        super().__init__(
            {
                "i": In(stream.Signature(data.StructLayout(operation), always_ready=True)),
                "fills": In(1),
                "fill": In(bits),
                "evicts": In(1),
                "evicted": Out(stream.Signature(bits, always_ready=True)),
                "found": Out(bits),
                "readers": Out(readers),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, operation = len(self.found), self.i.payload
        m.submodules.ram = ram = ForwardingRam(bits, len(operation.address))
        m.d.comb += [ram.valid.eq(self.i.valid), ram.address.eq(operation.address)]

        fills, fill = (
            delayed(m, self.fills, "fills", LATENCY),
            delayed(m, self.fill, "fill", LATENCY),
        )
        old = delayed(m, Mux(fills, fill, ram.word), "old")
        command = delayed(m, operation.command, "command", LATENCY + 1)
        m.d.comb += [
            ram.updated.eq(self._alu.apply(old, command)),
            self.found.eq(delayed(m, old, "found")),
            self.evicted.payload.eq(delayed(m, ram.word, "held")),
            self.evicted.valid.eq(
                delayed_flag(m, self.i.valid & self.evicts, "evicts", LATENCY + 1)
            ),
        ]
        valid = delayed_flag(m, self.i.valid, "valid", LATENCY + 1)
        reader = delayed(m, operation.reader, "reader", LATENCY + 1)
        m.d.sync += [bit.eq(valid & (reader == k + 1)) for k, bit in enumerate(self.readers)]
        return m
