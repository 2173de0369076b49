"""Casts to and from floats."""

from __future__ import annotations

from hlsgen.arith.bits import condense, low, normalize, shifted, spread
from hlsgen.arith.formats import Format
from hlsgen.arith.packing import (
    assemble,
    exponent_field,
    fraction,
    is_finite,
    is_nan,
    is_zero,
    pack,
    sign,
    unpack,
    unpack_normalized,
)
from hlsgen.lang.types import i64, u64


def to_bool(fmt: Format, x: i64) -> bool:
    return not is_zero(fmt, x)


def to_integer(fmt: Format, bits: int, is_signed: bool, x: i64) -> i64:
    """Truncates and saturates. A NaN gives 0."""
    room = min(bits - is_signed, fmt.bias + 1)
    exponent, negative = exponent_field(fmt, x), sign(fmt, x)
    digits = u64(shifted(1 << fmt.fraction_bits | fraction(fmt, x), room - fmt.precision))
    places = low(fmt.bias + room - 1 - exponent, (room - 1).bit_length())
    whole = i64(digits >> places)
    zero = (exponent < fmt.bias) | is_nan(fmt, x) | (negative & (not is_signed))
    limit = i64((1 << bits - is_signed) - 1)
    if is_signed:
        whole, limit = (whole ^ spread(negative)) + negative, limit ^ spread(negative)
    return 0 if zero else limit if exponent >= fmt.bias + room else whole


def from_integer(fmt: Format, bits: int, is_signed: bool, x: i64) -> i64:
    """`x` needs only `bits` bits."""
    negative = is_signed and x < 0
    size, places = normalize(low(u64((x ^ spread(negative)) + negative), bits), bits)
    kept = fmt.precision + 2
    return assemble(fmt, negative, fmt.bias + bits - 1 - places, condense(size, bits, kept), kept)


def convert(source: Format, to: Format, x: i64) -> i64:
    kind = is_zero(source, x), not is_finite(source, x), is_nan(source, x)
    rebias = to.bias - source.bias
    if rebias > 0:
        exponent, digits = unpack_normalized(source, x)
        return assemble(to, sign(source, x), exponent + rebias, digits, source.precision, *kind)
    exponent, digits = unpack(source, x)
    return pack(to, sign(source, x), exponent + rebias, digits, source.precision, *kind)
