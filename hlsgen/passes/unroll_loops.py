"""Unrolls counted loops by their factor. Masks cover the remainder, so there is one loop."""

from __future__ import annotations

from collections.abc import Sequence

from hlsgen.ir import TRUE, Const, Op, Program, Type, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.rewriter import Loop, Rewriter


def unroll_loops(program: Program) -> Program:
    return _Unroller(program).run()


class _Unroller(Rewriter):
    def visit(self, op: Op) -> Sequence[Value]:
        if op.code is not oc.FOR or not op.attr:
            return super().visit(op)
        b, loop, factor = self.b, Loop(op), op.attr
        start, stop, step = self.news(loop.range)
        if not isinstance(step, Const) or abs(step.raw) * factor > step.type.max:
            return super().visit(op)
        stride = const(step.type, step.raw * factor)
        with self.loop(op, [start, stop, stride], self.news(loop.initial)) as new:
            new.op.attr = None
            counter, carried = new.body.args[0], new.carried
            ends = (stop, counter) if step.raw > 0 else (counter, stop)
            left = b.cast(b.apply(oc.SUB, *ends), Type("u", step.type.bits))
            whole = (
                isinstance(start, Const)
                and isinstance(stop, Const)
                and len(range(start.raw, stop.raw, step.raw)) % factor == 0
            )
            more: Value = TRUE
            for copy in range(factor):
                offset = copy * step.raw
                present = TRUE if whole or not copy else b.apply(oc.LT, abs(offset), left)
                runs = b.all(more, present)
                with self.masked(runs):
                    index = b.apply(oc.ADD, counter, offset)
                    go_on, *following = self.inline(loop.body, [index, *carried])
                carried = [b.select(runs, *pair) for pair in zip(following, carried, strict=True)]
                more = b.all(more, b.select(present, go_on, TRUE))
            new.body.yields = [more, *carried]
        return new.op.results
