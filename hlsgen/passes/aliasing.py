"""Whether two accesses of one work-item can touch the same element, and how far apart."""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Container, Hashable, Sequence, Set
from dataclasses import dataclass

from hlsgen.ir import I32, Array, Op, Value
from hlsgen.ir.queries import array_of, indices_of
from hlsgen.passes.counters import SMALL, Counters
from hlsgen.passes.facts import Facts
from hlsgen.passes.linear import Linear, Linearizer
from hlsgen.passes.rewriter import Loop

Place = tuple[Hashable, tuple[int, ...]]  # the terms of an access's indices, and their offsets


@dataclass(frozen=True)
class Distance:
    """The fewest iterations between two accesses that conflict."""

    least: int = 1
    exact: bool = False  # they conflict at this distance always, and at no other


class Aliasing:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._linear = Linearizer(facts)
        self._counters = Counters(facts, self._linear)
        self._forms: dict[Op, list[Linear]] = {}
        self._inner: dict[Op, set[Value]] = {}
        self._places: dict[Op, Place] = {}
        self._distances: dict[Hashable, Distance | None] = {}

    def forms(self, access: Op) -> list[Linear]:
        if access not in self._forms:
            self._forms[access] = [self._linear(index) for index in indices_of(access)]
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
            period = math.gcd(
                period, *(k * self._counters.spacing(x) for x, k in rest.terms.items())
            )
            low, high = Linear(rest.terms).bounds(self.facts)
            may_wrap |= low < 0 or high > I32.max or abs(form.offset) >= SMALL
        return math.gcd(period, 1 << 32) if may_wrap or not period else period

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
        ranges = [form.bounds(self.facts), *self._counters.from_loop_ends(form, changing)]
        return form.offset % spacing == 0 and all(b >> 32 >= -(-a >> 32) for a, b in ranges)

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
        if self._counters.trails(Loop(loop), older, younger, inner):
            return None
        steps = self._counters.steps(Loop(loop), older)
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
        if max(-low, high) >= 1 << 31 or abs(pace) >= SMALL:
            return Distance()
        if not pace:
            return Distance() if low <= 0 <= high else None
        # They meet where pace * distance is between low and high.
        if pace < 0:
            pace, low, high = -pace, -high, -low
        least = max(-(-low // pace), 1)
        return Distance(least, low == high) if least * pace <= high else None

    def pace(self, loop: Op, access: Op) -> int | None:
        """How many elements an access moves in each iteration, if that is a constant."""
        *rows, column = (
            form.only(self.inner_values(loop).__contains__) for form in self.forms(access)
        )
        steps = self._counters.steps(Loop(loop), column)
        if any(row.terms for row in rows) or steps.keys() != column.terms.keys():
            return None
        return sum(k * steps[value] for value, k in column.terms.items())
