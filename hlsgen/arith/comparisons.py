"""Order and equality. A NaN is unordered, and loses to a number in `minimum` and `maximum`."""

from __future__ import annotations

from hlsgen.arith.bits import flipped_if
from hlsgen.arith.formats import Format
from hlsgen.arith.packing import is_nan, magnitude, sign
from hlsgen.lang.types import i64, u64


def _both_zero(fmt: Format, a: i64, b: i64) -> bool:
    return (magnitude(fmt, a) == 0) & (magnitude(fmt, b) == 0)


def equal(fmt: Format, a: i64, b: i64) -> bool:
    return ((a == b) & (not is_nan(fmt, b))) | _both_zero(fmt, a, b)


def not_equal(fmt: Format, a: i64, b: i64) -> bool:
    return not equal(fmt, a, b)


def _unordered(fmt: Format, a: i64, b: i64) -> bool:
    return is_nan(fmt, a) | is_nan(fmt, b)


def less(fmt: Format, a: i64, b: i64) -> bool:
    # Negative numbers need the opposite of `<=`. A bit below the magnitudes makes `<` into that.
    negative, differ = sign(fmt, a), sign(fmt, a) != sign(fmt, b)
    first, second = u64(magnitude(fmt, a)) << 1, u64(magnitude(fmt, b)) << 1 | negative
    smaller = (first < second) & (not differ)
    return (smaller ^ negative) & (not _unordered(fmt, a, b) | _both_zero(fmt, a, b))


def less_or_equal(fmt: Format, a: i64, b: i64) -> bool:
    return (not less(fmt, b, a)) & (not _unordered(fmt, a, b))


def _rank(fmt: Format, x: i64) -> u64:
    """An integer with the order of the floats, in which -0.0 is below 0.0."""
    negative = sign(fmt, x)
    return u64(not negative) << fmt.magnitude_bits | u64(
        flipped_if(negative, x, fmt.magnitude_bits)
    )


def _extreme(fmt: Format, a: i64, b: i64, greatest: bool) -> i64:
    """The path from `a` is short enough for a running extreme to take one cycle."""
    worst = 0 if greatest else (2 << fmt.magnitude_bits) - 1
    challenger = worst if is_nan(fmt, b) else _rank(fmt, b)
    wins = _rank(fmt, a) < challenger if greatest else challenger < _rank(fmt, a)
    return b if wins | is_nan(fmt, a) else a


def minimum(fmt: Format, a: i64, b: i64) -> i64:
    return _extreme(fmt, a, b, False)


def maximum(fmt: Format, a: i64, b: i64) -> i64:
    return _extreme(fmt, a, b, True)
