"""Removes what no store, check or barrier depends on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from hlsgen.ir import FALSE, TRUE, Op, Program, Region, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import array_of
from hlsgen.passes.reach import reachable
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter


def drop_dead_code(program: Program) -> Program:
    """Bounds checks must be explicit by now: an unused load goes, whatever its index."""
    return Sweep(program).run()


def _has_effect(op: Op) -> bool:
    if op.code is oc.STORE:
        return array_of(op).space is Space.GLOBAL
    if op.code is oc.CHECK:
        return op.args[0] != TRUE
    return op.code in (oc.ATOMIC, oc.BARRIER, oc.WHILE)  # a WHILE may never end


def _live(body: Region) -> set[object]:
    needs: dict[object, list[object]] = defaultdict(list)
    effects: list[object] = []

    def scan(region: Region, enclosing: list[Op]) -> None:
        for op in region.ops:
            for result in op.results:
                needs[result].append(op)
            if op.mask == FALSE and not op.results:
                continue
            if _has_effect(op):
                effects.append(op)
            needs[op] += [op.mask, *enclosing]
            if op.code in LOOPS:
                loop = Loop(op)
                needs[op] += [*loop.range, loop.more]
                for carried, result, sources in loop.recurrent():
                    needs[result].append(carried)
                    needs[carried] += sources
                scan(loop.body, [op])
                continue
            needs[op] += op.args
            if op.code in (oc.LOAD, oc.ATOMIC):
                needs[op].append(array_of(op))
            elif op.code in (oc.STORE, oc.ALLOCATE):
                needs[array_of(op)].append(op)

    scan(body, [])
    return reachable(effects, needs)


class Sweep(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._live = _live(program.body)

    def visit(self, op: Op) -> Sequence[Value]:
        if op not in self._live:
            return op.results
        if op.code not in LOOPS:
            if op.code is oc.LOAD and self.mask_of(op) == FALSE:
                return [const(op.result.type, 0)]
            return super().visit(op)
        loop = Loop(op)
        results = self.news(loop.initial)
        if self.mask_of(op) == FALSE:
            return results
        kept = [
            k
            for k, carried in enumerate(loop.carried)
            if carried in self._live and loop.following[k] not in (carried, loop.initial[k])
        ]
        with self.loop(op, self.news(loop.range), [results[k] for k in kept]) as new:
            args = list(results)
            for k, carried, result in zip(kept, new.carried, new.op.results, strict=True):
                args[k], results[k] = carried, result
                carried.name = result.name = loop.carried[k].name
            more, *following = self.inline(loop.body, [new.counter, *args] if new.counter else args)
            new.body.yields = [more, *(following[k] for k in kept)]
        return results
