"""Finds the carried floats that a loop only adds to."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Mapping

from hlsgen.errors import Span
from hlsgen.ir import Op, Program, Value
from hlsgen.ir import opcodes as oc
from hlsgen.passes.reach import reachable
from hlsgen.passes.recurrences import Recurrences
from hlsgen.passes.rewriter import LOOPS, Loop

_QUICK = (oc.SELECT, oc.BITCAST, oc.NEG, oc.ABS, oc.COPYSIGN, oc.MIN, oc.MAX)


class FloatSums:
    """A sum may be added to under conditions, start afresh, and in a task run through inner loops.

    Nothing that it depends on may depend on it, and nor may the loop's exit.
    """

    def __init__(self, program: Program) -> None:
        self._through_loops = program.is_task
        self._users: dict[Value, list[Value]] = defaultdict(list)
        self._definition: dict[Value, tuple[Op, Op]] = {}  # and the loop that holds it
        loops = [Loop(op) for op in program.body.walk() if op.code in LOOPS]
        for loop in loops:
            self._link(loop)
        # For each sum's carried value: the values on the way from it to its next.
        self.steps: dict[Value, set[Value]] = {}
        for loop in loops:
            for k, carried in enumerate(loop.carried):
                if carried.type.is_float:
                    steps = self._trace(loop, k, self._dependents(loop, carried), restarts=True)
                    if any(self._definition[x][0].code is not oc.SELECT for x in steps or ()):
                        self.steps[carried] = steps or set()

    def _link(self, loop: Loop) -> None:
        for value in (*loop.range, loop.op.mask, loop.more):
            self._users[value] += [*loop.op.results, *filter(None, [loop.counter])]
        for carried, result, sources in loop.recurrent():
            for source in sources:
                self._users[source] += [carried, result]
        for op in loop.body.ops:
            self._definition.update(dict.fromkeys(op.results, (op, loop.op)))
            for value in () if op.code in LOOPS else (*op.args, op.mask):
                self._users[value] += op.results

    def _dependents(self, loop: Loop, carried: Value) -> set[Value]:
        """What depends on `carried` inside the loop, in any iteration."""
        ends: dict[Value, list[Value]] = {result: [] for result in loop.op.results}
        users: Mapping[Value, list[Value]] = ChainMap(ends, self._users)
        return reachable([carried, *ends], users)

    def _trace(
        self, loop: Loop, position: int, dependents: set[Value], restarts: bool
    ) -> set[Value] | None:
        if not dependents.isdisjoint([*loop.range, loop.op.mask, loop.more]):
            return None
        steps: set[Value] = set()
        pending = [loop.following[position]]
        while pending:
            if (value := pending.pop()) is loop.carried[position] or value in steps:
                continue
            op, holder = self._definition.get(value, (None, None))
            if not op or holder is not loop.op or value not in dependents:
                return None
            if not (earlier := self._continues(op, value, dependents, restarts)):
                return None
            steps.add(value)
            pending += earlier
        return steps

    def _continues(
        self, op: Op, result: Value, dependents: set[Value], restarts: bool
    ) -> list[Value]:
        """The partial sums that `result` goes on from, if it is one itself."""
        if op.code in LOOPS:
            position = op.results.index(result)
            adds = self._through_loops and self._trace(Loop(op), position, dependents, False)
            return [Loop(op).initial[position]] if adds else []
        places = [k for k, arg in enumerate(op.args) if arg in dependents]
        allowed = {
            oc.ADD: [[0], [1]],
            oc.SUB: [[0]],
            oc.FMA: [[2]],
            oc.SELECT: [[1, 2], [1], [2]] if restarts else [[1, 2]],
        }
        return [op.args[k] for k in places] if places in allowed.get(op.code, ()) else []


def relaxable_loops(program: Program) -> set[Span]:
    """The loops whose float recurrences `fp_relaxed` would remove. `program` is from `prepare`."""
    if not program.is_task:
        return set()  # work-items interleave instead
    sums, found = FloatSums(program), set()
    for loop in (Loop(op) for op in program.body.walk() if op.code in LOOPS):
        summed = sum(1 << k for k, carried in enumerate(loop.carried) if carried in sums.steps)
        cycles = Recurrences(loop).cycles
        slow = (
            op
            for op in loop.body.ops
            if op.code.pure and op.code not in _QUICK and op.args[0].type.is_float
        )
        if summed and not any(cycles(op.result) & ~summed for op in slow):
            found.add(loop.op.span)
    return found
