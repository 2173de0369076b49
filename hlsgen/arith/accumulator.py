"""A running sum that takes a float every cycle, for `fp_relaxed`.

The sum is a window of fixed point, in limbs of 32 bits whose carries wait a cycle. Its level is the
coarse exponent of the largest term so far. That never depends on the limbs, so aligning a term is
no part of their recurrence, and the window moves only by whole limbs.

A state is flat: two flags for the infinities, the level, the limbs from the lowest, their carries.
"""

from __future__ import annotations

from typing import Any

from hlsgen.arith import wide
from hlsgen.arith.bits import add_with_carry, bit, low, only_if, shifted, signed, spread
from hlsgen.arith.formats import Format
from hlsgen.arith.packing import assemble, is_finite, is_nan, is_zero, sign, unpack
from hlsgen.ir import BOOL, I64, Type
from hlsgen.lang.functions import unroll
from hlsgen.lang.types import i64

State = tuple[Any, ...]

_LIMB = 32
_FINE = 5  # the bits of an exponent that place a term inside a limb
_GUARD = 8  # bits below the last place of the largest term, at the least
_TOP = 40  # the top limb takes only carries, so a sum may have 2**39 terms


def _limb_count(fmt: Format) -> int:
    return -(-(fmt.precision + _GUARD + _LIMB - 1) // _LIMB) + 1


def state_types(fmt: Format) -> tuple[Type, ...]:
    """A state of zeros is the empty sum."""
    count = _limb_count(fmt)
    return (BOOL, BOOL, I64, *[I64] * count, *[BOOL] * (count - 1))


def _aligned(fmt: Format, x: i64, down: i64) -> tuple[tuple[int, ...], bool]:
    """`x` as limbs, moved `down` levels, and whether what fell off rounds it up."""
    count, negative = _limb_count(fmt), sign(fmt, x)
    exponent, digits = unpack(fmt, x)
    term = only_if(not is_zero(fmt, x), (digits ^ spread(negative)) + negative)
    term = signed(term, fmt.precision + 1)
    fill = term >> 63
    own: tuple[int, ...] = ()
    for k in unroll(range(count - 1)):
        pair = shifted(term, _GUARD + _LIMB - k * _LIMB) << low(exponent, _FINE)
        own = (*own, low(pair >> _LIMB, _LIMB))

    limbs: tuple[int, ...] = ()
    rounds_up = (down > count - 1) & (fill != 0)
    for k in unroll(range(count - 1)):
        limb = low(fill, _LIMB)
        for source in unroll(range(count - 2, k - 1, -1)):
            limb = own[source] if down == source - k else limb
        limbs = (*limbs, limb)
        rounds_up = rounds_up | ((down == k + 1) & bit(own[k], _LIMB - 1))
    return (*limbs, fill), rounds_up


def absorb(fmt: Format, x: i64, keep: bool, *state: Any) -> State:
    """The sum with `x` in it; `x` alone unless `keep`."""
    count, level_bits = _limb_count(fmt), fmt.exponent_bits - _FINE
    beyond, nan, negative = not is_finite(fmt, x), is_nan(fmt, x), sign(fmt, x)
    above = (state[0] & keep) | nan | (beyond & (not negative))
    below = (state[1] & keep) | nan | (beyond & negative)
    own_level, old_level = unpack(fmt, x)[0] >> _FINE, only_if(keep, low(state[2], level_bits))
    level = max(old_level, own_level)
    up = low(level - old_level, level_bits)
    terms, rounds_up = _aligned(fmt, x, low(level - own_level, level_bits))

    top = signed(state[2 + count], _TOP)
    old = (*state[3 : 2 + count], top, top >> _LIMB)
    old_carries = (False, *state[3 + count :])
    limbs: State = ()
    carries: State = ()
    for k in unroll(range(count)):
        is_top = k == count - 1
        # A term that moves down leaves the window where it is, so one carry serves both.
        kept, carry = i64(0), k == 0 and rounds_up
        for moved in unroll(range(count)):
            chosen = keep & (up == moved)
            source = old[k + moved] if k + moved <= count else top >> 63
            kept = kept | only_if(chosen, source if is_top else low(source, _LIMB))
            if k + moved < count:
                carry = carry | (chosen & old_carries[k + moved])
        total = add_with_carry(kept, terms[k], carry)
        limbs = (*limbs, signed(total, _TOP) if is_top else low(total, _LIMB))
        carries = carries if is_top else (*carries, bit(total, _LIMB))
    return (above, below, level, *limbs, *carries)


def total(fmt: Format, *state: Any) -> i64:
    """The sum as a float. Subnormals flush."""
    count, p = _limb_count(fmt), fmt.precision
    above, below, level = state[0], state[1], low(state[2], fmt.exponent_bits - _FINE)
    head, carry = low(state[3], _LIMB), False
    rest: State = ()
    for k in unroll(range(1, count)):
        rest = (low(head, _LIMB), *rest)
        limb = signed(state[3 + k], _TOP) if k == count - 1 else low(state[3 + k], _LIMB)
        head = add_with_carry(limb, i64(state[2 + count + k]), carry)
        carry = bit(head, _LIMB)

    # Flipped bits that go on without end in ones are the magnitude.
    negative = bit(head, _TOP - 1)
    flip = spread(negative)
    head, position = low(head ^ flip, _TOP - 1), i64(count - 1)
    for _ in unroll(range(count - 1)):
        if head == 0:
            head, rest, position = low(rest[0] ^ flip, _LIMB), (*rest[1:], 0), position - 1
    behind = low((rest[0] << _LIMB - 1 | rest[1] >> 1) ^ flip, 63) >> 63 - p
    bits = _TOP - 1 + p
    upper = wide.moved((0, head), p, bits)
    window, places = wide.normalize((upper[0], upper[1] | behind), bits, i64(bits - 1))
    value = wide.moved(window, p + 1 - bits, p + 1)[1]
    exponent = (level + position << _FINE) + (_TOP - 1 - _GUARD - p) - places
    negative = below | (negative & (not above))
    return assemble(
        fmt, negative, exponent, value << 1 | 1, p + 2, False, above | below, above & below
    )
