"""Takes a float apart, and rounds one together again. Exponents are biased."""

from __future__ import annotations

from hlsgen.arith import wide
from hlsgen.arith.bits import bit, condense, low, normalize, only_if
from hlsgen.arith.formats import Format
from hlsgen.lang.types import i64


def sign(fmt: Format, x: i64) -> bool:
    return bit(x, fmt.magnitude_bits)


def magnitude(fmt: Format, x: i64) -> i64:
    return low(x, fmt.magnitude_bits)


def with_sign(fmt: Format, negative: bool, x: i64) -> i64:
    return i64(negative) << fmt.magnitude_bits | magnitude(fmt, x)


def exponent_field(fmt: Format, x: i64) -> i64:
    return low(x >> fmt.fraction_bits, fmt.exponent_bits)


def fraction(fmt: Format, x: i64) -> i64:
    return low(x, fmt.fraction_bits)


def is_finite(fmt: Format, x: i64) -> bool:
    return exponent_field(fmt, x) != fmt.top_exponent


def is_nan(fmt: Format, x: i64) -> bool:
    return (not is_finite(fmt, x)) & (fraction(fmt, x) != 0)


def is_infinite(fmt: Format, x: i64) -> bool:
    return (not is_finite(fmt, x)) & (fraction(fmt, x) == 0)


def is_zero(fmt: Format, x: i64) -> bool:
    return (exponent_field(fmt, x) == 0) & (fmt.flushes or fraction(fmt, x) == 0)


def unpack(fmt: Format, x: i64) -> tuple[i64, i64]:
    """The exponent and the significand. Where subnormals flush, a zero's are arbitrary."""
    field = exponent_field(fmt, x)
    if fmt.flushes:
        return field, 1 << fmt.fraction_bits | fraction(fmt, x)
    return field | (field == 0), i64(field != 0) << fmt.fraction_bits | fraction(fmt, x)


def unpack_normalized(fmt: Format, x: i64) -> tuple[i64, i64]:
    """The same with the top bit set, so that a subnormal's exponent is below 1."""
    exponent, significand = unpack(fmt, x)
    if fmt.flushes:
        return exponent, significand
    significand, places = normalize(significand, fmt.precision)
    return exponent - places, 1 << fmt.fraction_bits | fraction(fmt, significand)


def nudge(exponent: i64, value: i64, bits: int, allowed: bool = True) -> tuple[i64, i64]:
    """Normalizes by one place. `exponent` is that of the top bit, before and after."""
    short = (not bit(value, bits - 1)) & allowed
    return exponent - short, low(value << 1, bits) if short else value


def assemble(
    fmt: Format,
    negative: bool,
    exponent: i64,
    value: i64,
    bits: int,
    zero: bool = False,
    infinite: bool = False,
    nan: bool = False,
) -> i64:
    """Rounds to nearest even. `value` lacks its top bit only if it is subnormal or zero.

    Of the flags, `nan` overrides `infinite`, and that overrides `zero`.
    """
    kept = fmt.precision + 2
    value = condense(value, bits, kept)
    normal = bit(value, kept - 1)
    field = low(exponent, fmt.exponent_bits)
    if fmt.flushes:
        zero = zero | (exponent < 0) | (exponent == 0) | (not normal)
    else:
        field = only_if(normal, field)
    up = bit(value, 1) & (bit(value, 2) | bit(value, 0))
    rounded = (field << fmt.fraction_bits | fraction(fmt, value >> 2)) + up
    # Testing bits is smaller than comparing.
    overflows = (exponent >> fmt.exponent_bits != 0) | (exponent == fmt.top_exponent)
    beyond = infinite | nan | (overflows & (exponent >= 0) & normal & (not zero))
    special = only_if(beyond, fmt.infinity) | only_if(nan, fmt.nan)
    return with_sign(fmt, negative, special if beyond | zero else rounded)


def pack(
    fmt: Format,
    negative: bool,
    exponent: i64,
    value: i64,
    bits: int,
    zero: bool = False,
    infinite: bool = False,
    nan: bool = False,
) -> i64:
    """`assemble` for a normalized value whose exponent may be below 1."""
    if not fmt.flushes:
        kept = fmt.precision + 2
        places = max(1 - exponent, 0)
        (_, value), lost = wide.shift_right((0, condense(value, bits, kept)), places, kept)
        value, bits = value | lost, kept
    return assemble(fmt, negative, exponent, value, bits, zero, infinite, nan)
