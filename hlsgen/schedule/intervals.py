"""How often each loop starts an iteration, and what holds it back."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hlsgen.ir import TRUE, Array, Const, Op
from hlsgen.ir import opcodes as oc
from hlsgen.passes.rewriter import Loop
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.lowering import Lowering
from hlsgen.schedule.plan import LoopSummary, Stage
from hlsgen.schedule.stalls import SKID, spans
from hlsgen.schedule.store_banks import together

_MEMORY_CYCLES = 42  # from a request to its answer, at a memory latency of 32
_QUEUE_CYCLES = 3
_LONG_LAP = 96  # cycles

Wait = Callable[[t.Port], float]  # the cycles from a request to global memory to its answer


@dataclass(frozen=True)
class Recurrence:
    """A TAKE or an ACQUIRE that makes an iteration wait for an earlier one."""

    cycles: float  # for each iteration that waits
    always: bool  # else the data decides which do
    nested: bool  # the wait also lasts as long as an inner loop
    far: bool  # it includes the memory's latency
    reason: str


def transit(stages: list[Stage], wait: Wait) -> float:
    """How long a lone token takes to pass through."""
    total = 1.0
    for stage in stages[1:]:
        far = [wait(op.attr) for op in stage.ops if op.code is t.RESPONSE and not op.attr.size]
        total += max(far, default=_QUEUE_CYCLES if stage.buffer > SKID or stage.leaves else 1)
    return total


def lap_of(ring: Op, stages: list[Stage]) -> list[Stage]:
    first, last = (
        k
        for k, stage in enumerate(stages)
        for circuit in (stage.enters, stage.leaves)
        if circuit and circuit.op is ring
    )
    return stages[first:last]


def fill_long_rings(lowering: Lowering, stages: list[Stage]) -> None:
    """Work-items with equal trips go round in batches, and the last one may leave its laps empty.

    Larger batches make that rarer, and it matters most where a lap is long.
    """
    for loop, built in lowering.built.items():
        counted = loop.code is oc.FOR and Loop(loop).more == TRUE
        if built.code is t.RING and counted and not built.attr.group_last:
            lap = transit(lap_of(built, stages), lambda _: _MEMORY_CYCLES)
            built.attr.new_first = lap >= _LONG_LAP


def recurrences(loop: Op, stages: list[Stage], wait: Wait) -> Iterator[Recurrence]:
    """`loop` is a REPEAT or a RING among `stages`."""
    own = set(loop.regions[0].ops)
    for op, first, last in spans(stages):
        if op not in own or (cycles := transit(stages[first : last + 1], wait)) == 1:
            continue
        later = stages[first + 1 : last + 1]
        nested = any(stage.head or stage.enters for stage in later)
        far = any(x.code is t.RESPONSE and not x.attr.size for stage in later for x in stage.ops)
        through = " through an inner loop" if nested else " through memory" if far else ""
        if op.code is t.TAKE:
            subject = (
                "the exit test" if op.attr.name == t.RUNNING else f"`{op.attr.name or 'a value'}`"
            )
            if op.mask == TRUE:
                reason = f"{subject} depends on its last value{through}"
            else:
                reason = f"{cycles:.0f} cycles each time that {subject} changes"
            yield Recurrence(cycles, op.mask == TRUE, nested, far, reason)
        elif op.attr.reason and isinstance(op.args[0], Const):
            yield Recurrence((cycles + 1) / (op.args[0].raw + 1), True, nested, far, op.attr.reason)
        elif op.attr.reason:
            reason = f"waits only where {op.attr.reason.replace('may need', 'needs')}"
            yield Recurrence(cycles, False, nested, far, reason)
            if op.mask == TRUE and not nested and cycles > op.attr.most:
                reason = f"{op.attr.reason}, and only the last {op.attr.most - 1} are compared"
                yield Recurrence(cycles / op.attr.most, True, nested, far, reason)


def summarize(loop: Op, lowering: Lowering, stages: list[Stage], strict_sum: bool) -> LoopSummary:
    """Of one of the kernel's own loops. `strict_sum`: it adds floats in order."""
    found = list(recurrences(lowering.built[loop], stages, lambda _: _MEMORY_CYCLES))
    interleaves = lowering.loops.styles[loop].interleaves
    limits = [(1, f"interleaves work-items, as {interleaves}" if interleaves else "")]
    limits += [(math.ceil(each.cycles), each.reason) for each in found if each.always]
    limits += _shared_ports(loop, lowering)
    notes = [each.reason for each in found if not each.always]
    ii, reason = max(limits, key=lambda limit: limit[0])
    if strict_sum and (ii > 1 or notes):
        notes.append("`fp_relaxed=True` would make the sum quicker")
    return LoopSummary(loop.span.line, ii, "; ".join(filter(None, [reason, *dict.fromkeys(notes)])))


def _shared_ports(loop: Op, lowering: Lowering) -> Iterator[tuple[int, str]]:
    """For each RAM that the loop writes: the least interval that it allows, and why."""
    accesses = lowering.accesses
    writes: dict[Array, list[Op]] = defaultdict(list)
    for op in loop.regions[0].ops:
        if op.code is oc.STORE and op.attr in accesses.copies and op.attr not in accesses.atomic:
            writes[op.attr].append(op)
    for array, all_stores in writes.items():
        stores, ports = together(all_stores, lowering.aliasing.facts), accesses.banks[array].count
        numbers = dict.fromkeys(str(op.span.line) for op in stores)
        listed = f"line{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
        shared = f"{ports} ports" if ports > 1 else "port"
        reason = f"the stores on {listed} share the {shared} of `{array.name}`"
        yield math.ceil(len(stores) / ports), reason
