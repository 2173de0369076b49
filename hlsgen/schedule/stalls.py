"""Keeps the logic that stalls a pipeline small."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping

from hlsgen.ir import Const, Op, Value
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.plan import Stage
from hlsgen.schedule.widths import Width

_MOST_GATES = 7  # in one segment: two levels of LUTs decide whether it moves
_MOST_BITS = 5000  # that a gate may stall: more span the chip, and need a register to stall them
SKID = 2


def spans(stages: list[Stage]) -> Iterator[tuple[Op, int, int]]:
    """Each TAKE and ACQUIRE, its stage, and the stage of its PUT or RELEASE."""
    where = {
        (op.code, op.attr): (op, k)
        for k, stage in enumerate(stages)
        for op in stage.ops
        if op.code in (t.TAKE, t.PUT, t.ACQUIRE, t.RELEASE)
    }
    for (code, shared), (op, first) in where.items():
        if code in (t.TAKE, t.ACQUIRE):
            yield op, first, where[t.PUT if code is t.TAKE else t.RELEASE, shared][1]


def _is_idle(op: Op, later: list[Stage]) -> bool:
    """A channel that allows as many tokens as it has later stages never holds one up."""
    return (
        op.code is t.ACQUIRE
        and isinstance(op.args[0], Const)
        and len(later) <= op.args[0].raw
        and not any(stage.is_decoupled for stage in later)
    )


def drop_idle_channels(stages: list[Stage]) -> None:
    idle = {
        op.attr for op, first, last in spans(stages) if _is_idle(op, stages[first + 1 : last + 1])
    }
    for stage in stages:
        stage.ops = [
            op for op in stage.ops if op.code not in (t.ACQUIRE, t.RELEASE) or op.attr not in idle
        ]


def add_skid_buffers(stages: list[Stage], widths: Mapping[Value, Width], clock_mhz: float) -> None:
    """Starts a new segment where the stall logic would be slow, and between two loops."""
    gates = [sum(op.code in t.GATES for op in stage.ops) + bool(stage.head) for stage in stages]
    rigid = {
        k
        for k, stage in enumerate(stages)
        if stage.head or any(op.code is t.RAM_DATA for op in stage.ops)
    }
    for op, first, last in spans(stages):
        gates[first] += op.code is t.TAKE and last > first
        gates[first] += 2 * (op.code is t.ACQUIRE and not isinstance(op.args[0], Const))
        # A channel that needs no hardware would need it after a cut.
        if _is_idle(op, stages[first + 1 : last + 1]):
            rigid.update(range(first + 1, last + 1))
    most_bits = _MOST_BITS if clock_mhz <= 100 else _MOST_BITS // 10
    stalled = [0]  # for each stage, the register bits before it in its segment
    for stage, following in itertools.pairwise(stages):
        own = sum(widths[value].room for value in stage.inputs)
        stalled.append(0 if following.is_decoupled else stalled[-1] + own)
    count, before_loop = 0, False
    for k in reversed(range(1, len(stages))):
        count += gates[k]
        feeds_ring = k + 1 < len(stages) and stages[k + 1].enters
        before_loop |= bool(stages[k].head or feeds_ring)
        crowded = count and (count + gates[k - 1] > _MOST_GATES or stalled[k] > most_bits)
        # Whether a ring has room for a new token takes some logic to decide.
        crowded = crowded or bool(feeds_ring and stalled[k] > most_bits // 2)
        if (
            k not in rigid
            and not stages[k].is_decoupled
            and (crowded or (before_loop and stages[k - 1].keeps))
        ):
            stages[k].buffer = SKID
        if stages[k].is_decoupled:
            count, before_loop = 0, False
