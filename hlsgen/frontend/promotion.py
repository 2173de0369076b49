"""The table of numbers: which type operands meet in, and how a number gets to a type."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any

from hlsgen.frontend.builder import Builder
from hlsgen.frontend.values import FLOATS, Literals, Untyped, describe, is_number, python_value
from hlsgen.ir import BOOL, F32, I32, I64, TYPES, U32, U64, Array, Type, Value, const, opcodes

CAST_U64_HINT = "cast one of them: `u64(x)` or `i64(x)`"
_SIGNED = {type.bits: type for type in TYPES if type.signed}
_MOST_SELECTED = 4  # up to so many cases, selecting among floats is smaller than a converter


def widen(type: Type) -> Type:
    return I32 if type.bits < 32 and not type.is_float else type


def holds(type: Type, integers: Collection[int]) -> bool:
    return type.min <= min(integers) and max(integers) <= type.max


def type_alone(literals: Literals) -> Type | None:
    """The type of Python numbers that meet no other."""
    if literals.integers is None:
        return F32
    return next((type for type in (I32, U32, I64, U64) if holds(type, literals.integers)), None)


def common_type(a: Type, b: Type) -> Type | None:
    """NumPy's, but a float decides alone, and u64 has none with a signed type."""
    if a.is_float != b.is_float:
        return a if a.is_float else b
    if a.kind == b.kind or BOOL in (a, b):
        return a if a.bits >= b.bits else b
    signed, unsigned = (a, b) if a.signed else (b, a)
    return _SIGNED.get(max(signed.bits, 2 * unsigned.bits))


def meet(type: Type, literals: Literals) -> Type | None:
    """The narrowest common type of a typed value and Python numbers."""
    if type.is_float:
        return type
    if literals.integers is not None and type != BOOL and holds(type, literals.integers):
        return type
    alone = type_alone(literals)
    return alone and common_type(type, alone)


def unite(a: Literals, b: Literals) -> Literals:
    return Literals(None if a.integers is None or b.integers is None else a.integers | b.integers)


def kind_of(number: Any) -> Type | Literals:
    if isinstance(number, Value):
        return number.type
    if isinstance(number, Untyped):
        return number.literals
    if isinstance(number, bool):
        return BOOL
    return Literals(frozenset([number]) if isinstance(number, int) else None)


def is_float(number: Any) -> bool:
    kind = kind_of(number)
    return kind.is_float if isinstance(kind, Type) else kind.integers is None


def require_number(b: Builder, value: Any) -> None:
    if is_number(value):
        return
    if isinstance(value, Array):
        hint = f"work on one element at a time: `{value.name}[i]`"
    elif value is None:
        hint = "a helper gives None unless it ends in `return value`"
    else:
        hint = "a kernel computes on bools, integers and floats, one at a time"
    raise b.error(f"expected a number, not {describe(value)}", hint)


def arithmetic_type(b: Builder, *operands: Any) -> Type:
    """The type that an operator works in."""
    for operand in operands:
        require_number(b, operand)
    kinds = [kind_of(operand) for operand in operands]
    types = [kind for kind in kinds if isinstance(kind, Type)]
    if any(map(is_float, operands)):
        return max((t for t in types if t.is_float), key=lambda t: t.bits, default=F32)
    integers = [n for k in kinds if isinstance(k, Literals) for n in k.integers or ()]
    if integers:
        alone = _require_type(b, Literals(frozenset(integers)))
        if not any(type != BOOL and holds(widen(type), integers) for type in types):
            types.append(alone)
    result = types[0]
    for type in types[1:]:
        common = common_type(result, type)
        if common is None:
            raise b.error(f"no integer type holds both {result} and {type}", CAST_U64_HINT)
        result = common
    return widen(result)


def _require_type(b: Builder, literals: Literals) -> Type:
    type = type_alone(literals)
    if type is None:
        raise b.error("this integer does not fit in 64 bits", "cast it, as in `u64(x)` or `f64(x)`")
    return type


def typed(b: Builder, number: Any) -> Value:
    """A number that stands alone."""
    require_number(b, number)
    kind = kind_of(number)
    return cast(b, number, kind if isinstance(kind, Type) else _require_type(b, kind))


def cast(b: Builder, number: Any, type: Type) -> Value:
    """What `type(number)` gives."""
    require_number(b, number)
    if isinstance(number, Value):
        return b.cast(number, type)
    if isinstance(number, Untyped):
        return _cast_untyped(b, number, type)
    if type == BOOL:
        return const(BOOL, number != 0)
    if isinstance(number, float) and not type.is_float:
        return b.cast(const(FLOATS[-1], number), type)
    return const(type, as_float(number) if type.is_float and abs(number) >= 2**64 else number)


def as_float(number: float) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _cast_untyped(b: Builder, number: Untyped, type: Type) -> Value:
    integers = number.literals.integers
    if integers is None:
        return b.cast(number.carriers[FLOATS.index(type if type.is_float else F32)], type)
    (carrier,) = number.carriers
    if not type.is_float or len(integers) > _MOST_SELECTED:
        return b.cast(carrier, type)
    first, *others = sorted(integers)
    result: Value = const(type, first)
    for case in others:
        is_case = b.emit(opcodes.EQ, [carrier, const(carrier.type, case)], BOOL)
        result = b.select(is_case, const(type, case), result)
    return result


def convert(b: Builder, number: Any, type: Type) -> Value:
    """What a store or an annotation does: a cast, except from a float to an integer."""
    require_number(b, number)
    if type.is_integer and is_float(number):
        raise b.error(
            f"{describe(number)} does not convert to {type} by itself",
            f"use a cast, `{type}(x)`, which truncates",
        )
    return cast(b, number, type)


def promote(b: Builder, *operands: Any) -> list[Value]:
    type = arithmetic_type(b, *operands)
    return [cast(b, operand, type) for operand in operands]


def promote_to_float(b: Builder, operands: Sequence[Any]) -> list[Value]:
    type = arithmetic_type(b, *operands, 0.0)
    return [cast(b, operand, type) for operand in operands]


def integer(b: Builder, number: Any, role: str) -> Value:
    """A number that must be an integer, in its own type."""
    value = typed(b, number)
    if value.type.is_float:
        raise b.error(f"{role} must be an integer, not {describe(number)}", "cast it: `i32(x)`")
    return b.cast(value, I32) if value.type == BOOL else value


def constant_integer(b: Builder, value: Any, role: str) -> int:
    known = python_value(value)
    if isinstance(known, int):
        _require_type(b, Literals(frozenset([known])))
        return int(known)
    found = "known only at run time" if isinstance(known, Value | Untyped) else describe(known)
    raise b.error(
        f"{role} must be a constant integer, but it is {found}",
        "use a literal, a global, or the parameter of a function that returns the kernel",
    )


def truth(b: Builder, value: Any) -> Value:
    if isinstance(value, tuple | str | dict) or value is None or callable(value):
        return const(BOOL, bool(value))
    return cast(b, value, BOOL)
