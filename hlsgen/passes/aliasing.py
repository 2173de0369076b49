"""Whether two accesses of one work-item can touch the same element, and how far apart."""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence, Set
from dataclasses import dataclass

from hlsgen.ir import I32, Array, Const, Op, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import array_of, indices_of
from hlsgen.passes.facts import Bounds, Facts
from hlsgen.passes.linear import Linear, Linearizer
from hlsgen.passes.rewriter import Loop

# An index that moves by less than this cannot wrap around within the iterations in flight.
_SLOW = 1 << 16
_DEEPEST = 6  # selects between a cursor and its next value

Place = tuple[Hashable, tuple[int, ...]]  # the terms of an access's indices, and their offsets


@dataclass(frozen=True)
class Distance:
    """The fewest iterations between two accesses that conflict."""

    least: int = 1
    exact: bool = False  # they conflict at this distance always, and at no other


class Aliasing:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.linear = Linearizer(facts)
        self._forms: dict[Op, list[Linear]] = {}
        self._inner: dict[Op, set[Value]] = {}
        self._places: dict[Op, Place] = {}
        self._distances: dict[Hashable, Distance | None] = {}

    def forms(self, access: Op) -> list[Linear]:
        if access not in self._forms:
            self._forms[access] = [self.linear(index) for index in indices_of(access)]
        return self._forms[access]

    def place(self, access: Op) -> Place:
        if access not in self._places:
            forms = self.forms(access)
            terms = tuple(frozenset(form.terms.items()) for form in forms)
            self._places[access] = terms, tuple(form.offset for form in forms)
        return self._places[access]

    def inner_values(self, loop: Op) -> set[Value]:
        if loop not in self._inner:
            self._inner[loop] = Loop(loop).inner_values()
        return self._inner[loop]

    def classes(self, accesses: Sequence[Op], changing: Container[Value]) -> dict[Op, Hashable]:
        """Accesses of different classes never meet while only `changing` values change.

        It spares comparing all pairs of an unrolled loop, whose copies differ in their remainders.
        """
        by_array: dict[Array, list[Op]] = defaultdict(list)
        for access in accesses:
            by_array[array_of(access)].append(access)
        classes: dict[Op, Hashable] = {}
        for array, own in by_array.items():
            periods = [
                self._period(forms, changing) for forms in zip(*map(self.forms, own), strict=True)
            ]
            for access in own:
                offsets = self.place(access)[1]
                classes[access] = array, *map(operator.mod, offsets, periods)
        return classes

    def _period(self, forms: Sequence[Linear], changing: Container[Value]) -> int:
        """A number that divides whatever two of `forms` differ by, apart from their offsets."""
        fixed = forms[0].only(lambda value: value not in changing)
        period, may_wrap = 0, False
        for form in forms:
            rest = form - fixed
            period = math.gcd(period, *(k * self._spacing(x) for x, k in rest.terms.items()))
            low, high = Linear(rest.terms).bounds(self.facts)
            may_wrap |= low < 0 or high > I32.max or abs(form.offset) >= _SLOW
        return math.gcd(period, 1 << 32) if may_wrap or not period else period

    def _spacing(self, value: Value) -> int:
        """A number that divides `value`."""
        if loop := self._counted_by(value):
            start, _, step = loop.range
            if isinstance(start, Const) and isinstance(step, Const):
                return math.gcd(start.raw, step.raw)
        return 1 << self.facts.zeros(value)

    def same_place(self, first: Op, second: Op) -> bool:
        return array_of(first) is array_of(second) and self.forms(first) == self.forms(second)

    def may_overlap(self, first: Op, second: Op) -> bool:
        """Whether their indices can be equal within one iteration of every loop around both."""
        for one, other in zip(self.forms(first), self.forms(second), strict=True):
            if one.terms == other.terms:
                if one.offset != other.offset:
                    return False
            elif not self._may_be_zero(one - other):
                return False
        return True

    def _may_be_zero(self, form: Linear, changing: Set[Value] = frozenset()) -> bool:
        """`changing` values may differ between the two accesses whose indices `form` subtracts."""
        spacing = min((abs(k) & -abs(k) for k in form.terms.values()), default=1)
        ranges = [form.bounds(self.facts), *self._from_loop_ends(form, changing)]
        return form.offset % spacing == 0 and all(b >> 32 >= -(-a >> 32) for a, b in ranges)

    def _from_loop_ends(self, form: Linear, changing: Set[Value]) -> Iterator[Bounds]:
        """Ranges of `form`, each with a counter as its distance from an end of its loop.

        In `for i in range(k + 1, n)` that shows `i - k` to be 1 or more.
        """
        bounds = self.facts.bounds
        for counter, factor in form.terms.items():
            loop = self._counted_by(counter)
            if not loop or not isinstance(step := loop.range[2], Const):
                continue
            sign, (start, stop, _) = 1 if step.raw > 0 else -1, loop.range
            length = max(1, *(sign * (b - a) for a in bounds(start) for b in bounds(stop)))
            for end, gaps in ((start, (0, length - 1)), (stop, (-1, -length))):
                if changing.isdisjoint((anchor := self.linear(end)).terms):
                    low, high = (form + (anchor - Linear({counter: 1})) * factor).bounds(self.facts)
                    away = [factor * sign * gap for gap in gaps]
                    yield low + min(away), high + max(away)

    def _counted_by(self, value: Value) -> Loop | None:
        op = self.facts.definition.get(value)
        return Loop(op) if op and op.code is oc.FOR and value is Loop(op).counter else None

    def distance(self, loop: Op, older: Op, younger: Op) -> Distance | None:
        """For `older` in one iteration and `younger` in a later one; None if they never meet."""
        # Unrolled copies make many pairs, but few that differ in their terms or their gap.
        (terms, offsets), (other_terms, other_offsets) = self.place(older), self.place(younger)
        key = (loop, terms, other_terms, *map(operator.sub, offsets, other_offsets))
        if key not in self._distances:
            self._distances[key] = self._distance(loop, older, younger)
        return self._distances[key]

    def _distance(self, loop: Op, older: Op, younger: Op) -> Distance | None:
        found = Distance()
        same_elsewhere = True
        for one, other in zip(self.forms(older), self.forms(younger), strict=True):
            own = self._distance_along(loop, one, other)
            if own is None or (own.exact and found.exact and own.least != found.least):
                return None
            if own.exact or (own.least > found.least and not found.exact):
                found = own
            invariant = one == other and not one.terms.keys() & self.inner_values(loop)
            same_elsewhere &= own.exact or invariant
        return Distance(found.least, found.exact and same_elsewhere)

    def _distance_along(self, loop: Op, older: Linear, younger: Linear) -> Distance | None:
        inner = self.inner_values(loop)
        shared = not inner.isdisjoint(older.terms.keys() & younger.terms.keys())
        if not shared and not self._may_be_zero(older - younger, inner):
            return None
        if self._trails(Loop(loop), older, younger):
            return None
        steps = self._steps(loop, older)
        # The moving part: what changes by a fixed amount in each iteration.
        moving = older.only(steps.__contains__)
        if moving != younger.only(steps.__contains__):
            moving = Linear()
        older, younger = older - moving, younger - moving
        pace = sum(k * steps[value] for value, k in moving.terms.items())
        # Whatever else changes in the loop may take any of its values in each iteration.
        loose = [form.only(inner.__contains__) for form in (older, younger)]
        fixed = (older - loose[0]) - (younger - loose[1])
        if not loose[0].terms and not loose[1].terms and not pace:
            return Distance() if self._may_be_zero(fixed) else None
        parts = [part.bounds(self.facts) for part in (fixed, loose[0], loose[1] * -1)]
        low, high = sum(part[0] for part in parts), sum(part[1] for part in parts)
        if max(-low, high) >= 1 << 31 or abs(pace) >= _SLOW:
            return Distance()
        if not pace:
            return Distance() if low <= 0 <= high else None
        # They meet where pace * distance is between low and high.
        if pace < 0:
            pace, low, high = -pace, -high, -low
        least = max(-(-low // pace), 1)
        return Distance(least, low == high) if least * pace <= high else None

    def _trails(self, loop: Loop, older: Linear, younger: Linear) -> bool:
        """Whether `older` is a cursor that never overtakes the counter, which `younger` is.

        So it is in `a[kept] = a[i]`, where `kept` grows by 0 or 1 in each iteration.
        """
        inner = self.inner_values(loop.op)
        cursors, counters = (form.only(inner.__contains__).terms for form in (older, younger))
        if not loop.counter or counters != {loop.counter: 1} or list(cursors.values()) != [1]:
            return False
        (cursor,), (start, _, step) = cursors, loop.range
        if cursor not in loop.carried or cursor.type != I32 or loop.counter.type != I32:
            return False
        position = loop.carried.index(cursor)
        ahead = older - younger + Linear({cursor: -1, loop.counter: 1})
        ahead += self.linear(loop.initial[position]) - self.linear(start)
        growth = self._growth(loop.following[position], cursor)
        return (
            isinstance(step, Const)
            and growth is not None
            and 0 <= growth[0] <= growth[1] <= step.raw
            and not ahead.terms
            and -_SLOW < ahead.offset < step.raw
            and self.facts.bounds(start)[0] >= 0
        )

    def _growth(self, value: Value, cursor: Value, depth: int = 0) -> Bounds | None:
        """The range of `value - cursor`, through sums and selects."""
        form = self.linear(value)
        selects = [x for x in form.terms if self.facts.operands(x, oc.SELECT) and x.type == I32]
        origins = [cursor] if cursor in form.terms else selects
        if len(origins) != 1 or form.terms[origins[0]] != 1 or depth > _DEEPEST:
            return None
        low, high = (form - Linear({origins[0]: 1})).bounds(self.facts)
        if origins[0] is cursor:
            return low, high
        sides = self.facts.definition[origins[0]].args[1:]
        first, second = (self._growth(side, cursor, depth + 1) for side in sides)
        if not first or not second:
            return None
        return low + min(first[0], second[0]), high + max(first[1], second[1])

    def pace(self, loop: Op, access: Op) -> int | None:
        """How many elements an access moves in each iteration, if that is a constant."""
        *rows, column = (
            form.only(self.inner_values(loop).__contains__) for form in self.forms(access)
        )
        steps = self._steps(loop, column)
        if any(row.terms for row in rows) or steps.keys() != column.terms.keys():
            return None
        return sum(k * steps[value] for value, k in column.terms.items())

    def _steps(self, loop: Op, form: Linear) -> dict[Value, int]:
        """The terms of `form` that count up or down in `loop`, with their steps."""
        parts, steps = Loop(loop), {}
        for value in form.terms:
            if value is parts.counter and isinstance(parts.range[2], Const):
                steps[value] = parts.range[2].raw
            elif value in parts.carried and value.type.bits >= 32:
                added = self.facts.operands(parts.following[parts.carried.index(value)], oc.ADD)
                if added and added[0] is value and isinstance(added[1], Const):
                    steps[value] = self.linear(added[1]).offset
        return steps
