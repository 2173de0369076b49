"""A RAM that updates a word every cycle."""

from __future__ import annotations

from amaranth import Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out


class ForwardingRam(wiring.Component):
    """Never stalls, and every update sees all those before it.

    An update gives `valid` and `address`. A cycle later it gets `word`, which is late and needs a
    register. Another cycle later it gives `updated`.
    """

    valid: Signal
    address: Signal
    word: Signal
    updated: Signal

    def __init__(self, width: int, address_bits: int) -> None:
        address = In(max(address_bits, 1))
        super().__init__(
            {"valid": In(1), "address": address, "word": Out(width), "updated": In(width)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # A word that is read as it is written is never used, so synthesis need not guard it.
        m.submodules.ram = ram = memory.Memory(
            shape=len(self.word), depth=1 << len(self.address), init=[], attrs={"no_rw_check": "1"}
        )
        writer, reader = ram.write_port(), ram.read_port()

        # The three updates ahead of this one have not reached the RAM as it reads.
        valid, address, matches = self.valid, self.address, []
        for stage in ("read", "update", "write"):
            later_valid = Signal(name=f"{stage}_valid")
            later_address = Signal(len(address), name=f"{stage}_address", reset_less=True)
            m.d.sync += [later_valid.eq(valid), later_address.eq(address)]
            valid, address = later_valid, later_address
            matches.append(valid & (address == self.address))

        writing = Signal(len(self.word), reset_less=True)
        recent = Signal(len(self.word), reset_less=True)
        from_updated, from_writing, from_recent = Signal(), Signal(), Signal()
        m.d.sync += [writing.eq(self.updated), recent.eq(writing)]
        m.d.sync += [from_updated.eq(matches[0]), from_writing.eq(matches[1])]
        m.d.sync += from_recent.eq(matches[1] | matches[2])
        stored = Mux(from_recent, Mux(from_writing, writing, recent), reader.data)
        m.d.comb += [
            reader.addr.eq(self.address),
            self.word.eq(Mux(from_updated, self.updated, stored)),
            writer.en.eq(valid),
            writer.addr.eq(address),
            writer.data.eq(writing),
        ]
        return m
