"""Takes a loop's exit test out of its recurrences, and counts a `while` that only counts."""

from __future__ import annotations

from collections.abc import Sequence

from hlsgen.ir import TRUE, Const, Op, Program, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import count_uses
from hlsgen.passes.facts import Facts
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter

_CHEAP_TEST = 8  # operations


def shorten_exits(program: Program) -> Program:
    return _Shortener(program).run()


class _Shortener(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._facts = Facts.of(program)
        self._used = count_uses(program)
        loops = (Loop(op) for op in program.body.walk() if op.code in LOOPS)
        self._outer_carried = {value for loop in loops for value in loop.carried}

    def visit(self, op: Op) -> Sequence[Value]:
        if op.code not in LOOPS or Loop(op).more == TRUE:
            return super().visit(op)
        loop = Loop(op)
        tests = self._entry_tests(loop) if op.code is oc.WHILE else []
        for test in tests:
            if counted := self._counted(loop, test):
                return self._count(loop, test, *counted)
        cheap = [test for test in tests if self._cone(loop, test) is not None]
        return self._rebuild(loop, self.news(loop.range), [], cheap)

    def _if_true(self, value: Value, condition: Value) -> Value:
        """`value`, less the selects at its top that `condition` decides."""
        facts = self._facts
        while select := facts.operands(value, oc.SELECT):
            if facts.implies(condition, select[0]):
                value = select[1]
            elif facts.excludes(condition, select[0]):
                value = select[2]
            else:
                break
        return value

    def _entry_tests(self, loop: Loop) -> list[Value]:
        """The conditions without which an iteration does nothing at all, and is the last."""
        facts = self._facts
        tests = set(facts.conjuncts(loop.more))
        for op in loop.body.ops:
            if not op.code.pure:
                tests &= facts.conjuncts(op.mask)
        for carried, following in zip(loop.carried, loop.following, strict=True):
            tests = {test for test in tests if self._idles(following, test, carried)}
        return [result for op in loop.body.ops for result in op.results if result in tests]

    def _idles(self, value: Value, test: Value, carried: Value) -> bool:
        """Whether `value` is `carried` wherever `test` is false."""
        facts = self._facts
        while value is not carried and (op := facts.definition.get(value)):
            if op.code is oc.SELECT and facts.implies(op.args[0], test):
                value = op.args[2]
            elif op.code is oc.SELECT:
                return facts.operands(test, oc.NOT) == op.args[:1] and op.args[1] is carried
            elif op.code in LOOPS and value in op.results and facts.implies(op.mask, test):
                value = Loop(op).initial[op.results.index(value)]
            else:
                break
        return value is carried

    def _cone(self, loop: Loop, test: Value) -> list[Op] | None:
        """The operations of the body that compute `test`, if it is cheap to do so twice."""
        needed, cone = {test}, []
        for op in reversed(loop.body.ops):
            if needed.intersection(op.results):
                dear = op.code in (oc.MUL, oc.FLOORDIV, oc.MOD) or not op.code.pure
                if dear or op.args[0].type.is_float:
                    return None
                cone.append(op)
                needed.update(op.args)
        return cone[::-1] if len(cone) <= _CHEAP_TEST else None

    def _counted(self, loop: Loop, test: Value) -> tuple[int, Value, int, bool] | None:
        """For a test of a counter: its position, the limit, the step, and whether it is `<=`."""
        facts = self._facts
        negated = facts.operands(test, oc.NOT)
        compared = facts.operands(negated[0] if negated else test, oc.LT)
        if not compared or not compared[0].type.is_integer:
            return None
        inner = loop.inner_values()
        for side, counter in enumerate(compared):
            limit = compared[1 - side]
            if counter not in loop.carried or limit in inner:
                continue
            position = loop.carried.index(counter)
            added = facts.operands(self._if_true(loop.following[position], loop.more), oc.ADD)
            if not added or added[0] is not counter or not isinstance(added[1], Const):
                continue
            step, (low, high) = added[1].raw, facts.bounds(limit)
            upwards = (side == 0) != bool(negated)
            # The counter must pass the limit without wrapping.
            reach = (high if upwards else low) + step - (0 if negated else 1 if upwards else -1)
            if (step > 0) == upwards and counter.type.min <= reach <= counter.type.max:
                return position, limit, step, bool(negated)
        return None

    def _count(
        self, loop: Loop, test: Value, position: int, limit: Value, step: int, inclusive: bool
    ) -> Sequence[Value]:
        start, stop = self.new(loop.initial[position]), self.new(limit)
        stop = self.b.apply(oc.ADD, stop, (1 if step > 0 else -1) * inclusive)
        range = [start, stop, Const(start.type, raw=step)]
        results = list(self._rebuild(loop, range, [test], [], position))
        if abs(step) == 1 and loop.more is test and loop.initial[position] in self._outer_carried:
            # The next row can then start without waiting for this one to end.
            end = self.b.apply(oc.MAX if step > 0 else oc.MIN, start, stop)
            results[position] = self.b.select(self.mask_of(loop.op), end, start)
        return results

    def _rebuild(
        self,
        loop: Loop,
        range: Sequence[Value],
        dropped: list[Value],
        rotated: list[Value],
        counter: int | None = None,
    ) -> Sequence[Value]:
        """`dropped` tests are always true. `rotated` tests are also made one iteration early."""
        # The next iteration runs only if `more` is true, so it may start from a value that assumes
        # as much. The loop's result then needs a register of its own. Interleaved loops gain
        # nothing from that.
        eager = [self._if_true(following, loop.more) for following in loop.following]
        used = [result in self._used for result in loop.op.results]
        split = [
            k
            for k, following in enumerate(loop.following)
            if used[k] and (k == counter or (self.program.is_task and eager[k] is not following))
        ]
        initial = self.news(loop.initial)
        with self.loop(loop.op, range, initial + [initial[k] for k in split]) as new:
            carried = new.carried[: len(initial)]
            if counter is not None:
                carried[counter] = new.body.args[0]
                carried[counter].name = loop.carried[counter].name
            self.bind(loop.carried, carried)
            if loop.counter:
                self.bind([loop.counter], new.body.args[:1])
            for op in loop.body.ops:
                self.copy_ops([op])
                if op.results and op.results[0] in dropped:
                    self.bind(op.results, [TRUE])
            following = self.news(
                loop.following[k] if used[k] and k not in split else value
                for k, value in enumerate(eager)
            )
            more, results = self.new(loop.more), self.news(loop.following[k] for k in split)
            self.bind(loop.carried, following)
            for test in rotated:
                self.copy_ops(self._cone(loop, test) or ())
                more = self.b.all(more, self.new(test))
            new.body.yields = [more, *following, *results]
        outcome = new.op.results[: len(initial)]
        for k, result in zip(split, new.op.results[len(initial) :], strict=True):
            outcome[k] = result
        return outcome
