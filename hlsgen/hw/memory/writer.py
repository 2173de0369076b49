"""Writes bus words for a store unit."""

from __future__ import annotations

from fractions import Fraction

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.axi import ADDRESS_WIDTH
from hlsgen.hw.fifo import Fifo
from hlsgen.hw.memory.bursts import BurstBuilder
from hlsgen.hw.memory.geometry import MAX_BEATS, Geometry, beat_layout, burst_layout
from hlsgen.hw.memory.stages import Stages, offer
from hlsgen.hw.signals import pieces
from hlsgen.schedule.access import TOKENS_IN_FLIGHT
from hlsgen.schedule.depths import LUT_RAM_WORDS, MANY_BEATS


class WordWriter(wiring.Component):
    """Writes the elements of `data` that `mask` names to a `word`, one touch a cycle.

    `active` says that `mask` has a bit set. Successive touches of one word merge into one beat. A
    burst is offered only once all its `beats` are queued. If the store is ordered, each touch that
    is `last` is `confirmed` when `acknowledged` has pulsed for its burst and all older ones.
    `busy` is high until the last burst has been taken. `i.ready` is a register.
    """

    base: Signal
    i: stream.Interface
    bursts: stream.Interface
    beats: stream.Interface
    acknowledged: Signal
    confirmed: stream.Interface
    busy: Signal

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = g = geometry
        touch = {"word": g.word_bits, "active": 1, "data": g.bus_width, "mask": g.lanes, "last": 1}
        super().__init__(
            {
                "base": In(ADDRESS_WIDTH),
                "i": In(stream.Signature(data.StructLayout(touch))),
                "bursts": Out(stream.Signature(burst_layout(g))),
                "beats": Out(stream.Signature(beat_layout(g.bus_width, g.element_bits))),
                "acknowledged": In(1),
                "confirmed": Out(stream.Signature(0)),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        g = self._geometry
        depth = LUT_RAM_WORDS if g.words_per_request <= Fraction(1, 4) else MANY_BEATS
        builder = BurstBuilder(g, is_store=True, max_beats=min(MAX_BEATS, depth // 2))
        beats = Fifo(self.beats.payload.shape(), depth)
        m.submodules.builder, m.submodules.queue = builder, beats

        go, touch = self.i.ready, self.i.payload
        m.d.comb += [
            builder.base.eq(self.base),
            builder.enable.eq(go),
            builder.valid.eq(self.i.valid),
            builder.active.eq(touch.active),
            builder.word.eq(touch.word),
            self.busy.eq(builder.judged | builder.open | self.bursts.valid),
        ]
        wiring.connect(m, builder.bursts, wiring.flipped(self.bursts))
        wiring.connect(m, beats.o, wiring.flipped(self.beats))
        elements, mask, last = Stages(m, self.i.valid, go).step(
            elements=touch.data, mask=Mux(self.i.valid, touch.mask, 0), last=touch.last
        )

        # The open burst's newest beat. It is queued when it is known whether another follows.
        merged = Signal(g.bus_width, reset_less=True)
        merged_mask = Signal(g.lanes, reset_less=True)
        lanes = zip(pieces(merged, g.element_bits), pieces(elements, g.element_bits), strict=True)
        for lane, (old, new) in enumerate(lanes):
            with m.If(go & mask[lane]):
                m.d.sync += old.eq(new)
        with m.If(go):
            m.d.sync += merged_mask.eq(mask | Mux(builder.fresh, 0, merged_mask))
        complete = builder.closes | (builder.open & builder.fresh)
        offer(m, beats.i, go & complete, data=merged, mask=merged_mask, last=builder.closes)

        room = builder.ready_next & beats.ready_next
        if g.ordered:
            touches = Fifo(data.StructLayout({"opens": 1, "last": 1}), TOKENS_IN_FLIGHT)
            m.submodules.touches = touches
            offer(m, touches.i, go & builder.judged, opens=builder.opens, last=last)
            self._confirm(m, touches.o)
            room &= touches.ready_next
        m.d.sync += go.eq(room)
        return m

    def _confirm(self, m: Module, touches: stream.Interface) -> None:
        """A touch that opened a burst waits for its response, and holds up those that joined it."""
        m.submodules.responses = responses = Fifo(0, 2 * TOKENS_IN_FLIGHT)
        m.submodules.finished = finished = Fifo(0, 2)
        landed = responses.o.valid | ~touches.payload.opens
        m.d.comb += [
            responses.i.valid.eq(self.acknowledged),
            responses.o.ready.eq(touches.valid & touches.payload.opens & finished.i.ready),
            touches.ready.eq(landed & finished.i.ready),
            finished.i.valid.eq(touches.valid & landed & touches.payload.last),
        ]
        wiring.connect(m, finished.o, wiring.flipped(self.confirmed))
