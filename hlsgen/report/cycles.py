"""Predicts a launch's cycles: the time of the busiest part, and that to fill the pipeline."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hlsgen.ir import TRUE, Array, Const, Op, Space
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import array_of, uses_groups
from hlsgen.launch import Launch
from hlsgen.report.places import Place, counted, listed, places
from hlsgen.report.trace import Touches, Trace, Visits
from hlsgen.report.traffic import Memory, find_traffic
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.access import TOKENS_IN_FLIGHT
from hlsgen.schedule.accesses import ATOMIC_BANKS
from hlsgen.schedule.atomics import CACHE_LINES
from hlsgen.schedule.intervals import lap_of, recurrences, transit
from hlsgen.schedule.plan import Plan, Stage
from hlsgen.schedule.stalls import spans

_UNIT_CYCLES = 10  # that a request spends in its unit and in the port
_START_AND_FINISH = 48  # in which the first bursts and the last are gathered, and done rises
_RING_CYCLES = 3  # from the end of a lap to the start of the next
_RETIRE_CYCLES = 3  # more, until a ring has found that a token is done
_BURST_WAIT = 24  # for which a load's burst stays open, and its beats come
_NOTABLE = 0.1  # of a limit's cycles: a cause of more is named
_MEMORY_KINDS = ("memory", "latency")


@dataclass(frozen=True)
class Limit:
    """How long a launch would take if only one part of the design took time.

    `kind` is "memory", "latency", "compute", "recurrence", "ring", "groups", "banks", "port" or
    "atomics".
    """

    kind: str
    cycles: float
    reason: str
    place: Place | None = None

    @property
    def is_memory(self) -> bool:
        return self.kind in _MEMORY_KINDS


@dataclass(frozen=True)
class Prediction:
    estimate: int  # with a guess for every trip count that is not known
    doubt: str  # which one that is, if any
    limits: tuple[Limit, ...]  # the longest first
    bytes_moved: int
    memory_cycles: int  # that they keep the memory busy

    @property
    def cycles(self) -> int | None:
        return None if self.doubt else self.estimate

    @property
    def limit(self) -> Limit:
        return self.limits[0]

    def as_dict(self) -> dict[str, Any]:
        limits = [] if self.doubt else [dataclasses.asdict(limit) for limit in self.limits]
        return {"cycles": self.cycles, "doubt": self.doubt, "limits": limits}

    def __str__(self) -> str:
        if self.doubt:
            return f"cycles unknown: {self.doubt}"
        return f"about {self.estimate:,} cycles: {self.limit.reason}"


def predict_cycles(plan: Plan, launch: Launch, memory: Memory | None = None) -> Prediction:
    """`memory` defaults to the target's. An argument that `launch` lacks counts as unknown."""
    return predict_from(plan, Trace(plan, launch), memory or Memory.of(plan.options))


def predict_from(plan: Plan, trace: Trace, memory: Memory) -> Prediction:
    return _Model(plan, trace, memory).predict()


def _lengthened(limit: Limit, cycles: float, cause: str) -> Limit:
    total = limit.cycles + cycles
    reason = f"{limit.reason}; {cause}" if cycles > _NOTABLE * total else limit.reason
    return dataclasses.replace(limit, cycles=total, reason=reason)


def _allows_none(acquire: Op) -> bool:
    return isinstance(acquire.args[0], Const) and not acquire.args[0].raw


class _Model:
    def __init__(self, plan: Plan, trace: Trace, memory: Memory) -> None:
        self._plan, self._trace, self._memory = plan, trace, memory
        self._stages = plan.unit or plan.main
        self._traffic = find_traffic(plan, trace)
        self._word_bytes = plan.options.bus // 8
        self._group = trace.range.group_tokens
        shares = trace.range.count
        if uses_groups(plan.notes.program):
            shares //= max(self._group, 1)
        # The busiest compute unit sets the time.
        self._units = max(shares, 1) / max(-(-shares // plan.options.compute_units), 1)

    def predict(self) -> Prediction:
        count, options = self._trace.range.count, self._plan.options
        fill = self._plan.settling_cycles + _START_AND_FINISH
        if not count:
            return Prediction(
                fill, "", (Limit("compute", 0, "the launch has no work-items"),), 0, 0
            )
        tokens = Limit("compute", count / self._units, self._one_a_cycle("work-item"))
        bus, moved = self._bus()
        pipeline = self._region([self._loop(x) for x in self._trace.loops], count, tokens)
        limits = [bus, pipeline, *self._unit_limits(), *self._on_chip(), *self._groups()]
        # Of two equal limits the memory's is named, since more lanes would not lift it. So is a
        # write port, at which a kernel's loops meet; a task's mostly run one after another.
        first = [bus, *(x for x in limits if x.kind == "port" and not self._plan.program.is_task)]
        limits.sort(key=lambda limit: -limit.cycles * (1.01 if limit in first else 1))
        fill += round(self._passage(self._plan.stages) + self._memory.latency + self._flush())
        estimate = round(max(limit.cycles for limit in limits)) + fill
        return Prediction(
            estimate,
            self._trace.doubt,
            tuple(limits),
            round(moved * options.bus / 8),
            round(bus.cycles),
        )

    def _one_a_cycle(self, what: str) -> str:
        options = self._plan.options
        width = options.simd * options.compute_units
        return f"the pipeline starts {counted(width, what)} a cycle"

    def _place(self, op: Op | t.Port) -> Place:
        return Place.of(op.span, self._plan.program)

    def _built(self, visits: Visits) -> Op | None:
        return self._plan.notes.loops.get(visits.loop)

    def _round_trip(self, port: t.Port) -> float:
        return _UNIT_CYCLES + self._memory.latency

    def _usual_wait(self, port: t.Port) -> float:
        """A load of a word that its unit already holds does not go to memory."""
        traffic = self._traffic.get(port)
        if not traffic or port.ordered:
            return self._round_trip(port)
        return _UNIT_CYCLES + self._memory.latency * min(traffic.beats / traffic.requests, 1)

    def _passage(self, stages: list[Stage]) -> float:
        """How long the first token of a group takes, with its waits for the rest of the group."""
        barriers = sum(any(op.code is t.DEPART for op in stage.ops) for stage in stages)
        rings = sum(bool(stage.leaves) for stage in stages)
        return transit(stages, self._round_trip) + barriers * self._group + rings * _RETIRE_CYCLES

    def _region(self, loops: list[Limit], tokens: float, own: Limit) -> Limit:
        """Loops that follow one another overlap, if there are other tokens to keep them busy."""
        slowest = max([*loops, own], key=lambda limit: limit.cycles)
        others = [limit.cycles for limit in loops if limit is not slowest]
        alone = sum(others) / max(tokens / self._units, 1)
        cause = f"it waits its turn with {counted(len(others), 'other loop')}"
        return _lengthened(slowest, alone, cause)

    def _in_turn(self, built: Op, inner: dict[Op | None, Limit]) -> list[Limit]:
        """The inner loops that one iteration must leave before the next may enter the first."""
        own, longest = set(built.regions[0].ops), list[Limit]()
        for op, first, last in spans(self._stages):
            if op in own and op.mask == TRUE and (op.code is t.TAKE or _allows_none(op)):
                stages = self._stages[first + 1 : last + 1]
                begun = (stage.enters.op if stage.enters else stage.head for stage in stages)
                found = [inner[loop] for loop in begun if loop and loop in inner]
                longest = max(longest, found, key=lambda x: sum(limit.cycles for limit in x))
        return longest

    def _loop(self, visits: Visits) -> Limit:
        place, built = self._place(visits.loop), self._built(visits)
        iterations = float(visits.trips.sum()) * visits.scale
        reason = f"{self._one_a_cycle('iteration')} of the loop on {place}"
        own = Limit("compute", iterations / self._units, reason, place)
        loops = [self._loop(x) for x in visits.inner]
        inner = self._region(loops, iterations, own)
        if not built:
            return inner
        in_turn = self._in_turn(
            built, dict(zip(map(self._built, visits.inner), loops, strict=True))
        )
        limits = [inner := max(inner, self._region(in_turn, 1, own), key=lambda x: x.cycles)]
        for each in recurrences(built, self._stages, self._usual_wait):
            if not each.always:
                continue
            waits, kind = own.cycles * each.cycles, "latency" if each.far else "recurrence"
            reason = f"in the loop on {place}, {each.reason}"
            if each.nested and waits < inner.cycles:
                limits.append(_lengthened(inner, waits, reason))
            else:
                limits.append(Limit(kind, waits + inner.cycles * each.nested, reason, place))
        slowest = max(limits, key=lambda limit: limit.cycles)
        return self._ring(visits, built, slowest) if built.code is t.RING else slowest

    def _ring(self, visits: Visits, ring: Op, busy: Limit) -> Limit:
        """A token takes a whole lap for each iteration, and keeps its slot until older ones end."""
        trips, place, lap = visits.trips, self._place(visits.loop), self._lap(visits)
        slots = ring.attr.slots - t.RING_SLACK
        if ring.attr.group_last:
            held = min([slots // self._group, *self._local_copies()])
            slots = held * self._group
        starts = np.arange(0, len(trips), max(round(slots * self._units), 1))
        waited = np.maximum.reduceat(trips, starts) * lap * visits.scale
        if len(starts) > 1:  # tokens enter as slots come free, so a last window is not a whole one
            waited[-1] *= (len(trips) - starts[-1]) / starts[1]
        elif visits.scale > 1:
            waited *= max(len(trips) / (slots * self._units), 1 / visits.scale)
        worked = np.add.reduceat(trips, starts) * (busy.cycles / trips.sum())
        cycles = float(np.maximum(waited, worked).sum())
        if cycles > 1.1 * busy.cycles:
            reason = (
                f"a lap of the loop on {place} takes {lap:.0f} cycles, "
                "and too few work-items are in it to fill them"
            )
            return Limit("ring", max(cycles - lap, busy.cycles), reason, place)  # one is the fill's
        cause = f"the last work-items are too few to fill a lap of {lap:.0f} cycles"
        filled = dataclasses.replace(busy, cycles=cycles)
        empty = lap / 2
        if ring.attr.new_first:  # then the size of the last batch is known
            batches, rest = divmod(len(trips) * visits.scale / self._units - 1, slots)
            empty = max(lap - rest, 0) if batches else 0
        return _lengthened(filled, (trips.mean() - 1) * empty, cause)

    def _lap(self, visits: Visits) -> float:
        """How long one iteration takes a token that has the loop to itself."""
        built = self._built(visits)
        if not built or built.code is not t.RING:
            return 1
        own = self._passage(lap_of(built, self._stages))
        return own + _RING_CYCLES + self._repeats(visits.inner)

    def _repeats(self, loops: list[Visits]) -> float:
        """What the iterations after the first add to a token's passage."""
        return float(sum((visits.trips.mean() - 1) * self._lap(visits) for visits in loops))

    def _local_copies(self) -> Iterator[int]:
        return (x.copies for x in self._plan.notes.stores if x.array.space is Space.LOCAL)

    def _groups(self) -> Iterator[Limit]:
        """A group holds a copy of each local array from its first access to its last."""
        groups = self._trace.range.count / max(self._group, 1) / self._units
        for op, first, last in spans(self._stages):
            if op.code is t.ACQUIRE and op.mask != TRUE and isinstance(op.args[0], Const):
                copies = op.args[0].raw + 1
                held = self._stages[first : last + 1]
                inside = {stage.enters.op for stage in held if stage.enters}
                loops = [x for x in self._trace.loops if self._built(x) in inside]
                life = self._passage(held) + self._repeats(loops) + self._group - 1
                reason = (
                    f"local memory has room for {counted(copies, 'group')}, too few of this size "
                    "to fill the pipeline"
                )
                yield Limit("groups", groups * life / copies, reason)

    def _bus(self) -> tuple[Limit, float]:
        """The limit, and the beats."""
        memory, shared = self._memory, self._memory.bytes_per_cycle
        beats = {kind: self._cache_beats() for kind in ("load", "store")}
        overhead = 0.0
        for port, traffic in self._traffic.items():
            beats[port.kind] += traffic.beats
            overhead += traffic.jumps * memory.jump_cycles
        kind, moved = max(beats, key=beats.__getitem__), sum(beats.values())
        cycles, ports = beats[kind], [port for port in self._traffic if port.kind == kind]
        reason = f"the {kind}s fill the {self._plan.options.bus}-bit bus"
        if shared and (busy := moved * self._word_bytes / shared + overhead) >= cycles:
            cycles, ports = busy, list(self._traffic)
            rate = moved * self._word_bytes / max(busy, 1)
            reason = f"the memory moves {rate:.2g} bytes a cycle, for loads and stores together"
        if not ports:
            return Limit("memory", cycles, reason), moved
        port = max(ports, key=lambda port: self._traffic[port].beats)
        reason += f"; `{port.array.name}` on {self._place(port)} takes the most"
        return Limit("memory", cycles, reason, self._place(port)), moved

    def _unit_limits(self) -> Iterator[Limit]:
        for port, traffic in self._traffic.items():
            place = self._place(port)
            subject = f"the {port.kind} of `{port.array.name}` on {place}"
            if traffic.cycles > 1.05 * traffic.requests:
                words = traffic.cycles / traffic.requests
                reason = f"{subject} touches {words:.2g} bus words for each sub-group"
                yield Limit("memory", traffic.cycles / self._units, reason, place)
            trip = self._round_trip(port) + _BURST_WAIT
            if trip > TOKENS_IN_FLIGHT and (port.kind == "load" or port.ordered):
                cycles = traffic.requests / self._units * trip / TOKENS_IN_FLIGHT
                yield Limit("latency", cycles, f"{subject} cannot hide the memory's latency", place)

    def _users(self) -> dict[Array, list[Op]]:
        users: dict[Array, list[Op]] = defaultdict(list)
        for op in self._trace.touches:
            users[array_of(op)].append(op)
        return users

    def _on_chip(self) -> Iterator[Limit]:
        users, touches = self._users(), self._trace.touches
        for store in self._plan.notes.stores:
            name, ops = f"`{store.array.name}`", users[store.array]
            if store.atomic and ops:
                lanes = [touches[op].active.sum() * touches[op].scale for op in ops]
                cycles = sum(lanes)
                if store.array.space is not Space.GLOBAL:
                    banks = min(store.copies, ATOMIC_BANKS)
                    cycles = max(*lanes, cycles / banks) / self._units
                place = self._place(ops[lanes.index(max(lanes))])
                yield Limit(
                    "atomics", cycles, f"{name} takes one update a cycle, on {place}", place
                )
                continue
            turns = {op: self._turns(op, touches[op]) / self._units for op in ops}
            for op in filter(self._plan.notes.clashing.__contains__, ops):
                reason = f"lanes meet in a bank of {name} on {self._place(op)}, and take turns"
                yield Limit("banks", turns[op], reason, self._place(op))
            if len(writes := [op for op in ops if op.code is oc.STORE]) > 1:
                lines = places((op.span for op in writes), self._plan.program)
                ports = "ports" if store.write_ports > 1 else "port"
                reason = f"the stores on {listed(lines)} share the write {ports} of {name}"
                cycles = sum(turns[op] for op in writes) / store.write_ports
                yield Limit("port", cycles, reason, lines[-1])

    def _turns(self, op: Op, touches: Touches) -> float:
        """The cycles for which an access has its RAM."""
        if op not in self._plan.notes.clashing:
            return float(touches.active.any(axis=1).sum()) * touches.scale
        tokens, lanes = touches.active.shape
        banks = np.arange(tokens)[:, None] * lanes + touches.elements % lanes
        clients = np.bincount(banks[touches.active], minlength=tokens * lanes)
        return (
            float(np.maximum(clients.reshape(tokens, lanes).max(axis=1), 1).sum()) * touches.scale
        )

    @cached_property
    def _cached(self) -> list[tuple[int, float]]:
        """For each global array under atomics: the lines that it uses, and its beats each way."""
        found, lines = [], CACHE_LINES[self._plan.options.family]
        for store in self._plan.notes.stores:
            touches = [self._trace.touches[op] for op in self._users()[store.array]]
            if store.array.space is Space.GLOBAL and touches:
                streams = [each.elements[each.active] for each in touches]
                distinct = len(np.unique(np.concatenate(streams)))
                words = (x * store.array.element.bytes // self._word_bytes for x in streams)
                moves = sum(
                    np.count_nonzero(np.diff(x)) * each.scale
                    for x, each in zip(words, touches, strict=True)
                )
                found.append((min(distinct, lines), moves * max(1 - lines / max(distinct, 1), 0)))
        return found

    def _cache_beats(self) -> float:
        return sum(beats for _, beats in self._cached)

    def _flush(self) -> float:
        """A cache clears each line on first use, and writes it back at the end."""
        return max((2 * lines for lines, _ in self._cached), default=0)
