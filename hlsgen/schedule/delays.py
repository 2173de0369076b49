"""How long each operation takes on a chip, in nanoseconds, routing included."""

from __future__ import annotations

import math
from collections.abc import Callable, Container
from dataclasses import dataclass

from hlsgen.ir import BOOL, Const, Op, Rule, Value
from hlsgen.ir import opcodes as oc
from hlsgen.options import Options
from hlsgen.passes.facts import Facts
from hlsgen.schedule import token_ops as t


@dataclass(frozen=True)
class Family:
    register: float  # clock to output, set-up and the first wire
    lut: float
    carry: float  # into and out of a carry chain
    carry_bit: float
    multiplier: float
    ram: float  # clock to output of a block RAM
    ram_input: float
    crowding: float  # how much slower a real design is than a lone operator


# `python -m benchmarks.delays TARGET` measures these. Each is used times `crowding`.
FAMILIES = {
    "ecp5": Family(0.9, 0.85, 1.2, 0.05, 5.2, 5.4, 1.8, 1.22),
    "ice40": Family(4.0, 3.0, 3.0, 0.32, math.inf, 4.5, 4.0, 1.1),
}


class Delays:
    def __init__(
        self,
        options: Options,
        facts: Facts,
        bits: Callable[[Value], int] | None = None,
        fixed: Container[Value] = (),
    ) -> None:
        """`fixed` holds the values that are constants in each lane."""
        self.family = family = FAMILIES[options.family]
        self._facts, self._bits, self._fixed = facts, bits or facts.bits, fixed
        self._simd = options.simd
        # Outside a recurrence a stage costs only registers, so this part of it is left to routing.
        self.slack = 0.13
        self.budget = max(1000 / options.clock / family.crowding - family.register, family.lut)

    def __call__(self, op: Op) -> float:
        """At most the budget: a slower operation has a stage to itself."""
        return min(self._delay(op), self.budget)

    def _is_constant(self, value: Value) -> bool:
        return isinstance(value, Const) or value in self._fixed

    def _adder(self, bits: int) -> float:
        family = self.family
        return family.lut if bits <= 2 else family.carry + family.carry_bit * bits

    def _tree(self, inputs: float) -> float:
        return self.family.lut * math.ceil(math.log(max(inputs, 1), 4))

    def mux(self, bits: int) -> float:
        """The select signal's fan-out grows with the width."""
        return self.family.lut * (1 + min(bits, 64) / 96)

    def _delay(self, op: Op) -> float:
        family, code, args = self.family, op.code, op.args
        if not code.pure:
            return self._hardware_delay(op)
        bits, widest = self._bits(op.result), max(map(self._bits, args))
        live = [arg for arg in args if not self._is_constant(arg)]
        if not live or code in (oc.NOT, oc.BITCAST):
            return 0
        if code is oc.CAST:
            return self._tree(widest) if op.result.type == BOOL else 0
        if code in (oc.ADD, oc.OR, oc.XOR) and self._facts.disjoint(*args):
            return 0
        if code in (oc.AND, oc.OR, oc.XOR):
            return 0 if len(live) == 1 else family.lut * 0.6
        if code is oc.SELECT:
            return self.mux(bits) if args[0] in live else 0
        if code.rule is Rule.SHIFT:
            levels = self._bits(args[1]) - self._facts.zeros(args[1]) if args[1] in live else 0
            return self.mux(bits) * levels * (0.7 if args[0] in live else 0.3)
        if code in (oc.EQ, oc.NE):
            return self._tree(widest * len(live))
        if code is oc.LT and args[1] == Const(args[1].type):
            return 0
        if code.rule is Rule.COMPARE:
            return self._adder(widest)
        if code in (oc.MIN, oc.MAX, oc.ABS):
            return self._adder(widest) + self.mux(bits)
        if code is oc.MUL:
            return family.multiplier
        return self._adder(bits - min(map(self._facts.zeros, args)))

    def _hardware_delay(self, op: Op) -> float:
        family, code = self.family, op.code
        if code in (t.ANY, t.SHUFFLE):
            spread = family.lut * math.log2(self._simd) / 3  # the lanes lie far apart
            if code is t.ANY:
                return self._tree(self._simd) + spread
            return spread + (0 if self._is_constant(op.args[1]) else self._tree(self._simd**2 / 2))
        if code is t.LOOKUP:
            return self.mux(32) * max(self._bits(op.args[0]) - 2, 2) / 2
        if code is t.MATCH:
            return self._tree(2 * self._bits(op.args[0])) + self._tree(op.attr)
        if code is t.RESPONSE:
            return family.lut  # the wire from the unit
        if code is t.RAM_DATA:
            return family.ram
        if code in (t.RAM_ADDRESS, t.RAM_WRITE):
            return family.ram_input + family.lut * (code is t.RAM_WRITE)
        if code is t.REPEAT and op.args and not self._is_constant(op.args[1]):
            return self._adder(self._bits(op.args[1])) + self.mux(32) + family.lut
        if code in (t.REPEAT, t.FAULT, t.STOP, t.RELEASE):
            return 2 * family.lut
        if code in (t.REQUEST, t.ACQUIRE, t.ARRIVE, t.DEPART):
            return self.budget  # these decide whether a whole segment moves, so take registers
        return 0
