"""Keeps an element that a loop uses at one fixed index in a carried value.

It is loaded before the loop, and stored after it if the loop changed it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hlsgen.ir import FALSE, Array, Op, Program, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, count_barriers, indices_of, written_arrays
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.facts import Facts
from hlsgen.passes.mask_branches import load_ahead
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter


def promote_elements(program: Program) -> Program:
    """Moves each such access out of one loop."""
    return _Promoter(program).run()


@dataclass(eq=False)
class _Element:
    accesses: list[Op]
    value: Value = FALSE
    changed: Value = FALSE

    def has(self, code: oc.Opcode) -> bool:
        return any(access.code is code for access in self.accesses)


class _Promoter(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._aliasing = Aliasing(Facts.of(program))
        self._written = written_arrays(program)
        self._hoisted: set[Op] = set()
        self._element: dict[Op, _Element] = {}

    def visit(self, op: Op) -> Sequence[Value]:
        if op.code in LOOPS:
            return self._promote(op, self._candidates(op))
        if op in self._hoisted:
            return ()
        element = self._element.get(op)
        if element is None:
            return super().visit(op)
        if op.code is oc.LOAD:
            return [element.value]
        mask = self.mask_of(op)
        element.value = self.b.select(mask, self.new(op.args[-1]), element.value)
        element.changed = self.b.any(element.changed, mask)
        return ()

    def _candidates(self, loop: Op) -> list[_Element]:
        aliasing, body = self._aliasing, loop.regions[0]
        inner, direct = aliasing.inner_values(loop), set(body.ops)
        has_barrier = count_barriers(body) > 0
        by_array: dict[Array, list[Op]] = defaultdict(list)
        for op in body.walk():
            if op.code in ACCESSES and not (has_barrier and array_of(op) in self._written):
                by_array[array_of(op)].append(op)
        elements = []
        for accesses in by_array.values():
            places: dict[tuple[Value, ...], list[Op]] = defaultdict(list)
            for op in accesses:
                if op in direct and op.code is not oc.ATOMIC and inner.isdisjoint(indices_of(op)):
                    places[tuple(indices_of(op))].append(op)
            writers = [op for op in accesses if op.code is not oc.LOAD]
            for own in places.values():
                rivals = accesses if _Element(own).has(oc.STORE) else writers
                if not any(aliasing.may_overlap(own[0], op) for op in rivals if op not in own):
                    elements.append(_Element(own))
        return elements

    def _hoist_checks(self, loop: Op, mask: Value) -> None:
        """A WHILE runs at least once, so a check that never changes can come before it."""
        inner = self._aliasing.inner_values(loop)
        for op in loop.regions[0].ops:
            if op.code is oc.CHECK and inner.isdisjoint([*op.args, op.mask]):
                with self.masked(mask):
                    self.copy_ops([op])
                self._hoisted.add(op)

    def _promote(self, op: Op, elements: list[_Element]) -> Sequence[Value]:
        b, loop, mask = self.b, Loop(op), self.mask_of(op)
        if op.code is oc.WHILE:
            self._hoist_checks(op, mask)
        for element in elements:
            first = element.accesses[0]
            self._element.update(dict.fromkeys(element.accesses, element))
            element.value = const(first.attr.element, 0)
            if element.has(oc.LOAD):
                b.span = first.span
                element.value = load_ahead(b, first.attr, self.news(indices_of(first)), mask)
        stored = [element for element in elements if element.has(oc.STORE)]
        initial = self.news(loop.initial) + [
            x for element in stored for x in (element.value, FALSE)
        ]
        own = len(op.results)
        with self.loop(op, self.news(loop.range), initial) as new:
            for k, element in enumerate(stored):
                element.value, element.changed = new.carried[own + 2 * k : own + 2 * k + 2]
                element.value.name = f"{element.accesses[0].attr.name}[...]"
            yields = self.inline(loop.body, new.body.args[: len(loop.body.args)])
            new.body.yields = yields + [x for it in stored for x in (it.value, it.changed)]
        for k, element in enumerate(stored):
            value, changed = new.op.results[own + 2 * k : own + 2 * k + 2]
            store = next(access for access in element.accesses if access.code is oc.STORE)
            b.span = store.span
            b.emit(oc.STORE, [*self.news(indices_of(store)), value], (), store.attr, changed)
        return new.op.results[:own]
