"""The language's table of numbers, in plain Python. Nothing here comes from the compiler."""

import operator
from dataclasses import dataclass


class Invalid(Exception):
    """The kernel is outside the language, or has no single result."""


@dataclass(frozen=True, repr=False)
class IntType:
    signed: bool
    bits: int

    def __repr__(self):
        return "bool" if self.bits == 1 else f"{'i' if self.signed else 'u'}{self.bits}"

    @property
    def dtype(self):
        return "bool" if self.bits == 1 else f"{'' if self.signed else 'u'}int{self.bits}"

    @property
    def min(self):
        return -(2 ** (self.bits - 1)) if self.signed else 0

    @property
    def max(self):
        return self.min + 2**self.bits - 1

    def holds(self, value):
        return self.min <= value <= self.max

    def __call__(self, value):
        if self.bits == 1:
            return Int(self, int(bool(value)))
        if hasattr(value, "saturated"):  # a float
            value = value.saturated(self)
        return Int(self, (int(value) - self.min) % 2**self.bits + self.min)


BOOL = IntType(False, 1)
I8, I16, I32, I64 = (IntType(True, bits) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (IntType(False, bits) for bits in (8, 16, 32, 64))
INTEGERS = (I8, U8, I16, U16, I32, U32, I64, U64)


def widened(type):
    return I32 if type.bits < 32 else type


def first_holding(*values):
    return next(t for t in (I32, U32, I64, U64) if all(map(t.holds, values)))


def common_type(a, b):
    """The type of arithmetic on `a` and `b`: each a type, or the value of a Python number."""
    if isinstance(a, int):
        a, b = b, a
    if isinstance(a, int):
        a = first_holding(a)
    if isinstance(b, int):
        b = widened(a) if widened(a).holds(b) else first_holding(b)
    for type in INTEGERS:
        if all(map(type.holds, (a.min, a.max, b.min, b.max))):
            return widened(type)
    raise Invalid("u64 meets a signed type")


def type_of(number):
    """As `common_type` takes it."""
    return number.type if isinstance(number, Int) else BOOL if type(number) is bool else number


def _arithmetic(function):
    def apply(a, b):
        if not isinstance(b, Int | int):
            return NotImplemented
        types = type_of(a), type_of(b)
        logical = function in (operator.and_, operator.or_, operator.xor) and types == (BOOL, BOOL)
        return (BOOL if logical else common_type(*types))(function(int(a), int(b)))

    return apply, lambda a, b: apply(b, a)


def _comparison(function):
    return lambda a, b: BOOL(function(int(a), int(b)))


class Int:
    def __init__(self, type, value):
        self.type = type
        self.value = value

    def __index__(self):
        return self.value

    def __bool__(self):
        return self.value != 0

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __floordiv__, __rfloordiv__ = _arithmetic(lambda a, b: a // b if b else 0)
    __mod__, __rmod__ = _arithmetic(lambda a, b: a % b if b else 0)
    __and__, __rand__ = _arithmetic(operator.and_)
    __or__, __ror__ = _arithmetic(operator.or_)
    __xor__, __rxor__ = _arithmetic(operator.xor)

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __lshift__(self, count):
        type = widened(self.type)
        return type(self.value << int(count) if 0 <= int(count) < type.bits else 0)

    def __rshift__(self, count):
        type = widened(self.type)
        return type(self.value >> (int(count) if 0 <= int(count) < type.bits else type.bits))

    def __neg__(self):
        return widened(self.type)(-self.value)

    def __invert__(self):
        return widened(self.type)(~self.value)

    def __abs__(self):
        return widened(self.type)(abs(self.value))


minimum, _ = _arithmetic(min)
maximum, _ = _arithmetic(max)


def _digits(number):
    return format(number.value % 2**number.type.bits, f"0{number.type.bits}b")


def popcount(number):
    return number.type(_digits(number).count("1"))


def clz(number):
    return number.type((_digits(number) + "1").index("1"))
