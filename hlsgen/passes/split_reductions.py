"""Lets an inner loop's sum start from nothing, and adds the outer total afterwards.

The outer recurrence then no longer runs through the inner loop. It needs balanced trees.
"""

from __future__ import annotations

from collections.abc import Sequence

from hlsgen.ir import Op, Program, Value
from hlsgen.passes.balance_trees import ASSOCIATIVE, identity
from hlsgen.passes.recurrences import CycleAware
from hlsgen.passes.rewriter import LOOPS, Loop


def split_reductions(program: Program) -> Program:
    return _Splitter(program).run()


class _Splitter(CycleAware):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        loops = [Loop(op) for op in program.body.walk() if op.code in LOOPS]
        self._continued = {
            pair for loop in loops for pair in zip(loop.carried, loop.following, strict=True)
        }

    def visit(self, op: Op) -> Sequence[Value]:
        if op.code not in LOOPS:
            return super().visit(op)
        loop = Loop(op)
        initial = self.news(loop.initial)
        codes = {k: step.code for k in range(len(initial)) if (step := self._reduction(loop, k))}
        starts = [identity(codes[k], x.type) if k in codes else x for k, x in enumerate(initial)]
        with self.loop(op, self.news(loop.range), starts) as new:
            new.body.yields = self.inline(loop.body, new.body.args)
        return [
            self.b.apply(codes[k], initial[k], result) if k in codes else result
            for k, result in enumerate(new.op.results)
        ]

    def _reduction(self, loop: Loop, position: int) -> Op | None:
        carried, initial = loop.carried[position], loop.initial[position]
        step = self.facts.definition.get(loop.following[position])
        # A value that only passes through needs no second adder.
        if initial not in self.cyclic or (initial, loop.op.results[position]) in self._continued:
            return None
        if not step or step.code not in ASSOCIATIVE or not carried.type.is_integer:
            return None
        alone = self.uses[carried] == self.uses[step.result] == 1
        return step if alone and carried in step.args else None
