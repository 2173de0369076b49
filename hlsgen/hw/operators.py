"""The logic of each pure operation. An operand is as wide as its range, or as the bits in use."""

from __future__ import annotations

import operator
from typing import Any

from amaranth import C, Mux, Value

from hlsgen.hw.signals import resize
from hlsgen.ir import BOOL, Const, Op
from hlsgen.ir import opcodes as oc
from hlsgen.schedule import token_ops as t

# The low bits of the result need only the low bits of the operands.
_MODULAR: dict[oc.Opcode, Any] = {
    oc.ADD: operator.add,
    oc.SUB: operator.sub,
    oc.MUL: operator.mul,
    oc.NEG: operator.neg,
    oc.AND: operator.and_,
    oc.OR: operator.or_,
    oc.XOR: operator.xor,
}


def evaluate(op: Op, args: list[Value], bits: int, disjoint: bool) -> Value:
    """The result, right in its low `bits` bits at least."""
    code, x, y = op.code, args[0], args[-1]
    if code in _MODULAR:
        function = operator.or_ if disjoint else _MODULAR[code]
        result: Value = function(*(arg[:bits] if len(arg) > bits else arg for arg in args))
        return result
    if code is oc.NOT:
        return ~resize(x, bits)
    if code in (oc.CAST, oc.BITCAST, t.COPY):
        return x.any() if op.result.type == BOOL else x
    if code is oc.SELECT:
        return Mux(x, resize(args[1], bits), resize(y, bits))
    if code in (oc.SHL, oc.SHR):
        if isinstance(count := op.args[1], Const):
            return x.shift_left(count.raw) if code is oc.SHL else x.shift_right(count.raw)
        return x << y.as_unsigned() if code is oc.SHL else x >> y.as_unsigned()
    if code is oc.EQ:
        return x == y
    if code is oc.LT:
        return _is_negative(x) if op.args[1] == Const(op.args[1].type) else x < y
    if code is oc.WITHIN:
        return ~x[-1] & (x[:-1] < y) if x.shape().signed else x < y
    if code in (oc.MIN, oc.MAX):
        return Mux(x < y, x, y) if code is oc.MIN else Mux(x < y, y, x)
    assert code is oc.ABS, code
    return Mux(_is_negative(x), -x, x)


def _is_negative(value: Value) -> Value:
    return value[-1] if value.shape().signed else C(0, 1)
