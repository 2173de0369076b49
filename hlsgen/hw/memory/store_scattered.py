"""Turns stores with an index for each element into touches of words."""

from __future__ import annotations

from functools import reduce

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream

from hlsgen.hw.memory.geometry import Geometry
from hlsgen.hw.memory.runs import joins_previous
from hlsgen.hw.memory.scanner import Scanner
from hlsgen.hw.memory.stages import Stages, offer
from hlsgen.hw.signals import pieces

_MERGED_AT_ONCE = 4


def store_scattered(
    m: Module, g: Geometry, request: stream.Interface, touches: stream.Interface
) -> Value:
    """Takes a cycle for each run of neighbours in one word. Returns `busy`."""
    asked = request.payload
    fields = {"mask": asked.mask, "offsets": Value.cast(asked.offsets), "data": asked.data}
    common = data.StructLayout({name: len(value) for name, value in fields.items()})
    m.submodules.scanner = scanner = Scanner(g.count, g.word_bits, common)
    front = Stages(m, request.valid, scanner.i.ready)
    tails, words, rest = front.step(
        tails=asked.mask & ~Cat(joins_previous(list(asked.words), asked.mask), 0),
        words=asked.words,
        rest=Cat(fields.values()),
    )
    offer(m, scanner.i, front.valid, wanted=tails, items=words, common=rest)
    m.d.comb += [request.ready.eq(scanner.i.ready), scanner.o.ready.eq(touches.ready)]

    # A run is the active elements after the last run's tail, up to its own.
    pick = scanner.o.payload
    stages = Stages(m, scanner.o.valid, touches.ready)
    reached = ~(C(-2, g.count).as_unsigned() << pick.position)[: g.count]
    written = Signal(g.count)
    with m.If(stages.moving):
        m.d.sync += written.eq(Mux(pick.last, 0, reached))
    header, run, offsets, elements = stages.step(
        header=Cat(pick.active, pick.last, pick.item),
        run=pick.common.mask & reached & ~written,
        offsets=pick.common.offsets,
        elements=pick.common.data,
    )

    # Each element is a word of its own, with one lane set. A tree merges them, later over earlier.
    masks: Value = Cat(
        run[k] << offsets[k * g.offset_bits :][: g.offset_bits] for k in range(g.count)
    )
    header, masks, elements = stages.step(header=header, masks=masks, elements=elements)
    parts = [
        (mask, [element] * g.lanes)
        for mask, element in zip(
            pieces(masks, g.lanes), pieces(elements, g.element_bits), strict=True
        )
    ]
    while len(parts) > 1:
        groups = [parts[k : k + _MERGED_AT_ONCE] for k in range(0, len(parts), _MERGED_AT_ONCE)]
        (header,) = stages.step(header=header)
        parts = [
            (
                stages.delay(mask, "mask", 1),
                pieces(stages.delay(Cat(lanes), "word", 1), g.element_bits),
            )
            for mask, lanes in (reduce(_overlay, group) for group in groups)
        ]
    mask, lanes = parts[0]
    offer(m, touches, stages.valid, active=header[0], last=header[1], word=header[2:], mask=mask)
    m.d.comb += touches.payload.data.eq(Cat(lanes))
    return front.busy | scanner.busy | stages.busy


def _overlay(
    earlier: tuple[Value, list[Value]], later: tuple[Value, list[Value]]
) -> tuple[Value, list[Value]]:
    lanes = zip(later[0], later[1], earlier[1], strict=True)
    return earlier[0] | later[0], [Mux(covers, new, old) for covers, new, old in lanes]
