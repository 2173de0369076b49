"""The values of many work-items at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.emulator.grid import Items

Picks = NDArray[np.intp]  # ascending positions among a frame's work-items

# An *origin* tells why a value is undefined: it is the site of the load that found nothing.
ORIGIN = np.dtype(np.int32)
DEFINED = 0
NEVER_WRITTEN = 1  # in memory only
FIRST_SITE = 2


@dataclass(slots=True)
class Vector:
    """Each field has an element for each work-item, or is one NumPy scalar that they all share."""

    data: Any
    origin: Any = None  # None where every element is defined

    def pick(self, picks: Picks) -> Vector:
        data, origin = self.data, self.origin
        if origin is not None and origin.ndim:
            origin = known_origin(origin[picks])
        return Vector(data[picks] if data.ndim else data, origin)

    @property
    def origins(self) -> Any:
        return ORIGIN.type(DEFINED) if self.origin is None else self.origin


def known_origin(origin: Any) -> Any:
    return origin if origin.any() else None


def spread(data: Any, count: int) -> NDArray[Any]:
    """`data` with an element for each of `count` work-items."""
    return data if data.ndim else np.full(count, data)


def arbitrary(type: ir.Type) -> ir.Const:
    """Stands for any value. It is not 0, so that a pass which depends on it is found out."""
    return ir.Const(type, raw=type.wrap(0x5A5A_5A5A_5A5A_5A5B))


def skipped_results(op: ir.Op) -> Sequence[ir.Value]:
    """What an operation gives where its mask is false."""
    if op.code in (ir.opcodes.FOR, ir.opcodes.WHILE):
        return op.args[len(op.args) - len(op.results) :]
    return [arbitrary(result.type) for result in op.results]


def merge(count: int, parts: Sequence[tuple[Picks, Sequence[Vector]]]) -> list[Vector]:
    """Joins the values of disjoint sets of work-items, which together are all `count`."""
    if len(parts) == 1:
        return list(parts[0][1])
    merged = []
    for column in zip(*(values for _, values in parts), strict=True):
        data = np.empty(count, column[0].data.dtype)
        origin = None
        for (picks, _), value in zip(parts, column, strict=True):
            data[picks] = value.data
            if value.origin is not None:
                origin = np.zeros(count, ORIGIN) if origin is None else origin
                origin[picks] = value.origin
        merged.append(Vector(data, origin))
    return merged


class Frame:
    """The work-items that run a region together. It fetches outer values as they are needed."""

    __slots__ = ("_parent", "_picks", "items", "values")

    def __init__(self, items: Items) -> None:
        self.items = items
        self.values: dict[ir.Value, Vector] = {}
        self._parent: Frame | None = None
        self._picks: Any = None

    def __len__(self) -> int:
        return len(self.items)

    def narrow(self, picks: Picks) -> Frame:
        if len(picks) == len(self.items):
            return self
        inner = Frame(self.items[picks])
        inner._parent, inner._picks = self, picks
        return inner

    def __getitem__(self, value: ir.Value) -> Vector:
        vector = self.values.get(value)
        if vector is None:
            if isinstance(value, ir.Const):
                vector = Vector(value.scalar)
            else:
                assert self._parent is not None
                vector = self._parent[value].pick(self._picks)
            self.values[value] = vector
        return vector
