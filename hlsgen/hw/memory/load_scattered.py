"""Turns requests with an index for each element into touches of words, and words into responses."""

from __future__ import annotations

from amaranth import C, Cat, Module, Mux, Signal
from amaranth.lib import data, stream

from hlsgen.hw.memory.geometry import Geometry
from hlsgen.hw.memory.reader import WordReader
from hlsgen.hw.memory.runs import joins_previous
from hlsgen.hw.memory.scanner import Scanner
from hlsgen.hw.memory.stages import Stages, offer
from hlsgen.hw.signals import pieces


def load_scattered(
    m: Module, g: Geometry, request: stream.Interface, response: stream.Interface
) -> WordReader:
    """Takes a cycle for each run of neighbours in one word.

    A first run in the word that the request before ended in takes no cycle, unless the load is
    ordered.
    """
    offsets_layout = data.ArrayLayout(g.offset_bits, g.count)
    m.submodules.scanner = scanner = Scanner(g.count, g.word_bits, offsets_layout)
    pick = scanner.o.payload
    tag = {"position": len(pick.position), "first": 1, "last": 1, "offsets": offsets_layout}
    reader = WordReader(g, data.StructLayout(tag))

    asked = request.payload
    final_word = Signal(g.word_bits, reset_less=True)
    final_active = Signal()
    with m.If(request.valid & request.ready):
        m.d.sync += [final_word.eq(asked.words[-1]), final_active.eq(asked.mask[-1])]
    mask = Cat(C(0) if g.ordered else final_active, asked.mask)
    heads = asked.mask & ~joins_previous([final_word, *asked.words], mask)
    stages = Stages(m, request.valid, scanner.i.ready)
    heads, words, offsets = stages.step(heads=heads, words=asked.words, offsets=asked.offsets)
    offer(m, scanner.i, stages.valid, wanted=heads, items=words, common=offsets)

    stages = Stages(m, scanner.o.valid, reader.i.ready)
    word, active, tags = stages.step(
        word=pick.item,
        active=pick.active,
        tag=Cat(pick.position, pick.first, pick.last, pick.common),
    )
    offer(m, reader.i, stages.valid, word=word, active=active, tag=tags)
    m.d.comb += [request.ready.eq(scanner.i.ready), scanner.o.ready.eq(reader.i.ready)]
    _collect(m, g, reader.o, response)
    return reader


def _collect(m: Module, g: Geometry, answers: stream.Interface, response: stream.Interface) -> None:
    """A word goes to every element from the head of its run on; later runs overwrite theirs.

    The elements before the first head belong to the word before.
    """
    m.d.comb += answers.ready.eq(response.ready)
    tag = answers.payload.tag
    before_head = ~(C(-1, g.count).as_unsigned() << tag.position)[: g.count]
    stages = Stages(m, answers.valid, response.ready)
    word, offsets, from_older, writes, last = stages.step(
        word=answers.payload.data,
        offsets=tag.offsets,
        from_older=C(0, g.count) if g.ordered else before_head,
        writes=Mux(answers.valid, ~before_head | tag.first.replicate(g.count), 0),
        last=tag.last,
    )
    older = Signal(g.bus_width, reset_less=True)
    with m.If(stages.moving):
        m.d.sync += older.eq(word)

    both = Cat(word, older)
    chosen = []
    for k in range(g.count):
        place = Cat(offsets[k * g.offset_bits :][: g.offset_bits], from_older[k])
        element, cycles = stages.shift_down(both, place, g.element_bits, g.element_bits)
        chosen.append(element)
    writes, last = stages.delay(writes, "writes", cycles), stages.delay(last, "last", cycles)
    stages.advance(cycles)

    elements = Signal(g.count * g.element_bits, reset_less=True)
    for k, element in enumerate(pieces(elements, g.element_bits)):
        with m.If(response.ready & writes[k]):
            m.d.sync += element.eq(chosen[k])
    (last,) = stages.step(last=last)
    m.d.comb += [response.valid.eq(stages.valid & last), response.payload.eq(elements)]
