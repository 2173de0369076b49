"""The functions that are their argument times a smooth factor: circular ones, `tanh` and `erf`.

That product keeps the relative error small down to zero. Operands have `_bits(fmt)` bits and lie
below 2; a product has two more, and lies below 4.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen.arith import reals
from hlsgen.arith.basic import copysign
from hlsgen.arith.bits import bit, flipped_if, leading_zeros, low, only_if, shifted, spread
from hlsgen.arith.formats import Format
from hlsgen.arith.packing import (
    assemble,
    exponent_field,
    is_finite,
    is_nan,
    is_zero,
    magnitude,
    nudge,
    pack,
    sign,
    unpack,
    unpack_normalized,
)
from hlsgen.arith.reals import HALF_PI, rounded
from hlsgen.arith.tables import Curve, Table, evaluate, upper_product
from hlsgen.lang.functions import unroll
from hlsgen.lang.types import i64

_LIMB = 18
_STRIDE_BITS = 3  # so many bits of an exponent shift the significand; the others pick a window
_OCTAVE_BITS = (
    2  # `tanh` and `erf` have a quarter of their table for [0, 1), [1, 2), [2, 4), [4, 8)
)
_HALF_PI = reals.constant(HALF_PI)
_TWO_OVER_PI = reals.constant(reals.CONTEXT.divide(1, HALF_PI))


def _tangent_factor(position: Decimal) -> Decimal:
    """For u below half a quadrant: tan / (2 u), and in the table's second half 2 u / tan."""
    second, u = divmod(position, Decimal("0.5"))
    factor = reals.tan(HALF_PI * u) / (2 * u)
    return 1 / factor if second else factor


def _by_octaves(function: Callable[[Decimal], Decimal], position: Decimal) -> Decimal:
    octave, u = divmod(position * (1 << _OCTAVE_BITS), 1)
    return function((1 + u) * 2 ** (octave - 1)) if octave else function(u) / u


SINE = Curve(lambda u: reals.sin(HALF_PI * u) / u, 6, 2)
TANGENT = Curve(_tangent_factor, 6, 3)
ARCTANGENT = Curve(lambda u: reals.atan(u) / u, 6, 2)
RECIPROCAL = Curve(lambda u: 1 / (1 + u), 5, 3)
TANH = Curve(partial(_by_octaves, reals.tanh), 6, 3)
ERF = Curve(partial(_by_octaves, reals.erf), 6, 3)


def _bits(fmt: Format) -> int:
    return fmt.precision + 4


def _operand(fmt: Format, digits: i64) -> i64:
    return digits << _bits(fmt) - fmt.precision


def _times(fmt: Format, a: i64, b: i64) -> i64:
    return upper_product(a, _bits(fmt), b, _bits(fmt), _bits(fmt) + 2)


def _settle(fmt: Format, exponent: i64, product: i64) -> tuple[i64, i64, int]:
    """Normalizes a product of at least 0.5, but not below the least exponent."""
    bits = _bits(fmt) + 2
    exponent, product = nudge(exponent + 1, product, bits, exponent > 0)
    exponent, product = nudge(exponent, product, bits, exponent > 1)
    return exponent, product, bits


def _at_most_one(fmt: Format, x: i64, exponent: i64, is_one: bool, nan: bool) -> i64:
    """`exponent` is that of `x` before it was rounded."""
    return copysign(fmt, fmt.one, x) if (is_one | (exponent >= fmt.bias)) & (not nan) else x


@dataclass(frozen=True, eq=False)
class Windows:
    """For each range of exponents, the bits of 2 / pi that decide a place on the circle."""

    least_exponent: int  # below it, a sine or a tangent is its argument
    point: int  # the fraction bits of a count of quadrants: room for the closest call, and a result
    index_bits: int
    limbs: tuple[NDArray[Any], ...]  # from the lowest. The top two bits count quadrants


def windows(fmt: Format) -> Windows:
    p, stride = fmt.precision, 1 << _STRIDE_BITS
    least, point = -(p // 2 + 1), 2 * p + 8
    count = -(-(2 + point + p + stride - 1) // _LIMB)
    index_bits = (fmt.bias - least >> _STRIDE_BITS).bit_length()
    scales = (least - (p - 1) + row * stride + count * _LIMB - 2 for row in range(1 << index_bits))
    rows = [shifted(_TWO_OVER_PI, scale - reals.POINT) for scale in scales]
    limbs = (np.array([low(row >> k * _LIMB, _LIMB) for row in rows]) for k in range(count))
    return Windows(least + fmt.bias, point, index_bits, tuple(limbs))


def _quadrants(fmt: Format, windows: Windows, x: i64) -> i64:
    """`abs(x) / (pi / 2)`, modulo 4."""
    exponent, digits = unpack(fmt, x)
    step = exponent - windows.least_exponent
    row, digits = low(step >> _STRIDE_BITS, windows.index_bits), digits << low(step, _STRIDE_BITS)
    bits, total = windows.point + 2, i64(0)
    for k in unroll(range(len(windows.limbs))):
        place = bits - (len(windows.limbs) - k) * _LIMB
        idle = max(-place - _LIMB - 1, 0)  # low digits that cannot reach the result
        part = low(digits >> idle, min(bits - place, 63)) * windows.limbs[k][row]
        total += shifted(part, place + idle)
    return low(total, bits)


def _floated(fmt: Format, fixed: i64, point: int) -> tuple[i64, i64]:
    """A part of a quadrant, as an exponent and an operand."""
    places = leading_zeros(fixed >> fmt.precision, point - fmt.precision)
    return fmt.bias - 1 - places, low(fixed << places, point) >> point - _bits(fmt)


def _wave(fmt: Format, windows: Windows, table: Table, x: i64, is_cosine: bool) -> i64:
    point, close = windows.point, fmt.bias - windows.least_exponent
    quadrants = _quadrants(fmt, windows, x)
    quadrant = (quadrants >> point) + is_cosine
    part = flipped_if(bit(quadrant, 0), quadrants, point)
    exponent, digits = _floated(fmt, part, point)
    tiny = exponent_field(fmt, x) < windows.least_exponent
    at_peak = (part >> point - close == (1 << close) - 1) | tiny
    negative = bit(quadrant, 1) & (not tiny) if is_cosine else bit(quadrant, 1) != sign(fmt, x)
    product = _times(fmt, digits, evaluate(table, part, point))
    (exponent, value, bits), nan = _settle(fmt, exponent, product), not is_finite(fmt, x)
    result = pack(fmt, negative, exponent, value, bits, nan=nan)
    result = _at_most_one(fmt, result, exponent, at_peak, nan)
    return x if not is_cosine and tiny else result


def sin(fmt: Format, windows: Windows, table: Table, x: i64) -> i64:
    return _wave(fmt, windows, table, x, False)


def cos(fmt: Format, windows: Windows, table: Table, x: i64) -> i64:
    return _wave(fmt, windows, table, x, True)


def tan(fmt: Format, windows: Windows, table: Table, reciprocal: Table, x: i64) -> i64:
    point, quadrants = windows.point, _quadrants(fmt, windows, x)
    falls, late = bit(quadrants, point), bit(quadrants, point - 1)
    near_pole, part = falls != late, flipped_if(late, quadrants, point - 1)
    exponent, digits = _floated(fmt, part, point)
    factor = evaluate(table, i64(near_pole) << point - 1 | part, point)
    inverse = evaluate(reciprocal, digits, _bits(fmt) - 1)
    cotangent = nudge(2 * fmt.bias - 1 - exponent, inverse, _bits(fmt))
    exponent, digits = cotangent if near_pole else (exponent + 1, digits)
    settled = _settle(fmt, exponent, _times(fmt, digits, factor))
    result = pack(fmt, falls != sign(fmt, x), *settled, nan=not is_finite(fmt, x))
    return x if exponent_field(fmt, x) < windows.least_exponent else result


def sigmoid(fmt: Format, table: Table, x: i64) -> i64:
    """`tanh` or `erf`, as the table says."""
    exponent, digits = unpack(fmt, x)
    fine, octave = table.position_bits - _OCTAVE_BITS, exponent + 1 - fmt.bias
    position = shifted(digits, fine - fmt.fraction_bits)
    if octave > 0:
        position = low(octave, _OCTAVE_BITS) << fine | low(position, fine)
        exponent, digits = fmt.bias, 1 << fmt.fraction_bits
    else:
        position = position >> 1 >> low(-octave, fmt.exponent_bits)
    product = _times(fmt, _operand(fmt, digits), evaluate(table, position, table.position_bits))
    (exponent, value, bits), nan = _settle(fmt, exponent, product), is_nan(fmt, x)
    result = assemble(fmt, sign(fmt, x), exponent, value, bits, nan=nan)
    return _at_most_one(fmt, result, exponent, octave >= 1 << _OCTAVE_BITS, nan)


def _angle(
    fmt: Format, table: Table, exponent: i64, ratio: i64, steep: bool, leftwards: bool
) -> tuple[i64, i64, int]:
    """`ratio` is the lesser coordinate over the greater, which if `steep` is y."""
    point = _bits(fmt) - 1
    fixed = ratio >> low(fmt.bias - exponent, fmt.exponent_bits + 1)
    factor = evaluate(table, fixed | spread(bit(fixed, point)), point)
    turned = steep | leftwards
    angle = _times(fmt, fixed if turned else ratio, factor)
    axis = only_if(turned, rounded(_HALF_PI, point + 1) if steep else rounded(_HALF_PI, point + 2))
    angle = low(axis + (angle ^ spread(steep != leftwards)), point + 3)
    return _settle(fmt, fmt.bias if turned else exponent, angle)


def atan(fmt: Format, table: Table, reciprocal: Table, x: i64) -> i64:
    exponent, digits = unpack(fmt, x)
    steep = exponent >= fmt.bias
    ratio = evaluate(reciprocal, digits, fmt.fraction_bits) if steep else _operand(fmt, digits)
    angle = _angle(fmt, table, 2 * fmt.bias - exponent if steep else exponent, ratio, steep, False)
    return assemble(fmt, sign(fmt, x), *angle, nan=is_nan(fmt, x))


def atan2(fmt: Format, table: Table, reciprocal: Table, y: i64, x: i64) -> i64:
    steep = magnitude(fmt, y) > magnitude(fmt, x)
    lesser, greater = (x, y) if steep else (y, x)
    lesser_exponent, dividend = unpack_normalized(fmt, lesser)
    greater_exponent, divisor = unpack_normalized(fmt, greater)
    inverse = evaluate(reciprocal, divisor, fmt.fraction_bits)
    bits = _bits(fmt)
    ratio = low(_times(fmt, _operand(fmt, dividend), inverse) >> 1, bits)
    exponent, ratio = nudge(lesser_exponent - greater_exponent + fmt.bias, ratio, bits)
    vanishes = is_zero(fmt, lesser) | (is_finite(fmt, lesser) & (not is_finite(fmt, greater)))
    angle = _angle(fmt, table, exponent, only_if(not vanishes, ratio), steep, sign(fmt, x))
    return pack(fmt, sign(fmt, y), *angle, nan=is_nan(fmt, greater))
