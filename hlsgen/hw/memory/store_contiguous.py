"""Turns stores of neighbouring elements into touches of words."""

from __future__ import annotations

import dataclasses

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.utils import ceil_log2

from hlsgen.hw.fifo import Fifo
from hlsgen.hw.memory.geometry import Geometry
from hlsgen.hw.memory.scanner import Scanner
from hlsgen.hw.memory.stages import Stages, offer
from hlsgen.hw.signals import pieces, wire


def store_contiguous(
    m: Module, g: Geometry, request: stream.Interface, touches: stream.Interface
) -> Value:
    """Takes a cycle for each word's worth of elements with one active. Returns `busy`."""
    if g.step is not None and g.step < 0 and g.span > 1 and g.offset_bits:
        return _store_mirrored(m, g, request, touches)
    size = min(g.count, g.lanes)
    # The elements are laid out once, in the power of two that holds them, and repeated over a word.
    period = g.element_bits << ceil_log2(size)
    ready = Signal()
    stages, word, offset, mask, elements, last, busy = _cut(m, g, request, ready)
    elements = Cat(elements, C(0, period - len(elements)))

    if size <= g.alignment:
        word, active, mask, elements, last = stages.step(
            word=word,
            active=mask.any(),
            mask=(mask << Cat(C(0, range(g.alignment)), offset))[: g.lanes],
            elements=elements,
            last=last,
        )
        repeated = elements.replicate(g.bus_width // period)
        offer(
            m, touches, stages.valid, word=word, active=active, mask=mask, data=repeated, last=last
        )
        m.d.comb += ready.eq(touches.ready)
        return busy | stages.busy

    word, offset, mask, elements, last, active = stages.step(
        word=word, offset=offset, mask=mask, elements=elements, last=last, active=mask.any()
    )
    expected = Signal(g.word_bits, reset_less=True)
    with m.If(stages.moving & active):
        m.d.sync += expected.eq(word + 1)
    jumps = active & (word != expected)
    for level in range(g.offset_bits):
        distance = g.alignment << level
        mask = Mux(offset[level], mask.shift_left(distance), mask)
        elements = Mux(
            offset[level], elements.rotate_left(distance * g.element_bits % period), elements
        )
        if level % 2 or level == g.offset_bits - 1:
            word, offset, mask, elements, last, jumps = stages.step(
                word=word, offset=offset, mask=mask, elements=elements, last=last, jumps=jumps
            )

    low, high = mask[: g.lanes], mask[g.lanes :]
    fields = {"word": word, "elements": elements, "low": low, "high": high, "last": last}
    fields |= {"jumps": jumps, "any_low": low.any(), "any_high": high.any()}
    placed = Fifo(data.StructLayout({name: len(value) for name, value in fields.items()}), 2)
    m.submodules.placed = placed
    offer(m, placed.i, stages.valid, **fields)
    m.d.comb += ready.eq(placed.i.ready)
    return busy | stages.busy | _carry_over(m, g, placed.o, touches)


def _store_mirrored(
    m: Module, g: Geometry, request: stream.Interface, touches: stream.Interface
) -> Value:
    """A stream that goes down is one that goes up, with every index complemented."""
    padding = -g.count % g.alignment
    mirror = dataclasses.replace(g, count=g.count + padding, step=None)
    layout = data.StructLayout(mirror.request | {"data": mirror.count * g.element_bits})
    upward = stream.Signature(layout).create(path=("upward",))
    asked = request.payload
    start = ~(Cat(asked.offsets, asked.words) + (mirror.count // g.alignment - 1))
    start = wire(m, start, "start")
    offer(m, upward, request.valid, offsets=start, words=start[g.offset_bits :])
    m.d.comb += [
        upward.payload.mask[padding:].eq(asked.mask[::-1]),
        upward.payload.data[padding * g.element_bits :].eq(_reversed(asked.data, g.element_bits)),
        request.ready.eq(upward.ready),
    ]

    placed = stream.Signature(touches.payload.shape()).create(path=("mirrored",))
    touch = placed.payload
    offer(m, touches, placed.valid, word=~touch.word, active=touch.active, last=touch.last)
    m.d.comb += [
        touches.payload.mask.eq(touch.mask[::-1]),
        touches.payload.data.eq(_reversed(touch.data, g.element_bits)),
        placed.ready.eq(touches.ready),
    ]
    return store_contiguous(m, mirror, upward, placed)


def _reversed(elements: Value, element_bits: int) -> Value:
    return Cat(pieces(elements, element_bits)[::-1])


def _cut(
    m: Module, g: Geometry, request: stream.Interface, ready: Value
) -> tuple[Stages, Value, Value, Value, Value, Value, Value]:
    """Pieces of at most a word: their stages, word, offset, mask, elements, `last`, and `busy`."""
    asked = request.payload
    word, offset = Value.cast(asked.words), Value.cast(asked.offsets)
    if g.count <= g.lanes:
        m.d.comb += request.ready.eq(ready)
        return Stages(m, request.valid, ready), word, offset, asked.mask, asked.data, C(1), C(0)

    masks, words = pieces(asked.mask, g.lanes), pieces(asked.data, g.bus_width)
    masks[-1] = Cat(masks[-1], C(0, -g.count % g.lanes))
    common = data.StructLayout({"word": g.word_bits, "offset": g.offset_bits})
    m.submodules.scanner = scanner = Scanner(len(masks), g.lanes + g.bus_width, common)
    items = Cat(Cat(piece) for piece in zip(masks, words, strict=True))
    wanted = Cat(mask.any() for mask in masks)
    offer(m, scanner.i, request.valid, wanted=wanted, items=items, common=Cat(word, offset))
    m.d.comb += [request.ready.eq(scanner.i.ready), scanner.o.ready.eq(ready)]
    pick = scanner.o.payload
    stages = Stages(m, scanner.o.valid, ready)
    word, offset, item, last = stages.step(
        word=(pick.common.word + pick.position)[: g.word_bits],
        offset=pick.common.offset,
        item=pick.item,
        last=pick.last,
    )
    return stages, word, offset, item[: g.lanes], item[g.lanes :], last, scanner.busy


def _carry_over(
    m: Module, g: Geometry, placed: stream.Interface, touches: stream.Interface
) -> Value:
    """Writes the part of a piece that spills into the next word along with the next piece.

    The part goes by itself if no piece comes, or one that `jumps` elsewhere. Returns `busy`.
    """
    piece = placed.payload
    elements = wire(m, piece.elements.replicate(g.bus_width // len(piece.elements)), "elements")
    carrying = Signal()
    ended = Signal()
    carried_word = Signal(g.word_bits, reset_less=True)
    carried_mask = Signal(len(piece.high))
    carried = Signal(len(piece.high) * g.element_bits, reset_less=True)
    fits = ~(carrying & piece.jumps)
    takes = placed.valid & fits
    m.d.comb += placed.ready.eq(touches.ready & fits)
    with m.If(touches.ready):
        m.d.sync += [
            carrying.eq(takes & piece.any_high),
            carried_mask.eq(Mux(takes, piece.high, 0)),
        ]
        m.d.sync += [carried_word.eq(piece.word + 1), carried.eq(elements)]
        # A request is over only when its spill is written, so the next touch says that it is.
        m.d.sync += ended.eq(takes & piece.last & g.ordered)

    mask = wire(m, Mux(takes, piece.low, 0), "low")
    merged = pieces(elements, g.element_bits)
    for lane, spilled in enumerate(pieces(carried, g.element_bits)):
        merged[lane] = Mux(mask[lane], merged[lane], spilled)
    stages = Stages(m, placed.valid | carrying | ended, touches.ready)
    pending = stages.valid
    word, active, mask, elements, last = stages.step(
        word=Mux(carrying, carried_word, piece.word),
        active=carrying | (takes & piece.any_low),
        mask=mask | carried_mask,
        elements=Cat(merged),
        last=ended,
    )
    offer(m, touches, stages.valid, word=word, active=active, mask=mask, data=elements, last=last)
    return pending | stages.busy
