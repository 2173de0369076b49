"""The profiler's counters."""

from __future__ import annotations

from collections.abc import Mapping

from amaranth import Module, Signal
from amaranth import Value as Wire

from hlsgen.hw.signals import pieces
from hlsgen.schedule.watching import Counter

_BITS_AT_ONCE = 4


def add_tallies(m: Module, events: Mapping[Counter, Wire], running: Wire) -> list[Wire]:
    """Adds up the set bits of each event, from when `running` rises. Gives the registers' words."""
    stopped, restart = Signal(), Signal()
    m.d.sync += [stopped.eq(~running), restart.eq(stopped & running)]
    words = []
    for counter, event in events.items():
        total = Signal(counter.bits, name=counter.name)
        m.d.sync += total.eq(total + _population(m, event))
        with m.If(restart):
            m.d.sync += total.eq(0)
        words += pieces(total, 32)
    return words


def _population(m: Module, bits: Wire) -> Wire:
    """A tree with a register at each node."""
    if len(bits) <= _BITS_AT_ONCE:
        parts = list(bits)
    else:
        parts = [_population(m, half) for half in pieces(bits, -(-len(bits) // 2))]
    count = Signal(range(len(bits) + 1), name="increment")
    m.d.sync += count.eq(sum(parts))
    return count
