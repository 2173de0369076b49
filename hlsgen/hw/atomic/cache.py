"""A global array under atomics, behind a write-back cache."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from hlsgen.hw.atomic.shared import AtomicMemory
from hlsgen.hw.atomic.tags import PATIENCE_BITS, Tags, scatter
from hlsgen.hw.atomic.updater import Updater
from hlsgen.hw.axi import ADDRESS_WIDTH
from hlsgen.hw.fifo import Fifo
from hlsgen.hw.memory.stages import offer
from hlsgen.hw.memory.units import INDEX_WIDTH
from hlsgen.ir import Type
from hlsgen.schedule.atomics import AtomicSite
from hlsgen.schedule.depths import CACHE_IN_FLIGHT, LUT_RAM_DEPTH

_DEEP_READERS = 4  # more sites that return values keep their queues out of block RAM
_EVICTED_DEPTH = 16  # more than can still arrive after the store unit has stalled


class GlobalAtomics(AtomicMemory):
    """A direct-mapped cache of `lines` elements, a power of two, that serves a lane a cycle.

    Misses overlap, and take no cycle of their own. `load` and `store` have the streams of the units
    for `cache_accesses`. The cache is empty after a reset. `flush` rises once all requests are
    answered, and stays high; `flushed` then says that memory has acknowledged every change.
    """

    load: Any
    store: Any
    flush: Signal
    flushed: Signal

    def __init__(self, sites: Sequence[AtomicSite], element: Type, lines: int) -> None:
        self._line_bits = exact_log2(lines)
        self._index_bits = ADDRESS_WIDTH - exact_log2(element.bytes)
        elements = data.ArrayLayout(element.bits, 1)
        where = {"index": data.ArrayLayout(INDEX_WIDTH, 1), "mask": 1}
        members = {
            "load": _unit(data.StructLayout(where), "response", elements),
            "store": _unit(data.StructLayout(where | {"data": elements}), "confirmed", 0),
            "flush": In(1),
            "flushed": Out(1),
        }
        super().__init__(sites, element, INDEX_WIDTH, members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.tags = tags = Tags(self._index_bits, self._line_bits)
        m.submodules.updater = updater = Updater(self._alu, self._line_bits, self._readers)
        in_flight = CACHE_IN_FLIGHT if self._readers <= _DEEP_READERS else LUT_RAM_DEPTH
        (operations,) = self._serve_sites(m, [updater], self._index_bits, in_flight)

        # The room in `waiting` stands for room in each queue that the tags feed.
        m.submodules.waiting = waiting = Fifo(updater.i.payload.shape(), CACHE_IN_FLIGHT)
        swept = self._admit(m, operations, tags.i, waiting.i)
        verdicts, confirmed = self._fetch(m, _queued(m, "verdicts", tags.verdicts, CACHE_IN_FLIGHT))
        victims = _queued(m, "victims", tags.victims, 2 * CACHE_IN_FLIGHT)
        stalled = self._write_back(m, victims, updater.evicted)

        fill, verdict = self.load.response, verdicts.payload
        due = verdicts.valid & ~stalled  # an operation is in `waiting` long before its verdict
        starts = due & (fill.valid | ~verdict.fetches)
        m.d.comb += [
            updater.i.valid.eq(starts),
            updater.i.payload.eq(waiting.o.payload),
            updater.fills.eq(verdict.fetches),
            updater.fill.eq(fill.payload),
            updater.evicts.eq(verdict.evicts),
            waiting.o.ready.eq(starts),
            verdicts.ready.eq(starts),
            fill.ready.eq(due & verdict.fetches),
        ]
        m.d.sync += self.flushed.eq(swept & waiting.empty & confirmed)
        return m

    def _admit(
        self,
        m: Module,
        operations: stream.Interface,
        lookups: stream.Interface,
        waiting: stream.Interface,
    ) -> Value:
        """Feeds the tags, and empties every line on `flush`. Returns whether that is done.

        Lines come into use from 0 up as they are needed, so a small array pays for no more.
        """
        bits = self._line_bits
        m.submodules.arrivals = arrivals = Fifo(operations.payload.shape(), 2)
        wiring.connect(m, operations, arrivals.i)
        m.d.comb += arrivals.i.payload.address.eq(scatter(operations.payload.address, bits))
        head = arrivals.o.payload
        line, tag = head.address[:bits], head.address[bits:]

        used, swept, flushing = Signal(bits + 1), Signal(bits + 1), Signal()
        fresh, beyond = ~_exceeds(used, line), _exceeds(line, used)
        moves = arrivals.o.valid & waiting.ready
        sweeps = flushing & waiting.ready & (swept != used)
        m.d.sync += flushing.eq(self.flush & ~operations.valid & ~arrivals.o.valid)
        with m.If(moves & fresh):
            m.d.sync += used.eq(used + 1)
        with m.If(sweeps):
            m.d.sync += swept.eq(swept + 1)

        judged = sweeps | (moves & ~beyond)
        address = Mux(flushing, swept, line)
        m.d.comb += arrivals.o.ready.eq(waiting.ready & ~beyond)
        reader = Mux(flushing, 0, head.reader)
        offer(m, waiting, judged, address=address, command=head.command, reader=reader)
        offer(
            m,
            lookups,
            sweeps | moves,
            line=Mux(flushing, swept, Mux(fresh, used, line)),
            tag=tag,
            fresh=~flushing & fresh,
            occupies=~flushing & ~beyond,
            judged=judged,
            reads=head.reads,
            writes=head.writes,
        )
        return flushing & (swept == used)

    def _fetch(self, m: Module, verdicts: stream.Interface) -> tuple[stream.Interface, Value]:
        """Asks for missing elements. Returns the verdicts, and whether all is written back."""
        layout = data.StructLayout({"fetches": 1, "evicts": 1})
        m.submodules.fetched = fetched = Fifo(layout, CACHE_IN_FLIGHT)
        verdict, request = verdicts.payload, self.load.request
        unconfirmed = Signal(PATIENCE_BITS + 1)
        waited = Signal()
        safe = ~unconfirmed[-1] & (waited | ~verdict.waits)
        passes = verdicts.valid & safe & (request.ready | ~verdict.fetches)
        offer(m, request, verdicts.valid & safe & verdict.fetches, index=verdict["index"], mask=1)
        offer(m, fetched.i, passes, fetches=verdict.fetches, evicts=verdict.evicts)
        m.d.comb += [verdicts.ready.eq(passes), self.store.confirmed.ready.eq(1)]
        m.d.sync += waited.eq(verdicts.valid & ~passes & ~_exceeds(unconfirmed, verdict.patience))

        confirms = Signal()
        m.d.sync += confirms.eq(self.store.confirmed.valid)
        with m.If(passes & verdict.evicts):
            m.d.sync += unconfirmed.eq(unconfirmed + ~confirms)
        with m.Else():
            m.d.sync += unconfirmed.eq(unconfirmed - confirms)
        return fetched.o, unconfirmed == 0

    def _write_back(self, m: Module, victims: stream.Interface, evicted: stream.Interface) -> Value:
        """Stores each evicted value at its victim's index. Returns whether the updater waits."""
        values = _queued(m, "evicted", evicted, _EVICTED_DEPTH)
        request = self.store.request
        offer(m, request, values.valid, index=victims.payload, mask=1, data=values.payload)
        m.d.comb += [values.ready.eq(request.ready), victims.ready.eq(values.valid & request.ready)]
        stalled = Signal()
        m.d.sync += stalled.eq(values.valid & ~request.ready)
        return stalled


def _exceeds(a: Value, b: Value) -> Value:
    """On a carry chain. Yosys makes a slow row of LUTs out of a short comparison."""
    return (b - a)[-1]


def _unit(request: ShapeLike, name: str, answer: ShapeLike) -> wiring.Member:
    streams = {"request": Out(stream.Signature(request)), name: In(stream.Signature(answer))}
    return Out(wiring.Signature(streams))


def _queued(m: Module, name: str, source: stream.Interface, depth: int) -> stream.Interface:
    """Queues a stream that cannot wait. The caller sees to it that `depth` is enough."""
    m.submodules[name] = queue = Fifo(source.payload.shape(), depth)
    m.d.comb += [queue.i.valid.eq(source.valid), Value.cast(queue.i.payload).eq(source.payload)]
    return queue.o
