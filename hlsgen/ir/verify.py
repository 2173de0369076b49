"""Checks that a program is well formed. A failure is a fault of the compiler, not of the kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hlsgen.ir import opcodes as oc
from hlsgen.ir import queries
from hlsgen.ir.nodes import Array, Const, Op, Program, Region, Space, Value
from hlsgen.ir.opcodes import Rule
from hlsgen.ir.printer import Printer
from hlsgen.ir.types import BOOL, I32, Type


class InvalidProgram(AssertionError):
    """The IR breaks one of its own rules."""


def verify(program: Program) -> None:
    _Verifier(program).run()


def _types(values: Iterable[Value]) -> list[Type]:
    return [value.type for value in values]


class _Verifier:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.globals = {param for param in program.params if isinstance(param, Array)}
        self.defined: set[Value] = set()
        self.visible: set[Value] = set()
        self.op: Op | None = None

    def run(self) -> None:
        body = self.program.body
        self.require(not body.args and not body.yields, "the body takes or yields values")
        self.require(all(a.space is Space.GLOBAL for a in self.globals), "a parameter is on chip")
        self.define([param for param in self.program.params if isinstance(param, Value)])
        self.region(body)

    def require(self, condition: object, problem: str) -> None:
        if condition:
            return
        where = ""
        if self.op:
            printer = Printer()
            list(printer.program(self.program))  # so that names match `format_program`
            where = f"\n  {self.op.span}: {printer.operation(self.op)}"
        raise InvalidProgram(f"invalid IR in `{self.program.name}`: {problem}{where}")

    def define(self, values: Sequence[Value]) -> None:
        for value in values:
            self.require(not isinstance(value, Const), "a constant is defined")
            self.require(value not in self.defined, "a value is defined twice")
            self.defined.add(value)
        self.visible.update(values)

    def use(self, values: Iterable[Value]) -> None:
        for value in values:
            if isinstance(value, Const):
                self.require(value.type.wrap(value.raw) == value.raw, "a constant is out of range")
            else:
                self.require(value in self.visible, "a value is used where it is not defined")

    def region(self, region: Region) -> None:
        owner = self.op
        self.define(region.args)
        for op in region.ops:
            self.op = op
            self.use([*op.args, op.mask])
            self.require(op.mask.type == BOOL, "the mask is not a bool")
            self.operation(op)
            for inner in op.regions:
                self.region(inner)
            self.define(op.results)
        self.op = owner
        self.use(region.yields)
        self.visible.difference_update(region.args, *(op.results for op in region.ops))

    def expect(self, what: str, values: Iterable[Value], types: Sequence[Type]) -> None:
        if _types(values) != list(types):
            self.require(False, f"the {what} should have the types {list(types)}")

    def signature(self, op: Op, args: Sequence[Type], results: Sequence[Type]) -> None:
        self.expect("operands", op.args, args)
        self.expect("results", op.results, results)

    def operation(self, op: Op) -> None:
        code = op.code
        regions = {oc.IF: 2, oc.FOR: 1, oc.WHILE: 1}.get(code, 0)
        self.require(len(op.regions) == regions, "the number of regions is wrong")
        if code.rule is not Rule.OWN:
            self.by_rule(op)
        elif regions:
            self.control(op)
        elif code in queries.ACCESSES:
            self.access(op)
        elif code in queries.CROSS_LANE:
            self.cross_lane(op)
        elif code in queries.DIMENSION_QUESTIONS:
            self.require(op.attr in (0, 1, 2), "the dimension is not 0, 1 or 2")
            self.signature(op, [], [I32])
        elif code in queries.SUB_GROUP_QUESTIONS:
            self.signature(op, [], [I32])
        elif code is oc.SHAPE:
            array, dimension = op.attr
            self.require(array in self.globals, "the array is not a parameter")
            self.require(0 <= dimension < (array.rank or 4), "the dimension is past the rank")
            self.signature(op, [], [I32])
        elif code is oc.ALLOCATE:
            array = self.array(op)
            self.require(array.space in (Space.LOCAL, Space.PRIVATE), "the space is wrong")
            self.signature(op, [array.element] if op.args else [], [])
        elif code is oc.BARRIER:
            self.signature(op, [], [])
        elif code in (oc.CHECK, oc.PRINT):
            self.require(isinstance(op.attr, str), "the text is missing")
            self.signature(op, [BOOL] if code is oc.CHECK else _types(op.args), [])
        else:
            self.require(code.pure, "the verifier has no rule for this opcode")

    def by_rule(self, op: Op) -> None:
        code = op.code
        self.require(len(op.args) == code.arity, "the number of operands is wrong")
        self.require(len(op.results) == 1, "there is not exactly one result")
        first, result = op.args[0].type, op.result.type
        subjects = [first]
        if code.rule is Rule.SAME:
            self.signature(op, [first] * len(op.args), [first])
        elif code.rule is Rule.COMPARE:
            self.signature(op, [first] * len(op.args), [BOOL])
        elif code.rule is Rule.SHIFT:
            self.require(op.args[1].type.is_integer, "the count is not an integer")
            self.expect("results", op.results, [first])
        elif code.rule is Rule.SELECT:
            self.expect("operands", op.args, [BOOL, result, result])
            subjects = [result]
        else:
            self.require(code is not oc.BITCAST or first.bits == result.bits, "the widths differ")
            subjects.append(result)
        self.require(all(t.kind in code.kinds for t in subjects), "the opcode lacks this type")

    def control(self, op: Op) -> None:
        results = _types(op.results)
        if op.code is oc.IF:
            self.expect("operands", op.args, [BOOL])
            for region in op.regions:
                self.expect("region's arguments", region.args, [])
                self.expect("yields", region.yields, results)
            return
        counter = _types(op.args[:1]) if op.code is oc.FOR else []
        self.expect("operands", op.args, counter * 3 + results)
        self.expect("region's arguments", op.regions[0].args, counter + results)
        self.expect("yields", op.regions[0].yields, [BOOL, *results])
        if op.code is oc.FOR:
            self.require(counter and counter[0].is_integer, "the counter is not an integer")
            self.require(op.args[2] != Const(counter[0], raw=0), "the step is 0")

    def array(self, op: Op) -> Array:
        array = queries.array_of(op)
        self.require(isinstance(array, Array), "the array is missing")
        if array.space is Space.GLOBAL:
            self.require(array in self.globals, "a global array is not a parameter")
        else:
            self.require(array.shape and len(array.shape) == array.rank, "the shape is wrong")
        if array.space is Space.CONSTANT:
            rom = array.contents
            fits = rom is not None and (rom.shape, rom.dtype) == (array.shape, array.element.dtype)
            self.require(fits, "the contents do not match the ROM's shape and type")
        return array

    def access(self, op: Op) -> None:
        array, indices = self.array(op), queries.indices_of(op)
        self.require(len(indices) == array.rank, "the rank is wrong")
        self.require(all(i.type.is_integer for i in indices), "an index is not an integer")
        values = [array.element] * (len(op.args) - len(indices))
        self.signature(op, _types(indices) + values, [] if op.code is oc.STORE else [array.element])
        if op.code is oc.STORE:
            self.require(array.space is not Space.CONSTANT, "a ROM is written")
        elif op.code is oc.ATOMIC:
            self.require(op.attr[1] in oc.ATOMIC_KINDS, "there is no such atomic")
            self.require(array.element.is_integer, "the element is not an integer")
            self.require(array.space in (Space.GLOBAL, Space.LOCAL), "the space is wrong")

    def cross_lane(self, op: Op) -> None:
        self.require(op.args, "the operand is missing")
        type = op.args[0].type
        if op.code is oc.SUB_GROUP_SHUFFLE:
            self.require(op.args[-1].type.is_integer, "the lane is not an integer")
            self.signature(op, [type, op.args[-1].type], [type])
        else:
            combiners = (oc.OR, oc.AND) if type == BOOL else (oc.ADD, oc.MIN, oc.MAX)
            self.require(op.attr in combiners, "the combining opcode does not suit the type")
            self.signature(op, [type], [type])
