"""What a loop says about its counter, and about the carried values that move with it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Set

from hlsgen.ir import I32, Const, Value
from hlsgen.ir import opcodes as oc
from hlsgen.passes.facts import Bounds, Facts
from hlsgen.passes.linear import Linear, Linearizer
from hlsgen.passes.rewriter import Loop

# A smaller offset cannot wrap an index around, nor a smaller pace within the iterations in flight.
SMALL = 1 << 16
_DEEPEST = 6  # selects between a cursor and its next value


class Counters:
    def __init__(self, facts: Facts, linear: Linearizer) -> None:
        self._facts, self._linear = facts, linear

    def spacing(self, value: Value) -> int:
        """A number that divides `value`."""
        if loop := self._counted_by(value):
            start, _, step = loop.range
            if isinstance(start, Const) and isinstance(step, Const):
                return math.gcd(start.raw, step.raw)
        return 1 << self._facts.zeros(value)

    def from_loop_ends(self, form: Linear, changing: Set[Value]) -> Iterator[Bounds]:
        """Ranges of `form`, each with a counter as its distance from an end of its loop.

        In `for i in range(k + 1, n)` that shows `i - k` to be 1 or more.
        """
        bounds = self._facts.bounds
        for counter, factor in form.terms.items():
            loop = self._counted_by(counter)
            if not loop or not isinstance(step := loop.range[2], Const):
                continue
            sign, (start, stop, _) = 1 if step.raw > 0 else -1, loop.range
            length = max(1, *(sign * (b - a) for a in bounds(start) for b in bounds(stop)))
            for end, gaps in ((start, (0, length - 1)), (stop, (-1, -length))):
                if changing.isdisjoint((anchor := self._linear(end)).terms):
                    at_end = form + (anchor - Linear({counter: 1})) * factor
                    low, high = at_end.bounds(self._facts)
                    away = [factor * sign * gap for gap in gaps]
                    yield low + min(away), high + max(away)

    def _counted_by(self, value: Value) -> Loop | None:
        op = self._facts.definition.get(value)
        return Loop(op) if op and op.code is oc.FOR and value is Loop(op).counter else None

    def steps(self, loop: Loop, form: Linear) -> dict[Value, int]:
        """The terms of `form` that count up or down in `loop`, with their steps."""
        steps = {}
        for value in form.terms:
            if value is loop.counter and isinstance(loop.range[2], Const):
                steps[value] = loop.range[2].raw
            elif value in loop.carried and value.type.bits >= 32:
                added = self._facts.operands(loop.following[loop.carried.index(value)], oc.ADD)
                if added and added[0] is value and isinstance(added[1], Const):
                    steps[value] = self._linear(added[1]).offset
        return steps

    def trails(self, loop: Loop, behind: Linear, ahead: Linear, inner: Set[Value]) -> bool:
        """Whether `behind` is a cursor that never reaches a later `ahead`, which is the counter.

        So it is in `a[kept] = a[i]`, where `kept` grows by 0 or 1 in each iteration. `inner` are
        the values that change in the loop.
        """
        cursors, counters = (form.only(inner.__contains__).terms for form in (behind, ahead))
        if not loop.counter or counters != {loop.counter: 1} or list(cursors.values()) != [1]:
            return False
        (cursor,), (start, _, step) = cursors, loop.range
        if cursor not in loop.carried or cursor.type != I32 or loop.counter.type != I32:
            return False
        position = loop.carried.index(cursor)
        lead = behind - ahead + Linear({cursor: -1, loop.counter: 1})
        lead += self._linear(loop.initial[position]) - self._linear(start)
        growth = self._growth(loop.following[position], cursor)
        return (
            isinstance(step, Const)
            and growth is not None
            and 0 <= growth[0] <= growth[1] <= step.raw
            and not lead.terms
            and -SMALL < lead.offset < step.raw
            and self._facts.bounds(start)[0] >= 0
        )

    def _growth(self, value: Value, cursor: Value, depth: int = 0) -> Bounds | None:
        """The range of `value - cursor`, through sums and selects."""
        form = self._linear(value)
        selects = [x for x in form.terms if self._facts.operands(x, oc.SELECT) and x.type == I32]
        origins = [cursor] if cursor in form.terms else selects
        if len(origins) != 1 or form.terms[origins[0]] != 1 or depth > _DEEPEST:
            return None
        low, high = (form - Linear({origins[0]: 1})).bounds(self._facts)
        if origins[0] is cursor:
            return low, high
        sides = self._facts.definition[origins[0]].args[1:]
        first, second = (self._growth(side, cursor, depth + 1) for side in sides)
        if not first or not second:
            return None
        return low + min(first[0], second[0]), high + max(first[1], second[1])
