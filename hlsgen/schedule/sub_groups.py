"""The functions that look across the lanes of a sub-group."""

from __future__ import annotations

from collections.abc import Sequence

from hlsgen.ir import BOOL, I32, Op, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.balance_trees import identity
from hlsgen.schedule.tokens import TokenBuilder


def lower_cross_lane(b: TokenBuilder, op: Op, args: Sequence[Value], mask: Value) -> Value:
    value = args[0]
    if op.code is oc.SUB_GROUP_SHUFFLE:
        lane = args[1]
        exists = b.apply(oc.WITHIN, lane, b.simd)
        moved = b.shuffle(b.select(mask, value, const(value.type, 0)), b.cast(lane, I32))
        return b.select(exists, moved, const(value.type, 0))
    if value.type == BOOL and op.code is oc.SUB_GROUP_REDUCE:
        if op.attr is oc.OR:
            return b.any_lane(b.all(mask, value))
        return b.negate(b.any_lane(b.all(mask, b.negate(value))))
    neutral = identity(op.attr, value.type)
    value = b.select(mask, value, neutral)
    if op.code is oc.SUB_GROUP_REDUCE:
        return b.across_lanes(op.attr, value)
    for level in range(b.simd.bit_length() - 1):
        behind = b.shuffle(value, b.apply(oc.SUB, b.lane, 1 << level))
        value = b.apply(
            op.attr, value, b.select(b.apply(oc.LT, b.lane, 1 << level), neutral, behind)
        )
    return value
