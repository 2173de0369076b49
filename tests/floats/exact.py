"""The exactly rounded operators, each with its reference."""

import math
from fractions import Fraction

import numpy as np

import hlsgen as hg

INTEGERS = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64)
FLOATS = (np.float16, np.float32, np.float64)


def _nearest(exact, dtype):
    info = np.finfo(dtype)
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = round(abs(exact) / unit) * unit
    return (math.inf if size >= 2**info.maxexp else float(size)) * (1 if exact > 0 else -1)


def fused(a, b, c):
    results = []
    for x, y, z in zip(a.tolist(), b.tolist(), c.tolist(), strict=True):
        if not (math.isfinite(x) and math.isfinite(y)):
            results.append(x * y + z)
        elif not math.isfinite(z):
            results.append(z)
        else:
            exact = Fraction(x) * Fraction(y) + Fraction(z)
            results.append(_nearest(exact, a.dtype) if exact else x * y + z)
    return np.array(results, a.dtype)


def _least(a, b):
    """`np.fmin` leaves open which zero is less, and what a signalling NaN does."""
    numbers = np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))
    return np.where(np.isnan(a), b, np.where(np.isnan(b), a, numbers))


def _saturated(x, dtype):
    info = np.iinfo(dtype)
    whole = [0 if math.isnan(v) else int(max(min(v, info.max), info.min)) for v in x.tolist()]
    return np.array(whole, dtype)


def _both(function):
    return function, function


def cast_to(dtype):
    def cast(x):
        return dtype(x)

    if dtype in INTEGERS:
        return cast, lambda x: _saturated(x, dtype)
    return cast, lambda x: x.astype(dtype)


def with_constant(k):
    return {
        f"x * {k}": _both(lambda x: x * k),
        f"x / {k}": _both(lambda x: x / k),
        f"{k} / x": _both(lambda x: k / x),
        f"{k} + x": _both(lambda x: k + x),
        f"x - {k}": _both(lambda x: x - k),
        f"{k} - x": _both(lambda x: k - x),
    }


ARITHMETIC = {
    "add": _both(lambda a, b: a + b),
    "subtract": _both(lambda a, b: a - b),
    "multiply": _both(lambda a, b: a * b),
    "divide": _both(lambda a, b: a / b),
}
BINARY = {
    **ARITHMETIC,
    "==": _both(lambda a, b: a == b),
    "!=": _both(lambda a, b: a != b),
    "<": _both(lambda a, b: a < b),
    ">=": _both(lambda a, b: a >= b),
    "min": (lambda a, b: min(a, b), _least),
    "max": (lambda a, b: max(a, b), lambda a, b: -_least(-a, -b)),
    "copysign": _both(lambda a, b: np.copysign(a, b)),
}
FUSED = {"fma": (lambda a, b, c: hg.fma(a, b, c), fused)}
REMAINDERS = {
    "fmod": _both(lambda a, b: np.fmod(a, b)),
    "%": _both(lambda a, b: a % b),
    "//": _both(lambda a, b: a // b),
}
UNARY = {
    "sqrt": _both(lambda x: np.sqrt(x)),
    "neg": _both(lambda x: -x),
    "abs": _both(lambda x: abs(x)),
    "floor": _both(lambda x: np.floor(x)),
    "ceil": _both(lambda x: np.ceil(x)),
    "trunc": _both(lambda x: np.trunc(x)),
    "round": _both(lambda x: np.rint(x)),
    "isnan": _both(lambda x: np.isnan(x)),
    "isinf": _both(lambda x: np.isinf(x)),
    "isfinite": _both(lambda x: np.isfinite(x)),
}
TO_FLOATS = {dtype.__name__: cast_to(dtype) for dtype in FLOATS}
CASTS = {dtype.__name__: cast_to(dtype) for dtype in (*FLOATS, *INTEGERS, np.bool_)}
