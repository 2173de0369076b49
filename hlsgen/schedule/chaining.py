"""Decides which operations may share a cycle."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from hlsgen.ir import TRUE, Op, Space, Value
from hlsgen.ir import opcodes as oc
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.delays import Delays
from hlsgen.schedule.placement import END, Problem


def limit_chains(
    problem: Problem,
    operands: Mapping[Op, Iterable[Value]],
    live: Container[Value],
    delays: Delays,
    contended: Container[t.Ram],
) -> None:
    """Puts a register in every path of logic that is longer than a cycle."""
    source = {result: op for op in operands for result in op.results}
    leaders = {op: [source[x] for x in values if x in source] for op, values in operands.items()}
    recurrent = _between_take_and_put(leaders)
    roomy = delays.budget * (1 - delays.slack)
    # For each operation: those that may share its cycle, and the delay from their inputs.
    chains: dict[Op, dict[Op, float]] = {}
    for op in operands:
        is_gate = (op.code is t.TAKE and op.mask != TRUE) or (
            op.code is t.RAM_WRITE and op.attr in contended
        )
        delay = delays.budget if is_gate else delays(op)
        chain: dict[Op, float] = {}
        for leader in leaders[op]:
            for start, so_far in chains[leader].items():
                chain[start] = max(chain.get(start, 0), so_far + delay)
        for start, total in list(chain.items()):
            if delay and total > (
                delays.budget if start in recurrent and op in recurrent else roomy
            ):
                problem.require(start, op, 1)
                del chain[start]
        if op.code is oc.MUL:
            # Block RAMs and multipliers lie far apart, so each has a register beside it.
            for ram in (start for leader in leaders[op] for start in chains[leader]):
                if ram.code is t.RAM_DATA and ram.attr.attr.array.space is Space.LOCAL:
                    problem.require(ram, op, 2)
        # A gate's results come from registers, however early it needs its operands.
        chains[op] = (
            {} if op.code in (t.TAKE, t.DEPART) else chain | {op: delay} if delay else chain
        )
        # A queue may follow, which takes time to get into.
        if op.code not in (t.REPEAT, t.RING) and any(result in live for result in op.results):
            for start, total in chains[op].items():
                if total + delays.family.ram_input > roomy:
                    problem.require(start, END, 1)


def _between_take_and_put(leaders: Mapping[Op, list[Op]]) -> set[Op]:
    after_take: set[Op] = set()
    for op, before in leaders.items():
        if op.code is t.TAKE or not after_take.isdisjoint(before):
            after_take.add(op)
    before_put = {op for op in leaders if op.code is t.PUT}
    for op in reversed(list(leaders)):
        if op in before_put:
            before_put.update(leaders[op])
    return after_take & before_put
