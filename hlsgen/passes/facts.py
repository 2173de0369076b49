"""What is known about each value: its definition, its range and its low zero bits."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from hlsgen.ir import BOOL, I32, TRUE, Array, Const, Op, Opcode, Program, Rule, Space, Type, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import DIMENSION_QUESTIONS, SUB_GROUP_QUESTIONS

Bounds = tuple[int, int]

_IDS = (oc.GLOBAL_ID, oc.LOCAL_ID, oc.GROUP_ID)
QUESTIONS = DIMENSION_QUESTIONS | SUB_GROUP_QUESTIONS | {oc.SHAPE}


def bits_for(low: int, high: int) -> int:
    """The bits that hold every number in a range: signed if `low` is negative."""
    if low >= 0:
        return high.bit_length()
    return max((~low).bit_length(), max(high, 0).bit_length()) + 1


class Facts:
    """Facts hold wherever a value is really used; a masked-off lane may break them."""

    def __init__(self) -> None:
        self.definition: dict[Value, Op] = {}
        self._bounds: dict[Value, Bounds] = {}
        self._zeros: dict[Value, int] = {}
        self._conjuncts: dict[Value, frozenset[Value]] = {TRUE: frozenset()}
        # Each `not x`, under one of the conjuncts of `x`.
        self._negations: dict[Value, list[Op]] = {}

    @classmethod
    def of(cls, program: Program) -> Facts:
        facts = cls()
        for op in program.body.walk():
            facts.learn(op)
        return facts

    def bounds(self, value: Value) -> Bounds:
        if isinstance(value, Const):
            return value.raw, value.raw
        return self._bounds.get(value) or (value.type.min, value.type.max)

    def bits(self, value: Value) -> int:
        return bits_for(*self.bounds(value))

    def zeros(self, value: Value) -> int:
        """How many low bits are always 0."""
        if isinstance(value, Const):
            return (value.raw & -value.raw).bit_length() - 1 if value.raw else value.type.bits
        return self._zeros.get(value, 0)

    def fits(self, value: Value, type: Type) -> bool:
        low, high = self.bounds(value)
        return type.min <= low and high <= type.max

    def operands(self, value: Value, code: Opcode) -> list[Value] | None:
        """The operands of `value`, if an operation of this code defines it."""
        op = self.definition.get(value)
        return op.args if op and op.code is code else None

    def conjuncts(self, condition: Value) -> frozenset[Value]:
        """The bools whose AND is `condition`."""
        return self._conjuncts.get(condition, frozenset((condition,)))

    def implies(self, condition: Value, consequence: Value) -> bool:
        return self.conjuncts(consequence) <= self.conjuncts(condition)

    def excludes(self, first: Value, second: Value) -> bool:
        """Whether two conditions are never true together."""
        few, many = sorted((self.conjuncts(first), self.conjuncts(second)), key=len)
        return any(
            ((negated := self.operands(term, oc.NOT)) and self.conjuncts(negated[0]) <= many)
            or any(
                op.result in many and self.conjuncts(op.args[0]) <= few
                for op in self._negations.get(term, ())
            )
            for term in few
        )

    def disjoint(self, first: Value, second: Value) -> bool:
        """Whether two integers have no bit in common, so that adding them is only wiring."""
        return any(
            self.bounds(low)[0] >= 0 and self.bits(low) <= self.zeros(high)
            for low, high in ((first, second), (second, first))
        )

    def assume(self, value: Value, bounds: Bounds, zeros: int = 0) -> None:
        if value.type.min <= bounds[0] <= bounds[1] <= value.type.max:
            self._bounds[value] = bounds
        self._zeros[value] = min(zeros, value.type.bits)

    def assume_counter(self, counter: Value, start: Value, stop: Value, step: Value) -> None:
        (first, last), (least, most) = self.bounds(start), self.bounds(stop)
        low = first if self.bounds(step)[0] >= 0 else min(first, least + 1)
        high = last if self.bounds(step)[1] <= 0 else max(last, most - 1)
        self.assume(counter, (low, high), min(self.zeros(start), self.zeros(step)))

    def assume_element(self, value: Value, rom: Array) -> None:
        if value.type.is_integer and rom.contents is not None and rom.contents.size:
            self.assume(value, (int(rom.contents.min()), int(rom.contents.max())))

    def learn(self, op: Op) -> None:
        for result in op.results:
            self.definition[result] = op
        if op.code is oc.FOR:
            self.definition[op.regions[0].args[0]] = op
            self.assume_counter(op.regions[0].args[0], *op.args[:3])
        elif op.code in QUESTIONS:
            self.assume(op.result, (0, I32.max - (op.code in _IDS)))
        elif op.code is oc.LOAD and op.attr.space is Space.CONSTANT:
            self.assume_element(op.result, op.attr)
        elif op.code is oc.AND and op.result.type == BOOL:
            self._conjuncts[op.result] = self.conjuncts(op.args[0]) | self.conjuncts(op.args[1])
        elif op.code is oc.NOT and op.result.type == BOOL:
            for term in itertools.islice(self.conjuncts(op.args[0]), 1):
                self._negations.setdefault(term, []).append(op)
        elif op.code.pure and op.result.type.is_integer and not op.args[-1].type.is_float:
            self.assume(op.result, self._range(op), self._low_zeros(op))

    def _range(self, op: Op) -> Bounds:
        """The exact range of the result, which may be outside its type."""
        code, type = op.code, op.result.type
        (a, b), (c, d) = self.bounds(op.args[0]), self.bounds(op.args[-1])
        if code.rule is Rule.CONVERT:
            return a, b
        if code is oc.ADD:
            return a + c, b + d
        if code is oc.SUB:
            return a - d, b - c
        if code is oc.MUL:
            return _span(x * y for x in (a, b) for y in (c, d))
        if code is oc.NEG:
            return -b, -a
        if code is oc.NOT:
            return (~b, ~a) if type.signed else (type.max - b, type.max - a)
        if code is oc.ABS:
            return max(a, -b, 0), max(-a, b)
        if code is oc.MIN:
            return min(a, c), min(b, d)
        if code is oc.MAX:
            return max(a, c), max(b, d)
        if code is oc.SELECT:
            return _span((*self.bounds(op.args[1]), c, d))
        if code is oc.AND and max(a, c) >= 0:
            return 0, min(high for low, high in ((a, b), (c, d)) if low >= 0)
        if code in (oc.AND, oc.OR, oc.XOR):
            bits = bits_for(min(a, c), max(b, d))
            return (0, (1 << bits) - 1) if min(a, c) >= 0 else (-1 << bits - 1, ~(-1 << bits - 1))
        if code is oc.SHL and c >= 0 and d < type.bits:
            return _span(x << y for x in (a, b) for y in (c, d))
        if code is oc.SHR:
            counts = (min(c, type.bits), min(d, type.bits)) if c >= 0 else (0, type.bits)
            return _span(x >> y for x in (a, b) for y in counts)
        if code is oc.POPCOUNT:
            return 0, b.bit_length() if a >= 0 else type.bits
        if code is oc.CLZ:
            return 0, type.bits
        if code is oc.FLOORDIV and c >= 0:
            return _span([x // max(y, 1) for x in (a, b) for y in (c, d)] + [0] * (c == 0))
        if code is oc.MOD:
            return min(c + 1, 0), max(d - 1, 0)
        return type.min, type.max

    def _low_zeros(self, op: Op) -> int:
        code = op.code
        first, last = self.zeros(op.args[0]), self.zeros(op.args[-1])
        if code in (oc.ADD, oc.SUB, oc.OR, oc.XOR, oc.MIN, oc.MAX, oc.NEG, oc.CAST, oc.BITCAST):
            return min(first, last)
        if code is oc.SELECT:
            return min(self.zeros(op.args[1]), last)
        if code is oc.MUL:
            return first + last
        if code is oc.AND:
            return max(first, last)
        if code is oc.SHL:
            return first + max(self.bounds(op.args[1])[0], 0)
        if code is oc.SHR and self.bounds(op.args[1])[0] >= 0:
            return max(first - self.bounds(op.args[1])[1], 0)
        return 0


def _span(numbers: Iterable[int]) -> Bounds:
    ordered = sorted(numbers)
    return ordered[0], ordered[-1]
