"""Replaces the integer operations that would not fit in a cycle."""

from __future__ import annotations

from collections.abc import Sequence

from hlsgen.ir import Const, Op, Program, Rule, Value
from hlsgen.ir import opcodes as oc
from hlsgen.passes import integer_arithmetic as arithmetic
from hlsgen.passes.rewriter import Rewriter

MULTIPLIER_BITS = {"ecp5": 18, "ice40": 16}


def expand_integers(program: Program, target: str) -> Program:
    return _Expander(program, MULTIPLIER_BITS[target]).run()


class _Expander(Rewriter):
    def __init__(self, program: Program, multiplier_bits: int) -> None:
        super().__init__(program)
        self._multiplier_bits = multiplier_bits

    def visit(self, op: Op) -> Sequence[Value]:
        b, args = self.b, self.news(op.args)
        if not op.code.pure or not op.result.type.is_integer:
            return super().visit(op)
        if op.code is oc.MUL:
            return [arithmetic.multiply(b, args[0], args[1], self._multiplier_bits)]
        if op.code in (oc.FLOORDIV, oc.MOD) and args[1] != Const(args[1].type):
            quotient, remainder = arithmetic.divide(b, args[0], args[1], self._multiplier_bits)
            return [remainder if op.code is oc.MOD else quotient]
        if op.code.rule is Rule.SHIFT and not isinstance(args[1], Const):
            return [self._shift(op, *args)]
        if op.code is oc.POPCOUNT:
            return [arithmetic.population(b, *args)]
        if op.code is oc.CLZ:
            return [arithmetic.leading_zeros(b, *args)]
        return super().visit(op)

    def _shift(self, op: Op, x: Value, count: Value) -> Value:
        """The ranges of its two steps may overflow where its own does not. A mask says so."""
        b, bounds = self.b, self.b.facts.bounds
        shifted = arithmetic.shift(b, op.code, x, count)
        self.bind(op.results, [shifted])  # for its name
        reach = b.facts.bits(x) + max(bounds(count)[1], 0)
        if op.code is oc.SHL and bounds(shifted)[0] < 0 <= bounds(x)[0] and reach < x.type.bits:
            return b.apply(oc.AND, shifted, (1 << reach) - 1)
        return shifted
