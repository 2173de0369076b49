"""Turns a loop of the IR into a Python function of one work-item.

The source holds only numbers and names made here. Nothing that the user wrote is pasted into it.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from typing import Any

import numpy as np

from hlsgen import ir
from hlsgen.emulator import arithmetic, atomics, expressions
from hlsgen.emulator.machine import Machine
from hlsgen.emulator.memory import Memory, global_memory
from hlsgen.emulator.values import DEFINED, NEVER_WRITTEN, skipped_results
from hlsgen.ir import opcodes as oc
from hlsgen.ir import queries

_DEEPEST = 12  # Python allows 20 nested loops, so deeper code goes into a function of its own
_LOG_LENGTH = 4096  # the accesses that are checked for races at once


class Translation:
    """`run` takes an item, the loop's operands and `outer_values`, then the origins of all those.

    It gives the loop's results, then their origins.
    """

    def __init__(self, machine: Machine, doubtful: Set[ir.Value], loop: ir.Op) -> None:
        operands = [ir.Value(arg.type) for arg in loop.args]
        resumed = dataclasses.replace(loop, args=operands, mask=ir.TRUE)
        self.outer_values = [value for value in _outer_values(resumed) if value not in operands]
        module = _Module(machine, doubtful | set(operands))
        name = module.function(resumed, operands + self.outer_values)
        exec(compile("\n".join(module.lines), "<hlsgen emulator>", "exec"), module.names)
        self._function = module.names[name]
        self._logs = module.logs

    def run(self, item: int, *inputs: Any) -> Any:
        results = self._function(item, *inputs)
        for log in self._logs:
            log.check(item)
        return results


def _outer_values(root: ir.Op) -> list[ir.Value]:
    ops = list(ir.Region(ops=[root]).walk())
    regions = [region for op in ops for region in op.regions]
    inner = {v for op in ops for v in op.results} | {v for region in regions for v in region.args}
    used = [v for op in ops for v in (*op.args, op.mask)] + [v for r in regions for v in r.yields]
    return [v for v in dict.fromkeys(used) if v not in inner and not isinstance(v, ir.Const)]


class _Log:
    """The latest addresses of one access, to be checked for races."""

    def __init__(self, op: ir.Op, memory: Memory) -> None:
        self.addresses: list[int] = []
        self.changes: list[bool] = []
        self._op = op
        self._memory = memory

    def check(self, item: int) -> None:
        if self.addresses and self._memory.races:
            items = np.full(len(self.addresses), item)
            changes = np.array(self.changes, bool)
            self._memory.races.access(self._op, np.array(self.addresses), items, changes)
            self.addresses.clear()
            self.changes.clear()


class _Module:
    """The generated functions, and the objects that they use."""

    def __init__(self, machine: Machine, doubtful: Set[ir.Value]) -> None:
        self.machine = machine
        self.doubtful = doubtful
        self.lines: list[str] = []
        self.names: dict[str, Any] = {}
        self.logs: list[_Log] = []
        self._numbers: dict[ir.Value, int] = {}

    def bind(self, thing: object) -> str:
        name = f"g{len(self.names)}"
        self.names[name] = thing
        return name

    def data(self, value: ir.Value) -> str:
        if not isinstance(value, ir.Const):
            return f"v{self._numbers.setdefault(value, len(self._numbers))}"
        if value.type.is_float:
            return self.bind(value.scalar)
        return f"({value.scalar.item()})"

    def origin(self, value: ir.Value) -> str:
        return f"{self.data(value)}_origin" if value in self.doubtful else str(DEFINED)

    def both(self, values: Sequence[ir.Value], *, assigned: bool = False) -> str:
        """The values and then their origins, each with a comma after it."""
        data = [self.data(value) for value in values]
        origins = [f"{name}_origin" for name in data] if assigned else map(self.origin, values)
        return "".join(f"{name}, " for name in (*data, *origins))

    def function(self, op: ir.Op, inputs: Sequence[ir.Value]) -> str:
        name, writer = self.bind(None), _Writer(self)
        writer.operation(op)
        self.lines.append(f"def {name}(item, {self.both(inputs, assigned=True)}):")
        self.lines += [f" {fixed} = {value}" for value, fixed in writer.invariants.items()]
        self.lines += [*writer.lines, f" return ({self.both(op.results)})"]
        return name


class _Writer:
    """Writes the body of one function."""

    def __init__(self, module: _Module) -> None:
        self.lines: list[str] = []
        self.invariants: dict[str, str] = {}  # expressions to compute first, and their names
        self._module = module
        self._machine = module.machine
        self._diagnostics = module.machine.diagnostics
        self._data, self._origin, self._bind = module.data, module.origin, module.bind
        self._depth = 1

    def _line(self, text: str) -> None:
        self.lines.append(" " * self._depth + text)

    @contextmanager
    def _block(self, header: str) -> Iterator[None]:
        self._line(f"{header}:")
        self._depth += 1
        self._line("pass")
        yield
        self._depth -= 1

    def _invariant(self, expression: str) -> str:
        return self.invariants.setdefault(expression, f"fixed{len(self.invariants)}")

    def _call(self, function: Any, op: ir.Op, *args: str) -> str:
        return f"{self._bind(functools.partial(function, op))}({', '.join(['item', *args])})"

    def _defined(self, op: ir.Op, value: ir.Value, reaches: str = "a branch") -> str:
        if value in self._module.doubtful:
            origin = self._origin(value)
            fault = self._call(self._diagnostics.undefined, op, origin, self._bind(reaches))
            self._line(f"if {origin}: raise {fault}")
        return self._data(value)

    def _assign(self, targets: Sequence[ir.Value], sources: Sequence[ir.Value]) -> None:
        moves = [(t, s) for t, s in zip(targets, sources, strict=True) if t is not s]
        pairs = [(self._data(t), self._data(s)) for t, s in moves]
        pairs += [
            (self._origin(t), self._origin(s)) for t, s in moves if t in self._module.doubtful
        ]
        if set(targets) & {source for _, source in moves}:
            pairs = [(", ".join(t for t, _ in pairs), ", ".join(s for _, s in pairs))]
        for target, source in pairs:
            self._line(f"{target} = {source}")

    def operation(self, op: ir.Op) -> None:
        if op.code.pure:
            self._pure(op)
        elif op.regions and self._depth > _DEEPEST:
            inputs = _outer_values(op)
            call = f"{self._module.function(op, inputs)}(item, {self._module.both(inputs)})"
            self._line(f"({self._module.both(op.results, assigned=True)}) = {call}")
        elif op.mask == ir.TRUE:
            self._effect(op)
        else:
            with self._block(f"if {self._defined(op, op.mask)}"):
                self._effect(op)
            with self._block("else"):
                self._assign(op.results, skipped_results(op))

    def _pure(self, op: ir.Op) -> None:
        result, type = self._data(op.result), op.result.type
        args = [self._data(arg) for arg in op.args]
        origin = self._origin(op.result)
        if op.result in self._module.doubtful:
            self._line(f"{origin} = {self._pure_origin(op, args)}")
        checks = self._machine.checks
        divides = op.code in arithmetic.DIVISIONS and type.is_integer
        if checks and divides:
            warning = self._call(self._diagnostics.zero_divisor, op)
            self._line(f"if not {args[1]} and not {origin}: {warning}")
        value = expressions.expression(op, args, self._bind)
        if not expressions.needs_wrap(op):
            self._line(f"{result} = {value}")
        elif not type.signed:
            self._line(f"{result} = {expressions.wrapped(type, value)}")
        else:
            self._line(f"{result} = {value}")
            with self._block(f"if {result} > {type.max} or {result} < {type.min}"):
                self._line(f"{result} = {expressions.wrapped(type, result)}")
                if checks and arithmetic.may_overflow(op):
                    self._line(f"if not {origin}: {self._call(self._diagnostics.overflow, op)}")

    def _pure_origin(self, op: ir.Op, args: Sequence[str]) -> str:
        origins = [self._origin(arg) for arg in op.args]
        if op.code is oc.SELECT:
            return f"{origins[0]} or ({origins[1]} if {args[0]} else {origins[2]})"
        origin = " or ".join(origins)
        if op.code in (oc.AND, oc.OR) and op.result.type == ir.BOOL:
            for arg, own in zip(args, origins, strict=True):
                origin = f"{DEFINED} if {arg} == {op.code is oc.OR} and not {own} else {origin}"
        return origin

    def _effect(self, op: ir.Op) -> None:
        match op.code:
            case oc.LOAD | oc.STORE | oc.ATOMIC:
                self._access(op, self._machine.memories[queries.array_of(op)])
            case oc.IF:
                headers = (f"if {self._defined(op, op.args[0])}", "else")
                for header, region in zip(headers, op.regions, strict=True):
                    with self._block(header):
                        for inner in region.ops:
                            self.operation(inner)
                        self._assign(op.results, region.yields)
            case oc.FOR | oc.WHILE:
                self._loop(op)
            case oc.ALLOCATE:
                self._allocate(op, self._machine.memories[op.attr])
            case oc.CHECK:
                fault = self._call(self._diagnostics.failed_check, op)
                self._line(f"if not {self._defined(op, op.args[0])}: raise {fault}")
            case oc.PRINT:
                values = f"[{', '.join(map(self._data, op.args))}]"
                self._line(self._call(self._machine.output.print, op, values))
            case _:
                answer = self._invariant(f"int({self._call(self._machine.grid.answer, op)})")
                self._line(f"{self._data(op.result)} = {answer}")

    def _loop(self, op: ir.Op) -> None:
        (body,) = op.regions
        header, carried = "while True", body.args
        if op.code is oc.FOR:
            bounds = ", ".join(self._defined(op, bound) for bound in op.args[:3])
            header, carried = f"for {self._data(body.args[0])} in range({bounds})", body.args[1:]
        self._assign(carried, skipped_results(op))
        more, *following = body.yields
        with self._block(header):
            for inner in body.ops:
                self.operation(inner)
            if more != ir.TRUE:
                self._line(f"more = {self._defined(op, more)}")
            self._assign(carried, following)
            if more != ir.TRUE:
                self._line("if not more: break")
        self._assign(op.results, carried)

    def _base(self, memory: Memory) -> str:
        return self._invariant(f"{self._bind(memory.base)}(item)")

    def _allocate(self, op: ir.Op, memory: Memory) -> None:
        base = self._base(memory)
        copy = f"[{base}:{base} + {memory.size}]"
        for fill in op.args:
            self._line(f"{self._bind(memory.data)}{copy} = {self._data(fill)}")
        if memory.origins is not None:
            origin = self._origin(op.args[0]) if op.args else NEVER_WRITTEN
            self._line(f"{self._bind(memory.origins)}{copy} = {origin}")

    def _address(self, op: ir.Op, memory: Memory) -> str:
        indices = [self._defined(op, index, "an index") for index in queries.indices_of(op)]
        limits = list(zip(indices, memory.extents(op), strict=True))
        outside = " or ".join(f"{index} < 0 or {index} >= {extent}" for index, extent in limits)
        fault = self._call(
            self._diagnostics.bad_index, op, f"[{', '.join(indices)}]", self._bind(memory.shape)
        )
        self._line(f"if {outside}: raise {fault}")
        address = indices[0]
        for index, extent in limits[1:]:
            address = f"({address}) * {extent} + {index}"
        if memory.sharers and len(memory.data) > memory.size:
            address = f"{address} + {self._base(memory)}"
        if address == indices[0]:
            return address
        self._line(f"address = {address}")
        return "address"

    def _access(self, op: ir.Op, memory: Memory) -> None:
        address = self._address(op, memory)
        operands = op.args[len(queries.indices_of(op)) :]
        if memory.array.space is ir.Space.GLOBAL:
            for operand in operands:
                self._defined(op, operand, global_memory(memory.array))
        # A memoryview gives Python's own integers, and is faster than an array.
        storage = memory.data if memory.array.element.is_float else memory.data.data
        element = f"{self._bind(storage)}[{address}]"
        with self._logged(op, memory, address):
            for result in op.results:
                self._line(f"{self._data(result)} = {element}")
            if operands:
                self._line(f"{element} = {self._new_value(op, operands)}")
        if memory.origins is not None:
            self._move_origins(op, f"{self._bind(memory.origins.data)}[{address}]", operands)

    def _new_value(self, op: ir.Op, operands: Sequence[ir.Value]) -> str:
        value = self._data(operands[-1])
        if op.code is oc.STORE or op.attr[1] == "xchg":
            return value
        old = self._data(op.result)
        if op.attr[1] == "cmpxchg":
            return f"{value} if {old} == {self._data(operands[0])} else {old}"
        update = ir.Op(atomics.COMBINERS[op.attr[1]], [op.result, *operands], op.results, op.span)
        combined = expressions.expression(update, [old, value], self._bind)
        return expressions.wrapped(op.result.type, combined)

    def _move_origins(self, op: ir.Op, stored: str, operands: Sequence[ir.Value]) -> None:
        for origin in map(self._origin, op.results):
            self._line(f"{origin} = {stored}")
            self._line(f"if {origin} == {NEVER_WRITTEN}: {origin} = {self._diagnostics.sites[op]}")
        if operands:
            kept = op.results if op.code is oc.ATOMIC and op.attr[1] != "xchg" else []
            self._line(f"{stored} = {' or '.join(map(self._origin, [*operands, *kept]))}")

    @contextmanager
    def _logged(self, op: ir.Op, memory: Memory, address: str) -> Iterator[None]:
        if not memory.races:
            yield
            return
        log = _Log(op, memory)
        self._module.logs.append(log)
        bits, addresses = f"{self._bind(memory.bits.data)}[{address}]", self._bind(log.addresses)
        if op.code is oc.STORE:
            self._line(f"before = {bits}")
        yield
        if op.code is oc.STORE:
            self._line(f"{self._bind(log.changes)}.append(before != {bits})")
        self._line(f"{addresses}.append({address})")
        self._line(f"if len({addresses}) == {_LOG_LENGTH}: {self._bind(log.check)}(item)")
