"""The IR as text, for people and for snapshots. The same program gives the same text."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator

from hlsgen.ir.nodes import TRUE, Array, Const, Op, Program, Region, Space, Value


def format_program(program: Program) -> str:
    return "".join(f"{line}\n" for line in Printer().program(program))


class Printer:
    """Numbers values and arrays in the order that it meets them."""

    def __init__(self) -> None:
        self._values: dict[Value, str] = {}
        self._arrays: dict[Array, str] = {}

    def program(self, program: Program) -> Iterator[str]:
        params = ", ".join(
            self._declare(param) if isinstance(param, Array) else self._define([param])
            for param in program.params
        )
        yield f"{'task' if program.is_task else 'kernel'} {program.name}({params}):"
        for op in program.body.walk():
            if isinstance(op.attr, Array) and op.attr not in self._arrays:
                yield f"  {self._declare(op.attr)}"
        yield from self._region(program.body, "  ")

    def operation(self, op: Op) -> str:
        """One line, without the regions."""
        results = f"{self._define(op.results)} = " if op.results else ""
        attr = "" if op.attr is None else f"[{self._attribute(op.attr)}]"
        args = f" {self._use(op.args)}" if op.args else ""
        mask = "" if op.mask == TRUE else f" when {self._use([op.mask])}"
        return f"{results}{op.code.name}{attr}{args}{mask}"

    def _region(self, region: Region, indent: str) -> Iterator[str]:
        for op in region.ops:
            yield f"{indent}{self.operation(op)}"
            for inner in op.regions:
                yield f"{indent}  ({self._define(inner.args)}):"
                yield from self._region(inner, indent + "    ")
        if region.yields:
            yield f"{indent}yield {self._use(region.yields)}"

    def _define(self, values: Iterable[Value]) -> str:
        return ", ".join(f"{self._name(value)}: {value.type}" for value in values)

    def _use(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self._name, values))

    def _name(self, value: Value) -> str:
        if isinstance(value, Const):
            return f"{value.type}({value.scalar if value.type.is_float else value.raw!s})"
        prefix = f"{value.name}." if value.name else ""
        return self._values.setdefault(value, f"%{prefix}{len(self._values)}")

    def _array(self, array: Array) -> str:
        if array not in self._arrays:
            suffix = "" if array.space is Space.GLOBAL else f".{len(self._arrays)}"
            self._arrays[array] = f"@{array.name}{suffix}"
        return self._arrays[array]

    def _declare(self, array: Array) -> str:
        unknown = ["..."] if array.rank is None else ["?"] * array.rank
        shape = ", ".join(map(str, array.shape or unknown))
        contents = "" if array.contents is None else f" = {array.contents.tolist()}"
        return f"{self._array(array)}: {array.space.value} {array.element}[{shape}]{contents}"

    def _attribute(self, attr: object) -> str:
        if isinstance(attr, Array):
            return self._array(attr)
        if isinstance(attr, tuple):
            return ", ".join(map(self._attribute, attr))
        return attr.name.lower() if isinstance(attr, enum.Enum) else repr(attr)
