"""Rounding to whole numbers, and remainders."""

from __future__ import annotations

from hlsgen.arith import wide
from hlsgen.arith.basic import add, copysign, divide, reduce_once, subtract
from hlsgen.arith.bits import bit, low, only_if
from hlsgen.arith.conversions import convert
from hlsgen.arith.formats import Format
from hlsgen.arith.packing import (
    assemble,
    exponent_field,
    is_finite,
    is_nan,
    is_zero,
    magnitude,
    sign,
    unpack,
    unpack_normalized,
    with_sign,
)
from hlsgen.ir import F32
from hlsgen.lang.functions import unroll
from hlsgen.lang.types import i64

_SINGLE = Format.of(F32)


def _below_one(fmt: Format, x: i64) -> bool:
    return exponent_field(fmt, x) < fmt.bias


def _behind_point(fmt: Format, x: i64) -> i64:
    """The mask of the bits that are worth less than 1, in a float that is at least 1."""
    return (1 << fmt.fraction_bits) - 1 >> low(exponent_field(fmt, x) - fmt.bias, fmt.exponent_bits)


def is_whole(fmt: Format, x: i64) -> bool:
    return is_zero(fmt, x) if _below_one(fmt, x) else x & _behind_point(fmt, x) == 0


def is_odd(fmt: Format, x: i64) -> bool:
    """Whether the whole part is. From 1 to 2, the last bit of the exponent says so."""
    places = low(exponent_field(fmt, x) - fmt.bias, fmt.exponent_bits)
    return (x & 1 << fmt.fraction_bits >> places != 0) & (not _below_one(fmt, x))


def _to_whole(fmt: Format, x: i64, nearest: bool, away: bool) -> i64:
    """`away` says whether to go away from zero: always, or if `nearest`, only at a tie."""
    size, behind = magnitude(fmt, x), _behind_point(fmt, x)
    if nearest:
        raised = size + (behind >> 1) + (away & bit(behind, 0))
        half = fmt.one - (1 << fmt.fraction_bits)
        becomes_one = (size > half) | ((size == half) & away)
    else:
        raised, becomes_one = size + only_if(away, behind), away & (size != 0)
    whole = only_if(becomes_one, fmt.one) if _below_one(fmt, x) else raised & ~behind
    return copysign(fmt, whole, x)


def floor(fmt: Format, x: i64) -> i64:
    return _to_whole(fmt, x, False, sign(fmt, x))


def ceil(fmt: Format, x: i64) -> i64:
    return _to_whole(fmt, x, False, not sign(fmt, x))


def trunc(fmt: Format, x: i64) -> i64:
    return _to_whole(fmt, x, False, False)


def round_to_even(fmt: Format, x: i64) -> i64:
    return _to_whole(fmt, x, True, is_odd(fmt, x))


def fmod(fmt: Format, a: i64, b: i64) -> i64:
    """Exact. A quotient of more bits than the significand takes a cycle for each further bit."""
    p = fmt.precision
    a_exponent, remainder = unpack(fmt, a)
    b_exponent, divisor = unpack_normalized(fmt, b)
    nan = (not is_finite(fmt, a)) | is_nan(fmt, b) | is_zero(fmt, b)
    unchanged = magnitude(fmt, a) < magnitude(fmt, b)
    steps = low(only_if(not nan | unchanged | is_zero(fmt, a), a_exponent - b_exponent), 12)
    for _ in range(steps - p):
        remainder = reduce_once(low(remainder, p + 1), divisor, p)[1] << 1

    steps, remainder = min(steps, p), low(remainder, p + 1)
    rest, remainder = remainder << steps, remainder >> low(p - steps, p.bit_length())
    remainder = reduce_once(remainder, divisor, p)[1]
    for position in unroll(range(p - 1, -1, -1)):
        remainder = reduce_once(remainder << 1 | bit(rest, position), divisor, p)[1]

    remainder = remainder >> low(max(1 - b_exponent, 0), p.bit_length())
    exponent = max(b_exponent, 1)
    (_, remainder), places = wide.normalize((0, remainder), p, exponent - 1)
    result = assemble(fmt, sign(fmt, a), exponent - places, remainder, p, nan=nan)
    return a if unchanged & (not nan) else result


def _overshoots(fmt: Format, rest: i64, b: i64) -> bool:
    """Whether the truncated quotient, which left `rest`, is above the floor."""
    return (sign(fmt, rest) != sign(fmt, b)) & (not is_zero(fmt, rest))


def mod(fmt: Format, a: i64, b: i64) -> i64:
    rest = fmod(fmt, a, b)
    return copysign(fmt, add(fmt, rest, b) if _overshoots(fmt, rest, b) else rest, b)


def _floor_divide(fmt: Format, a: i64, b: i64) -> i64:
    rest = fmod(fmt, a, b)
    quotient = divide(fmt, a if is_zero(fmt, b) else subtract(fmt, a, rest), b)
    quotient = subtract(fmt, quotient, only_if(_overshoots(fmt, rest, b), fmt.one))
    whole = _to_whole(fmt, quotient, True, sign(fmt, quotient))
    return with_sign(fmt, sign(fmt, a) != sign(fmt, b), whole)


def floor_divide(fmt: Format, a: i64, b: i64) -> i64:
    """With NumPy's roundings, which for a narrower format are those of f32."""
    if fmt.precision >= _SINGLE.precision:
        return _floor_divide(fmt, a, b)
    quotient = _floor_divide(_SINGLE, convert(fmt, _SINGLE, a), convert(fmt, _SINGLE, b))
    return convert(_SINGLE, fmt, quotient)
