"""The meaning of `math`, of NumPy's spellings of it, and of Python's numeric built-ins."""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hlsgen.frontend import (
    float_routines,
    integer_routines,
    operators,
    promotion,
    routines,
    special_routines,
)
from hlsgen.frontend.context import Context
from hlsgen.frontend.expressions import unpack
from hlsgen.frontend.flow import choose
from hlsgen.frontend.intrinsics import Lowering
from hlsgen.frontend.limits import MAX_CONSTANT_BITS
from hlsgen.frontend.values import Untyped, is_number
from hlsgen.ir import BOOL, F16, F32, I32, Opcode, Rule, Value, opcodes
from hlsgen.lang import functions as hg

_MATH = frozenset(value for value in vars(math).values() if callable(value))


def check_factors(cx: Context, function: Any, args: tuple[Any, ...]) -> None:
    """Refuses a product of constants before Python spends minutes on it."""
    digits = args[1] if function is round and len(args) == 2 else 0
    if isinstance(digits, int) and -digits > MAX_CONSTANT_BITS:  # it needs ten to that power
        raise operators.constant_too_large(cx)
    is_product = function in (math.factorial, math.perm, math.comb)
    if is_product and args and all(isinstance(arg, int) and arg >= 0 for arg in args):
        n, k = args[0], args[-1]
        # Each factor doubles the result at least.
        if k <= n and (min(k, n - k) if function is math.comb else k) > MAX_CONSTANT_BITS:
            raise operators.constant_too_large(cx)


def runs_in_python(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether a call is on Python numbers alone, so that it gives one."""
    if function in (np.iinfo, np.finfo):
        return True
    if function not in _MATH and function not in (int, float, round) and function not in _UFUNCS:
        return False
    plain = all(map(_is_plain, (*args, *keywords.values())))
    if plain and function in FUNCTIONS and all(map(is_number, args)):
        try:
            call_in_python(function, args, keywords)
        except (ArithmeticError, ValueError):
            return False  # as for `sqrt(-1.0)`: the kernel has a result where Python has none
        except TypeError:
            pass
    return plain


def _is_plain(value: Any) -> bool:
    return (
        all(map(_is_plain, value))
        if isinstance(value, tuple)
        else isinstance(value, int | float | str)
    )


def call_in_python(
    function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    with np.errstate(all="ignore"):
        result = function(*args, **keywords)
    return result.item() if isinstance(result, np.generic) else result


def _with_arity(arity: int, lower: Callable[..., Any]) -> Lowering:
    """`lower`, with a signature that a wrong call can be checked against."""
    if arity == 1:
        return lambda cx, x: lower(cx, x)
    return (
        (lambda cx, x, y: lower(cx, x, y)) if arity == 2 else lambda cx, a, b, c: lower(cx, a, b, c)
    )


def _float_operation(code: Opcode) -> Lowering:
    def lower(cx: Context, *numbers: Any) -> Value:
        args = promotion.promote_to_float(cx, numbers)
        return cx.emit(code, args, BOOL if code.rule is Rule.COMPARE else args[0].type)

    return _with_arity(code.arity or 1, lower)


def _rounding(code: Opcode) -> Lowering:
    def lower(cx: Context, x: Any) -> Any:
        promotion.require_number(cx, x)
        return _float_operation(code)(cx, x) if promotion.is_float(x) else x

    return lower


def _float_routine(routine: Callable[..., Any]) -> Lowering:
    def lower(cx: Context, *numbers: Any) -> Any:
        args = promotion.promote_to_float(cx, numbers)
        if args[0].type != F16:
            return cx.call(routine, *args)
        # The steps of a routine would gather more error in f16 than its result may have.
        return cx.cast(cx.call(routine, *(cx.cast(arg, F32) for arg in args)), F16)

    return _with_arity(routine.__code__.co_argcount, lower)


def _exact_routine(routine: Callable[..., Any]) -> Lowering:
    def lower(cx: Context, *numbers: Any) -> Any:
        return cx.call(routine, *promotion.promote_to_float(cx, numbers))

    return _with_arity(routine.__code__.co_argcount, lower)


def _integers(cx: Context, routine: Callable[..., Any], numbers: Sequence[Any]) -> list[Value]:
    for number in numbers:
        promotion.integer(cx, number, f"an argument of `{routine.__name__}`")
    return promotion.promote(cx, *numbers)


def _counting(routine: Callable[..., Any]) -> Lowering:
    def lower(cx: Context, *numbers: Any) -> Any:
        args = _integers(cx, routine, numbers)
        for arg in args:
            failure = f"an argument of `{routine.__name__}` must not be negative"
            cx.check(operators.compare(cx, ast.GtE, arg, 0), failure)
        return cx.call(routine, *args)

    return _with_arity(routine.__code__.co_argcount, lower)


def _common(routine: Callable[..., Any]) -> Lowering:
    """`gcd` or `lcm`. A lone number is paired with itself."""

    def lower(cx: Context, x: Any, *others: Any) -> Any:
        args = _integers(cx, routine, (x, *(others or [x])))
        return functools.reduce(functools.partial(cx.call, routine), args)

    return lower


def _routine(routine: Callable[..., Any]) -> Lowering:
    return _with_arity(routine.__code__.co_argcount, lambda cx, *args: cx.call(routine, *args))


def _operator(op: operators.Operator) -> Lowering:
    return _with_arity(op.code.arity or 1, lambda cx, *args: operators.apply(cx, op, *args))


def _extreme(op: operators.Operator) -> Lowering:
    def lower(cx: Context, *numbers: Any) -> Any:
        items = unpack(cx, numbers[0]) if len(numbers) == 1 else numbers
        if not items:
            raise cx.error(f"`{op.symbol}` needs numbers", f"write `{op.symbol}(a, b)`")
        return functools.reduce(functools.partial(operators.apply, cx, op), items)

    return lower


def _sum(cx: Context, numbers: Any) -> Any:
    add = functools.partial(operators.apply, cx, operators.BINARY[ast.Add])
    return functools.reduce(add, unpack(cx, numbers), 0)


def _product(cx: Context, numbers: Any, *, start: Any = 1) -> Any:
    multiply = functools.partial(operators.apply, cx, operators.BINARY[ast.Mult])
    return functools.reduce(multiply, unpack(cx, numbers), start)


def _hypot(cx: Context, x: Any, *others: Any) -> Any:
    first, *rest = promotion.promote_to_float(cx, (x, *others))
    pairwise = functools.partial(_float_routine(routines.hypot), cx)
    return functools.reduce(pairwise, rest, operators.apply(cx, operators.ABSOLUTE, first))


def _distance(cx: Context, p: Any, q: Any) -> Any:
    start, end = unpack(cx, p), unpack(cx, q)
    if len(start) != len(end) or not start:
        raise cx.error("`dist` needs two points of one length", "write `dist((a, b), (c, d))`")
    numbers = promotion.promote_to_float(cx, (*start, *end))
    subtract = functools.partial(operators.apply, cx, operators.BINARY[ast.Sub])
    return _hypot(cx, *map(subtract, numbers, numbers[len(start) :]))


def _ldexp(cx: Context, x: Any, i: Any) -> Any:
    exponent = promotion.integer(cx, i, "the exponent of `ldexp`")
    return cx.call(float_routines.ldexp, *promotion.promote_to_float(cx, [x]), exponent)


def _is_close(cx: Context, a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    for tolerance in (rel_tol, abs_tol):
        negative = operators.compare(cx, ast.Lt, tolerance, 0)
        cx.check(cx.negate(negative), "a tolerance of `isclose` must not be negative")
    args = promotion.promote_to_float(cx, (a, b, rel_tol, abs_tol))
    return cx.call(float_routines.isclose, *args)


def _permutations(cx: Context, n: Any, k: Any = None) -> Any:
    return cx.call(math.factorial, n) if k is None else _counting(integer_routines.perm)(cx, n, k)


def _log(cx: Context, x: Any, base: Any = None) -> Any:
    if base is None:
        return _float_operation(opcodes.LOG)(cx, x)
    return cx.call(routines.log_to_base, promotion.promote_to_float(cx, [x, base])[0], base)


def _to_int(cx: Context, x: Any) -> Any:
    promotion.require_number(cx, x)
    keeps_type = not promotion.is_float(x) and promotion.kind_of(x) != BOOL
    return x if keeps_type else promotion.cast(cx, x, I32)


def _to_float(cx: Context, x: Any) -> Any:
    if isinstance(x, Untyped):
        return operators.apply(cx, operators.BINARY[ast.Mult], x, 1.0)
    return promotion.promote_to_float(cx, [x])[0]


def _where(cx: Context, condition: Any, x: Any, y: Any) -> Any:
    return choose(cx, promotion.truth(cx, condition), lambda: x, lambda: y)


def _fmod(cx: Context, x: Any, y: Any) -> Any:
    if promotion.arithmetic_type(cx, x, y).is_float:
        return _float_operation(opcodes.FMOD)(cx, x, y)
    return cx.call(routines.integer_fmod, x, y)


_BY_NAME: dict[str, Lowering] = {
    **{
        code.name: _float_operation(code)
        for code in (
            *(opcodes.SQRT, opcodes.FMA, opcodes.COPYSIGN, opcodes.POW, opcodes.ERF),
            *(opcodes.ISNAN, opcodes.ISINF, opcodes.ISFINITE),
            *(opcodes.EXP, opcodes.EXP2, opcodes.LOG2, opcodes.LOG10),
            *(opcodes.SIN, opcodes.COS, opcodes.TAN, opcodes.TANH, opcodes.ATAN, opcodes.ATAN2),
        )
    },
    **{code.name: _rounding(code) for code in (opcodes.FLOOR, opcodes.CEIL, opcodes.TRUNC)},
    **{routine.__name__: _float_routine(routine) for routine in routines.ON_FLOATS},
    **{routine.__name__: _routine(routine) for routine in routines.ON_ANY_NUMBERS},
    **{
        routine.__name__: _float_routine(routine)
        for routine in (special_routines.erfc, special_routines.gamma, special_routines.lgamma)
    },
    **{
        routine.__name__: _exact_routine(routine)
        for routine in (float_routines.frexp, float_routines.nextafter, float_routines.ulp)
    },
    **{
        routine.__name__: _counting(routine)
        for routine in (integer_routines.isqrt, integer_routines.factorial, integer_routines.comb)
    },
    "perm": _permutations,
    "gcd": _common(integer_routines.gcd),
    "lcm": _common(integer_routines.lcm),
    "ldexp": _ldexp,
    "dist": _distance,
    "fabs": _float_operation(opcodes.ABS),
    "fmod": _fmod,
    "log": _log,
}
_POWER = _operator(operators.BINARY[ast.Pow])

FUNCTIONS: dict[Any, Lowering] = {
    # NumPy has each of these under the name that `math` uses, too.
    **{
        getattr(module, name): lower
        for module in (math, np)
        for name, lower in _BY_NAME.items()
        if hasattr(module, name)
    },
    # NumPy's functions of these names take other arguments, or mean something else.
    math.hypot: _hypot,
    math.isclose: _is_close,
    math.prod: _product,
    math.remainder: _exact_routine(float_routines.remainder),
    np.remainder: _operator(operators.BINARY[ast.Mod]),
    special_routines.scaled_erfc: _float_operation(opcodes.SCALED_ERFC),
    special_routines.stirling: _float_operation(opcodes.STIRLING),
    abs: _operator(operators.ABSOLUTE),
    min: _extreme(operators.MINIMUM),
    max: _extreme(operators.MAXIMUM),
    sum: _sum,
    pow: _POWER,
    round: _rounding(opcodes.ROUND),
    divmod: _routine(routines.quotient_and_remainder),
    int: _to_int,
    float: _to_float,
    hg.fma: _float_operation(opcodes.FMA),
    np.abs: _operator(operators.ABSOLUTE),
    np.fmin: _operator(operators.MINIMUM),
    np.fmax: _operator(operators.MAXIMUM),
    np.power: _POWER,
    np.rint: _rounding(opcodes.ROUND),
    np.round: _rounding(opcodes.ROUND),
    np.deg2rad: _BY_NAME["radians"],
    np.rad2deg: _BY_NAME["degrees"],
    np.where: _where,
}
_UFUNCS = frozenset(function for function in FUNCTIONS if isinstance(function, np.ufunc)) - {
    np.power
}
