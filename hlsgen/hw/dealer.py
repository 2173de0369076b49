"""Shares work among compute units."""

from __future__ import annotations

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.counters import track
from hlsgen.hw.fifo import Fifo

_MOST_IN_UNIT = 256


class Dealer(wiring.Component):
    """Gives each token to the next unit that has room. `idle` says that all of them are done.

    A unit raises its bit of `done` once for each token. `i.ready` is a register.
    """

    i: stream.Interface
    o: Any
    done: Signal
    idle: Signal

    def __init__(self, width: int, units: int) -> None:
        port = stream.Signature(width)
        super().__init__(
            {"i": In(port), "o": Out(port).array(units), "done": In(units), "idle": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.waiting = waiting = Fifo(len(self.i.payload), 2)
        wiring.connect(m, wiring.flipped(self.i), waiting.i)
        turn, takers, empty = Signal(len(self.o), init=1), [], []
        for k, unit in enumerate(self.o):
            # From -1, so that the sign means empty and the bit below it means full.
            held = Signal(range(-1, 2 * _MOST_IN_UNIT), init=-1, name=f"held_{k}")
            chosen = turn[k] & (held[-1] | ~held[-2])
            track(m, held, unit.valid & unit.ready, self.done[k])
            m.d.comb += [
                unit.valid.eq(waiting.o.valid & chosen),
                unit.payload.eq(waiting.o.payload),
            ]
            takers.append(chosen & unit.ready)
            empty.append(held[-1])
        m.d.comb += waiting.o.ready.eq(Cat(takers).any())
        with m.If(waiting.o.valid):
            m.d.sync += turn.eq(turn.rotate_left(1))
        m.d.sync += self.idle.eq(Cat(waiting.empty, *empty).all())
        return m
