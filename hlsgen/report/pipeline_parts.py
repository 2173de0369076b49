"""The parts of a line of stages."""

from __future__ import annotations

from collections import Counter

from hlsgen.ir import BOOL, Const, Op, Rule, Value
from hlsgen.ir import opcodes as oc
from hlsgen.report.parts import Parts
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.depths import GROUPS_AT_BARRIER
from hlsgen.schedule.plan import Circuit, Plan, Stage

_CHOOSERS = (oc.MIN, oc.MAX, oc.ABS)  # a comparison and a multiplexer
_INPUTS_FOR_LUT = 3  # of a wide AND or OR, each LUT takes so many more


class PipelineParts(Parts):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.options.family)
        self._plan = plan

    def _bits(self, value: Value) -> int:
        """In one lane."""
        if isinstance(value, Const):
            return value.raw.bit_length()
        return self._plan.widths[value].stored if value in self._plan.widths else value.type.bits

    def _lanes(self, value: Value) -> int:
        return self._plan.options.simd if value in self._plan.varying else 1

    def _room(self, values: list[Value]) -> int:
        return sum(self._plan.widths[value].room for value in values)

    def add_setup(self) -> None:
        for op in self._plan.setup:
            self._operation(op)
        self.add(ff=self._room(list(self._plan.settled)))

    def add_stages(self, stages: list[Stage]) -> None:
        readers: Counter[t.Ram] = Counter()
        writers: Counter[t.Ram] = Counter()
        for k, stage in enumerate(stages):
            self._stage(stage, k)
            for op in stage.ops:
                self._operation(op)
                if op.code in (t.RAM_ADDRESS, t.RAM_WRITE):
                    (readers if op.code is t.RAM_ADDRESS else writers)[op.attr] += 1
        for ram, count in readers.items():
            lanes, bits = self._plan.options.simd if ram.per_lane else 1, ram.array.element.bits
            self.ram(bits, ram.depth, lanes * count)
            self.selector(bits + ram.depth.bit_length(), writers[ram], lanes)

    def _stage(self, stage: Stage, number: int) -> None:
        self.add(ff=1, gate=2)
        if stage.enters:
            self._ring(stage.enters)
        elif stage.buffer or not number:
            self.fifo(self._room(stage.inputs), stage.buffer)
        elif not stage.leaves:
            self.add(ff=self._room(stage.inputs))
        for line in stage.lines:
            length, lanes = number - line.first, self._lanes(line.value)
            self.add(lanes, ff=-(length - 2) * self._bits(line.value))
            self.ram(self._bits(line.value), length, lanes)
            self.adder(length.bit_length(), 2 * lanes)

    def _ring(self, circuit: Circuit) -> None:
        op, slots = circuit.op, circuit.op.attr.slots
        token = self._room([*op.regions[0].args, *circuit.invariant]) + slots.bit_length() + 1
        result = self._room(op.results)
        self.fifo(token, slots)
        self.fifo(token, 2)
        self.selector(token, 2)
        self.fifo(self._room(circuit.bypass), slots)
        self.fifo(result, 8)
        self.ram(result + 1, slots)
        self.adder(slots.bit_length(), 5)
        self.add(ff=2 * result + 6 * slots.bit_length(), gate=4 * slots.bit_length())

    def _operation(self, op: Op) -> None:
        code, args = op.code, op.args
        if op.results and not op.regions and not self._room(op.results):
            return
        lanes = self._lanes(op.results[0]) if op.results else 1
        bits = self._bits(op.results[0]) if op.results else 0
        if code.pure:
            self._pure(op, bits, lanes)
        elif code is t.REPEAT and args:
            for width in (self._bits(args[1]), self._bits(op.regions[0].args[0])):
                self.adder(width)
                self.add(mux=width, ff=width / 2)  # the counter is among its stage's registers
        elif code is t.TAKE:
            self.add(lanes, ff=bits)
        elif code is t.ACQUIRE:
            self.adder(op.attr.most.bit_length() + 1, 1 + (not isinstance(args[0], Const)))
            self.add(ff=op.attr.most.bit_length() + 1)
        elif code is t.ARRIVE:
            self.fifo(1, GROUPS_AT_BARRIER)
        elif code is t.MATCH:
            width = self._bits(args[1])
            self.add(lanes * op.attr, ff=width + 1, lut=2 * width / _INPUTS_FOR_LUT + 3)
        elif code is t.LOOKUP:
            self.add(lanes, gate=bits * max(2 ** self._bits(args[0]) / 16, 1))
        elif code is t.SHUFFLE and args[1] not in self._plan.lane_constants:
            self.selector(bits, self._plan.options.simd, lanes)
        elif code is t.ANY:
            self.add(lut=self._plan.options.simd / _INPUTS_FOR_LUT)
        elif code in (*t.GATES, t.FAULT, t.STOP, t.RAM_WRITE):
            self.add(gate=2)

    def _pure(self, op: Op, bits: int, lanes: int) -> None:
        code, args, plan = op.code, op.args, self._plan
        live = [x for x in args if not isinstance(x, Const) and x not in plan.lane_constants]
        if not live or op in plan.disjoint or code in (oc.NOT, oc.BITCAST):
            return
        widest, narrowest = max(map(self._bits, live)), min(map(self._bits, live))
        if code is oc.CAST:
            self.add(lanes, lut=(op.result.type == BOOL) * (widest - 1) / _INPUTS_FOR_LUT)
        elif code in (oc.AND, oc.OR, oc.XOR):
            self.add(lanes, gate=(len(live) == 2) * min(bits, narrowest, self._overlap(op)))
        elif code is oc.SELECT:
            self.add(lanes, **{"mux" if len(live) == 3 else "gate": bits * (len(live) > 1)})
        elif code.rule is Rule.SHIFT:
            self.add(lanes, mux=bits * self._bits(args[1]) * (args[1] in live))
        elif code in (oc.EQ, oc.NE):
            self.add(lanes, lut=widest * len(live) / _INPUTS_FOR_LUT)
        elif code is oc.MUL:
            self.add(lanes, dsp=1)
        elif code.rule is Rule.COMPARE:
            self.adder(0 if args[1] == Const(args[1].type) else widest, lanes)
        else:
            self.adder(max(bits, widest) if code in _CHOOSERS else bits, lanes)
            self.add(lanes, mux=bits * (code in _CHOOSERS))

    def _overlap(self, op: Op) -> int:
        """The bits that can vary in both operands."""
        widths = [self._plan.widths[x] for x in op.args if x in self._plan.widths]
        tops = (width.bits for width in widths if not width.signed)
        zeros = max((width.zeros for width in widths), default=0)
        return max(min(tops, default=op.result.type.bits) - zeros, 0)
