"""Flattens a recurrence that is linear over XOR, such as a CRC's or a shift register's.

Eight shift-and-XOR steps in a row become one XOR tree, which fits in a cycle.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from hlsgen.ir import BOOL, Const, Op, Program, Type, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.recurrences import CycleAware, positions

# For each bit of a value, the input bits whose XOR it is, as a mask. Input 0 is the constant 1.
Bits = list[int]
_DEEP = 4  # levels of logic that are worth flattening
_MOST_INPUTS = 512


def flatten_parity(program: Program) -> Program:
    return _Flattener(program).run()


def _bit_test(less: Op, x: Bits, y: Bits) -> Bits | None:
    """For `x < 2**k` or `2**k - 1 < y`, where only one bit from `k` up can be set."""
    first, second = less.args
    if isinstance(second, Const):
        limit, bits, below = second.raw, x, 1
    elif isinstance(first, Const):
        limit, bits, below = first.raw + 1, y, 0
    else:
        return None
    if limit <= 0 or limit & limit - 1 or (first.type.signed and bits[-1]):
        return None
    high = [bit for bit in bits[limit.bit_length() - 1 :] if bit]
    return [high[0] ^ below] if len(high) == 1 else None


class _Flattener(CycleAware):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._inputs: list[tuple[Value, int]] = [(const(BOOL, 1), 0)]
        self._bits: dict[Value, Bits] = {}
        self._levels: dict[Value, int] = defaultdict(int)
        linear_uses: dict[Value, int] = defaultdict(int)
        for op in program.body.walk():
            if not op.code.pure or op.result not in self.cyclic or op.args[-1].type.is_float:
                continue
            if not op.result.type.is_float and (bits := self._derive(op)):
                self._bits[op.result] = bits
                logic = op.code in (oc.XOR, oc.SELECT)
                self._levels[op.result] = logic + max(self._levels[arg] for arg in op.args)
                for arg in op.args:
                    linear_uses[arg] += 1
        self._roots = {
            value
            for value, levels in self._levels.items()
            if levels >= _DEEP and linear_uses[value] < self.uses[value] and value.type != BOOL
        }

    def _of(self, value: Value) -> Bits:
        size = value.type.bits
        if isinstance(value, Const):
            return [value.raw >> k & 1 for k in range(size)]
        if value not in self._bits:
            used = self.facts.bits(value) if self.facts.bounds(value)[0] >= 0 else size
            self._bits[value] = [(k < used) << len(self._inputs) + k for k in range(size)]
            self._inputs += [(value, k) for k in range(used)]
        return self._bits[value]

    def _derive(self, op: Op) -> Bits | None:
        code, size = op.code, op.result.type.bits
        linear = (
            oc.XOR,
            oc.NOT,
            oc.OR,
            oc.AND,
            oc.SELECT,
            oc.SHL,
            oc.SHR,
            oc.CAST,
            oc.NEG,
            oc.EQ,
            oc.LT,
        )
        if code not in linear or len(self._inputs) > _MOST_INPUTS:
            return None
        x, y, last = self._of(op.args[0]), self._of(op.args[-1]), op.args[-1]
        sign = x[-1] if op.args[0].type.signed else 0
        pairs = list(zip(x, y, strict=False))
        if code is oc.XOR or (code is oc.OR and not any(p and q for p, q in pairs)):
            return [p ^ q for p, q in pairs]
        if code is oc.NOT:
            return [p ^ 1 for p in x]
        if code is oc.AND and isinstance(last, Const):
            return [p * q for p, q in pairs]
        if code is oc.SELECT:
            change = [p ^ q for p, q in zip(self._of(op.args[1]), y, strict=True)]
            return (
                [q ^ x[0] * d for q, d in zip(y, change, strict=True)] if max(change) <= 1 else None
            )
        if code in (oc.SHL, oc.SHR) and isinstance(last, Const):
            return ([0] * last.raw + x if code is oc.SHL else x[last.raw :] + [sign] * size)[:size]
        if code is oc.CAST and op.result.type != BOOL:
            return (x + [sign] * size)[:size]
        if code is oc.LT and last == Const(last.type):
            return [sign]
        if code is oc.LT:
            return _bit_test(op, x, y)
        if code is oc.NEG and not any(x[1:]):
            return x[:1] * size
        differing = [p ^ q for p, q in pairs] if code is oc.EQ else x
        if code in (oc.EQ, oc.CAST) and sum(map(bool, differing)) == 1:
            return [max(differing) ^ (code is oc.EQ)]
        return None

    def visit(self, op: Op) -> Sequence[Value]:
        if not op.results or op.results[0] not in self._roots:
            return super().visit(op)
        b, type = self.b, op.result.type
        # The bits that move by the same distance share a shift and a mask.
        masks: dict[tuple[Value, int], int] = defaultdict(int)
        for position, inputs in enumerate(self._bits[op.result]):
            for value, bit in (self._inputs[k] for k in positions(inputs)):
                masks[value, position - bit] |= 1 << position
        terms = []
        for (value, distance), mask in masks.items():
            wide = b.cast(self.new(value), Type("u", max(type.bits, value.type.bits)))
            moved = b.apply(oc.SHL if distance > 0 else oc.SHR, wide, abs(distance))
            terms.append(b.apply(oc.AND, b.cast(moved, type), mask))
        return [b.combine(oc.XOR, terms or [const(type, 0)])]
