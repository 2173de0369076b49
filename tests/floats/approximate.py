"""The functions that are not exactly rounded, with OpenCL's bounds and operands to try them on."""

import math
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np

from .operands import every_f16, triples, unsigned


@dataclass(frozen=True)
class Function:
    in_kernel: Any
    in_double: Any
    in_mpmath: Any
    f32_ulps: int
    f16_ulps: int = 2

    @property
    def arity(self):
        return self.in_kernel.__code__.co_argcount

    def bound(self, dtype):
        return self.f16_ulps if dtype == np.float16 else self.f32_ulps


FUNCTIONS = {
    "exp": Function(lambda x: math.exp(x), np.exp, mpmath.exp, 3),
    "exp2": Function(lambda x: np.exp2(x), np.exp2, lambda x: 2**x, 3),
    "log": Function(lambda x: np.log(x), np.log, mpmath.log, 3),
    "log2": Function(lambda x: math.log2(x), np.log2, lambda x: mpmath.log(x, 2), 3),
    "log10": Function(lambda x: math.log10(x), np.log10, mpmath.log10, 3),
    "pow": Function(lambda x, y: x**y, np.power, mpmath.power, 16, 4),
    "sin": Function(lambda x: math.sin(x), np.sin, mpmath.sin, 4),
    "cos": Function(lambda x: np.cos(x), np.cos, mpmath.cos, 4),
    "tan": Function(lambda x: math.tan(x), np.tan, mpmath.tan, 5),
    "tanh": Function(lambda x: np.tanh(x), np.tanh, mpmath.tanh, 5),
    "atan": Function(lambda x: np.arctan(x), np.arctan, mpmath.atan, 5),
    "atan2": Function(lambda y, x: math.atan2(y, x), np.arctan2, mpmath.atan2, 6),
    "erf": Function(lambda x: math.erf(x), np.vectorize(math.erf), mpmath.erf, 16, 4),
}


def _near_quadrants():
    """For each exponent, the f32 values closest to a multiple of pi / 2, and their halves."""
    found = []
    with mpmath.workprec(400):
        for exponent in range(-23, 105):
            rest, older, digits = mpmath.frac(mpmath.ldexp(2 / mpmath.pi, exponent)), 0, 1
            while digits < 1 << 24:
                found += [math.ldexp(digits, exponent - halvings) for halvings in range(4)]
                older, digits = digits, int(1 / rest) * digits + older
                rest = mpmath.frac(1 / rest)
    return np.array(found, np.float32)


def operands(dtype, count, seed=0):
    """Two arrays. Their powers are spread over the whole range, and a few are of whole numbers."""
    random, info = np.random.default_rng(seed), np.finfo(dtype)
    x, y, _ = triples(dtype, count // 4, seed)
    if dtype is np.float16:
        more = every_f16()
    else:
        near_one = (np.float32(1).view(np.int32) + random.integers(-9999, 9999, count // 8)).astype(
            unsigned(dtype)
        )
        sizes = random.uniform(-1, 1, count * 5 // 8) * random.choice(
            [1, 2, 10, 160], count * 5 // 8
        )
        more = np.concatenate([near_one.view(dtype), sizes.astype(dtype), _near_quadrants()])
    with np.errstate(all="ignore"):
        powers = random.uniform(info.minexp - info.nmant - 2, info.maxexp + 1, len(more))
        powers = powers / np.log2(abs(more.astype(float)))
        choices = [powers, np.rint(powers), random.permutation(more)]
        partners = np.choose(random.integers(0, 3, len(more)), choices).astype(dtype)
    return np.concatenate([x, more]), np.concatenate([y, partners])


def ulps(actual, true):
    """The error against f64 values. Infinity counts as the number after the greatest."""
    info = np.finfo(actual.dtype)
    ours, theirs = (
        np.clip(x.astype(float), -(2.0**info.maxexp), 2.0**info.maxexp) for x in (actual, true)
    )
    exponent = np.frexp(np.maximum(np.nextafter(abs(theirs), 0), float(info.tiny)))[1]
    error = abs(ours - theirs) / np.ldexp(1.0, exponent - info.nmant - 1)
    exact = (np.isinf(true) & (actual != true)) | ((true == 0) & (actual != 0))
    wrong = exact | (np.signbit(actual) != np.signbit(true)) | np.isnan(actual)
    return np.where(
        np.isnan(true), np.where(np.isnan(actual), 0, np.inf), np.where(wrong, np.inf, error)
    )


def worst_error(function, actual, args):
    """The greatest error, and where. NumPy's f64 finds the suspects, and mpmath judges them."""
    args = args[: function.arity]
    with np.errstate(all="ignore"):
        wide = [x.astype(float) * 1.0 for x in args]  # quiets a NaN
        true = function.in_double(*wide)
        ordinary = np.flatnonzero(np.isfinite([true, *wide]).all(axis=0) & np.all([true, *wide], 0))
        with mpmath.workprec(200):
            for k in ordinary[np.argsort(-ulps(actual, true)[ordinary])[:200]]:
                true[k] = function.in_mpmath(*(mpmath.mpf(x[k]) for x in wide))
        errors = ulps(actual, true)
    k = errors.argmax()
    return errors[k], f"{[x[k] for x in args]} gave {actual[k]!r}, not {true[k]!r}"
