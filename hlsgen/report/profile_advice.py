"""What to try, for each cause of lost cycles."""

from __future__ import annotations

import math

from hlsgen.ir import Op, Space
from hlsgen.report.places import Place, counted, listed, places
from hlsgen.report.profile_blame import Cause, Readings
from hlsgen.report.static import Report
from hlsgen.report.traffic import Memory
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.intervals import transit
from hlsgen.schedule.plan import Plan, Stage
from hlsgen.schedule.watching import Probe

_WIDEST_BUS = 512
_ROOMY_GROUP = 32  # sub-groups


def advise(cause: Cause, probe: Probe, readings: Readings, report: Report) -> str:
    plan, options = readings.plan, readings.plan.options
    array = f"`{probe.array.name}`" if probe.array else ""
    lanes = f"{readings.lane_use(probe) or 0:.0%} of the lanes are active"
    match cause:
        case Cause.SCATTER:
            return (
                f"it uses {readings.bytes_per_beat(probe) or 0:.2g} of a beat's "
                f"{options.bus // 8} bytes, as {_advise_on_pattern(probe, array, plan, report)}"
            )
        case Cause.BUS:
            fixed = options.bus == _WIDEST_BUS or options.board
            way_out = "Move" if fixed else "Raise `bus_width`, or move"
            return (
                f"more lanes or units will not help. {way_out} fewer bytes: "
                "use a narrower type, or keep reused data in a local array"
            )
        case Cause.LATENCY if plan.program.is_task:
            return (
                "its unit has all the requests in flight that it can. Read more neighbours in each "
                "iteration by unrolling, or use a kernel with several `compute_units`"
            )
        case Cause.LATENCY:
            return "its unit has all the requests in flight that it can. Add `compute_units`"
        case Cause.ATOMICS if probe.array and probe.array.space is Space.GLOBAL:
            return (
                f"{array} serves one lane a cycle, and cache misses wait for memory. Combine "
                "values first, with `sub_group_reduce_add` or in a local array"
            )
        case Cause.ATOMICS:
            return (
                f"{array} serves one lane a cycle, for its loads and stores too. Combine values "
                "first with `sub_group_reduce_add`, or trade `simd` for `compute_units`"
            )
        case Cause.BANKS:
            turns = readings.total(probe.turns) / readings.total(probe.tokens)
            return (
                f"element i of {array} is in bank i % {options.simd}, and its lanes take "
                f"{turns:.1f} turns. Make the stride between lanes odd, as by padding each row"
            )
        case Cause.PORT:
            stores = (p.span for p in readings.probes.sites if p.array is probe.array and p.waits)
            return (
                f"the stores to {array} on {listed(places(stores, plan.program))} take turns. "
                "Split the array, or choose between the values and store once"
            )
        case Cause.COPIES:
            return f"each sub-group in flight needs its own {array}. Make the array smaller"
        case Cause.RECURRENCE:
            return _advise_on_recurrence(probe, readings, report)
        case Cause.DEPENDENCE:
            worst = max(probe.limits, key=readings.total).gates[0]
            assert isinstance(worst.attr, t.Channel)
            return (
                f"{worst.attr.reason}. Keep that value in a variable or a local array, or order "
                "the work so that one element is not used twice in a row"
            )
        case Cause.DIVERGENCE:
            return (
                f"{lanes}, as a sub-group runs as long as its longest lane. Put similar work side "
                "by side, or trade `simd` for `compute_units`"
            )
        case Cause.RUN_AHEAD:
            return (
                f"{readings.lane_use(probe) or 0:.0%} of its iterations are real. Give the loop a "
                "`range` that is known when it starts, or a work-item for each run of it"
            )
        case Cause.UNEVEN:
            return _advise_on_ring(probe, readings)
        case Cause.GROUPS:
            return _advise_on_groups(readings)
        case Cause.UNITS:
            groups = math.prod(readings.launch.num_groups)
            return (
                f"{options.compute_units} units cannot share {counted(groups, 'group')} evenly. "
                "Use smaller groups, or fewer units"
            )


def _advise_on_pattern(probe: Probe, array: str, plan: Plan, report: Report) -> str:
    key = Place.of(probe.span, plan.program), probe.kind, array
    access = next((x for x in report.accesses if (x.place, x.action, f"`{x.array}`") == key), None)
    if access and access.slow_way_round:
        fastest = plan.notes.dimensions[-1]
        return (
            f"{array} is indexed the slow way round. Put the id of dimension {fastest} in its last "
            "index, or turn a tile of it in a local array"
        )
    if access and access.kind == "strided":
        step = f"{abs(access.stride):,} elements" if access.stride else "a whole row"
        return (
            f"its index moves by {step} at a time. Lay {array} out so that the index moves by 1 "
            "(transposed, or an array for each field), or go through a tile in a local array"
        )
    if access and access.kind in ("coalesced", "uniform"):
        return (
            "its runs of neighbours are short, or few of its lanes are active. Make the rows "
            f"longer, or pack the elements of {array} that are used"
        )
    way_out = "copy it to" if probe.kind == "load" else "build it in"
    return (
        "its index jumps about. Sort the work so that neighbours touch neighbouring elements of "
        f"{array}, or, if that is small, {way_out} a local array first"
    )


def _advise_on_recurrence(probe: Probe, readings: Readings, report: Report) -> str:
    program, stages = readings.plan.program, readings.probes.stages
    place = Place.of(probe.span, program)
    reason = next((x.reason for x in report.loops if x.place == place and x.reason), "")
    worst = max(map(readings.total, probe.limits))
    updates = [
        op
        for counter in probe.limits
        if counter.gates[0].code is t.TAKE and 2 * readings.total(counter) >= worst
        for op in _update(counter.gates[0], stages[counter.stage : counter.last + 1])
    ]
    spans = {op.span for op in updates} - {probe.span}
    where = f"the update on {listed(places(spans, program))}" if spans else "that update"
    way_out = f"Shorten {where}"
    if any(op.code is t.RESPONSE and not op.attr.size for op in updates):
        way_out = f"Let {where} read an on-chip array instead"
    return (
        f"{reason or 'an iteration waits for the one before'}. {way_out}, or give independent "
        "work-items a loop each, so that they take turns"
    )


def _update(take: Op, stages: list[Stage]) -> list[Op]:
    """The operations on the way from a carried value to its next one."""

    def inputs(op: Op) -> list[object]:
        answers = op.code in (t.RESPONSE, t.RAM_DATA, t.TAKE)
        return [*op.args, op.mask, *[op.attr] * answers]

    def outputs(op: Op) -> list[object]:
        return [op, *op.results, *[op.attr] * (op.code is t.REQUEST)]

    reached: set[object] = set(take.results)
    dependent = []
    for op in (op for stage in stages for op in stage.ops):
        if not reached.isdisjoint(inputs(op)):
            dependent.append(op)
            reached.update(outputs(op))
    needed: set[object] = {op for op in dependent if op.code is t.PUT and op.attr is take.attr}
    for op in reversed(dependent):
        if not needed.isdisjoint(outputs(op)):
            needed.update([op, *inputs(op)])
    return [op for op in dependent if op in needed]


def _advise_on_ring(probe: Probe, readings: Readings) -> str:
    latency = Memory.of(readings.plan.options).latency
    lap = transit(readings.probes.stages[probe.first : probe.last + 1], lambda _: latency)
    if readings.mean(probe.entries) < lap:
        return (
            "its work-items take turns, and the whole launch has too few to fill one lap. "
            "Launch more work-items, or use fewer lanes and units"
        )
    way_out = (
        "Use larger groups, or more of them"
        if probe.holds_barrier
        else "Launch more work-items, or even out their trip counts if those differ"
    )
    return (
        "its work-items take turns, and the last or the slowest of them are too few to fill a lap. "
        f"{way_out}"
    )


def _advise_on_groups(readings: Readings) -> str:
    simd, items = readings.plan.options.simd, math.prod(readings.launch.local_size)
    if readings.fill < 1:
        return (
            f"rows fill only {readings.fill:.0%} of their sub-groups' lanes. Make the first "
            f"dimension a multiple of {simd}"
        )
    if items < _ROOMY_GROUP * simd:
        return (
            f"groups of {items} are over too soon to keep the pipeline full. Raise `local_size` "
            f"to {_ROOMY_GROUP * simd} or more"
        )
    return "each group in flight needs a copy of the local arrays, and few fit. Make them smaller"
