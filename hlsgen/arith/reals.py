"""Real functions in decimal, so that no table depends on a machine's own `libm`."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Context, Decimal, localcontext

CONTEXT = Context(prec=80)  # the functions here expect it
POINT = 256  # the fraction bits of a constant


def _series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """`ratio(n)` is term `n` over the term before it."""
    total, term, n = first, first, 1
    while total + (term := term * ratio(n)) != total:
        total, n = total + term, n + 1
    return total


def sin(x: Decimal) -> Decimal:
    return _series(x, lambda n: -x * x / (2 * n * (2 * n + 1)))


def atan(x: Decimal) -> Decimal:
    """Euler's series, which gains a bit a term up to 1."""
    damped = x / (1 + x * x)
    return _series(damped, lambda n: x * damped * 2 * n / (2 * n + 1))


def tan(x: Decimal) -> Decimal:
    return sin(x) / sin(HALF_PI - x)


def tanh(x: Decimal) -> Decimal:
    return 1 - 2 / ((2 * x).exp() + 1)


def erf(x: Decimal) -> Decimal:
    return _series(x, lambda n: 2 * x * x / (2 * n + 1)) * (-x * x).exp() * (2 / HALF_PI).sqrt()


def constant(x: Decimal) -> int:
    with localcontext(CONTEXT):
        return int(x * 2**POINT)


def rounded(number: int, point: int) -> int:
    """A `constant` with fewer fraction bits."""
    return (number >> POINT - point - 1) + 1 >> 1


with localcontext(CONTEXT):
    HALF_PI = 2 * atan(Decimal(1))
    LN_2, LN_10 = Decimal(2).ln(), Decimal(10).ln()
