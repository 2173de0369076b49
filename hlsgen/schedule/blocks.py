"""Lets a token in a ring keep the elements that its next laps will load.

Tokens take turns there, so a work-item that walks along a row would fetch a whole bus word for each
element. With a block of the row to carry round, it fetches each word once.
"""

from __future__ import annotations

from hlsgen.ir import FALSE, Op, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import indices_of
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.directions import WIDEST_STRIDE, dimension_of
from hlsgen.schedule.loop_styles import LoopStyles
from hlsgen.schedule.tokens import TokenBuilder

_MOST_BITS, _MOST_BITS_IN_ALL_LANES = 128, 256


class Block:
    """`carried` goes round the ring, from `initial`. `load` sets its `following` values."""

    def __init__(self, b: TokenBuilder, source: Op, step: int, size: int) -> None:
        self._b, self._source, self._step, self._size = b, source, step, size
        element = source.attr.element
        # An element at one of the other places is always the first that its block is asked for.
        self._kept = range(step, size) if step > 0 else range(size + step)
        self.initial = [FALSE, *(const(element, 0) for _ in self._kept)]
        self.carried = [b.vary(Value(x.type, f"{source.attr.name}_block")) for x in self.initial]
        self.following: list[Value] = []

    def load(self, index: Value, mask: Value) -> tuple[Op, Op, Value]:
        """Gives the request, the response and the element."""
        b, array, size = self._b, self._source.attr, self._size
        known, *held = self.carried
        place = b.apply(oc.AND, index, size - 1)
        inside = (
            b.apply(oc.LE, self._step, place)
            if self._step > 0
            else b.apply(oc.LT, place, self._kept.stop)
        )
        fetch = b.all(mask, b.negate(b.all(known, inside)))
        port = t.Port(array, "load", self._source.span, b.simd, block=size)
        number = b.apply(oc.SHR, index, size.bit_length() - 1)
        request, response = b.request(port, [number, fetch], size)
        elements = list(response.results)
        for k, old in zip(self._kept, held, strict=True):
            elements[k] = b.select(fetch, elements[k], old)
        self.following = [mask, *(elements[k] for k in self._kept)]
        return request, response, b.choose(place, elements)


def choose_blocks(b: TokenBuilder, loops: LoopStyles, loop: Op, fastest: int) -> dict[Op, Block]:
    """For the loads of a loop that is about to become a ring, if the bus could not keep up."""
    nested = any(frame.op.code is t.RING for frame in b.frames)  # so its tokens are out of step
    beats = {
        op: b.simd if not loops.varying.isdisjoint(indices_of(op)) else 1
        for op in loop.regions[0].ops
        if op.code is oc.LOAD
        and op.attr.space is Space.GLOBAL
        and (nested or _has_own_place(loops, op, fastest))
    }
    bits = min(b.options.bus, _MOST_BITS, _MOST_BITS_IN_ALL_LANES // b.simd)
    blocks = {}
    for op in beats if sum(beats.values()) > 1 else ():
        size, step = bits // 8 // op.attr.element.bytes, loops.aliasing.pace(loop, op)
        if step and 2 * abs(step) <= size and beats[op] == b.simd and op.attr not in loops.written:
            blocks[op] = Block(b, op, step, size)
    return blocks


def _has_own_place(loops: LoopStyles, load: Op, fastest: int) -> bool:
    """Whether neighbouring work-items load from places that are far apart."""
    facts = loops.aliasing.facts

    def is_id(value: Value) -> bool:
        return dimension_of(value, facts) == fastest

    *rows, column = loops.aliasing.forms(load)
    pending = [value for form in rows for value in form.terms]
    pending += [x for x, k in column.terms.items() if not is_id(x) or abs(k) > WIDEST_STRIDE]
    seen = set(pending)
    while pending:
        if is_id(value := pending.pop()):
            return True
        op = facts.definition.get(value) or loops.loop_of.get(value)
        sources = op.args if op else []
        pending += set(sources) - seen
        seen.update(sources)
    return False
