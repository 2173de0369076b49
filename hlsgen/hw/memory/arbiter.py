"""Shares an address channel, and the write data that goes with it, among units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring

from hlsgen.hw.fifo import Fifo
from hlsgen.hw.signals import choose

_RADIX = 4
BURSTS_AHEAD_OF_DATA = 16


@dataclass(frozen=True)
class Source:
    """Bursts, and for writes their beats. `holding` says that an arbiter has one in a queue."""

    bursts: stream.Interface
    beats: stream.Interface | None
    holding: Value


def arbitrate(m: Module, sources: Sequence[Source], name: str) -> Source:
    """Merges `sources` in a tree of round robins, which passes a burst and a beat every cycle.

    Beats come in the order of their bursts. The merged `bursts` may change while they wait, so a
    register has to take them.
    """
    if len(sources) == 1:
        return sources[0]
    if len(sources) > _RADIX:
        # Branches of equal size give every unit an equal share, as nearly as a tree can.
        leaves = _RADIX
        while leaves * _RADIX < len(sources):
            leaves *= _RADIX
        branches = -(-len(sources) // leaves)
        bounds = [k * len(sources) // branches for k in range(branches + 1)]
        sources = [
            _branch(m, sources[first:end], f"{name}_{k}")
            for k, (first, end) in enumerate(pairwise(bounds))
        ]

    # The turn is a register. It moves on as a burst leaves, so waiting sources follow with no gap.
    turn = Signal(range(len(sources)), name=f"{name}_turn")
    bursts = _select(m, [source.bursts for source in sources], turn, name)
    following: Value = turn
    for k in range(len(sources)):
        choice: Value = C(k, len(turn))
        for distance in reversed(range(1, len(sources))):
            other = (k + distance) % len(sources)
            choice = Mux(sources[other].bursts.valid, other, choice)
        following = Mux(turn == k, choice, following)
    with m.If(bursts.ready):
        m.d.sync += turn.eq(following)

    holding = Cat(source.holding for source in sources).any()
    beats = [source.beats for source in sources if source.beats is not None]
    if not beats:
        return Source(bursts, None, holding)

    m.submodules[f"{name}_order"] = order = Fifo(len(turn), BURSTS_AHEAD_OF_DATA)
    m.submodules[f"{name}_beats"] = queue = Fifo(beats[0].payload.shape(), 2)
    noted = _gated(m, bursts, order.i.ready, f"{name}_noted")
    m.d.comb += [order.i.valid.eq(bursts.valid & noted.ready), order.i.payload.eq(turn)]
    due = pace_beats(m, _select(m, beats, order.o.payload, f"{name}_beat"), order.o, f"{name}_due")
    wiring.connect(m, due, queue.i)
    return Source(noted, queue.o, holding)


def pace_beats(
    m: Module, beats: stream.Interface, permits: stream.Interface, name: str
) -> stream.Interface:
    """Lets the beats of one burst pass for each item of `permits`."""
    due = _gated(m, beats, permits.valid, name)
    m.d.comb += permits.ready.eq(beats.valid & beats.payload.last & due.ready)
    return due


def _gated(m: Module, source: stream.Interface, allowed: Value, name: str) -> stream.Interface:
    gated = stream.Signature(source.payload.shape()).create(path=(name,))
    m.d.comb += [gated.valid.eq(source.valid & allowed), source.ready.eq(gated.ready & allowed)]
    m.d.comb += gated.payload.eq(source.payload)
    return gated


def _select(
    m: Module, streams: list[stream.Interface], which: Value, name: str
) -> stream.Interface:
    chosen = stream.Signature(streams[0].payload.shape()).create(path=(name,))
    options = [Cat(source.valid, source.payload) for source in streams]
    m.d.comb += Cat(chosen.valid, chosen.payload).eq(choose(which, options))
    m.d.comb += [source.ready.eq(chosen.ready & (which == k)) for k, source in enumerate(streams)]
    return chosen


def _branch(m: Module, sources: Sequence[Source], name: str) -> Source:
    source = arbitrate(m, sources, name)
    m.submodules[f"{name}_bursts"] = queue = Fifo(source.bursts.payload.shape(), 2)
    wiring.connect(m, source.bursts, queue.i)
    return Source(queue.o, source.beats, source.holding | queue.o.valid)
