"""Arithmetic and comparisons, on typed values, Python numbers, and any mix of them."""

from __future__ import annotations

import ast
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hlsgen.errors import CompileError
from hlsgen.frontend import promotion, routines
from hlsgen.frontend.context import Context
from hlsgen.frontend.limits import MAX_CONSTANT_BITS, MAX_UNTYPED_CASES
from hlsgen.frontend.promotion import arithmetic_type, cast, is_float, kind_of
from hlsgen.frontend.values import FLOATS, Literals, Untyped, is_constant, python_value
from hlsgen.ir import BOOL, I64, U64, Opcode, Rule, Type, Value, const, opcodes

_MOST_MULTIPLIES = 4  # a higher power of a float would gather too much rounding error


@dataclass(frozen=True)
class Operator:
    symbol: str
    code: Opcode
    on_integers: Callable[..., Any]  # Python's, of any size


def constant_too_large(cx: Context) -> CompileError:
    return cx.error(
        f"this constant would have more than {MAX_CONSTANT_BITS:,} bits",
        "cast an operand, as in `u64(x)`, so that the result wraps",
    )


def _limited(bits: int) -> None:
    if bits > MAX_CONSTANT_BITS:
        raise OverflowError


def _shift_left(value: int, count: int) -> int:
    if not value or count < 0:
        return 0
    _limited(count)
    return value << count


def _power(base: int, exponent: int) -> Any:
    _limited((abs(base).bit_length() - 1) * exponent)
    return base**exponent


BINARY: dict[type[ast.operator], Operator] = {
    ast.Add: Operator("+", opcodes.ADD, operator.add),
    ast.Sub: Operator("-", opcodes.SUB, operator.sub),
    ast.Mult: Operator("*", opcodes.MUL, operator.mul),
    ast.Div: Operator("/", opcodes.DIV, operator.truediv),
    ast.FloorDiv: Operator("//", opcodes.FLOORDIV, operator.floordiv),
    ast.Mod: Operator("%", opcodes.MOD, operator.mod),
    ast.Pow: Operator("**", opcodes.POW, _power),
    ast.BitAnd: Operator("&", opcodes.AND, operator.and_),
    ast.BitOr: Operator("|", opcodes.OR, operator.or_),
    ast.BitXor: Operator("^", opcodes.XOR, operator.xor),
    ast.LShift: Operator("<<", opcodes.SHL, _shift_left),
    ast.RShift: Operator(">>", opcodes.SHR, lambda x, n: x >> n if n >= 0 else -(x < 0)),
}
NEGATE = Operator("-", opcodes.NEG, operator.neg)
INVERT = Operator("~", opcodes.NOT, operator.invert)
ABSOLUTE = Operator("abs", opcodes.ABS, abs)
MINIMUM = Operator("min", opcodes.MIN, min)
MAXIMUM = Operator("max", opcodes.MAX, max)


def apply(cx: Context, op: Operator, *operands: Any) -> Any:
    for operand in operands:
        promotion.require_number(cx, operand)
    floats = any(map(is_float, operands))
    if floats and "f" not in op.code.kinds:
        raise cx.error(
            f"`{op.symbol}` does not work on floats",
            "cast to an integer, or take the bits with `bitcast(x, u32)`",
        )
    if op is INVERT and kind_of(operands[0]) == BOOL:
        raise cx.error("`~` on a bool would give -1 or -2", "use `not`")
    if not any(isinstance(operand, Value) for operand in operands):
        if any(isinstance(operand, Untyped) for operand in operands):
            result = _on_untyped(cx, op, operands, floats)
        else:
            result = _on_python_numbers(cx, op, operands, floats)
        if result is not None:
            return result
    if op.code is opcodes.DIV and not floats:
        raise cx.error(
            "`/` on two integers would build a float divider",
            "use `//`, or cast one side: `f32(a) / b`",
        )
    if op.code.rule is Rule.SHIFT and isinstance(kind_of(operands[0]), Type):
        type = arithmetic_type(cx, operands[0])
    elif op.code.rule is Rule.SHIFT:
        type = _type_of_shifted_literal(cx, *operands)
    elif "b" in op.code.kinds and all(kind_of(operand) == BOOL for operand in operands):
        type = BOOL
    else:
        type = arithmetic_type(cx, *operands)
    return _in_type(cx, op, operands, type)


def _type_of_shifted_literal(cx: Context, value: Any, count: Any) -> Type:
    alone = promotion.typed(cx, value).type
    literals, other = kind_of(value), kind_of(count)
    if isinstance(other, Type) and isinstance(literals, Literals) and literals.integers:
        other = promotion.widen(other)
        return other if promotion.holds(other, literals.integers) else alone
    return alone


def _in_type(cx: Context, op: Operator, operands: Sequence[Any], type: Type) -> Value:
    first = cast(cx, operands[0], type)
    if op.code is opcodes.POW:
        return _raise_to(cx, first, operands[1])
    if op.code.rule is Rule.SHIFT:
        count = operands[1]
        if isinstance(count, int) and not 0 <= count < type.bits:
            count = type.bits
        return cx.emit(op.code, [first, promotion.integer(cx, count, "a shift's count")], type)
    return cx.emit(op.code, [first, *(cast(cx, other, type) for other in operands[1:])], type)


def _on_python_numbers(cx: Context, op: Operator, numbers: Sequence[Any], floats: bool) -> Any:
    """The result as a Python number, or None for an integer's division by zero."""
    if not floats:
        try:
            exact = op.on_integers(*numbers)
            _limited(exact.bit_length() if isinstance(exact, int) else 0)
            return exact
        except OverflowError:
            raise constant_too_large(cx) from None
        except ZeroDivisionError:
            if op.code in (opcodes.FLOORDIV, opcodes.MOD):
                return None
    assert op.code.evaluate is not None
    with np.errstate(all="ignore"):
        result = float(op.code.evaluate(*(np.float64(promotion.as_float(n)) for n in numbers)))
    return math.nan if math.isnan(result) else result


def _on_untyped(cx: Context, op: Operator, operands: Sequence[Any], floats: bool) -> Untyped | None:
    """The result as a number that still has no type, or None if it must take one."""
    if floats:
        carriers = tuple(_in_type(cx, op, operands, type) for type in FLOATS)
        return Untyped(Literals(None), carriers, cx.operations + 1)
    cases = [x.literals.integers or () if isinstance(x, Untyped) else [x] for x in operands]
    if op.code is opcodes.DIV or math.prod(map(len, cases)) > MAX_UNTYPED_CASES:
        return None
    try:
        results = {_on_python_numbers(cx, op, c, False) or 0 for c in itertools.product(*cases)}
    except CompileError:
        return None
    if not all(isinstance(result, int) for result in results):
        return None
    literals = Literals(frozenset(results))
    exact = promotion.type_alone(Literals(frozenset(itertools.chain(results, *cases))))
    narrowest = promotion.type_alone(literals)
    if exact is None or narrowest is None:
        return None
    carrier = cx.cast(_in_type(cx, op, operands, exact), narrowest)
    return Untyped(literals, (carrier,), cx.operations + 1)


def _raise_to(cx: Context, base: Value, exponent: Any) -> Value:
    type, known = base.type, python_value(exponent) if is_constant(exponent) else None
    if type.is_float:
        if known == 0.5:
            return cx.emit(opcodes.SQRT, [base], type)
        if known == -1:
            return cx.emit(opcodes.DIV, [const(type, 1), base], type)
        if known not in range(_MOST_MULTIPLIES + 1):
            return cx.emit(opcodes.POW, [base, cast(cx, exponent, type)], type)
    elif known is None:
        exponent = promotion.integer(cx, exponent, "an exponent")
        cx.check(compare(cx, ast.GtE, exponent, 0), "an integer's exponent must not be negative")
        if base == const(type, 2):
            return cx.emit(opcodes.SHL, [const(type, 1), exponent], type)
        return cast(cx, cx.call(routines.integer_power, base, exponent), type)
    elif known < 0:
        raise cx.error("an integer has no negative power", "cast the base: `f32(x) ** -1`")
    result = base if known else const(type, 1)
    for bit in f"{int(known or 0):b}"[1:]:
        result = cx.emit(opcodes.MUL, [result, result], type)
        if bit == "1":
            result = cx.emit(opcodes.MUL, [result, base], type)
    return result


_COMPARISONS: dict[type[ast.cmpop], tuple[Opcode, Callable[[Any, Any], Any]]] = {
    ast.Eq: (opcodes.EQ, operator.eq),
    ast.NotEq: (opcodes.NE, operator.ne),
    ast.Lt: (opcodes.LT, operator.lt),
    ast.LtE: (opcodes.LE, operator.le),
}
_MIRRORED: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}


def compare(cx: Context, op: type[ast.cmpop], left: Any, right: Any) -> Value:
    """A comparison of two numbers. On integers it has the mathematical answer."""
    if op in _MIRRORED:
        op, left, right = _MIRRORED[op], right, left
    code, in_python = _COMPARISONS[op]
    promotion.require_number(cx, left)
    promotion.require_number(cx, right)
    if isinstance(left, int | float) and isinstance(right, int | float):
        return const(BOOL, in_python(left, right))
    if is_float(left) or is_float(right):
        return cx.emit(code, promotion.promote(cx, left, right), BOOL)
    if any(isinstance(x, int) and not I64.min <= x <= U64.max for x in (left, right)):
        return const(BOOL, in_python(*(x if isinstance(x, int) else 0 for x in (left, right))))
    x, y = promotion.typed(cx, left), promotion.typed(cx, right)
    if promotion.common_type(x.type, y.type) or _fits_other(left, y) or _fits_other(right, x):
        both_bools = x.type == y.type == BOOL and "b" in code.kinds
        return cx.emit(code, [x, y] if both_bools else promotion.promote(cx, left, right), BOOL)
    signed = x if x.type.signed else y
    negative = cx.emit(opcodes.LT, [signed, const(signed.type, 0)], BOOL)
    if_negative = in_python(-1, 0) if signed is x else in_python(0, -1)
    as_unsigned = cx.emit(code, [cx.cast(x, U64), cx.cast(y, U64)], BOOL)
    return cx.select(negative, const(BOOL, if_negative), as_unsigned)


def _fits_other(number: Any, other: Value) -> bool:
    kind = kind_of(number)
    return isinstance(kind, Literals) and promotion.holds(other.type, kind.integers or ())
