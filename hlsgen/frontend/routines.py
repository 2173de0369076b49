"""Functions that have no operation of their own, written in the kernel language."""

from __future__ import annotations

import math
from typing import Any


def integer_power(base: Any, exponent: Any) -> Any:
    result = type(base)(1)
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def integer_fmod(x: Any, y: Any) -> Any:
    rest = x % y
    return rest - y if rest != 0 and (x < 0) != (y < 0) else rest


def quotient_and_remainder(x: Any, y: Any) -> Any:
    return x // y, x % y


def log_to_base(x: Any, base: Any) -> Any:
    return math.log2(x) / math.log2(base * type(x)(1))


def degrees(x: Any) -> Any:
    return x * (180 / math.pi)


def radians(x: Any) -> Any:
    return x * (math.pi / 180)


ON_FLOATS = (degrees, radians)
ON_ANY_NUMBERS = ()
