"""The directory of a cache, which runs ahead of its data."""

from __future__ import annotations

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.atomic.ram import LATENCY, ForwardingRam
from hlsgen.hw.memory.stages import offer
from hlsgen.hw.signals import delayed, delayed_flag, pieces

PATIENCE_BITS = 8
_HINT_BITS = 4  # how much of its last victim's tag a line remembers


def scatter(index: Value, line_bits: int) -> Value:
    """Turns an index into its line and tag, and back. Strides of a power of two spread out."""
    line, tag = index[:line_bits], index[line_bits:]
    return Cat(line ^ tag[:line_bits], tag)


class Tags(wiring.Component):
    """Judges a lookup a cycle, five cycles later, and never stalls.

    A lookup with `occupies` puts its element in the line; one without empties the line. `fresh`
    says that the line's entry is left over from before the reset. `verdicts` has an item for each
    lookup that is `judged`, and `victims` has the index of each element that must be written back.

    A fetch that `waits` may start when at most `patience` of the evictions before it are
    unconfirmed, and any other when fewer than `2 ** PATIENCE_BITS` are. Those that may have been of
    its own element are then confirmed.
    """

    i: stream.Interface
    verdicts: stream.Interface
    victims: stream.Interface

    def __init__(self, index_bits: int, line_bits: int) -> None:
        flags = dict.fromkeys(("fresh", "occupies", "judged", "reads", "writes"), 1)
        lookup = data.StructLayout({"line": line_bits, "tag": index_bits - line_bits} | flags)
        verdict = {"index": index_bits, "patience": PATIENCE_BITS}
        verdict |= dict.fromkeys(("waits", "fetches", "evicts"), 1)
        super().__init__(
            {
                "i": In(stream.Signature(lookup, always_ready=True)),
                "verdicts": Out(stream.Signature(data.StructLayout(verdict), always_ready=True)),
                "victims": Out(stream.Signature(index_bits, always_ready=True)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line_bits, tag_bits = len(self.i.payload.line), len(self.i.payload.tag)
        # Evictions are numbered. The number wraps, which can only make one look more recent.
        evictions = Signal(max(line_bits, PATIENCE_BITS) + 2)
        stamp = data.StructLayout({"number": len(evictions), "valid": 1})
        history = {"last": stamp, "earlier": stamp, "hint": _HINT_BITS}
        entry = data.StructLayout({"tag": tag_bits, "occupied": 1, "dirty": 1, **history})
        m.submodules.ram = ram = ForwardingRam(entry.size, line_bits)

        asking = delayed(m, self.i.payload, "asking")
        m.d.comb += ram.valid.eq(delayed_flag(m, self.i.valid, "asking_valid"))
        m.d.comb += ram.address.eq(asking.line)
        reading = delayed(m, asking, "reading", LATENCY)
        old: Any = Signal(entry, reset_less=True)
        m.d.sync += old.eq(ram.word)
        with m.If(reading.fresh):
            m.d.sync += Cat(old.occupied, old.dirty, old.last.valid, old.earlier.valid).eq(0)

        valid, lookup = (
            delayed_flag(m, ram.valid, "valid", LATENCY + 1),
            delayed(m, reading, "lookup"),
        )
        # Most of the comparison is done a cycle early, outside the loop through `old`.
        differences = pieces(data.View(entry, ram.word).tag ^ reading.tag, 8)
        differs = delayed(m, Cat(piece.any() for piece in differences), "differs")
        hit = old.occupied & lookup.occupies & ~differs.any()
        evicts = valid & old.dirty & ~hit
        new: Any = Signal(entry)
        m.d.comb += [
            new.tag.eq(lookup.tag),
            new.occupied.eq(lookup.occupies),
            new.dirty.eq(lookup.occupies & lookup.writes | hit & old.dirty),
            new.last.eq(Mux(evicts, Cat(evictions, 1), old.last)),
            new.earlier.eq(Mux(evicts, old.last, old.earlier)),
            new.hint.eq(Mux(evicts, _hint(old.tag), old.hint)),
            ram.updated.eq(new),
        ]
        with m.If(evicts):
            m.d.sync += evictions.eq(evictions + 1)

        # The newest eviction that may have been of this element, and how many came after it.
        suspect = Mux(old.hint == _hint(lookup.tag), old.last, old.earlier)
        suspect = delayed(m, data.View(stamp, suspect), "suspect")
        since = (delayed(m, evictions, "evictions_before") + ~suspect.number)[: len(evictions)]
        fetches = delayed(m, lookup.occupies & lookup.reads & ~hit, "fetches")
        waits = fetches & suspect.valid & ~since[PATIENCE_BITS:].any()
        index, victim = (scatter(Cat(lookup.line, tag), line_bits) for tag in (lookup.tag, old.tag))
        m.d.sync += self.victims.valid.eq(evicts)
        m.d.comb += self.victims.payload.eq(delayed(m, victim, "victim"))
        offer(
            m,
            self.verdicts,
            delayed_flag(m, valid & lookup.judged, "judged"),
            index=delayed(m, index, "index"),
            waits=waits,
            patience=since,
            fetches=fetches,
            evicts=self.victims.valid,
        )
        return m


def _hint(tag: Value) -> Value:
    return tag[:_HINT_BITS] ^ tag[_HINT_BITS:][:_HINT_BITS]
