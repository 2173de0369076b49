"""Every operation of the IR, declared once."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hlsgen.ir import evaluators


class Rule(enum.Enum):
    """How an operation's operands and result are typed."""

    SAME = enum.auto()  # all of one type
    COMPARE = enum.auto()  # operands of one type; gives bool
    SHIFT = enum.auto()  # a value and a count of any integer type; gives the value's type
    SELECT = enum.auto()  # a bool and two of the result's type
    CONVERT = enum.auto()  # any type to any other
    OWN = enum.auto()  # as its declaration says


@dataclass(frozen=True, eq=False, repr=False)
class Opcode:
    name: str
    rule: Rule = Rule.OWN
    arity: int | None = None
    kinds: str = "biuf"  # the kinds of type that it works on
    # Takes NumPy arrays or scalars, under `np.errstate(all="ignore")`. A CONVERT also takes the
    # result's type, last.
    evaluate: Callable[..., Any] | None = None
    commutative: bool = False
    exact: bool = True  # False where only the routine in `hlsgen.arith` defines the last bits

    def __repr__(self) -> str:
        return self.name

    @property
    def pure(self) -> bool:
        """Whether the result depends on the operands alone, and nothing else happens."""
        return self.evaluate is not None or not self.exact


# Arithmetic. Integers wrap.
ADD = Opcode("add", Rule.SAME, 2, "iuf", np.add, commutative=True)
SUB = Opcode("sub", Rule.SAME, 2, "iuf", np.subtract)
MUL = Opcode("mul", Rule.SAME, 2, "iuf", np.multiply, commutative=True)
NEG = Opcode("neg", Rule.SAME, 1, "iuf", np.negative)
ABS = Opcode("abs", Rule.SAME, 1, "iuf", np.abs)
MIN = Opcode("min", Rule.SAME, 2, "iuf", evaluators.minimum, commutative=True)
MAX = Opcode("max", Rule.SAME, 2, "iuf", evaluators.maximum, commutative=True)
FLOORDIV = Opcode("floordiv", Rule.SAME, 2, "iuf", np.floor_divide)  # integer x // 0 is 0
MOD = Opcode("mod", Rule.SAME, 2, "iuf", np.mod)  # integer x % 0 is 0
DIV = Opcode("div", Rule.SAME, 2, "f", np.divide)

# Floats, exactly rounded.
FMA = Opcode("fma", Rule.SAME, 3, "f", evaluators.fused_multiply_add)
SQRT = Opcode("sqrt", Rule.SAME, 1, "f", np.sqrt)
FLOOR = Opcode("floor", Rule.SAME, 1, "f", np.floor)
CEIL = Opcode("ceil", Rule.SAME, 1, "f", np.ceil)
TRUNC = Opcode("trunc", Rule.SAME, 1, "f", np.trunc)
ROUND = Opcode("round", Rule.SAME, 1, "f", np.rint)  # ties go to even
FMOD = Opcode("fmod", Rule.SAME, 2, "f", np.fmod)  # has the sign of the dividend
COPYSIGN = Opcode("copysign", Rule.SAME, 2, "f", np.copysign)
ISNAN = Opcode("isnan", Rule.COMPARE, 1, "f", np.isnan)
ISINF = Opcode("isinf", Rule.COMPARE, 1, "f", np.isinf)
ISFINITE = Opcode("isfinite", Rule.COMPARE, 1, "f", np.isfinite)


def _approximate(name: str, arity: int, on_python_numbers: np.ufunc | None = None) -> Opcode:
    return Opcode(name, Rule.SAME, arity, "f", on_python_numbers, exact=False)


# Floats, within the error that OpenCL allows.
EXP = _approximate("exp", 1)
EXP2 = _approximate("exp2", 1)
LOG = _approximate("log", 1)
LOG2 = _approximate("log2", 1)
LOG10 = _approximate("log10", 1)
POW = _approximate("pow", 2, np.power)
SIN = _approximate("sin", 1)
COS = _approximate("cos", 1)
TAN = _approximate("tan", 1)
TANH = _approximate("tanh", 1)
ATAN = _approximate("atan", 1)
ATAN2 = _approximate("atan2", 2)
ERF = _approximate("erf", 1)
# erfc(x) * exp(x * x), for x from 0 to 128.
SCALED_ERFC = _approximate("scaled_erfc", 1)
# gamma(x) / (x ** (x - 0.5) * exp(-x)), for x from 1 on.
STIRLING = _approximate("stirling", 1)

# Bits. A count that is negative, or the width or more, shifts everything out.
AND = Opcode("and", Rule.SAME, 2, "biu", np.bitwise_and, commutative=True)
OR = Opcode("or", Rule.SAME, 2, "biu", np.bitwise_or, commutative=True)
XOR = Opcode("xor", Rule.SAME, 2, "biu", np.bitwise_xor, commutative=True)
NOT = Opcode("not", Rule.SAME, 1, "biu", np.invert)
SHL = Opcode("shl", Rule.SHIFT, 2, "iu", evaluators.shift_left)
SHR = Opcode("shr", Rule.SHIFT, 2, "iu", evaluators.shift_right)
POPCOUNT = Opcode("popcount", Rule.SAME, 1, "iu", evaluators.popcount)
CLZ = Opcode("clz", Rule.SAME, 1, "iu", evaluators.count_leading_zeros)

# `>` and `>=` swap their operands.
EQ = Opcode("eq", Rule.COMPARE, 2, "biuf", np.equal, commutative=True)
NE = Opcode("ne", Rule.COMPARE, 2, "biuf", np.not_equal, commutative=True)
LT = Opcode("lt", Rule.COMPARE, 2, "iuf", np.less)
LE = Opcode("le", Rule.COMPARE, 2, "iuf", np.less_equal)
# 0 <= index < extent, for an extent that is not negative.
WITHIN = Opcode("within", Rule.COMPARE, 2, "iu", evaluators.within)

SELECT = Opcode("select", Rule.SELECT, 3, "biuf", np.where)
# To bool: `!= 0`. Integer to integer: wraps. Float to integer: truncates and saturates.
CAST = Opcode("cast", Rule.CONVERT, 1, "biuf", evaluators.cast)
BITCAST = Opcode("bitcast", Rule.CONVERT, 1, "iuf", evaluators.bitcast)

# Questions about the launch. No operands; they give an i32. attr: the dimension, 0 to 2.
GLOBAL_ID = Opcode("global_id")
LOCAL_ID = Opcode("local_id")
GROUP_ID = Opcode("group_id")
GLOBAL_SIZE = Opcode("global_size")
LOCAL_SIZE = Opcode("local_size")
NUM_GROUPS = Opcode("num_groups")
SHAPE = Opcode("shape")  # attr: (a global Array, a dimension)

# Questions about the sub-group. No operands and no attr; they give an i32.
SUB_GROUP_SIZE = Opcode("sub_group_size")
MAX_SUB_GROUP_SIZE = Opcode("max_sub_group_size")
SUB_GROUP_ID = Opcode("sub_group_id")
NUM_SUB_GROUPS = Opcode("num_sub_groups")
SUB_GROUP_LOCAL_ID = Opcode("sub_group_local_id")

# Across the active lanes. The result has the type of the first operand, and floats are combined in
# lane order. attr: ADD, MIN or MAX; for a bool, OR (any) or AND (all).
SUB_GROUP_REDUCE = Opcode("sub_group_reduce")  # args: a value
SUB_GROUP_SCAN = Opcode("sub_group_scan")  # the same, over the lanes up to and with this one
# args: a value and a lane, an integer of any type. An inactive or missing lane gives 0. No attr.
SUB_GROUP_SHUFFLE = Opcode("sub_group_shuffle")

# Memory. attr: the Array. The indices are integers of any type, one for each dimension, and one
# out of range is a fault.
LOAD = Opcode("load")  # args: indices
STORE = Opcode("store")  # args: indices, then a value of the element type
# Begins the life of a local or private array, again each time that it runs.
ALLOCATE = Opcode("allocate")  # args: the value that fills it, or none to leave it undefined
# Updates a global or local integer; gives its old value. attr: (the Array, one of ATOMIC_KINDS).
# args: indices, then a value of the element type; "cmpxchg" has the expected value before that one.
ATOMIC = Opcode("atomic")
ATOMIC_KINDS = ("add", "sub", "min", "max", "and", "or", "xor", "xchg", "cmpxchg")
BARRIER = Opcode("barrier")  # no operands, no results

CHECK = Opcode("check")  # args: a bool, which faults if false. attr: what failed, in words
PRINT = Opcode("print")  # args: values. attr: a `str.format` template for them, with its newline

# Control. `break`, `continue` and `return` are flags, tested by IF and by `more`.
# args: a bool. regions: then and else, each yielding the results.
IF = Opcode("if")
# args: start, stop and step (never 0) of the counter's type, then the initial values. The counter
# takes the values of Python's `range`, and never wraps. The region has the counter and the carried
# values as arguments, and yields a bool `more`, then their next values; the loop also ends after an
# iteration whose `more` is false. results: the last values.
# attr: None, or an unroll factor of 2 or more.
FOR = Opcode("for")
# The same with no counter: runs once, and again while `more`. args: the initial values.
WHILE = Opcode("while")
