"""C's types, laid out as clang lays them out. A scalar's is the IR's own."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hlsgen.ir import I32, Space, Type

POINTER_BYTES = 8


@dataclass(frozen=True)
class Void:
    """Also stands for a type that holds nothing here, such as `event_t`."""


@dataclass(frozen=True)
class Vector:
    element: Type
    count: int

    @property
    def stored(self) -> int:
        """The lanes that it takes up in memory."""
        return 4 if self.count == 3 else self.count


@dataclass(frozen=True)
class Pointer:
    target: CType
    space: Space


@dataclass(frozen=True)
class Row:
    """An array."""

    element: CType
    count: int


class Field(NamedTuple):
    name: str  # empty for an anonymous struct or union
    type: CType
    offset: int


@dataclass(eq=False)
class Record:
    """A struct or a union."""

    name: str
    size: int
    is_union: bool
    fields: list[Field] = field(default_factory=list, repr=False)


CType: TypeAlias = Type | Void | Vector | Pointer | Row | Record
VOID = Void()


class Leaf(NamedTuple):
    """One number or pointer of an object. A value of any type is that of each leaf, in order."""

    path: str
    type: Type | Pointer
    offset: int


def size_of(type: CType) -> int:
    match type:
        case Vector():
            return type.element.bytes * type.stored
        case Row():
            return size_of(type.element) * type.count
        case Record():
            return type.size
        case Pointer():
            return POINTER_BYTES
        case Void():
            return 1
    return type.bytes


def unsigned(size: int) -> Type:
    return Type("u", 8 * size)


def element_of(type: CType) -> Type:
    """The type of each lane of a vector, or that of a scalar."""
    scalar = type.element if isinstance(type, Vector) else type
    assert isinstance(scalar, Type)
    return scalar


def lanes_of(type: CType) -> int:
    return type.count if isinstance(type, Vector) else 1


def member_at(type: Row | Record | Vector, position: int) -> Field:
    if isinstance(type, Record):
        return type.fields[position]
    name = f"s{position:x}" if isinstance(type, Vector) else str(position)
    return Field(name, type.element, position * size_of(type.element))


def count_members(type: Row | Record | Vector) -> int:
    return len(type.fields) if isinstance(type, Record) else type.count


@functools.lru_cache(maxsize=1024)
def contents(type: CType) -> frozenset[CType]:
    """The type itself, and that of everything inside it."""
    if isinstance(type, Record):
        return frozenset([type]).union(*(contents(member.type) for member in type.fields))
    return frozenset([type]) | (contents(type.element) if isinstance(type, Row | Vector) else set())


def holds_pointers(type: CType) -> bool:
    return any(isinstance(inner, Pointer) for inner in contents(type))


def holds_rows(type: CType) -> bool:
    return any(isinstance(inner, Row) for inner in contents(type))


def scalars_in(type: CType) -> set[Type]:
    """A pointer is kept as two integers."""
    found = {inner for inner in contents(type) if isinstance(inner, Type)}
    return found | {I32} if holds_pointers(type) else found


@functools.lru_cache(maxsize=1024)
def alignment(type: CType) -> int:
    """The most bytes, up to the widest scalar, that each scalar inside is sure to be aligned to."""
    grain = math.gcd(size_of(type), max((t.bytes for t in scalars_in(type)), default=1))
    for record in (inner for inner in contents(type) if isinstance(inner, Record)):
        for member in record.fields:
            if (member.offset | record.size) % alignment(member.type):  # it is packed
                grain = math.gcd(grain, member.offset, record.size)
    return grain


@functools.lru_cache(maxsize=1024)
def leaves(type: CType) -> tuple[Leaf, ...]:
    if isinstance(type, Void):
        return ()
    if isinstance(type, Type | Pointer):
        return (Leaf("", type, 0),)
    if isinstance(type, Record) and type.is_union:
        step = min([alignment(type), *(scalar.bytes for scalar in scalars_in(type))])
        return tuple(Leaf(f"_{at}", unsigned(step), at) for at in range(0, type.size, step))
    members = (member_at(type, position) for position in range(count_members(type)))
    return tuple(
        Leaf(f"_{member.name}{leaf.path}", leaf.type, member.offset + leaf.offset)
        for member in members
        for leaf in leaves(member.type)
    )


def dtype_of(type: CType) -> np.dtype[Any]:
    """How NumPy describes an object of this type."""
    match type:
        case Vector():
            return np.dtype((type.element.dtype, (type.stored,)))
        case Row():
            inner = dtype_of(type.element)
            return np.dtype((inner.base, (type.count, *inner.shape)))
        case Record():
            names = [member.name or f"_{k}" for k, member in enumerate(type.fields)]
            formats = [_field_dtype(member.type) for member in type.fields]
            offsets = [member.offset for member in type.fields]
            layout = {"names": names, "formats": formats, "offsets": offsets, "itemsize": type.size}
            return np.dtype(layout)  # type: ignore[call-overload,no-any-return]
        case Pointer() | Void():
            return np.dtype(f"V{size_of(type)}")
    return type.dtype


def _field_dtype(type: CType) -> np.dtype[Any]:
    if isinstance(type, Vector):
        return np.dtype((type.element.dtype, (type.count,)))
    return dtype_of(type)
