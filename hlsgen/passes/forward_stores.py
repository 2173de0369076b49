"""Hands a stored value to a load a fixed, small number of iterations later, in registers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from hlsgen.ir import FALSE, Op, Program, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, count_barriers
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.balance_trees import Balancer, Straightener
from hlsgen.passes.drop_dead_code import Sweep
from hlsgen.passes.facts import Facts
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter

# Beyond this, waiting for the memory costs less than the registers would.
_FARTHEST = {Space.GLOBAL: 128}
_FARTHEST_ON_CHIP = 4


def forward_stores(program: Program) -> tuple[Program, set[Op]]:
    """Also gives the loads that no longer need any store of their innermost loop.

    Those are known by identity, so no pass that copies the program may follow this one.
    """
    forwarder = _Forwarder(program)
    program, loaded = forwarder.run(), forwarder.served
    # The stored value is on a recurrence now, so it should join its sum last.
    for rewrite in (Straightener, Sweep, Balancer) if loaded else ():
        rewriter = rewrite(program)
        program, loaded = rewriter.run(), rewriter.news(loaded)
    served = set(loaded)
    return program, {op for op in program.body.walk() if not served.isdisjoint(op.results)}


@dataclass(eq=False)
class _History:
    """The value and the mask of a store in the last iterations, the latest first."""

    store: Op
    length: int = 0
    entries: Sequence[Value] = ()


class _Forwarder(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._aliasing = Aliasing(Facts.of(program))
        self._source: dict[Op, tuple[_History, int]] = {}
        self.served: list[Value] = []

    def visit(self, op: Op) -> Sequence[Value]:
        if op.code in LOOPS:
            return self._carry(op, self._histories(op))
        results = super().visit(op)
        if op not in self._source:
            return results
        history, distance = self._source[op]
        self.served += results
        value, stored = history.entries[2 * distance - 2 : 2 * distance]
        return [self.b.select(stored, value, results[0])]

    def _histories(self, loop: Op) -> list[_History]:
        aliasing, body = self._aliasing, loop.regions[0]
        if count_barriers(body):
            return []
        accesses = [op for op in body.walk() if op.code in ACCESSES]
        classes = aliasing.classes(accesses, aliasing.inner_values(loop))
        writers: dict[Hashable, list[Op]] = defaultdict(list)
        for op in accesses:
            if op.code is not oc.LOAD:
                writers[classes[op]].append(op)
        histories: dict[Op, _History] = {}
        for load in (op for op in body.ops if op.code is oc.LOAD):
            rivals = writers[classes[load]]
            carried = [(op, it) for op in rivals if (it := aliasing.distance(loop, op, load))]
            if len(carried) != 1 or any(aliasing.may_overlap(op, load) for op in rivals):
                continue
            store, distance = carried[0]
            near = distance.least <= _FARTHEST.get(load.attr.space, _FARTHEST_ON_CHIP)
            if distance.exact and near and store.code is oc.STORE and store in body.ops:
                history = histories.setdefault(store, _History(store))
                history.length = max(history.length, distance.least)
                self._source[load] = history, distance.least
        return list(histories.values())

    def _carry(self, op: Op, histories: list[_History]) -> Sequence[Value]:
        loop = Loop(op)
        initial = self.news(loop.initial)
        for history in histories:
            initial += [const(history.store.attr.element, 0), FALSE] * history.length
        with self.loop(op, self.news(loop.range), initial) as new:
            spare = new.carried[len(op.results) :]
            for history in histories:
                history.entries, spare = spare[: 2 * history.length], spare[2 * history.length :]
                for entry in history.entries:
                    entry.name = f"{history.store.attr.name}[...]"
            new.body.yields = self.inline(loop.body, new.body.args[: len(loop.body.args)])
            for history in histories:
                latest = self.news([history.store.args[-1], history.store.mask])
                new.body.yields += [*latest, *history.entries[:-2]]
        return new.op.results[: len(op.results)]
