"""How often each loop starts an iteration, and what holds it back."""

from __future__ import annotations

from collections import defaultdict

from hlsgen.ir import TRUE, Const, Op
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.plan import LoopSummary, Stage
from hlsgen.schedule.stalls import SKID, spans

_MEMORY_CYCLES = 42  # from a request to its answer, at a memory latency of 32
_QUEUE_CYCLES = 3


def _cycles(stages: list[Stage]) -> int:
    """How long a lone token takes to pass through."""
    total = 1
    for stage in stages[1:]:
        far = any(op.code is t.RESPONSE and not op.attr.size for op in stage.ops)
        total += (
            _MEMORY_CYCLES if far else _QUEUE_CYCLES if stage.buffer > SKID or stage.leaves else 1
        )
    return total


def summarize(loop: Op, stages: list[Stage], interleaves: str, strict_sum: bool) -> LoopSummary:
    """`loop` is a REPEAT or a RING among `stages`. `strict_sum`: it adds floats in order."""
    own = set(loop.regions[0].ops)
    limits = [(1, f"interleaves work-items, as {interleaves}" if interleaves else "")]
    notes = []
    for op, first, last in spans(stages):
        if op not in own or (cycles := _cycles(stages[first : last + 1])) == 1:
            continue
        nested = any(stage.head or stage.enters for stage in stages[first + 1 : last + 1])
        through = (
            " through an inner loop"
            if nested
            else " through memory"
            if cycles > _MEMORY_CYCLES
            else ""
        )
        if op.code is t.TAKE:
            subject = (
                "the exit test" if op.attr.name == t.RUNNING else f"`{op.attr.name or 'a value'}`"
            )
            if op.mask == TRUE:
                limits.append((cycles, f"{subject} depends on its last value{through}"))
            else:
                notes.append(f"{cycles} cycles each time that {subject} changes")
        elif op.attr.reason and isinstance(op.args[0], Const):
            limits.append((-(-(cycles + 1) // (op.args[0].raw + 1)), op.attr.reason))
        elif op.attr.reason:
            notes.append(f"waits only where {op.attr.reason.replace('may need', 'needs')}")
    writes: dict[t.Ram, list[int]] = defaultdict(list)
    for op in loop.regions[0].ops:
        if op.code is t.RAM_WRITE:
            writes[op.attr].append(op.span.line)
    for ram, lines in writes.items():
        listed = ", ".join(map(str, dict.fromkeys(lines)))
        limits.append(
            (len(lines), f"the stores on lines {listed} share the port of `{ram.array.name}`")
        )
    ii, reason = max(limits, key=lambda limit: limit[0])
    if strict_sum and (ii > 1 or notes):
        notes.append("`fp_relaxed=True` would make the sum quicker")
    return LoopSummary(loop.span.line, ii, "; ".join(filter(None, [reason, *dict.fromkeys(notes)])))
