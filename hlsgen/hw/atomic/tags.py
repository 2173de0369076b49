"""The directory of a cache, which runs ahead of its data."""

from __future__ import annotations

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.atomic.ram import ForwardingRam
from hlsgen.hw.memory.stages import offer

PATIENCE_BITS = 8


def scatter(index: Value, line_bits: int) -> Value:
    """Turns an index into its line and tag, and back. Strides of a power of two spread out."""
    line, tag = index[:line_bits], index[line_bits:]
    return Cat(line ^ tag[:line_bits], tag)


class Tags(wiring.Component):
    """Judges a lookup a cycle, four cycles later, and never stalls.

    A lookup with `occupies` puts its element in the line; one without empties the line. `fresh`
    says that the line's entry is left over from before the reset. `verdicts` has an item for each
    lookup that is `judged`, and `victims` has the index of each element that must be written back.

    A fetch may start when at most `patience` of the evictions before it are unconfirmed. By then
    the line's last one is confirmed, and no earlier one can hold a newer value of the element.
    """

    i: stream.Interface
    verdicts: stream.Interface
    victims: stream.Interface

    def __init__(self, index_bits: int, line_bits: int) -> None:
        flags = dict.fromkeys(("fresh", "occupies", "judged", "reads", "writes"), 1)
        lookup = data.StructLayout({"line": line_bits, "tag": index_bits - line_bits} | flags)
        verdict = {"index": index_bits, "patience": PATIENCE_BITS, "fetches": 1, "evicts": 1}
        super().__init__(
            {
                "i": In(stream.Signature(lookup, always_ready=True)),
                "verdicts": Out(stream.Signature(data.StructLayout(verdict), always_ready=True)),
                "victims": Out(stream.Signature(index_bits, always_ready=True)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        shape = self.i.payload.shape()
        line_bits = len(self.i.payload.line)
        # Evictions are numbered. The number wraps, which can only make one look more recent.
        evictions = Signal(max(line_bits, PATIENCE_BITS) + 2)
        # `stamp` is the number of the line's last eviction, if it is `stamped`.
        fields = {"tag": len(self.i.payload.tag), "stamp": len(evictions)}
        entry = data.StructLayout(fields | dict.fromkeys(("occupied", "dirty", "stamped"), 1))
        m.submodules.ram = ram = ForwardingRam(entry.size, line_bits)

        valids = [Signal(name=f"valid_{k}") for k in range(3)]
        asking, reading, updating = (
            Signal(shape, name=name, reset_less=True) for name in ("asking", "reading", "updating")
        )
        m.d.sync += Cat(valids).eq(Cat(self.i.valid, *valids[:-1]))
        m.d.sync += [asking.eq(self.i.payload), reading.eq(asking), updating.eq(reading)]
        m.d.comb += [ram.valid.eq(valids[0]), ram.address.eq(asking.line)]

        old, new = Signal(entry, reset_less=True), Signal(entry)
        m.d.sync += old.eq(ram.word)
        with m.If(reading.fresh):
            m.d.sync += Cat(old.occupied, old.dirty, old.stamped).eq(0)
        hit = old.occupied & updating.occupies & (old.tag == updating.tag)
        evicts = valids[2] & old.dirty & ~hit
        m.d.comb += [
            new.tag.eq(updating.tag),
            new.stamp.eq(Mux(evicts, evictions, old.stamp)),
            new.occupied.eq(updating.occupies),
            new.dirty.eq(updating.occupies & updating.writes | hit & old.dirty),
            new.stamped.eq(old.stamped | evicts),
            ram.updated.eq(new),
        ]
        with m.If(evicts):
            m.d.sync += evictions.eq(evictions + 1)

        judged, fetches, guarded = Signal(), Signal(), Signal()
        since = Signal(len(evictions), reset_less=True)
        index, victim = (Signal(len(self.victims.payload), reset_less=True) for _ in range(2))
        m.d.sync += [
            judged.eq(valids[2] & updating.judged),
            fetches.eq(updating.occupies & updating.reads & ~hit),
            guarded.eq(old.stamped),
            since.eq(evictions + ~old.stamp),
            index.eq(scatter(Cat(updating.line, updating.tag), line_bits)),
            victim.eq(scatter(Cat(updating.line, old.tag), line_bits)),
            self.victims.valid.eq(evicts),
        ]
        waits = fetches & guarded & ~since[PATIENCE_BITS:].any()
        patience = Mux(waits, since, -1)
        offer(m, self.verdicts, judged, index=index, patience=patience, fetches=fetches)
        m.d.comb += self.verdicts.payload.evicts.eq(self.victims.valid)
        m.d.comb += self.victims.payload.eq(victim)
        return m
