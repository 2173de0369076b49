"""Appends operations to a region, folding those on constants."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hlsgen.errors import CompileError, Span
from hlsgen.frontend.limits import MAX_NESTING, MAX_OPERATIONS, LimitError
from hlsgen.ir import BOOL, FALSE, TRUE, Const, Op, Opcode, Region, Type, Value, opcodes
from hlsgen.ir.fold import can_fold, fold

_PYTHON_FRAMES = 6000  # enough for branches, calls and expressions that are all at their limits


class Builder:
    UNROLL_BY_FACTOR = "unroll(range(n), 8)"
    TABLE = "tuple"

    def __init__(self, span: Span) -> None:
        self.span = span  # of what is being lowered: operations and errors both take it
        self.region = Region()
        self.depth = 0
        self.operations = 0

    def error(self, message: str, hint: str) -> CompileError:
        return CompileError(message, self.span, hint)

    def too_large(self) -> LimitError:
        return LimitError(
            f"the kernel has more than {MAX_OPERATIONS:,} operations once unrolled and inlined",
            self.span,
            f"use a plain loop, or unroll by a factor: `{self.UNROLL_BY_FACTOR}`",
        )

    def enter(self, region: Region) -> None:
        if self.depth >= MAX_NESTING:
            raise LimitError(
                f"branches and loops are nested more than {MAX_NESTING} deep",
                self.span,
                f"flatten them, or look the value up in a {self.TABLE}",
            )
        self.region = region
        self.depth += 1

    @contextmanager
    def inside(self, region: Region) -> Iterator[None]:
        outer = self.region, self.depth
        self.enter(region)
        try:
            yield
        finally:
            self.region, self.depth = outer

    @contextmanager
    def within_python_stack(self) -> Iterator[None]:
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(max(usual, _PYTHON_FRAMES))
        try:
            yield
        except RecursionError:
            raise LimitError(
                "the kernel is nested too deeply", self.span, "give its parts names of their own"
            ) from None
        finally:
            if usual < _PYTHON_FRAMES:  # or else another thread may have raised it, and restores it
                sys.setrecursionlimit(usual)

    def append(
        self,
        code: Opcode,
        args: Sequence[Value],
        results: Sequence[Value] = (),
        attr: Any = None,
        regions: Sequence[Region] = (),
    ) -> None:
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise self.too_large()
        self.region.ops.append(Op(code, list(args), list(results), self.span, attr, list(regions)))

    def emit(self, code: Opcode, args: Sequence[Value], type: Type, attr: Any = None) -> Value:
        if can_fold(code, args) and not _divides_by_zero(code, args):
            return fold(code, args, type)
        result = Value(type)
        self.append(code, args, [result], attr)
        return result

    def cast(self, value: Value, type: Type) -> Value:
        return value if value.type == type else self.emit(opcodes.CAST, [value], type)

    def negate(self, condition: Value) -> Value:
        return self.emit(opcodes.NOT, [condition], BOOL)

    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        if yes == no or condition == TRUE:
            return yes
        if condition == FALSE:
            return no
        if yes.type == BOOL and isinstance(yes, Const) and isinstance(no, Const):
            return condition if yes == TRUE else self.negate(condition)
        return self.emit(opcodes.SELECT, [condition, yes, no], yes.type)

    def check(self, condition: Value, failure: str) -> None:
        if condition != TRUE:
            self.append(opcodes.CHECK, [condition], attr=failure)


def _divides_by_zero(code: Opcode, args: Sequence[Value]) -> bool:
    """Such an operation stays, so that the emulator warns if it is reached."""
    if code is not opcodes.FLOORDIV and code is not opcodes.MOD:
        return False
    return isinstance(args[1], Const) and args[1].type.is_integer and args[1].raw == 0
