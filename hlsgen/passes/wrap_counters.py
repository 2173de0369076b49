"""Lets a counter that starts again at a limit, such as a ring buffer's, step every cycle.

`(p + 1) % n`, `p + 1 == n` and `p + 1 < n` all come to compare `p` itself, beside the addition.
"""

from __future__ import annotations

from collections.abc import Sequence

from hlsgen.ir import Const, Op, Program, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.recurrences import CycleAware
from hlsgen.passes.rewriter import LOOPS, Loop


def wrap_counters(program: Program) -> Program:
    wrapper = _Wrapper(program)
    return wrapper.run() if wrapper.steps else program


class _Wrapper(CycleAware):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._sources: dict[Value, Sequence[Value]] = {}  # of a value that is always one of them
        self._inner: set[Value] = set()
        self._choices: set[tuple[Value, Value]] = set()  # a condition, and a value that it picks
        for op in program.body.ops:
            if op.code in LOOPS:
                self._inner |= Loop(op).inner_values()
        for op in program.body.walk():
            if op.code is oc.SELECT:
                self._sources[op.result] = op.args[1:]
                self._choices.update((op.args[0], side) for side in op.args[1:])
            elif op.code in LOOPS:
                for carried, result, sources in Loop(op).recurrent():
                    self._sources[carried] = self._sources[result] = sources
        self.steps = {op: step for op in program.body.walk() if (step := self._step(op))}

    def _step(self, op: Op) -> tuple[Value, Value] | None:
        """The counter and its limit, if `op` wraps one or tests its next value."""
        if op.code not in (oc.MOD, oc.EQ, oc.LT) or op.result not in self.cyclic:
            return None
        following, limit = op.args
        if op.code is not oc.MOD and limit in self._inner:
            following, limit = limit, following
        added = self.facts.operands(following, oc.ADD)
        if not added or not limit.type.is_integer or limit in self._inner:
            return None
        counter, step = added
        if step != const(step.type, 1) or counter not in self._sources:
            return None
        if op.code is oc.LT and (op.result, following) not in self._choices:
            return None
        if op.code is oc.MOD:
            is_mask = isinstance(limit, Const) and limit.raw & limit.raw - 1 == 0
            if is_mask or not self._is_remainder(counter, limit):
                return None
        return counter, limit

    def _is_remainder(self, counter: Value, limit: Value) -> bool:
        """Whether `counter` is always 0, or what some division by `limit` left."""
        seen, pending = {const(counter.type, 0), counter}, [counter]
        while pending:
            if (value := pending.pop()) in self._sources:
                pending += set(self._sources[value]) - seen
                seen.update(self._sources[value])
            elif (self.facts.operands(value, oc.MOD) or [])[1:] != [limit]:
                return False
        return True

    def visit(self, op: Op) -> Sequence[Value]:
        if op not in self.steps:
            return super().visit(op)
        b = self.b
        counter, limit = self.news(self.steps[op])
        if op.code is oc.EQ:
            return [b.apply(oc.EQ, counter, b.apply(oc.SUB, limit, 1))]
        if op.code is oc.LT:
            wraps = b.apply(oc.EQ, counter, counter.type.max)
            if op.args[0] == self.steps[op][1]:
                return [b.all(b.negate(wraps), b.apply(oc.LE, limit, counter))]
            below = b.any(wraps, b.apply(oc.LT, counter, b.apply(oc.SUB, limit, 1)))
            return [b.all(below, b.apply(oc.LT, counter.type.min, limit))]
        # The remainders of a negative limit run from `limit + 1` up to 0.
        last = b.apply(oc.SUB, b.apply(oc.MAX, limit, 1), 1)
        first = b.select(b.apply(oc.LT, limit, 0), b.apply(oc.ADD, limit, 1), 0)
        return [b.select(b.apply(oc.EQ, counter, last), first, self.new(op.args[0]))]
