"""Finds the values that wait so long in a pipeline that a RAM is cheaper than registers."""

from __future__ import annotations

from collections.abc import Mapping

from hlsgen.ir import Value
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.plan import DelayLine, Stage
from hlsgen.schedule.widths import Width

_LEAST_STAGES, _LEAST_BITS = 16, 512


def add_delay_lines(stages: list[Stage], widths: Mapping[Value, Width]) -> None:
    """A line spans only stages that move together."""
    since: dict[Value, int] = {}  # the last stage that did more than hand each value on
    for k, stage in enumerate(stages):
        for value in stage.inputs:
            since.setdefault(value, k - 1)
        following = stages[k + 1] if k + 1 < len(stages) else Stage(buffer=1)
        may_stall = any(op.code in (*t.GATES, t.TAKE, t.RAM_WRITE) for op in stage.ops)
        breaks = may_stall or stage.head or stage.is_decoupled or following.is_decoupled
        read = {value for op in stage.ops for value in (*op.args, op.mask)}.union(stage.keeps)
        for value in [value for value in since if breaks or value in read]:
            first = since.pop(value)
            if k - first >= max(_LEAST_STAGES, _LEAST_BITS / widths[value].stored):
                stage.lines.append(DelayLine(value, first))
