"""What the emulator says: faults, warnings and the kernel's own prints."""

from __future__ import annotations

import bisect
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hlsgen import ir
from hlsgen.emulator.grid import Grid, Items
from hlsgen.emulator.values import FIRST_SITE, Vector, spread
from hlsgen.errors import KernelFault, Span
from hlsgen.ir import opcodes as oc
from hlsgen.ir import queries


def element_name(array: ir.Array, indices: Iterable[Any]) -> str:
    return f"`{array.name}[{', '.join(str(int(index)) for index in indices)}]`"


class Diagnostics:
    """Words each problem. A *site* is the number of an operation, which fits in an array."""

    def __init__(self, program: ir.Program, grid: Grid) -> None:
        self.ops = dict(enumerate(program.body.walk(), FIRST_SITE))
        self.sites = {op: site for site, op in self.ops.items()}
        self.name = grid.name
        self._is_c = program.signature is not None
        self._warned: set[tuple[Span, str]] = set()

    def fault(
        self, op: ir.Op, message: str, *, also: ir.Op | None = None, hint: str = ""
    ) -> KernelFault:
        lines = [f"{op.span}: {message}", *op.span.quoted()]
        if also and also.span != op.span:
            lines += [f"  and {also.span}", *also.span.quoted()]
        return KernelFault("\n".join([*lines, f"  {hint}"] if hint else lines))

    def failed_check(self, op: ir.Op, item: int) -> KernelFault:
        return self.fault(op, f"{self.name(item)} failed a check: {op.attr}")

    def bad_index(
        self, op: ir.Op, item: int, indices: Sequence[Any], shape: tuple[int, ...]
    ) -> KernelFault:
        array = queries.array_of(op)
        return self.fault(
            op,
            f"index out of range: {self.name(item)} accesses {element_name(array, indices)}, "
            f"but `{array.name}` has shape {shape}",
            hint="a negative index does not count from the end" if min(indices) < 0 else "",
        )

    def undefined(self, op: ir.Op, item: int, origin: int, reaches: str) -> KernelFault:
        load = self.ops[origin]
        return self.fault(
            op,
            f"an undefined value reaches {reaches} in {self.name(item)}: it was read from "
            f"`{queries.array_of(load).name}` at {load.span}, before that element was written",
            also=load,
            hint="write the element first; a private array can be given "
            + ("`= {0}`" if self._is_c else "`fill=`"),
        )

    def require_defined(self, op: ir.Op, items: Items, value: Vector, reaches: str) -> Any:
        """The data of `value`."""
        if value.origin is not None:
            origin = spread(value.origin, len(items))
            first = np.flatnonzero(origin)[0]
            raise self.undefined(op, int(items[first]), int(origin[first]), reaches)
        return value.data

    def overflow(self, op: ir.Op, item: int) -> None:
        self._warn(op, item, f"signed overflow: the {op.result.type} result wraps")

    def zero_divisor(self, op: ir.Op, item: int) -> None:
        symbol = "%" if op.code is oc.MOD else "/" if self._is_c else "//"
        self._warn(op, item, f"division by zero: `{symbol}` gives 0")

    def _warn(self, op: ir.Op, item: int, problem: str) -> None:
        span = op.span
        if (span, problem) not in self._warned:
            self._warned.add((span, problem))
            message = f"{problem}, at {span} in {self.name(item)}"
            warnings.warn_explicit(message, RuntimeWarning, span.file, span.line)


class Output:
    """Holds each print back until every earlier work-item has finished."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._held: list[tuple[int, str]] = []

    def print(self, op: ir.Op, item: int, values: Iterable[Any]) -> None:
        text = op.attr.format(*map(_printable, values))
        if self._grid.size == 1:
            sys.stdout.write(text)
        else:
            self._held.append((self._grid.position(item), text))

    def flush(self, next_item: int | None = None) -> None:
        """Writes what comes before `next_item` and all later items, or else everything."""
        held = self._held
        held.sort(key=lambda line: line[0])
        count = len(held)
        if held and next_item is not None:
            count = bisect.bisect_left(held, (self._grid.position(next_item), ""))
        if count:
            sys.stdout.write("".join(text for _, text in held[:count]))
            del held[:count]


def _printable(value: Any) -> Any:
    """A Python number. A narrow float keeps the short digits that NumPy prints for it."""
    if isinstance(value, np.floating):
        return _Float(value)
    return value.item() if isinstance(value, np.generic) else value


class _Float:
    def __init__(self, value: np.floating[Any]) -> None:
        self._value = value

    def __repr__(self) -> str:
        return str(self._value)

    def __format__(self, spec: str) -> str:
        return format(float(self._value), spec) if spec else repr(self)
