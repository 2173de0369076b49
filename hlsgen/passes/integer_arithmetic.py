"""Multiplication, division, shifts and bit counts, from operations that each fit in a cycle.

They are built to the operands' known ranges, so narrow operands give small hardware.
"""

from __future__ import annotations

from hlsgen.ir import BOOL, I64, U8, U64, Const, Opcode, Type, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.builder import Builder

_MOST_ADDERS = 3  # a constant that needs more goes to a multiplier


def _low_bits(b: Builder, x: Value, bits: int) -> Value:
    return b.apply(oc.AND, x, (1 << bits) - 1)


def _bit(b: Builder, x: Value, position: int) -> Value:
    return _low_bits(b, b.apply(oc.SHR, x, position), 1)


def _signed_digits(k: int) -> list[tuple[int, int]]:
    """`k` as the fewest terms `sign << position`."""
    digits, position = [], 0
    while k:
        if k & 1:
            digits.append((2 - (k & 3), position))
            k -= digits[-1][0]
        k, position = k >> 1, position + 1
    return digits


def _limbs(b: Builder, x: Value, signed_bits: int, unsigned_bits: int) -> list[tuple[Value, int]]:
    """`x` in pieces that a multiplier takes, each with its position."""
    position = min(b.facts.zeros(x), x.type.bits - 1)
    x, limbs = b.apply(oc.SHR, x, position), []
    while b.facts.bits(x) > (signed_bits if b.facts.bounds(x)[0] < 0 else unsigned_bits):
        limbs.append((_low_bits(b, x, unsigned_bits), position))
        x, position = b.apply(oc.SHR, x, unsigned_bits), position + unsigned_bits
    return [*limbs, (x, position)]


def multiply(b: Builder, x: Value, y: Value, multiplier_bits: int) -> Value:
    """`multiplier_bits` is the widest signed operand of the chip's multipliers."""
    if isinstance(x, Const):
        x, y = y, x
    if isinstance(y, Const):
        signed = Type("i", y.type.bits).wrap(y.raw)
        # A positive constant as plain bits keeps the result's range tight, if that costs no more.
        plain = [(1, k) for k in range(y.raw.bit_length()) if y.raw >> k & 1]
        digits = min([plain] * (y.raw >= 0) + [_signed_digits(signed)], key=len)
        if len(digits) <= _MOST_ADDERS + 1:
            added, taken = (
                b.combine(oc.ADD, terms or [const(x.type, 0)])
                for wanted in (1, -1)
                for terms in [[b.apply(oc.SHL, x, k) for sign, k in digits if sign == wanted]]
            )
            product = b.apply(oc.SUB, added, taken)
            exact = sorted(end * y.raw for end in b.facts.bounds(x))
            return _at_most(b, product, exact[1]) if exact[0] >= 0 else product
    for flag, other in ((x, y), (y, x)):
        if b.facts.bounds(flag) == (0, 1):
            return b.select(b.cast(flag, BOOL), other, 0)
    both_unsigned = min(b.facts.bounds(x)[0], b.facts.bounds(y)[0]) >= 0
    sizes = multiplier_bits, multiplier_bits - (not both_unsigned)
    partials = [
        (i + j, one, other)
        for one, i in _limbs(b, x, *sizes)
        for other, j in _limbs(b, y, *sizes)
        if i + j < x.type.bits
    ]
    partials.sort(key=lambda partial: -partial[0])
    terms = [b.apply(oc.SHL, b.apply(oc.MUL, one, other), k) for k, one, other in partials]
    return b.combine(oc.ADD, terms or [const(x.type, 0)])


def _at_most(b: Builder, x: Value, limit: int) -> Value:
    """Tells the range analysis that `x` is from 0 to `limit`. It costs no hardware."""
    return _low_bits(b, x, limit.bit_length()) if limit <= x.type.max else x


def shift(b: Builder, code: Opcode, x: Value, count: Value) -> Value:
    """A shift by a count that is not constant, as shifts by at most three of its bits."""
    bits = x.type.bits
    inside = b.apply(oc.WITHIN, count, bits)
    count = _low_bits(b, b.cast(count, U8), bits.bit_length() - 1)
    shifted = b.apply(code, b.apply(code, x, b.apply(oc.AND, count, 56)), _low_bits(b, count, 3))
    return b.select(inside, shifted, b.apply(code, x, bits))


def population(b: Builder, x: Value) -> Value:
    bits = b.facts.bits(x) if b.facts.bounds(x)[0] >= 0 else x.type.bits
    singles = [_bit(b, x, k) for k in range(max(bits, 1))]
    threes = []
    for k in range(0, len(singles), 3):
        # A full adder is two LUTs; a carry chain this short would be more.
        p, q, r = (*singles[k : k + 3], const(x.type, 0), const(x.type, 0))[:3]
        odd = b.apply(oc.XOR, p, q)
        carry = b.select(b.cast(odd, BOOL), r, p)
        threes.append(b.apply(oc.OR, b.apply(oc.SHL, carry, 1), b.apply(oc.XOR, odd, r)))
    return b.combine(oc.ADD, threes)


def leading_zeros(b: Builder, x: Value) -> Value:
    type = x.type
    x = b.cast(x, Type("u", type.bits))

    def count(low: int, size: int) -> tuple[Value, Value]:
        """Whether these bits are all zero, and otherwise their leading zeros."""
        empty = b.apply(oc.EQ, _low_bits(b, b.apply(oc.SHR, x, low), size), 0)
        if size == 1:
            return empty, const(U8, 0)
        half = size // 2
        (upper_empty, upper), (lower_empty, lower) = count(low + half, half), count(low, half)
        rest = b.select(upper_empty, lower, upper)
        top = b.apply(oc.SHL, b.cast(upper_empty, U8), half.bit_length() - 1)
        return empty if size <= 4 else b.all(upper_empty, lower_empty), b.apply(oc.OR, top, rest)

    empty, zeros = count(0, type.bits)
    return b.cast(b.select(empty, type.bits, zeros), type)


def _long_division(b: Builder, n: Value, d: Value) -> tuple[Value, Value]:
    """Restoring division of u64 values, a subtraction for each bit of the quotient."""
    most = b.facts.bounds(d)[1]
    skipped = max(b.facts.bounds(d)[0].bit_length() - 1, 0)
    steps = max(b.facts.bits(n) - skipped, 0)
    quotient: Value = const(U64, 0)
    remainder = b.apply(oc.SHR, n, steps)
    for position in reversed(range(steps)):
        trial = b.apply(oc.OR, b.apply(oc.SHL, remainder, 1), _bit(b, n, position))
        bits = b.facts.bits(trial)
        if bits < 63:
            # Only the divisor's low bits meet the remainder; its others must be zero.
            difference = b.apply(oc.SUB, b.cast(trial, I64), b.cast(_low_bits(b, d, bits), I64))
            small = b.apply(oc.EQ, b.apply(oc.SHR, d, bits), 0)
            fits = b.all(small, b.apply(oc.LE, 0, difference))
        else:
            difference, fits = b.apply(oc.SUB, trial, d), b.apply(oc.LE, d, trial)
        remainder = b.select(fits, b.cast(difference, U64), trial)
        remainder = _low_bits(b, remainder, min(bits, max(most - 1, 0).bit_length()))
        quotient = b.apply(oc.OR, b.apply(oc.SHL, quotient, 1), b.cast(fits, U64))
    return quotient, remainder


def _divide_magnitudes(b: Builder, n: Value, d: Value, multiplier_bits: int) -> tuple[Value, Value]:
    if not isinstance(d, Const):
        return _long_division(b, n, d)
    if d.raw & d.raw - 1 == 0:
        return b.apply(oc.SHR, n, d.raw.bit_length() - 1), b.apply(oc.AND, n, d.raw - 1)
    # n * ceil(2**k / d) >> k is exact while the rounding error, times n, stays below 2**k.
    most = b.facts.bounds(n)[1]
    k = next(k for k in range(130) if (-(1 << k) % d.raw) * most < 1 << k)
    factor = -(-(1 << k) // d.raw)
    if max(most, 1) * factor > U64.max:
        return _long_division(b, n, d)
    product = multiply(b, n, const(U64, factor), multiplier_bits)
    quotient = _at_most(b, b.apply(oc.SHR, product, k), most // d.raw)
    remainder = b.apply(oc.SUB, n, multiply(b, quotient, d, multiplier_bits))
    return quotient, _at_most(b, remainder, d.raw - 1)


def divide(b: Builder, n: Value, d: Value, multiplier_bits: int) -> tuple[Value, Value]:
    """Python's `n // d` and `n % d`; both are 0 where `d` is."""
    type, unsigned = n.type, Type("u", n.type.bits)
    if isinstance(d, Const) and d.raw > 0 and d.raw & d.raw - 1 == 0:
        return b.apply(oc.SHR, n, d.raw.bit_length() - 1), b.apply(oc.AND, n, d.raw - 1)

    def magnitude(x: Value, limit: int) -> Value:
        return _at_most(b, b.cast(b.cast(x, unsigned), U64), limit)

    # With a negative divisor, n // d is -n // -d. A negative numerator is ~(~n // d).
    (n_low, n_high), (d_low, d_high) = b.facts.bounds(n), b.facts.bounds(d)
    flipped = b.apply(oc.LT, d, 0)
    below = b.select(flipped, b.apply(oc.LT, 0, n), b.apply(oc.LT, n, 0))
    numerator = b.select(flipped, b.apply(oc.NEG, n), n)
    numerator = b.select(below, b.negate(numerator), numerator)
    divisor = b.apply(oc.ABS, d)
    quotient, remainder = (
        b.cast(part, type)
        for part in _divide_magnitudes(
            b,
            magnitude(numerator, max(n_high, -n_low - (d_low >= 0))),
            magnitude(divisor, max(d_high, -d_low)),
            multiplier_bits,
        )
    )
    quotient = b.select(below, b.negate(quotient), quotient)
    remainder = b.select(below, b.apply(oc.ADD, divisor, b.negate(remainder)), remainder)
    remainder = b.select(flipped, b.apply(oc.NEG, remainder), remainder)
    if d_low >= 0:
        remainder = _at_most(b, remainder, max(d_high - 1, 0))
    zero = b.apply(oc.EQ, d, 0)
    return b.select(zero, 0, quotient), b.select(zero, 0, remainder)
