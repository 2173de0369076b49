"""Operations on constants, computed by the evaluators that the emulator uses."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hlsgen.ir import opcodes
from hlsgen.ir.nodes import Const, Value, const
from hlsgen.ir.opcodes import Opcode, Rule
from hlsgen.ir.types import Type

_KEEP_NAN_BITS = (opcodes.BITCAST, opcodes.SELECT, opcodes.NEG, opcodes.ABS, opcodes.COPYSIGN)


def can_fold(code: Opcode, args: Sequence[Value]) -> bool:
    return code.pure and code.exact and all(isinstance(arg, Const) for arg in args)


def fold(code: Opcode, args: Sequence[Value], type: Type) -> Const:
    """The result, of `type`, of an operation that `can_fold` accepts."""
    assert code.evaluate is not None and can_fold(code, args)
    operands = [arg.scalar for arg in args if isinstance(arg, Const)]
    with np.errstate(all="ignore"):
        result = code.evaluate(*operands, *([type] if code.rule is Rule.CONVERT else []))
        if type.is_float and code not in _KEEP_NAN_BITS and np.isnan(result):
            result = math.nan  # the bits of a new NaN differ from one processor to another
        return const(type, result)
