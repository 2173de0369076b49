"""Lowers a loop whose work-items, or whole groups, take turns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsgen.ir import BOOL, Op, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import count_barriers
from hlsgen.passes.rewriter import Loop
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.blocks import choose_blocks
from hlsgen.schedule.tokens import Frame, power_of_two

if TYPE_CHECKING:
    from hlsgen.schedule.lowering import Lowering

SLOTS = {"ecp5": 512, "ice40": 256}  # the depth of one block RAM


def lower_ring(lowering: Lowering, op: Op) -> list[Value]:
    b, loop, dispatch = lowering.b, Loop(op), lowering.dispatch
    mask, initial = lowering.mask_of(op), lowering.news(loop.initial)
    varying = [value in lowering.loops.varying for value in loop.carried]
    if loop.counter:
        start, stop, step = bounds = lowering.news(loop.range)
        nonempty, extent, stride = b.span_of(*bounds)
        mask = b.all(mask, nonempty)
        initial = [start, *initial, extent]
        varying.insert(0, start in b.varying or step in b.varying)
        varying.append(not b.varying.isdisjoint(bounds))
    names = [value.name for value in loop.body.args] + ["left"]
    carried = [
        b.vary(Value(value.type, name), differs)
        for value, name, differs in zip(initial, names, varying, strict=False)
    ]
    active = b.vary(Value(BOOL, "active"))
    blocks = choose_blocks(b, lowering.loops, op, dispatch.fastest)
    lowering.accesses.blocks |= blocks
    initial += [value for block in blocks.values() for value in block.initial]
    held = [value for block in blocks.values() for value in block.carried]

    ring = t.Ring(SLOTS[b.options.family])
    whole_groups = lowering.loops.styles[op].holds_barrier
    if whole_groups:
        needed = (count_barriers(loop.body) + 2) * dispatch.group_tokens
        ring = t.Ring(max(ring.slots, power_of_two(needed)), dispatch.group_last)
    frame = Frame(
        Op(t.RING, [*initial, mask], [], op.span, ring), active, source=op, started=active
    )
    lowering.built[op] = frame.op

    with b.enter(frame, [*carried, *held, active]), lowering.masked(active):
        lowering.ordering.open_loop()
        if loop.counter:
            b.facts.assume_counter(carried[0], start, stop, step)
            b.facts.assume(carried[-1], (0, b.facts.bounds(extent)[1]))
        more, *following = lowering.inline(loop.body, carried[: len(loop.body.args)])
        b.span = op.span
        for k, result in enumerate(op.results):
            if result in lowering.loops.used:
                following[k] = b.select(active, following[k], carried[k + bool(loop.counter)])
        staying, counting = b.all(active, more), []
        if loop.counter:
            staying = b.all(staying, b.apply(oc.LE, stride, carried[-1]))
            counting = [b.apply(oc.ADD, carried[0], step), b.apply(oc.SUB, carried[-1], stride)]
        again = b.any_lane(staying)
        if whole_groups:
            again = lowering.ordering.any_in_group(again)
        kept = [value for block in blocks.values() for value in block.following]
        b.regions[-1].yields = [again, *counting[:1], *following, *counting[1:], *kept, staying]
        results = [b.export(value) for value in following]
    if whole_groups:
        lowering.ordering.reserve_for_groups([frame.op], [frame.op], ring.slots - t.RING_SLACK)
    return results
