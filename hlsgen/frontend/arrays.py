"""Indexing: arrays, their shapes, and the tuples and NumPy arrays that become ROMs."""

from __future__ import annotations

import ast
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen.frontend import forms, operators, promotion
from hlsgen.frontend.capture import are_python_numbers
from hlsgen.frontend.context import Context
from hlsgen.frontend.flow import choose
from hlsgen.frontend.limits import MAX_ON_CHIP_ELEMENTS, MAX_RANK, LimitError
from hlsgen.frontend.values import Literals, Shape, describe, is_constant, is_number, python_value
from hlsgen.ir import BOOL, F32, F64, I32, Array, Space, Type, Value, const, opcodes
from hlsgen.lang.types import ScalarType, scalar_type

_MAX_F32 = float(np.finfo(np.float32).max)


class RankFound(Exception):
    """An array's rank had to be assumed, and an access has shown another. Lowering starts over."""


def indices_into(cx: Context, array: Array, indices: Sequence[Any]) -> list[Value]:
    """Checks the indices of an access, from which a parameter takes its rank."""
    count = len(indices)
    if not 1 <= count <= MAX_RANK:
        raise cx.error(
            f"an array takes 1 to {MAX_RANK} indices, not {count}",
            "merge dimensions, and compute their index",
        )
    if array in cx.assumed_ranks:
        cx.assumed_ranks.remove(array)
        if count != array.rank:
            array.rank = count
            raise RankFound
    array.rank = array.rank or count
    if array.rank != count:
        raise cx.error(
            f"`{array.name}` has {_dimensions(array.rank)}, but is indexed here with {count}",
            "give one index for each dimension, in every access",
        )
    return [_index(cx, index) for index in indices]


def _index(cx: Context, index: Any) -> Value:
    if isinstance(index, slice):
        raise cx.error("an array cannot be sliced in a kernel", "loop over its elements")
    return promotion.integer(cx, index, "an index")


def _dimensions(rank: int) -> str:
    return f"{rank} dimension{'s' * (rank != 1)}"


def require_writable(cx: Context, target: Any) -> Array:
    if isinstance(target, Array):
        return target
    raise cx.error(
        f"cannot write to an element of {describe(target)}",
        "constants are read-only: pass a `Global[T]` parameter, or make a `private_array`",
    )


def load(cx: Context, array: Array, indices: Sequence[Any]) -> Value:
    return cx.emit(opcodes.LOAD, indices_into(cx, array, indices), array.element, array)


def store(cx: Context, array: Array, indices: Sequence[Any], value: Any) -> None:
    checked = indices_into(cx, array, indices)
    cx.append(opcodes.STORE, [*checked, promotion.convert(cx, value, array.element)], attr=array)


def extent(cx: Context, array: Array, dimension: int) -> Any:
    if array.shape:
        return array.shape[dimension]
    if dimension >= cx.asked_dimensions.get(array, (0,))[0]:
        cx.asked_dimensions[array] = (dimension, cx.span)
    return cx.emit(opcodes.SHAPE, [], I32, (array, dimension))


def rank(cx: Context, array: Array, assumed: int = 1) -> int:
    if array.rank is None:
        array.rank = assumed
        cx.assumed_ranks.add(array)
    return array.rank


def extents(cx: Context, array: Array, assumed_rank: int = 1) -> tuple[Any, ...]:
    return tuple(extent(cx, array, d) for d in range(rank(cx, array, assumed_rank)))


def check_asked_dimensions(cx: Context) -> None:
    for array, (dimension, span) in cx.asked_dimensions.items():
        cx.span = span
        _require_dimension(cx, array, dimension)


def _require_dimension(cx: Context, array: Array, dimension: int) -> None:
    if not 0 <= dimension < (array.rank or MAX_RANK):
        has = _dimensions(array.rank) if array.rank else f"{MAX_RANK} dimensions at most"
        raise cx.error(
            f"`{array.name}` has {has}, so its shape has no such element",
            "an array has as many dimensions as the kernel indexes it with",
        )


def attribute(cx: Context, array: Array, name: str) -> Any:
    match name:
        case "shape":
            return Shape(array)
        case "ndim":
            return rank(cx, array)
        case "size":
            multiply = functools.partial(operators.apply, cx, operators.BINARY[ast.Mult])
            return functools.reduce(multiply, extents(cx, array))
        case "dtype":
            return bool if array.element == BOOL else ScalarType(array.element)
    raise cx.error(
        f"an array has no `{name}` in a kernel", "it has `shape`, `size`, `ndim` and `dtype`"
    )


def subscript(cx: Context, base: Any, indices: Sequence[Any], name: str) -> Any:
    """`base[i][j]` or `base[i, j]`. `name` is what a ROM would be called."""
    for position, index in enumerate(indices):
        rest = indices[position:]
        if isinstance(base, Array):
            return load(cx, base, rest)
        if isinstance(base, Shape):
            base = _shape_element(cx, base.array, index)
        elif isinstance(base, dict) and is_constant(index):
            base = _dictionary_element(cx, base, python_value(index))
        elif not isinstance(base, tuple | np.ndarray):
            raise cx.error(
                f"{describe(base)} cannot be indexed like this",
                "arrays, tuples and NumPy arrays take an index for each dimension",
            )
        elif isinstance(base, np.ndarray) and any(isinstance(i, slice) for i in rest):
            raise cx.error(
                "a NumPy array cannot be sliced in a kernel", "slice it above the kernel"
            )
        elif isinstance(base, np.ndarray) and not is_constant(tuple(rest)):
            return load(cx, _rom(cx, base, name), rest)
        elif isinstance(index, slice):
            base = cx.snapshot.freeze(base[index])
        elif isinstance(known := python_value(index), int) and 0 <= known < len(base):
            element = base[int(known)]
            base = element if isinstance(base, tuple) else cx.snapshot.freeze(element)
        elif id(base) in cx.roms or isinstance(base, np.ndarray) or _is_table(base):
            return load(cx, _rom(cx, base, name), rest)
        else:
            base = _pick(cx, base, index)
    return base


def _shape_element(cx: Context, array: Array, index: Any) -> Any:
    if isinstance(index, slice):
        return extents(cx, array)[index]
    dimension = promotion.constant_integer(cx, index, "the dimension")
    if dimension < 0:
        dimension += rank(cx, array, min(-dimension, MAX_RANK))
    if array not in cx.assumed_ranks or dimension < 0:
        _require_dimension(cx, array, dimension)
    return extent(cx, array, dimension)


def _dictionary_element(cx: Context, base: dict[Any, Any], key: Any) -> Any:
    try:
        return base[key]
    except (KeyError, TypeError):
        keys = ", ".join(map(repr, list(base)[:8]))
        raise cx.error(f"the dictionary has no key {key!r}", f"it has {keys}") from None


def _pick(cx: Context, items: tuple[Any, ...], index: Any) -> Any:
    """An element of a tuple that cannot be a ROM."""
    position = _index(cx, index)
    if is_constant(index) or not items:
        raise cx.error(
            f"the index is outside {describe(items)}", "indices start at 0, and none is negative"
        )
    position = cx.cast(position, promotion.widen(position.type))
    inside = cx.emit(opcodes.WITHIN, [position, const(position.type, len(items))], BOOL)
    cx.check(inside, f"the index must lie inside {describe(items)}")
    picked = items[0]
    for number, item in enumerate(items[1:], 1):
        is_this = operators.compare(cx, ast.Eq, position, number)
        picked = choose(
            cx, is_this, functools.partial(_same, item), functools.partial(_same, picked)
        )
    return picked


def _same(value: Any) -> Any:
    return value


def _is_table(value: Any) -> bool:
    if isinstance(value, tuple):
        return bool(value) and (are_python_numbers(value) or all(map(_is_table, value)))
    return isinstance(value, np.ndarray) or (is_number(value) and is_constant(value))


def require_on_chip_shape(cx: Context, shape: Sequence[int]) -> None:
    if not 1 <= len(shape) <= MAX_RANK or min(shape) < 1:
        raise cx.error(
            f"an on-chip array cannot have the shape {tuple(shape)}",
            f"it has 1 to {MAX_RANK} dimensions, each of 1 or more",
        )
    if math.prod(shape) > MAX_ON_CHIP_ELEMENTS:
        raise LimitError(
            f"an on-chip array holds at most {MAX_ON_CHIP_ELEMENTS:,} elements",
            cx.span,
            "keep the data in a `Global[T]` parameter",
        )


def _rom(cx: Context, table: tuple[Any, ...] | NDArray[Any], name: str) -> Array:
    if id(table) not in cx.roms:
        contents = table if isinstance(table, np.ndarray) else _contents(cx, table)
        element = scalar_type(contents.dtype)
        if element is None:
            raise cx.error(
                f"a ROM cannot hold {contents.dtype}", "convert it with `.astype(np.float32)`"
            )
        require_on_chip_shape(cx, contents.shape)
        contents = np.ascontiguousarray(contents, element.dtype)
        rom = Array(name, element, Space.CONSTANT, contents.ndim, contents.shape, contents, cx.span)
        cx.roms[id(table)] = (table, rom)
    return cx.roms[id(table)][1]


def _contents(cx: Context, table: tuple[Any, ...]) -> NDArray[Any]:
    shape: list[int] = []
    level: list[Any] = [table]
    while not (are_python_numbers(level) or all(map(is_number, level))):
        if any(map(is_number, level)) or len(set(map(len, level))) > 1:
            raise cx.error(
                "a tuple that is indexed at run time must have rows of one length", "pad the rows"
            )
        shape.append(len(level[0]))
        require_on_chip_shape(cx, shape)
        level = list(itertools.chain.from_iterable(level))
        if not are_python_numbers(level):
            level = list(map(cx.snapshot.freeze, level))
    element = _element_type(cx, level)
    numbers = level if are_python_numbers(level) else list(map(python_value, level))
    with np.errstate(over="ignore"):
        plain = list(map(promotion.as_float, numbers)) if element.is_float else numbers
        return np.array(plain, element.dtype).reshape(shape)


def _element_type(cx: Context, numbers: list[Any]) -> Type:
    kinds: list[forms.Form] = list({promotion.kind_of(n) for n in numbers if type(n) is not int})
    integers = frozenset(n for n in numbers if type(n) is int)
    kinds.sort(key=lambda kind: (kind != Literals(None), repr(kind)))
    form = functools.reduce(forms.join, kinds + [Literals(integers)] * bool(integers))
    element = promotion.type_alone(form) if isinstance(form, Literals) else form
    if not isinstance(element, Type):
        raise cx.error("no one type holds every element of the tuple", "make it a NumPy array")
    if form == Literals(None):
        return F64 if any(_MAX_F32 < abs(n) < math.inf for n in numbers) else F32
    return element
