"""Carries an element along with its index, so that a search for the best index loads nothing back.

In `if a[j] < a[best]: best = j`, the next `a[best]` is this `a[j]`, or what it was. Otherwise each
iteration would wait for memory.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hlsgen.ir import TRUE, Op, Program, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, count_barriers, written_arrays
from hlsgen.passes.facts import Facts
from hlsgen.passes.mask_branches import load_ahead
from hlsgen.passes.recurrences import Recurrences
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter

_MOST_SELECTS = 64  # from the index to its next value


def carry_elements(program: Program) -> Program:
    return _Carrier(program).run()


@dataclass(frozen=True)
class _Follower:
    load: Op
    position: int  # of its index among the carried values
    selects: list[Op]  # that give the next index, in the body's order


class _Carrier(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._facts, self._written = Facts.of(program), written_arrays(program)
        self._element: dict[Op, Value] = {}

    def visit(self, op: Op) -> Sequence[Value]:
        if op in self._element:
            return [self._element[op]]
        if op.code in LOOPS and (followers := self._followers(Loop(op))):
            return self._carry(Loop(op), followers)
        return super().visit(op)

    def _followers(self, loop: Loop) -> list[_Follower]:
        changing = {
            array_of(op)
            for op in loop.body.walk()
            if op.code in ACCESSES and op.code is not oc.LOAD
        }
        if count_barriers(loop.body):
            changing = self._written
        inner, recurrences, found = loop.inner_values(), Recurrences(loop), []
        for op in loop.body.ops:
            if op.code is not oc.LOAD or op.attr in changing or not recurrences.cycles(op.result):
                continue
            moving = inner.intersection(op.args)
            if len(moving) == 1 and (index := moving.pop()) in loop.carried:
                position = loop.carried.index(index)
                if selects := self._selects(loop, position, recurrences):
                    found.append(_Follower(op, position, selects))
        return found

    def _selects(self, loop: Loop, position: int, recurrences: Recurrences) -> list[Op]:
        """Empty, unless the next index is this one or a value that does not depend on it."""
        selects: set[Op] = set()
        pending = [loop.following[position]]
        while pending:
            value = pending.pop()
            if value is loop.carried[position] or not recurrences.cycles(value) >> position & 1:
                continue
            op = self._facts.definition.get(value)
            if not op or op.code is not oc.SELECT or len(selects) > _MOST_SELECTS:
                return []
            if op not in selects:
                selects.add(op)
                pending += op.args[1:]
        return [op for op in loop.body.ops if op in selects]

    def _load(self, loop: Loop, follower: _Follower, index: Value, mask: Value) -> Value:
        b, load, carried = self.b, follower.load, loop.carried[follower.position]
        indices, b.span = self.news(index if x is carried else x for x in load.args), load.span
        return load_ahead(b, load.attr, indices, mask)

    def _following(self, loop: Loop, follower: _Follower) -> Value:
        elements = {loop.carried[follower.position]: self._element[follower.load]}
        for select in follower.selects:
            condition, *sides = select.args
            for side in sides:
                if side not in elements:
                    elements[side] = self._load(loop, follower, side, TRUE)
            chosen, other = (elements[side] for side in sides)
            elements[select.result] = self.b.select(self.new(condition), chosen, other)
        return elements[loop.following[follower.position]]

    def _carry(self, loop: Loop, followers: list[_Follower]) -> Sequence[Value]:
        mask, own = self.mask_of(loop.op), len(loop.carried)
        first = [self._load(loop, each, loop.initial[each.position], mask) for each in followers]
        with self.loop(loop.op, self.news(loop.range), self.news(loop.initial) + first) as new:
            for follower, element in zip(followers, new.carried[own:], strict=True):
                self._element[follower.load] = element
                element.name = f"{follower.load.attr.name}[...]"
            yields = self.inline(loop.body, new.body.args[: len(loop.body.args)])
            new.body.yields = yields + [self._following(loop, each) for each in followers]
        return new.op.results[:own]
