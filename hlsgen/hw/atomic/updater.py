"""The read-modify-write pipeline over one RAM."""

from __future__ import annotations

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.atomic.alu import Alu
from hlsgen.hw.atomic.ram import ForwardingRam


class Updater(wiring.Component):
    """Applies an operation a cycle, and never stalls.

    Three cycles after an operation, `found` is the old value, and bit `reader - 1` of `readers` is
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

        reading = Signal(operation.shape(), reset_less=True)
        fill = Signal(bits, reset_less=True)
        valid, fills, evicts = Signal(), Signal(), Signal()
        m.d.sync += [reading.eq(operation), fill.eq(self.fill), fills.eq(self.fills)]
        m.d.sync += [valid.eq(self.i.valid), evicts.eq(self.i.valid & self.evicts)]

        command = Signal(self._alu.layout, reset_less=True)
        old, held, found = (Signal(bits, name=n, reset_less=True) for n in ("old", "held", "found"))
        reader = Signal(len(operation.reader))
        m.d.sync += [command.eq(reading.command), reader.eq(Mux(valid, reading.reader, 0))]
        m.d.sync += [old.eq(Mux(fills, fill, ram.word)), held.eq(ram.word), found.eq(old)]
        m.d.sync += self.evicted.valid.eq(evicts)
        m.d.sync += [bit.eq(reader == k + 1) for k, bit in enumerate(self.readers)]
        m.d.comb += ram.updated.eq(self._alu.apply(old, command))
        m.d.comb += [self.evicted.payload.eq(held), self.found.eq(found)]
        return m
