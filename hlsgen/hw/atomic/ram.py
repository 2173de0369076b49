"""A RAM that updates a word every cycle."""

from __future__ import annotations

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.signals import delayed, delayed_flag

LATENCY = 2


class ForwardingRam(wiring.Component):
    """Never stalls, and every update sees all those before it.

    An update gives `valid` and `address`. `LATENCY` cycles later it gets `word`, which is late
    and needs a register. One more cycle later it gives `updated`.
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
        attrs = {"no_rw_check": "1"}
        ram: Any = memory.Memory(
            shape=len(self.word), depth=1 << len(self.address), init=[], attrs=attrs
        )
        m.submodules.ram = ram
        writer, reader = ram.write_port(), ram.read_port()

        # The four updates ahead of this one have not reached the RAM as it reads.
        valid: Value = self.valid
        address, same = self.address, []
        for stage in ("read", "forward", "update", "write"):
            valid = delayed_flag(m, valid, f"{stage}_valid")
            address = delayed(m, address, f"{stage}_address")
            same.append(valid & (address == self.address))

        # Block RAM is slow to give its word, so only the older two are merged before a register.
        writing = delayed(m, self.updated, "writing")
        older = Mux(delayed(m, same[2], "same_as_third"), writing, delayed(m, writing, "written"))
        stale = delayed(m, same[2] | same[3], "stale")
        stored = delayed(m, Mux(stale, older, reader.data), "stored")
        newer = Mux(delayed(m, same[1], "same_as_second", LATENCY), writing, stored)
        m.d.comb += [
            reader.addr.eq(self.address),
            self.word.eq(Mux(delayed(m, same[0], "same_as_first", LATENCY), self.updated, newer)),
            writer.en.eq(valid),
            writer.addr.eq(address),
            writer.data.eq(writing),
        ]
        return m
