"""How a variable is held where paths join: its form, and the IR values that carry it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from hlsgen.frontend import promotion
from hlsgen.frontend.builder import Builder
from hlsgen.frontend.values import (
    FLOATS,
    Conflict,
    Literals,
    Range,
    Text,
    Untyped,
    describe,
    is_constant,
    is_number,
)
from hlsgen.ir import Array, Const, Type, Value
from hlsgen.lang.types import ScalarType


@dataclass(frozen=True, eq=False)
class Fixed:
    """The form of what no wire can carry, such as an array. Every path must hold the same one."""

    value: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and same(self.value, other.value)


Form: TypeAlias = "Type | Literals | Fixed | Conflict | tuple[Form, ...]"


def same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    return repr(a) == repr(b) if isinstance(a, float) else isinstance(a, _BY_VALUE) and a == b


_BY_VALUE = (int, str, Const, ScalarType)


def form_of(value: Any) -> Form:
    if isinstance(value, tuple):
        return tuple(map(form_of, value))
    if isinstance(value, Conflict):
        return value
    if isinstance(value, Text) or (
        isinstance(value, Range) and not is_constant((value.start, value.stop, value.step))
    ):
        return Conflict(
            f"is {describe(value)} that was made in a branch or a loop", "write it where it is used"
        )
    if not is_number(value):
        return Fixed(value)
    return promotion.kind_of(value)


def join(a: Form, b: Form) -> Form:
    """The narrowest form that holds both."""
    if isinstance(a, Conflict) or isinstance(b, Conflict):
        return a if isinstance(a, Conflict) else b
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(map(join, a, b))
    if not (isinstance(a, Type | Literals) and isinstance(b, Type | Literals)):
        return a if a == b else _conflict(a, b)
    joined: Form | None
    if isinstance(a, Type):
        joined = promotion.common_type(a, b) if isinstance(b, Type) else promotion.meet(a, b)
    elif isinstance(b, Type):
        joined = promotion.meet(b, a)
    else:
        united = promotion.unite(a, b)
        joined = united if promotion.type_alone(united) else None
    return joined or _conflict(a, b)


def _conflict(a: Form, b: Form) -> Conflict:
    if isinstance(a, Literals) and isinstance(b, Literals):
        return Conflict("holds integers that no 64-bit type suits", "cast them, as in `f64(x)`")
    held = [form.value for form in (a, b) if isinstance(form, Fixed)]
    if any(isinstance(value, Array) for value in held):
        hint = "an array cannot be picked at run time: index each one in a branch of its own"
    elif any(value is None for value in held):
        hint = "give it a value on every path"
    elif isinstance(a, Type | Literals) and isinstance(b, Type | Literals):
        hint = f"no integer type holds both, so {promotion.CAST_U64_HINT}"
    else:
        hint = "only numbers, and tuples of one length, can differ from path to path"
    return Conflict(f"is {_describe(a)} on one path and {_describe(b)} on another", hint)


def _describe(form: Form) -> str:
    if isinstance(form, Literals):
        if not promotion.type_alone(form):
            return "an integer of more than 64 bits"
        return str(max(form.integers, key=abs)) if form.integers else "a float"
    if isinstance(form, Type):
        return describe(Value(form))
    return describe(form.value if isinstance(form, Fixed) else form)


def carrier_types(form: Form) -> list[Type]:
    if isinstance(form, tuple):
        return [type for part in form for type in carrier_types(part)]
    if isinstance(form, Literals):
        alone = promotion.type_alone(form)
        return list(FLOATS) if form.integers is None else [alone] if alone else []
    return [form] if isinstance(form, Type) else []


def carriers(b: Builder, value: Any, form: Form) -> list[Value]:
    """`value`, converted to a form that holds it."""
    if isinstance(form, tuple):
        return [c for item, part in zip(value, form, strict=True) for c in carriers(b, item, part)]
    return [promotion.cast(b, value, type) for type in carrier_types(form)]


def assemble(form: Form, values: Iterator[Value], computed_at: int = 0) -> Any:
    """The reverse of `carriers`."""
    if isinstance(form, tuple):
        return tuple(assemble(part, values, computed_at) for part in form)
    if isinstance(form, Literals):
        return Untyped(form, tuple(next(values) for _ in carrier_types(form)), computed_at)
    if isinstance(form, Type):
        return next(values)
    return form.value if isinstance(form, Fixed) else form


def last_computed(*values: Any) -> int:
    """The latest `computed_at` of anything in `values`."""
    return max(
        (
            last_computed(*value) if isinstance(value, tuple) else value.computed_at
            for value in values
            if isinstance(value, tuple | Untyped)
        ),
        default=0,
    )
