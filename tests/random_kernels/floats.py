"""The language's floats, as NumPy computes them. Nothing here comes from the compiler."""

import math
import operator
from dataclasses import dataclass

import numpy as np

from . import integers
from .integers import BOOL, INTEGERS, Int


@dataclass(frozen=True, repr=False)
class FloatType:
    bits: int

    def __repr__(self):
        return f"f{self.bits}"

    @property
    def dtype(self):
        return f"float{self.bits}"

    def __call__(self, value):
        if isinstance(value, Int):
            value = np.dtype(value.type.dtype).type(value.value)
        elif isinstance(value, Float):
            value = value.value
        return Float(self, np.asarray(value).astype(self.dtype)[()])

    def from_bits(self, bits):
        return self(np.array(bits % 2**self.bits, f"uint{self.bits}").view(self.dtype))


F16, F32, F64 = FLOATS = tuple(map(FloatType, (16, 32, 64)))
BY_DTYPE = {type.dtype: type for type in (BOOL, *INTEGERS, *FLOATS)}


def _operation(function, result=None):
    def apply(a, b):
        type = FloatType(max(x.type.bits for x in (a, b) if isinstance(x, Float)))
        return (result or type)(function(type(a).value, type(b).value))

    return apply, lambda a, b: apply(b, a)


class Float:
    def __init__(self, type, value):
        self.type = type
        self.value = value

    def __bool__(self):
        return bool(self.value != 0)

    def saturated(self, type):
        if math.isnan(self.value):
            return 0
        return int(min(max(float(self.value), type.min), type.max))

    __add__, __radd__ = _operation(operator.add)
    __sub__, __rsub__ = _operation(operator.sub)
    __mul__, __rmul__ = _operation(operator.mul)
    __truediv__, __rtruediv__ = _operation(operator.truediv)

    __eq__, __ne__ = _operation(operator.eq, BOOL)[0], _operation(operator.ne, BOOL)[0]
    __lt__, __gt__ = _operation(operator.lt, BOOL)
    __le__, __ge__ = _operation(operator.le, BOOL)

    def __neg__(self):
        return self.type(-self.value)

    def __abs__(self):
        return self.type(abs(self.value))


def sqrt(number):
    return number.type(np.sqrt(number.value))


def bitcast(number, type):
    return type.from_bits(number.value) if type in FLOATS else type(number)


def _extreme(pick, of_integers):
    def among_floats(*pair):
        """A NaN loses to a number, and -0.0 is less than 0.0."""
        numbers = [x for x in pair if not math.isnan(x)] or pair
        return pick(numbers, key=lambda x: (x, math.copysign(1, x)))

    of_floats, _ = _operation(among_floats)
    return lambda a, b: (of_floats if Float in (type(a), type(b)) else of_integers)(a, b)


minimum = _extreme(min, integers.minimum)
maximum = _extreme(max, integers.maximum)
