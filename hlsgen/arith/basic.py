"""The exactly rounded operations of IEEE 754."""

from __future__ import annotations

from hlsgen.arith import wide
from hlsgen.arith.bits import bit, flipped_if, leading_zeros, low, normalize, only_if, shifted
from hlsgen.arith.formats import Format
from hlsgen.arith.packing import (
    assemble,
    is_finite,
    is_nan,
    is_zero,
    magnitude,
    nudge,
    pack,
    sign,
    unpack,
    unpack_normalized,
    with_sign,
)
from hlsgen.lang.functions import unroll
from hlsgen.lang.types import i64

_GUARD = 3  # bits below a sum's last place: two, and one for all the rest


def negate(fmt: Format, x: i64) -> i64:
    return with_sign(fmt, not sign(fmt, x), x)


def copysign(fmt: Format, x: i64, y: i64) -> i64:
    return with_sign(fmt, sign(fmt, y), x)


def add(fmt: Format, a: i64, b: i64) -> i64:
    swap = magnitude(fmt, a) < magnitude(fmt, b)
    first, second = unpack(fmt, a), unpack(fmt, b)
    (exponent, large), (lesser, small) = (second, first) if swap else (first, second)
    differ = sign(fmt, a) != sign(fmt, b)
    distance = low(exponent - lesser, fmt.exponent_bits)
    if fmt.flushes:
        vanishes = is_zero(fmt, a) | is_zero(fmt, b)
        distance = distance | i64(vanishes) << fmt.exponent_bits

    bits = fmt.precision + _GUARD + 1
    (_, aligned), lost = wide.shift_right((0, small << _GUARD - 1), distance, bits - 2)
    addend = flipped_if(differ, aligned << 1 | lost, bits)
    total = low((large << _GUARD | differ) + addend, bits)
    cancels = differ & (total == 0)
    if fmt.flushes:
        total, places = normalize(total, bits)
    else:
        (_, total), places = wide.normalize((0, total), bits, exponent)

    negative = (sign(fmt, b) if swap else sign(fmt, a)) & (not cancels)
    infinite = exponent == fmt.top_exponent
    nan = infinite & (cancels | (low(large, fmt.fraction_bits) != 0))
    zero = fmt.flushes and exponent == 0
    return assemble(fmt, negative, exponent + 1 - places, total, bits, zero, infinite, nan)


def add_zero(fmt: Format, x: i64) -> i64:
    """`x + 0.0`."""
    return with_sign(fmt, sign(fmt, x) & (magnitude(fmt, x) != 0), x)


def subtract(fmt: Format, a: i64, b: i64) -> i64:
    return add(fmt, a, negate(fmt, b))


def _product_kind(fmt: Format, a: i64, b: i64) -> tuple[bool, bool, bool]:
    """Whether the operands make a product zero, infinite or NaN."""
    zero = is_zero(fmt, a) | is_zero(fmt, b)
    infinite = not is_finite(fmt, a) & is_finite(fmt, b)
    return zero, infinite, is_nan(fmt, a) | is_nan(fmt, b) | (zero & infinite)


def multiply(fmt: Format, a: i64, b: i64) -> i64:
    p = fmt.precision
    (a_exponent, a_digits), (b_exponent, b_digits) = unpack(fmt, a), unpack(fmt, b)
    product = wide.product(a_digits, b_digits, p)
    exponent = a_exponent + b_exponent + (1 - fmt.bias)
    if fmt.flushes:
        exponent, value = nudge(exponent, wide.condensed(product, 2 * p, p + 3), p + 3)
    else:
        # One shifter serves a subnormal operand and a subnormal result. Two such operands vanish.
        zeros = leading_zeros(a_digits if bit(b_digits, p - 1) else b_digits, p)
        tiny = exponent <= zeros
        places = low(p - exponent if tiny else p - 1 - zeros, fmt.exponent_bits + 1)
        (_, value), lost = wide.shift_right(wide.moved(product, 1, 2 * p + 1), places, 2 * p + 1)
        exponent = exponent - zeros
        exponent, value = nudge(exponent, low(value, p + 2) << 1 | lost, p + 3, exponent > 1)
    negative = sign(fmt, a) != sign(fmt, b)
    return assemble(fmt, negative, exponent, value, p + 3, *_product_kind(fmt, a, b))


def scale(fmt: Format, power: int, x: i64) -> i64:
    """`x * 2**power`."""
    p = fmt.precision
    exponent, value = unpack(fmt, x)
    kind = is_zero(fmt, x), not is_finite(fmt, x), is_nan(fmt, x)
    if power < 0:
        return pack(fmt, sign(fmt, x), exponent + power, value, p, *kind)
    if not fmt.flushes:
        places = leading_zeros(value >> max(p - 1 - power, 0) | (power < p), min(power + 1, p))
        exponent, value = exponent - places, low(value << places, p)
    return assemble(fmt, sign(fmt, x), exponent + power, value, p, *kind)


def reduce_once(remainder: i64, divisor: i64, bits: int) -> tuple[bool, i64]:
    """A step of long division. What remains has `bits` bits."""
    difference = remainder - divisor
    return difference >= 0, low(remainder if difference < 0 else difference, bits)


def divide(fmt: Format, a: i64, b: i64) -> i64:
    p = fmt.precision
    a_exponent, remainder = unpack_normalized(fmt, a)
    b_exponent, divisor = unpack_normalized(fmt, b)
    quotient = i64(0)
    for _ in unroll(range(p + 2)):
        fits, remainder = reduce_once(remainder, divisor, p)
        quotient, remainder = quotient << 1 | fits, remainder << 1
    exponent, value = nudge(a_exponent - b_exponent + fmt.bias, quotient, p + 2)
    # Only a subnormal quotient can lie halfway between two floats.
    inexact = fmt.flushes or remainder != 0
    zero = is_zero(fmt, a) | (not is_finite(fmt, b))
    infinite = is_zero(fmt, b) | (not is_finite(fmt, a))
    nan = is_nan(fmt, a) | is_nan(fmt, b) | (zero & infinite)
    negative = sign(fmt, a) != sign(fmt, b)
    return pack(fmt, negative, exponent, value | inexact, p + 2, zero, infinite, nan)


def sqrt(fmt: Format, x: i64) -> i64:
    p = fmt.precision
    exponent, digits = unpack_normalized(fmt, x)
    radicand = digits if bit(exponent, 0) else digits << 1
    root, remainder = i64(1), (radicand >> p - 1) - 1
    for step in unroll(range(1, p + 1)):
        remainder = low(remainder, step + 1) << 2 | low(shifted(radicand, 2 * step + 1 - p), 2)
        fits, remainder = reduce_once(remainder, root << 2 | 1, step + 2)
        root = root << 1 | fits
    zero = is_zero(fmt, x)
    nan = is_nan(fmt, x) | (sign(fmt, x) & (not zero))
    exponent = exponent + fmt.bias >> 1
    # A root never lies halfway between two floats.
    value = root << 1 | 1
    return assemble(fmt, sign(fmt, x), exponent, value, p + 2, zero, not is_finite(fmt, x), nan)


def fma(fmt: Format, a: i64, b: i64, c: i64) -> i64:
    """`fmt` must not flush. The sum is wide enough that no operand need be normalized."""
    p = fmt.precision
    bits = 2 * p + _GUARD + 1
    (a_exponent, a_digits), (b_exponent, b_digits) = unpack(fmt, a), unpack(fmt, b)
    c_exponent, c_digits = unpack(fmt, c)
    zero, infinite, nan = _product_kind(fmt, a, b)
    product_exponent = only_if(not zero, a_exponent + b_exponent + (1 - fmt.bias))
    product = wide.moved(wide.product(a_digits, b_digits, p), _GUARD, bits - 1)
    addend = wide.moved((0, c_digits), p + _GUARD, bits - 1)
    product_negative = sign(fmt, a) != sign(fmt, b)
    differ = product_negative != sign(fmt, c)

    lead = product_exponent - c_exponent
    fixed, moving = (addend, product) if lead < 0 else (product, addend)
    exponent = low(c_exponent if lead < 0 else product_exponent, fmt.exponent_bits + 1)
    (high, rest), lost = wide.shift_right(moving, min(abs(lead), bits - 1), bits - 1)
    aligned = wide.flipped_if(differ, (high, rest | lost), bits)
    total = wide.add((fixed[0], fixed[1] | differ), aligned, False, bits)
    borrows = differ & (wide.moved(total, 1 - bits, 1)[1] != 0)
    total = wide.add(wide.flipped_if(borrows, total, bits), (0, 0), borrows, bits)
    negative = (sign(fmt, c) if lead < 0 else product_negative) != borrows
    negative = negative & (not differ & wide.is_zero(total))
    total, places = wide.normalize(total, bits, exponent)

    nan = nan | is_nan(fmt, c) | (infinite & differ & (not is_finite(fmt, c)))
    negative = product_negative if infinite else negative if is_finite(fmt, c) else sign(fmt, c)
    infinite = infinite | (not is_finite(fmt, c))
    value = wide.condensed(total, bits, p + 2)
    return assemble(fmt, negative, exponent + 1 - places, value, p + 2, False, infinite, nan)
