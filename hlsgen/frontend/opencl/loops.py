"""`for`, `while` and `do`: unrolled in full, counted, or tested on each iteration."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from hlsgen.frontend.flow import (
    NEXT,
    Flow,
    Label,
    Outcome,
    Step,
    Variables,
    branch,
    jump,
    land,
    sequence,
)
from hlsgen.frontend.limits import MAX_UNROLL_FACTOR
from hlsgen.frontend.opencl.context import Context, learn
from hlsgen.frontend.opencl.counting import Count, count
from hlsgen.frontend.opencl.effects import Effects, own_jumps
from hlsgen.frontend.opencl.expressions import condition
from hlsgen.frontend.opencl.patterns import conjuncts, find_patterns
from hlsgen.frontend.opencl.tree import LoopForm, Node
from hlsgen.frontend.ranges import Counter
from hlsgen.frontend.repetition import Loop, unrolled
from hlsgen.ir import Const, Region, Space, Value, const, opcodes, queries


def lower_loop(cx: Context, node: Node) -> Flow:
    return _CLoop(cx, node).lower()


class _CLoop:
    def __init__(self, cx: Context, node: Node) -> None:
        self.cx, self.node = cx, node
        self.form: LoopForm = node.value
        self.tests = conjuncts(node.kids[0])
        self.effects = Effects.of(node)
        self.changed = self.effects.changed_keys(cx)
        self.leave = Label()

    def lower(self) -> Flow:
        cx, factor = self.cx, self.form.unroll
        counted, entry = self._count(), cx.variables
        trips = counted.trips(cx) if counted else None
        if counted and trips is not None and factor != 1 and (factor is None or trips <= factor):
            flow = self._finished(counted, self._unrolled(counted, trips, entry))
        elif factor is None and self._may_unroll(entry):
            flow = self._unrolled_while_known(entry)
        else:
            honoured = counted and isinstance(counted.bounds[2], Const)
            if factor != 1 and not (honoured and factor and factor <= MAX_UNROLL_FACTOR):
                cx.ignored_hints.append((self.node.span, f"#pragma unroll {factor or ''}".strip()))
                factor = 1
            if counted:
                flow = self._finished(counted, self._rolled(counted, bool(trips), entry, factor))
            else:
                flow = Loop(cx, self.node, entry, self.changed, None).lower(self._tested)
        return land(cx, flow, self.leave)

    def _count(self) -> Count | None:
        cx, jumps = self.cx, own_jumps(self.node)
        leaves_early = bool(jumps - {"continue"}) or len(self.tests) > 1
        if self.node in cx.lessons.uncounted or (len(self.tests) > 1 and not self.form.tests_first):
            return None
        for pattern in find_patterns(self.node, self.effects, "continue" in jumps):
            if counted := count(cx, pattern, self.changed, self.form.tests_first, leaves_early):
                return counted
        return None

    def _may_unroll(self, entry: Variables) -> bool:
        """Most loops that cannot be unrolled in full show that at their first test."""
        cx = self.cx
        if self.form.tests_first and self.node not in cx.lessons.rolled:
            cx.variables = dict(entry)
            with cx.inside(Region()):
                if not isinstance(condition(cx, self.tests[0]), Const):
                    cx.note(cx.lessons.rolled, self.node)
            cx.variables = entry
        return self.node not in cx.lessons.rolled

    def _test(self, node: Node, variables: Variables, *, must_be_known: bool = False) -> Outcome:
        cx = self.cx
        cx.variables = variables
        holds = condition(cx, node)
        if must_be_known and not isinstance(holds, Const):
            learn(cx.lessons.rolled, self.node)
        go_on, stop = (functools.partial(jump, label) for label in (NEXT, self.leave))
        return branch(cx, holds, go_on, stop, cx.variables)

    def _body(self, variables: Variables) -> Flow:
        cx, again = self.cx, Label()
        cx.breaks.append(self.leave)
        cx.continues.append(again)
        flow = cx.run(self.node.kids[2:], variables)
        cx.breaks.pop()
        cx.continues.pop()
        return land(cx, flow, again)

    def _iteration(self, tests: Sequence[Step], variables: Variables) -> Flow:
        work: list[Step] = [self._body, functools.partial(self.cx.run, self.node.kids[1:2])]
        steps = [*tests, *work] if self.form.tests_first else [*work, *tests]
        return sequence(self.cx, steps, jump(NEXT, variables))

    def _tested(self, variables: Variables, *, must_be_known: bool = False) -> Flow:
        first, *others = self.tests
        tests: list[Step] = [functools.partial(self._test, first, must_be_known=must_be_known)]
        return self._iteration(
            tests + [functools.partial(self._test, x) for x in others], variables
        )

    def _unrolled_while_known(self, entry: Variables) -> Flow:
        """For a loop with no range, such as one that halves its counter."""
        cx, path = self.cx, self.cx.path

        def iteration(number: int, variables: Variables) -> Flow:
            if number > MAX_UNROLL_FACTOR or (self.tests[0].kind == "number" and number):
                learn(cx.lessons.rolled, self.node)
            cx.path = (*path, self.node, number)
            return self._tested(variables, must_be_known=True)

        steps = (functools.partial(iteration, k) for k in range(MAX_UNROLL_FACTOR + 2))
        flow = sequence(cx, steps, jump(NEXT, entry))
        cx.path = path
        return flow

    def _update_in_test(self, counted: Count, variables: Variables) -> Flow:
        pattern = counted.pattern
        return self.cx.run([pattern.update] if pattern.updates_in_test else [], variables)

    def _counted_iteration(self, counted: Count, index: Value, variables: Variables) -> Flow:
        self.cx.variables = variables
        counted.enter(self.cx, index)
        tests: list[Step] = [functools.partial(self._update_in_test, counted)]
        tests += (functools.partial(self._test, test) for test in self.tests[1:])
        return self._iteration(tests, self.cx.variables)

    def _unrolled(self, counted: Count, trips: int, entry: Variables) -> Flow:
        cx, (start, _, step) = self.cx, counted.bounds
        before = len(cx.region.ops)

        def iteration(number: int, variables: Variables) -> Flow:
            moved = cx.emit(opcodes.MUL, [step, const(step.type, number)], step.type)
            index = cx.emit(opcodes.ADD, [start, moved], start.type)
            return self._counted_iteration(counted, index, variables)

        flow = unrolled(cx, self.node, range(trips), iteration, entry)
        self._require_steady_bounds(counted, Region(ops=cx.region.ops[before:]))
        return flow

    def _rolled(self, counted: Count, runs: bool, entry: Variables, factor: int | None) -> Flow:
        type = counted.bounds[0].type
        counter = Counter(Value(type), counted.bounds, type, None if factor == 1 else factor, runs)
        loop = Loop(self.cx, self.node, entry, self.changed, counter)
        flow = loop.lower(functools.partial(self._counted_iteration, counted, counter.value))
        self._require_steady_bounds(counted, loop.region)
        return flow

    def _finished(self, counted: Count, flow: Flow) -> Flow:
        """Adds the test that fails, where it has an effect."""

        def finish(variables: Variables) -> Flow:
            self.cx.variables = variables
            counted.check_end(self.cx)
            if self.form.tests_first:
                return self._update_in_test(counted, variables)
            return jump(NEXT, variables)

        has_effect = counted.checked_against or counted.pattern.updates_in_test
        return sequence(self.cx, [finish], flow) if has_effect else flow

    def _require_steady_bounds(self, counted: Count, body: Region) -> None:
        if not counted.arrays:
            return
        ops = list(body.walk())
        writes = (op for op in ops if op.code in (opcodes.STORE, opcodes.ATOMIC))
        if not counted.arrays.isdisjoint(map(queries.array_of, writes)):
            self.cx.note(self.cx.lessons.uncounted, self.node)
        if any(op.code is opcodes.BARRIER for op in ops):
            shared = {array for array in counted.arrays if array.space is not Space.PRIVATE}
            self.cx.bounds_read_past_barriers.append((self.node, shared))
