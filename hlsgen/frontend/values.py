"""What an expression can stand for while a kernel is lowered.

That is an `ir.Value`, an `ir.Array`, one of the classes here, a tuple of any of them, or any other
Python object, which is then a constant.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from hlsgen.ir import F16, F32, F64, Array, Const, Value

FLOATS = (F16, F32, F64)


@dataclass(frozen=True)
class Literals:
    """Stands in for the type of what only holds Python numbers."""

    integers: frozenset[int] | None  # all that it may hold, or None for floats


@dataclass(frozen=True, eq=False)
class Untyped:
    """A Python number that is picked at run time, as by `1 if c else -1`.

    An integer has one carrier, of a type that holds every case. A float has one for each of
    `FLOATS`, and those that nothing reads are pruned.
    """

    literals: Literals
    carriers: tuple[Value, ...]
    computed_at: int = 0  # the count of operations when arithmetic last went into it


@dataclass(frozen=True)
class Conflict:
    """What paths leave in a variable when no one type suits them. Only reading it is an error."""

    problem: str
    hint: str


@dataclass(frozen=True, eq=False)
class Range:
    start: Any
    stop: Any
    step: Any
    unroll: int | None = 1  # the factor, or None for in full


@dataclass(frozen=True, eq=False)
class Shape:
    """`a.shape` of a parameter, whose rank may not be known yet."""

    array: Array


@dataclass(frozen=True, eq=False)
class Text:
    """An f-string that shows run-time values."""

    template: str
    values: tuple[Value, ...]


def is_number(value: object) -> bool:
    return isinstance(value, Value | int | float | Untyped)


def is_constant(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    return isinstance(value, Const) or not isinstance(value, Value | Untyped | Text | Shape)


def python_value(value: Any) -> Any:
    """A typed constant as a Python number; anything else as it is."""
    return value.scalar.item() if isinstance(value, Const) else value


def describe(value: object) -> str:
    """What `value` is, for a message."""
    if isinstance(value, Value):
        return f"{'a' if value.type.kind in 'bu' else 'an'} {value.type}"
    if isinstance(value, Untyped):
        return "a float" if value.literals.integers is None else "an integer"
    if isinstance(value, Array):
        return f"the array `{value.name}`"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    if value is None:
        return "None"
    if callable(value):
        return f"`{getattr(value, '__name__', value)}`"
    names = {int: "integer", str: "string", Text: "string", np.ndarray: "NumPy array"}
    name = names.get(type(value), type(value).__name__.lower())
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
