"""Turns requests for neighbouring elements into touches of words, and words into responses."""

from __future__ import annotations

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream

from hlsgen.hw.memory.geometry import Geometry
from hlsgen.hw.memory.reader import WordReader
from hlsgen.hw.memory.scanner import Scanner
from hlsgen.hw.memory.stages import Stages, offer
from hlsgen.hw.signals import pieces, wire


def load_within_word(
    m: Module, g: Geometry, request: stream.Interface, response: stream.Interface
) -> WordReader:
    """For requests that cannot straddle two words."""
    reader = WordReader(g, g.offset_bits)
    asked, answer = request.payload, reader.o.payload
    offer(m, reader.i, request.valid, word=asked.words, active=asked.mask.any(), tag=asked.offsets)
    m.d.comb += [request.ready.eq(reader.i.ready), reader.o.ready.eq(response.ready)]
    _respond(m, g, Stages(m, reader.o.valid, response.ready), answer.data, answer.tag, response)
    return reader


def load_window(
    m: Module, g: Geometry, request: stream.Interface, response: stream.Interface
) -> WordReader:
    """For requests that span several words.

    The words of the last request stay in a window of slots. The next one slides the window, and
    takes a cycle for each word that is still missing.
    """
    slides = _slides(g)
    common = data.StructLayout({"word": g.word_bits, "offset": g.offset_bits, "slide": len(slides)})
    m.submodules.scanner = scanner = Scanner(g.span, 0, common)
    pick = scanner.o.payload
    tag = {"fills": 1, "slot": len(pick.position), "slide": len(slides)}
    reader = WordReader(g, data.StructLayout(tag | {"offset": g.offset_bits, "last": 1}))
    _find_missing(m, g, request, scanner.i, reader.issued if g.ordered else C(0))

    stages = Stages(m, scanner.o.valid, reader.i.ready)
    slide = pick.common.slide & pick.first.replicate(len(slides))
    word, active, tags = stages.step(
        word=(pick.common.word + pick.position)[: g.word_bits],
        active=pick.active,
        tag=Cat(pick.active, pick.position, slide, pick.common.offset, pick.last),
    )
    offer(m, reader.i, stages.valid, word=word, active=active, tag=tags)
    m.d.comb += [scanner.o.ready.eq(reader.i.ready), reader.o.ready.eq(response.ready)]
    _fill_window(m, g, reader.o, response)
    return reader


def _fill_window(
    m: Module, g: Geometry, answers: stream.Interface, response: stream.Interface
) -> None:
    # The controls are decoded a stage ahead, since each of them drives a whole word.
    tag = answers.payload.tag
    stages = Stages(m, answers.valid & tag.last, response.ready)
    word, fills, slides, offset = stages.step(
        word=answers.payload.data,
        fills=((answers.valid & tag.fills) << tag.slot)[: g.span],
        slides=tag.slide & answers.valid.replicate(len(tag.slide)),
        offset=tag.offset,
    )
    slots = [Signal(g.bus_width, name=f"slot_{k}", reset_less=True) for k in range(g.span)]
    for k, slot in enumerate(slots):
        value, changes = word, fills[k]
        for distance, slides_so in zip(_slides(g), slides, strict=True):
            if 0 <= k + distance < g.span:
                value = Mux(slides_so & ~fills[k], slots[k + distance], value)
                changes |= slides_so
        with m.If(response.ready & changes):
            m.d.sync += slot.eq(value)
    (offset,) = stages.step(offset=offset)
    _respond(m, g, stages, Cat(slots), offset, response)


def _slides(g: Geometry) -> list[int]:
    """The distances, in words, that the window can slide. After any other move it is refilled."""
    steps = [g.step] if g.step else [1, g.count]
    distances = {words for step in steps for words in (step // g.lanes, -(-step // g.lanes))}
    return sorted(distance for distance in distances if 0 < abs(distance) < g.span)


def _find_missing(
    m: Module, g: Geometry, request: stream.Interface, missing: stream.Interface, forget: Value
) -> None:
    """Works out how each request slides the window, and which slots it must then fill."""
    stages = Stages(m, request.valid, missing.ready)
    m.d.comb += request.ready.eq(missing.ready)
    asked = request.payload
    word, offset, mask = Value.cast(asked.words), Value.cast(asked.offsets), asked.mask

    # The mask is cut into pieces of a word. In each, the same elements spill into the next word.
    shift = Cat(C(0, range(g.alignment)), offset)
    next_word = C(-1, g.lanes).as_unsigned().shift_left(g.lanes)
    spills = wire(m, (next_word >> shift)[: min(g.lanes, g.count)], "spills")
    if len(spills) > 8 and len(offset):
        word, offset, mask, spills = stages.step(word=word, offset=offset, mask=mask, spills=spills)
    stay = Cat((piece & ~spills).any() for piece in pieces(mask, g.lanes))
    spill = Cat((piece & spills).any() for piece in pieces(mask, g.lanes))
    word, offset, needed, active = stages.step(
        word=word, offset=offset, needed=(stay | Cat(0, spill))[: g.span], active=mask.any()
    )

    distances = [0, *_slides(g)]
    expected = [Signal(g.word_bits, name="expected", reset_less=True) for _ in distances]
    with m.If(stages.moving & active):
        m.d.sync += [at.eq(word + by) for at, by in zip(expected, distances, strict=True)]
    moved: Value = Cat(word == at for at in expected)
    word, offset, needed, active, moved = stages.step(
        word=word, offset=offset, needed=needed, active=active, moved=moved
    )

    filled = Signal(g.span)
    kept: Value = C(0, g.span)
    for distance, moved_so in zip(distances, moved, strict=True):
        kept |= Mux(moved_so, filled.shift_right(distance)[: g.span], 0)
    with m.If(forget):
        m.d.sync += filled.eq(0)
    with m.Elif(stages.moving & active):
        m.d.sync += filled.eq(kept | needed)
    common = Cat(word, offset, Mux(active, moved, 0)[1:])
    offer(m, missing, stages.valid, wanted=needed & ~kept, common=common)


def _respond(
    m: Module, g: Geometry, stages: Stages, words: Value, offset: Value, response: stream.Interface
) -> None:
    unit = g.alignment * g.element_bits
    elements, cycles = stages.shift_down(words, offset, unit, g.count * g.element_bits)
    stages.advance(cycles)
    m.d.comb += [response.valid.eq(stages.valid), response.payload.eq(elements)]
