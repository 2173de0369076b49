"""Takes what is fixed for a launch out of the pipeline: it is computed once, and never carried."""

from __future__ import annotations

from collections import defaultdict

from hlsgen.ir import I32, Const, Op, Region, Value, const
from hlsgen.ir.fold import fold
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.delays import Delays

_LIKE_PURE = (t.SETTING, t.LANE_BIT, t.ANY, t.PICK, t.SHUFFLE, t.LOOKUP)


def take_setup(body: Region, lanes: int) -> tuple[list[Op], dict[Value, list[int]]]:
    """Removes those operations. Values that depend only on the lane's number become tables."""
    setup: list[Op] = []
    fixed: set[Value] = set()
    tables: dict[Value, list[Const]] = {}
    for op in body.ops:
        operands = [arg for arg in op.args if not isinstance(arg, Const)]
        if op.code is t.LANE:
            tables[op.result] = [const(I32, lane) for lane in range(lanes)]
        elif op.code.pure and all(arg in tables for arg in operands):
            columns = zip(
                *([arg] * lanes if isinstance(arg, Const) else tables[arg] for arg in op.args),
                strict=True,
            )
            tables[op.result] = [fold(op.code, args, op.result.type) for args in columns]
        elif (op.code.pure or op.code in _LIKE_PURE) and fixed.issuperset(operands):
            setup.append(op)
        else:
            continue
        fixed.add(op.result)
    body.ops = [op for op in body.ops if not op.results or op.results[0] not in fixed]
    return setup, {value: [each.raw for each in table] for value, table in tables.items()}


def settle(setup: list[Op], delays: Delays) -> tuple[set[Value], int]:
    """The results that get a register, and the cycles until all of them are right."""
    cycles: dict[Value, int] = defaultdict(int)
    for op in setup:
        cycles[op.result] = max((cycles[arg] for arg in op.args), default=0) + bool(delays(op))
    return {op.result for op in setup if delays(op)}, max(cycles.values(), default=0)
