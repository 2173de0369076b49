"""The homes of a C object: variables of the flow, an array of the IR, or one for each member.

An array's elements are *cells*. They have the object's own type where it has one. They shrink to
the narrowest access, and a wider access takes several.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np

from hlsgen.frontend.limits import MAX_ON_CHIP_ELEMENTS, LimitError
from hlsgen.frontend.opencl import numbers, places
from hlsgen.frontend.opencl.context import Context, Relearn, learn
from hlsgen.frontend.opencl.datatypes import (
    CType,
    Leaf,
    Pointer,
    Row,
    Void,
    alignment,
    element_of,
    leaves,
    scalars_in,
    size_of,
    unsigned,
)
from hlsgen.frontend.opencl.places import NULL, Place
from hlsgen.frontend.opencl.tree import Variable
from hlsgen.frontend.values import Literals, Untyped
from hlsgen.ir import BOOL, I32, U32, Array, Const, Space, Type, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.names import claim

VOLATILE = "volatile"  # in `Context.reads`


class Registers:
    """Each leaf is a variable of its own."""

    row_bytes = 0

    def __init__(self, cx: Context, variable: Variable) -> None:
        self.variable = variable
        self._leaves = {leaf.offset: leaf for leaf in leaves(variable.type)}
        taken = set(cx.variables)
        self.keys = {at: claim(variable.name + x.path, taken) for at, x in self._leaves.items()}
        cx.variables.update(zip(self.keys.values(), places.zeros(variable.type), strict=True))

    def _covered(self, cx: Context, place: Place, leaf: Leaf) -> list[Leaf]:
        """The own leaves that make up one of an access."""
        at = place.offset + leaf.offset
        end, found = at + size_of(leaf.type), []
        while at < end and at in self._leaves:
            found.append(self._leaves[at])
            at += size_of(found[-1].type)
        kinds = {isinstance(each.type, Type) for each in [leaf, *found]}
        if place.terms or at != end or len(kinds) > 1:
            learn(cx.lessons.in_memory, self.variable)
        return found

    def load(self, cx: Context, place: Place, parts: Sequence[Leaf], volatile: bool) -> list[Any]:
        found: list[Any] = []
        for leaf in parts:
            keys = [self.keys[own.offset] for own in self._covered(cx, place, leaf)]
            cx.reads.update(keys)
            held = [cx.variables[key] for key in keys]
            is_pointer = isinstance(leaf.type, Pointer)
            found += held if is_pointer else numbers.reinterpret(cx, held, [element_of(leaf.type)])
        return found

    def store(self, cx: Context, place: Place, parts: Sequence[tuple[Leaf, Any]]) -> None:
        for leaf, value in parts:
            covered, values = self._covered(cx, place, leaf), [value]
            if isinstance(leaf.type, Type):
                values = numbers.reinterpret(cx, values, [element_of(own.type) for own in covered])
            for own, new in zip(covered, values, strict=True):
                key = self.keys[own.offset]
                cx.variables[key] = new
                if isinstance(new, Value) and not isinstance(new, Const):
                    new.name = new.name or key

    def update(self, cx: Context, place: Place, kind: str, operands: Sequence[Value]) -> Value:
        raise cx.error("an atomic works on global or local memory", "assign to the variable")


class Memory:
    def __init__(self, cx: Context, variable: Variable, type: CType, space: Space) -> None:
        """For a global array, `type` is that of one element."""
        self.variable = variable
        self.keys: dict[int, str] = {}
        cell = cx.lessons.cells.get(variable) or _natural_cell(type)
        self.row_bytes = size_of(type.element) if isinstance(type, Row) else 0
        self.array = Array(variable.name, cell, space, 1, span=cx.span)
        self._strides = [cell.bytes]
        if space is not Space.GLOBAL:
            shape = _shape(cx, type, cell)
            self.array.shape = (math.prod(shape),) if variable in cx.lessons.flat else shape
            self.array.rank = rank = len(self.array.shape)
            self._strides = [cell.bytes * math.prod(self.array.shape[d + 1 :]) for d in range(rank)]

    def _change_cells(self, cx: Context, cell: Type) -> NoReturn:
        cx.lessons.cells[self.variable] = cell
        raise Relearn

    def _indices(self, cx: Context, place: Place, parts: Sequence[Leaf]) -> list[list[list[Value]]]:
        """For each leaf, for each of its cells, an index for each dimension."""
        size = self.array.element.bytes
        if self.array.space is Space.GLOBAL and any(isinstance(x.type, Pointer) for x in parts):
            raise cx.error("a pointer cannot be kept in global memory", "keep an index there")
        spans = [(place.offset + leaf.offset, size_of(leaf.type)) for leaf in parts]
        grain = math.gcd(size, *(number for span in spans for number in span))
        if grain < size:
            self._change_cells(cx, unsigned(grain))
        if len(self._strides) > 1 and place.terms and not place.regular:
            cx.note(cx.lessons.flat, self.variable)
        terms: dict[int, list[places.Term]] = {d: [] for d in range(len(self._strides))}
        for term in place.terms:
            fitting = (d for d, stride in enumerate(self._strides) if stride <= abs(term[1]))
            terms[next(fitting, len(terms) - 1)].append(term)
        bases = [places.count_units(cx, 0, terms[d], s) for d, s in enumerate(self._strides)]

        def indices(at: int) -> list[Value]:
            found = []
            for base, stride in zip(bases, self._strides, strict=True):
                steps, at = divmod(at, stride)
                found.append(places.add(cx, base, const(I32, steps)))
            return found

        return [[indices(at) for at in range(start, start + n, size)] for start, n in spans]

    def load(self, cx: Context, place: Place, parts: Sequence[Leaf], volatile: bool) -> list[Any]:
        if volatile:
            cx.reads.add(VOLATILE)
        found: list[Any] = []
        for leaf, cells in zip(parts, self._indices(cx, place, parts), strict=True):
            held = [self._load_cell(cx, indices, volatile) for indices in cells]
            if isinstance(leaf.type, Type):
                found += numbers.reinterpret(cx, held, [leaf.type])
            else:
                target, index = numbers.reinterpret(cx, held, [I32, I32])
                stored = (number for type, number in cx.lessons.stored if type == leaf.type)
                found.append((Untyped(Literals(frozenset([NULL, *stored])), (target,)), index))
        return found

    def _load_cell(self, cx: Context, indices: list[Value], volatile: bool) -> Value:
        array, cell = self.array, self.array.element
        if array.contents is not None:
            known = tuple(index.raw for index in indices if isinstance(index, Const))
            sizes = array.contents.shape
            if len(known) == len(sizes) and all(
                0 <= k < n for k, n in zip(known, sizes, strict=True)
            ):
                bits = array.contents.view(unsigned(cell.bytes).dtype)[known]
                return Const(cell, raw=cell.wrap(int(bits)))
        if volatile and self.variable in cx.lessons.atomic:
            # As in a loop around `atomic_cmpxchg`, where a plain load would be a race.
            return cx.emit(oc.ATOMIC, [*indices, const(cell, 0)], cell, (array, "or"))
        return cx.emit(oc.LOAD, indices, cell, array)

    def store(self, cx: Context, place: Place, parts: Sequence[tuple[Leaf, Any]]) -> None:
        if self.array.contents is not None:
            raise cx.error(f"`{self.array.name}` is constant", "copy it to an array that is not")
        all_indices = self._indices(cx, place, [leaf for leaf, _ in parts])
        for (leaf, value), cells in zip(parts, all_indices, strict=True):
            words = [value] if isinstance(leaf.type, Type) else _pointer_words(cx, leaf.type, value)
            pieces = numbers.reinterpret(cx, words, [self.array.element] * len(cells))
            for indices, piece in zip(cells, pieces, strict=True):
                cx.append(oc.STORE, [*indices, piece], attr=self.array)

    def update(self, cx: Context, place: Place, kind: str, operands: Sequence[Value]) -> Value:
        """An atomic."""
        type, cell, lessons = operands[0].type, self.array.element, cx.lessons
        ordering = kind in ("min", "max")
        if cell.bytes < type.bytes or (
            ordering and cell != type and self.variable in lessons.ordered
        ):
            raise cx.error(
                f"`{self.array.name}` is used as both {cell} and {type}, so this cannot be atomic",
                "give the values that atomics update an array of their own",
            )
        if ordering:
            lessons.ordered.add(self.variable)
        if cell.is_float or cell.bytes > type.bytes or (ordering and cell != type):
            self._change_cells(cx, type if ordering else unsigned(type.bytes))
        cx.note(lessons.atomic, self.variable)
        ((indices,),) = self._indices(cx, place, [Leaf("", type, 0)])
        values = numbers.reinterpret(cx, operands, [cell] * len(operands))
        old = cx.emit(oc.ATOMIC, indices + values, cell, (self.array, kind))
        return numbers.reinterpret(cx, [old], [type])[0]

    def fill_rom(self, size: int, values: dict[int, Const]) -> None:
        data = bytearray(size)
        for at, value in values.items():
            data[at : at + value.type.bytes] = value.scalar.tobytes()
        cells = np.frombuffer(data, self.array.element.dtype)
        self.array.contents = cells.reshape(self.array.shape)


class Members:
    """A struct that holds arrays. Each has a memory of its own, and the rest can stay out of it."""

    row_bytes = 0

    def __init__(self, variable: Variable, held: dict[int, Storage]) -> None:
        self.variable = variable
        self.held = held  # by offset
        self.keys: dict[int, str] = {
            start + at: key for start, member in held.items() for at, key in member.keys.items()
        }

    def _find(self, cx: Context, place: Place, leaf: Leaf) -> tuple[Storage, Place]:
        at = place.offset + leaf.offset
        for start, member in self.held.items() if not place.terms else ():
            if start <= at <= start + size_of(member.variable.type) - size_of(leaf.type):
                return member, place.part(place.type, -start)
        learn(cx.lessons.whole, self.variable)

    def load(self, cx: Context, place: Place, parts: Sequence[Leaf], volatile: bool) -> list[Any]:
        homes = [(*self._find(cx, place, leaf), leaf) for leaf in parts]
        return [member.load(cx, within, [leaf], volatile)[0] for member, within, leaf in homes]

    def store(self, cx: Context, place: Place, parts: Sequence[tuple[Leaf, Any]]) -> None:
        for leaf, value in parts:
            member, within = self._find(cx, place, leaf)
            member.store(cx, within, [(leaf, value)])

    def update(self, cx: Context, place: Place, kind: str, operands: Sequence[Value]) -> Value:
        member, within = self._find(cx, place, Leaf("", operands[0].type, 0))
        return member.update(cx, within, kind, operands)


Storage: TypeAlias = Registers | Memory | Members


def _pointer_words(cx: Context, type: Pointer, packed: tuple[Any, ...]) -> list[Value]:
    """A pointer that is read back may have any target that one of its type was stored with."""
    place = places.unpack(cx, packed, type)
    stored = {(type, target) for target in place.targets if target != NULL}
    if not stored <= cx.lessons.stored:
        cx.lessons.stored |= stored
        raise Relearn
    return [place.carrier(cx), places.pack(cx, place)[1]]


def _natural_cell(type: CType) -> Type:
    if isinstance(type, Void):
        return U32
    scalars, size = scalars_in(type), alignment(type)
    if len(scalars) == 1 and (only := scalars.pop()) != BOOL and only.bytes == size:
        return only
    return unsigned(size)


def _shape(cx: Context, type: CType, cell: Type) -> tuple[int, ...]:
    if not 0 < size_of(type) // cell.bytes <= MAX_ON_CHIP_ELEMENTS:
        raise LimitError(
            f"an on-chip array holds from 1 to {MAX_ON_CHIP_ELEMENTS:,} elements",
            cx.span,
            "keep the data in a `__global` argument",
        )
    shape = []
    while isinstance(type, Row):
        shape.append(type.count)
        type = type.element
    cells = size_of(type) // cell.bytes
    return (*shape, cells) if cells > 1 or not shape else tuple(shape)
