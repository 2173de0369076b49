"""Rebuilds chains of one associative integer operation as trees, the recurrence last."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence

from hlsgen.ir import Const, Op, Opcode, Program, Type, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.recurrences import CycleAware

ASSOCIATIVE = (oc.ADD, oc.AND, oc.OR, oc.XOR, oc.MIN, oc.MAX)


def _is_associative(op: Op) -> bool:
    return op.code in ASSOCIATIVE and op.result.type.is_integer


def balance_trees(program: Program, may_reorder: Callable[[Op], bool] = _is_associative) -> Program:
    return Balancer(program, may_reorder).run()


def straighten_updates(program: Program) -> Program:
    return Straightener(program).run()


def identity(code: Opcode, type: Type) -> Const:
    return const(type, {oc.AND: -1, oc.MIN: type.max, oc.MAX: type.min}.get(code, 0))


class Straightener(CycleAware):
    """`total + x if c else total` becomes `total + (x if c else 0)`, which can join a tree."""

    def visit(self, op: Op) -> Sequence[Value]:
        b = self.b
        if not op.code.pure or op.result not in self.cyclic or not op.result.type.is_integer:
            return super().visit(op)
        if op.code is oc.MAX and op.args[1] == const(op.result.type, 0):  # only a test of the sign
            x = self.new(op.args[0])
            return [b.select(b.apply(oc.LT, x, 0), 0, x)]
        if op.code is oc.SUB and op.args[1] not in self.cyclic:
            return [b.apply(oc.ADD, self.new(op.args[0]), b.apply(oc.NEG, self.new(op.args[1])))]
        if op.code is oc.SELECT and op.args[0] not in self.cyclic:
            condition = self.new(op.args[0])
            for taken, changed, kept in ((condition, 1, 2), (b.negate(condition), 2, 1)):
                if update := self._update(op.args[changed], op.args[kept]):
                    code, term = update
                    term = b.select(taken, term, identity(code, term.type))
                    return [b.apply(code, self.new(op.args[kept]), term)]
        return super().visit(op)

    def _update(self, changed: Value, kept: Value) -> tuple[Opcode, Value] | None:
        old, new = self.facts.definition.get(changed), self.new(changed)
        step = self.b.facts.definition.get(new)
        if not old or not step or step.code not in ASSOCIATIVE or self.uses[changed] > 1:
            return None
        if self.new(kept) not in step.args:
            return None
        if old.code is not oc.SELECT and sum(arg in self.cyclic for arg in old.args) > 1:
            return None
        return step.code, step.args[1 - step.args.index(self.new(kept))]


class Balancer(CycleAware):
    def __init__(
        self, program: Program, may_reorder: Callable[[Op], bool] = _is_associative
    ) -> None:
        super().__init__(program)
        self._height: dict[Value, int] = {}
        # Results that only feed the same operation; the root of their chain rebuilds them.
        self._interior = {
            arg
            for op in program.body.walk()
            if may_reorder(op)
            for arg in op.args
            if self.uses[arg] == 1 and self.facts.operands(arg, op.code)
        }
        self._stores_in_loops = {
            op.args[-1]: op
            for loop in program.body.ops
            for region in loop.regions
            for op in region.walk()
            if op.code is oc.STORE
        }

    def visit(self, op: Op) -> Sequence[Value]:
        if op.results and op.results[0] in self._interior:
            return op.results
        chained = not self._interior.isdisjoint(op.args)
        results = [self._tree(op)] if chained else super().visit(op)
        height = max((self._height.get(self.new(arg), 0) for arg in op.args), default=0)
        for result in results:
            self._height.setdefault(result, height + (1 if op.code.pure else 100))
        return results

    def _tree(self, root: Op) -> Value:
        heap: list[tuple[bool, int, int, int, Value]] = []
        pending = list(root.args)
        while pending:
            if (old := pending.pop()) in self._interior:
                pending += self.facts.definition[old].args
            else:
                cyclic = old in self.cyclic or self._is_replaced(old, root.result)
                heap.append(self._entry(self.new(old), cyclic, len(heap)))
        heapq.heapify(heap)
        while len(heap) > 1:
            first, second = heapq.heappop(heap), heapq.heappop(heap)
            value = self.b.apply(root.code, first[-1], second[-1])
            self._height.setdefault(value, max(first[2], second[2]) + 1)
            heapq.heappush(heap, self._entry(value, first[0] or second[0], first[3]))
        return heap[0][-1]

    def _is_replaced(self, term: Value, total: Value) -> bool:
        """Whether a loop stores `total` where it loaded `term`: a recurrence through memory."""
        load, store = self.facts.definition.get(term), self._stores_in_loops.get(total)
        if not load or not store or load.code is not oc.LOAD:
            return False
        return load.attr is store.attr and load.args == store.args[:-1]

    def _entry(self, value: Value, cyclic: bool, tie: int) -> tuple[bool, int, int, int, Value]:
        height = -1 if isinstance(value, Const) else self._height.get(value, 0)
        return cyclic, self.b.depth(value), height, tie, value
