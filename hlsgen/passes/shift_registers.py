"""Moves the long, untapped stretches of a task's shift register into RAM.

A stretch is a run of carried values that only feed each other. It becomes a circular buffer, in
which each shift reads the oldest value and writes the newest in its place.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hlsgen.ir import FALSE, I32, TRUE, Array, Op, Program, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import count_uses
from hlsgen.passes.drop_dead_code import drop_dead_code
from hlsgen.passes.facts import Facts
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter

_SHORTEST = 32  # below this, flip-flops cost less than a RAM and its pointer


@dataclass(frozen=True)
class _Link:
    """A carried value takes `source` in each iteration where `condition` equals `when`."""

    source: Value
    condition: Value = TRUE
    when: bool = True


@dataclass(frozen=True)
class _Stretch:
    positions: list[int]  # among the loop's carried values, from the newest to the oldest
    entry: _Link


def store_shift_registers(program: Program) -> Program:
    loops = [op for op in program.body.ops if op.code in LOOPS and len(op.results) >= _SHORTEST]
    if not program.is_task or not loops:
        return program
    facts, uses = Facts.of(program), count_uses(program)
    stretches = {op: list(_stretches(Loop(op), facts, uses)) for op in loops}
    if not any(stretches.values()):
        return program
    return drop_dead_code(_Storer(program, stretches).run())


def _link(carried: Value, following: Value, facts: Facts) -> _Link:
    match facts.operands(following, oc.SELECT):
        case [condition, source, kept] if kept is carried:
            return _Link(source, condition, True)
        case [condition, kept, source] if kept is carried:
            return _Link(source, condition, False)
    return _Link(following)


def _stretches(loop: Loop, facts: Facts, uses: Counter[Value]) -> Iterator[_Stretch]:
    carried, following, initial = loop.carried, loop.following, loop.initial
    links = [_link(*pair, facts) for pair in zip(carried, following, strict=True)]
    takers = {link: k for k, link in enumerate(links)}
    feeds: dict[int, int] = {}  # for each value that nothing reads but the next one
    for k, link in enumerate(links):
        taker = takers.get(_Link(carried[k], link.condition, link.when))
        selected = link.condition != TRUE
        unread = uses[carried[k]] == 1 + selected and not (selected and uses[following[k]] > 1)
        if taker is not None and unread and not uses[loop.op.results[k]]:
            feeds[k] = taker
    joined = {k: to for k, to in feeds.items() if to in feeds and initial[to] == initial[k]}
    for first in sorted(feeds.keys() - joined.values()):
        positions = [first]
        while positions[-1] in joined:
            positions.append(joined[positions[-1]])
        if len(positions) >= _SHORTEST:
            yield _Stretch(positions, links[first])


class _Storer(Rewriter):
    def __init__(self, program: Program, stretches: dict[Op, list[_Stretch]]) -> None:
        super().__init__(program)
        self._stretches = stretches

    def visit(self, op: Op) -> Sequence[Value]:
        stretches = self._stretches.get(op)
        if not stretches:
            return super().visit(op)
        b, loop = self.b, Loop(op)
        carried, initial = loop.carried, self.news(loop.initial)
        rams = []
        for stretch in stretches:
            newest, shape = carried[stretch.positions[0]], (len(stretch.positions),)
            rams.append(Array(newest.name, newest.type, Space.PRIVATE, 1, shape, span=op.span))
            b.emit(oc.ALLOCATE, attr=rams[-1])
        # Each RAM has a pointer, and a flag for having been filled. The values that it replaces
        # are left unread, and go as dead code.
        added = [const(I32, 0), FALSE] * len(stretches)
        with self.loop(op, self.news(loop.range), initial + added) as new:
            count = len(loop.body.args)
            args, extra = new.body.args[:count], new.body.args[count:]
            states = list(zip(stretches, rams, extra[::2], extra[1::2], strict=True))
            for stretch, ram, pointer, filled in states:
                oldest = stretch.positions[-1]
                stored = b.emit(oc.LOAD, [pointer], [ram.element], ram).result
                args[oldest - len(carried)] = b.select(filled, stored, initial[oldest])
            new.body.yields = self.inline(loop.body, args)
            b.span = op.span
            for stretch, ram, pointer, filled in states:
                entry, condition = stretch.entry, self.new(stretch.entry.condition)
                shifts = condition if entry.when else b.negate(condition)
                b.emit(oc.STORE, [pointer, self.new(entry.source)], attr=ram, mask=shifts)
                at_end = b.apply(oc.EQ, pointer, len(stretch.positions) - 1)
                moved = b.select(at_end, 0, b.apply(oc.ADD, pointer, 1))
                new.body.yields += [
                    b.select(shifts, moved, pointer),
                    b.any(filled, b.all(shifts, at_end)),
                ]
        return new.op.results[: len(op.results)]
