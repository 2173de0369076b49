"""Bit fields of one word. A parameter that is an `int` is a constant, unless it is `x`."""

from __future__ import annotations

from hlsgen.lang.functions import clz
from hlsgen.lang.types import i64, u16, u32, u64


def low(x: int, bits: int) -> int:
    return x & (1 << bits) - 1 if bits > 0 else i64(0)


def signed(x: i64, bits: int) -> i64:
    """The low bits, read as two's complement."""
    return x << 64 - bits >> 64 - bits


def bit(x: int, position: int) -> bool:
    return x >> position & 1 != 0


def shifted(x: int, places: int) -> int:
    """To the left, or to the right if `places` is negative."""
    return x << places if places > 0 else x >> -places if places < 0 else x


def spread(condition: bool) -> i64:
    """All ones or 0, by wires alone."""
    return signed(i64(condition), 1)


def only_if(condition: bool, x: i64) -> i64:
    """`x` or 0, by one gate a bit."""
    return x & spread(condition)


def flipped_if(condition: bool, x: i64, bits: int) -> i64:
    return low(x ^ spread(condition), bits)


def add_with_carry(a: i64, b: i64, carry: bool) -> i64:
    """In one carry chain."""
    return (a << 1 | 1) + (b << 1 | carry) >> 1


def leading_zeros(x: int, bits: int) -> i64:
    """Of a number of `bits` bits. Zero gives 0."""
    word = u16 if bits <= 16 else u32 if bits <= 32 else u64
    size = 16 if bits <= 16 else 32 if bits <= 32 else 64
    return low(i64(clz(word(u64(x) << size - bits))), (bits - 1).bit_length())


def normalize(x: int, bits: int) -> tuple[int, i64]:
    """`x` with its leading one in the top bit, and how far that is from where it was."""
    places = leading_zeros(x, bits)
    return low(x << places, bits), places


def condense(x: int, bits: int, kept: int) -> i64:
    """The top `kept` bits, of which the last also says whether any below it is set."""
    return i64(shifted(x, kept - bits)) | (low(x, bits - kept) != 0)
