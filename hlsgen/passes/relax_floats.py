"""Reorders float arithmetic under `fp_relaxed`: chains become trees, and sums leave their loops.

The terms of one iteration are added up first. A task then hands that to an accumulator, which takes
one every cycle and becomes a float again only where the kernel reads it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import takewhile

from hlsgen.arith import accumulator
from hlsgen.arith.formats import Format
from hlsgen.ir import FALSE, TRUE, Op, Program, Type, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.options import Options
from hlsgen.passes.balance_trees import balance_trees
from hlsgen.passes.drop_dead_code import drop_dead_code
from hlsgen.passes.expand_floats import RoutineCaller
from hlsgen.passes.float_sums import FloatSums
from hlsgen.passes.rewriter import LOOPS, Loop

_REORDERED = (oc.ADD, oc.MUL, oc.MIN, oc.MAX)


def relax_floats(program: Program, options: Options) -> Program:
    if not options.fp_relaxed:
        return program
    return balance_trees(drop_dead_code(_SumRewriter(program).run()), _may_reorder)


def _may_reorder(op: Op) -> bool:
    return op.code in _REORDERED and op.result.type.is_float


@dataclass(frozen=True)
class _Partial:
    """The carried value, where `keep` holds, plus some terms."""

    keep: Value
    terms: tuple[Value, ...] = ()


@dataclass(eq=False)
class _Sum:
    carried: Value
    following: Value
    state: list[Value]  # of its accumulator, as the rewriting has got to
    offset: Value | None = None  # what an outer loop holds of it meanwhile
    partials: dict[Value, _Partial] = field(default_factory=dict)


class _SumRewriter(RoutineCaller):
    """Also copies the original steps, which stay only if the kernel reads them."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._steps = FloatSums(program).steps
        self._sum_of: dict[Value, _Sum] = {}  # by step

    def visit(self, op: Op) -> Sequence[Value]:
        b, args = self.b, self.news(op.args)
        if op.code in LOOPS:
            return self._loop(Loop(op))
        if op.code is oc.SUB and op.result.type.is_float:
            results: Sequence[Value] = [b.apply(oc.ADD, args[0], b.apply(oc.NEG, args[1]))]
        else:
            results = super().visit(op)
        if op.code.pure and (total := self._sum_of.get(op.result)):
            return [self._record(total, op.result, self._step(total, op), results[0])]
        return results

    def _step(self, total: _Sum, op: Op) -> _Partial:
        b = self.b
        parts = [total.partials.get(x) or _Partial(FALSE, (self.new(x),)) for x in op.args]
        if op.code is oc.SELECT:
            condition, yes, no = self.new(op.args[0]), parts[1], parts[2]
            pairs = zip(yes.terms, no.terms, strict=False)
            common = tuple(x for x, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
            rests = (self._added(it.terms[len(common) :], op.result.type) for it in (yes, no))
            keep = b.select(condition, yes.keep, no.keep)
            return _Partial(keep, (*common, b.select(condition, *rests)))
        *others, before = sorted(op.args, key=lambda arg: arg in total.partials)
        term = reduce(partial(b.apply, oc.MUL), self.news(others))
        term = b.apply(oc.NEG, term) if op.code is oc.SUB else term
        return _Partial(total.partials[before].keep, (*total.partials[before].terms, term))

    def _added(self, terms: Sequence[Value], type: Type) -> Value:
        return reduce(partial(self.b.apply, oc.ADD), terms) if terms else const(type, -0.0)

    def _record(self, total: _Sum, step: Value, value: _Partial, copy: Value) -> Value:
        """What a reader of `step` gets."""
        total.partials[step] = value
        if step is not total.following:
            return copy
        b, term = self.b, self._added(value.terms, step.type)
        if not self.program.is_task:
            kept = b.select(value.keep, self.new(total.carried), const(step.type, -0.0))
            return b.apply(oc.ADD, kept, term)
        total.state = self._absorb(term, value.keep, total.state)
        return self._read(total)

    def _absorb(self, term: Value, keep: Value, state: Sequence[Value]) -> list[Value]:
        fmt = Format.of(term.type, flushes=True)
        results = self.call(accumulator.absorb, [fmt], term, keep, *state)
        return [self.b.cast(new, old.type) for new, old in zip(results, state, strict=True)]

    def _own_part(self, total: _Sum) -> Value:
        type = total.carried.type
        (word,) = self.call(accumulator.total, [Format.of(type, flushes=True)], *total.state)
        return self.typed(word, type)

    def _read(self, total: _Sum) -> Value:
        own = self._own_part(total)
        return self.b.apply(oc.ADD, total.offset, own) if total.offset else own

    def _passes_through(self, loop: Loop, position: int) -> _Sum | None:
        """The outer sum, if this loop does all its adding. Otherwise each has an accumulator."""
        outer = self._sum_of.get(result := loop.op.results[position])
        alone = outer and outer.carried is loop.initial[position] and outer.following is result
        return outer if alone else None

    def _begin(self, loop: Loop, position: int) -> _Sum:
        carried, initial = loop.carried[position], self.new(loop.initial[position])
        total = _Sum(carried, loop.following[position], [], partials={carried: _Partial(TRUE)})
        self._sum_of.update(dict.fromkeys(self._steps[carried], total))
        if not self.program.is_task:
            return total
        total.state = [const(type, 0) for type in accumulator.state_types(Format.of(carried.type))]
        if outer := self._passes_through(loop, position):
            total.state, total.offset = outer.state, outer.offset
        elif loop.op.results[position] in self._sum_of:
            total.offset = initial
        else:
            total.state = self._absorb(initial, FALSE, total.state)
        return total

    def _loop(self, loop: Loop) -> list[Value]:
        sums = {k: self._begin(loop, k) for k, x in enumerate(loop.carried) if x in self._steps}
        accumulated = {k: total for k, total in sums.items() if total.state}
        initial = self.news(loop.initial) + [x for it in sums.values() for x in it.state]

        def read_from(values: list[Value]) -> list[Value]:
            own, rest = values[: len(loop.carried)], iter(values[len(loop.carried) :])
            for k, total in accumulated.items():
                total.state = [next(rest) for _ in total.state]
                for value in total.state:
                    value.name = total.carried.name
                own[k] = self._read(total)
            return own

        with self.loop(loop.op, self.news(loop.range), initial) as new:
            args = [*filter(None, [new.counter]), *read_from(new.carried)]
            yields = self.inline(loop.body, args)
            new.body.yields = yields + [x for it in sums.values() for x in it.state]
        self.b.span = loop.op.span
        results = read_from(new.op.results)
        for k, total in accumulated.items():
            if outer := self._passes_through(loop, k):
                outer.state = total.state
            elif outer := self._sum_of.get(step := loop.op.results[k]):
                before = outer.partials[loop.initial[k]]
                after = _Partial(before.keep, (*before.terms, self._own_part(total)))
                results[k] = self._record(outer, step, after, results[k])
        return results
