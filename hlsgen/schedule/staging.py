"""Cuts the token program into pipeline stages.

One region is placed in three steps: between its inner loops, between the queues where tokens wait
for memory or for a barrier, and into cycles. Regions are cut from the last to the first, so that
each knows which values are needed after it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from hlsgen.ir import TRUE, U32, Const, Op, Region, Value
from hlsgen.passes.recurrences import free_values, inputs_of
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.chaining import limit_chains
from hlsgen.schedule.delays import Delays
from hlsgen.schedule.graph import by_second
from hlsgen.schedule.placement import END, START, Problem
from hlsgen.schedule.plan import Circuit, Stage
from hlsgen.schedule.widths import Width

_FEW_RAMS = 8
Live = dict[Value, None]  # a set that keeps its order


class Stager:
    def __init__(
        self,
        body: Region,
        edges: list[t.Edge],
        static: set[Value],
        widths: dict[Value, Width],
        delays: Delays,
    ) -> None:
        self._incoming = by_second(edges)
        self._static, self._widths, self._delays = static, widths, delays
        ops = list(body.walk())
        self._inputs = {op: self._carried(inputs_of(op)) for op in ops}
        ends = {op.attr: op for op in ops if op.code in (t.PUT, t.RELEASE)}
        self._closed_by = {op: ends[op.attr] for op in ops if op.code in (t.TAKE, t.ACQUIRE)}
        self._at_head = {op.attr for op in ops if op.code is t.REPEAT}
        writes = Counter(op.attr for op in ops if op.code is t.RAM_WRITE)
        self._contended = {ram for ram, count in writes.items() if count > 1}
        self.unit: list[Stage] = []

    def _carried(self, values: Iterable[Value]) -> Live:
        """Of `values`, those that travel with a token."""
        return {
            value: None
            for value in values
            if not isinstance(value, Const)
            and value not in self._static
            and self._widths[value].stored
        }

    def cut(self, region: Region, live: Live) -> tuple[list[Stage], Live]:
        """The stages of a region, and what it needs on entry. `live` is needed after it."""
        loops = [op for op in region.ops if op.code in (t.REPEAT, t.RING)]
        stages: list[Stage] = []
        gaps = self._between_loops(region.ops, loops, live)
        for loop, ops in reversed(list(zip([*loops, None], gaps, strict=True))):
            if loop:
                body, live = self._cut_loop(loop, stages, live)
                stages = body + stages
                ops.append(loop)
            phases = self._between_queues(ops, live)
            for number, (phase, depth) in reversed(list(enumerate(phases))):
                # Nothing at all need lie between the end of a loop and the end of the region.
                if phase or depth or stages or not loops or loops[-1].code is t.RING or number:
                    block, live = self._cut_block(phase, live)
                    block[0].buffer = depth
                    stages = block + stages
        return stages, live

    def _cut_loop(self, op: Op, after: list[Stage], live: Live) -> tuple[list[Stage], Live]:
        body = op.regions[0]
        through = {value: None for value in live if value not in op.results}
        if op.code is t.REPEAT:
            last = body.args[2]
            stages, live = self.cut(body, through | self._carried([*body.yields, last]))
            stages[0].head = op
            stages[-1].keeps.append(last)
            for result, value in zip(op.results, body.yields, strict=True):
                stages[-1].ops.append(Op(t.COPY, [value], [result], op.span))
            live = {value: None for value in live if value not in body.args}
        else:
            circuit = Circuit(op, Value(U32, "ticket"), bypass=list(through))
            self._widths[circuit.ticket] = Width(op.attr.slots.bit_length(), signed=False)
            circuit.invariant = list(self._carried(free_values(body)))
            stages, _ = self.cut(
                body, self._carried([*body.yields, *circuit.invariant, circuit.ticket])
            )
            stages[0].enters, after[0].leaves = circuit, circuit
            live = through | dict.fromkeys(circuit.invariant)
        return stages, live

    def _problem(self, ops: list[Op], live: Live, own: Callable[[Op], Iterable[Value]]) -> Problem:
        """What all three steps share: the order of `ops`, their values and their recurrences."""
        problem, present = Problem(ops), set(ops)
        source: dict[Value, Hashable] = {result: op for op in ops for result in op.results}
        users: dict[Value, list[Hashable]] = defaultdict(list)
        for op in ops:
            for value in own(op):
                users[value].append(op)
                if value in source:
                    problem.require(source[value], op)
            for edge in self._incoming.get(op, ()):
                if edge.first in present:
                    problem.require(edge.first, op)
            if op in self._at_head:
                problem.require(op, START)
            if (end := self._closed_by.get(op)) is not None:
                problem.recurrences.append((op, end if end in present else END, 0, _importance(op)))
        opened = {
            end: op for op, end in self._closed_by.items() if end in present and op not in present
        }
        problem.recurrences += [(START, end, 0, _importance(op)) for end, op in opened.items()]
        for value in live:
            users[value].append(END)
        for value, places in users.items():
            if value in source or END not in places:
                problem.values.append((source.get(value, START), places, self._widths[value].room))
        return problem

    def _edges_within(self, ops: list[Op]) -> list[t.Edge]:
        present = set(ops)
        return [edge for op in ops for edge in self._incoming.get(op, ()) if edge.first in present]

    def _keep_together(self, problem: Problem, edges: Iterable[t.Edge]) -> None:
        for edge in edges:
            problem.require(edge.second, edge.first)

    def _between_loops(self, ops: list[Op], loops: list[Op], live: Live) -> list[list[Op]]:
        """The operations before each loop, and after the last."""
        if not loops:
            return [list(ops)]
        problem = self._problem(ops, live, self._inputs.__getitem__)
        problem.fixed_length, is_loop = len(loops), set(loops)
        for first, second in list(problem.gaps):
            problem.require(first, second, first in is_loop)
        for number, loop in enumerate(loops):
            problem.require(START, loop, number)
            problem.require(loop, START, -number)
        pairs = (e for e in self._edges_within(ops) if e.buffered or e.second.code is t.RAM_DATA)
        self._keep_together(problem, pairs)
        return _grouped((op for op in ops if op not in is_loop), problem.solve())

    def _between_queues(self, ops: list[Op], live: Live) -> list[tuple[list[Op], int]]:
        """The operations of each phase, and the depth of the queue before it."""
        problem, edges = self._problem(ops, live, self._operands), self._edges_within(ops)
        for edge in edges:
            problem.require(edge.first, edge.second, bool(edge.buffered))
        self._keep_together(problem, (edge for edge in edges if edge.second.code is t.RAM_DATA))
        if ops and ops[-1].code in (t.REPEAT, t.RING):
            problem.require(END, ops[-1])
        position = problem.solve()
        # A unit holds fewer requests than a group may make, so no answer may wait behind a barrier.
        while stranded := _across_barriers(edges, position):
            for response, depart in stranded:
                problem.require(response, depart, 1)
            position = problem.solve()
        depths = [0] * (position[END] + 1)
        for edge in edges:
            phase = position[edge.second]
            depths[phase] = max(depths[phase], edge.buffered)
        return list(zip(_grouped(ops, position), depths, strict=True))

    def _operands(self, op: Op) -> Live:
        """What an operation reads in its own stage."""
        return (
            self._carried([*op.args, op.mask])
            if op.code in (t.REPEAT, t.RING)
            else self._inputs[op]
        )

    def _cut_block(self, ops: list[Op], live: Live) -> tuple[list[Stage], Live]:
        problem = self._problem(ops, live, self._operands)
        for k, (first, last, _, importance) in enumerate(problem.recurrences):
            if (
                isinstance(first, Op)
                and first.code is t.ACQUIRE
                and isinstance(first.args[0], Const)
            ):
                problem.recurrences[k] = first, last, first.args[0].raw, importance
        for edge in self._edges_within(ops):
            problem.require(edge.first, edge.second, edge.stages)
            if edge.second.code is t.RAM_DATA:
                problem.require(edge.second, edge.first, -1)
        for op in ops:
            if op.code in (t.RESPONSE, t.DEPART) and not self._waits_within(op, ops):
                problem.require(op, START)
            if op.code in (t.REPEAT, t.RING):
                problem.require(END, op)
        self._isolate_writes(problem, ops)
        _align_banked_writes(problem, ops)
        limit_chains(
            problem, {op: self._operands(op) for op in ops}, live, self._delays, self._contended
        )
        position = problem.solve()
        stages = [Stage(group) for group in _grouped(ops, position)]
        for stage in reversed(stages):
            live = dict(live)
            for op in reversed(stage.ops):
                if op.code not in (t.REPEAT, t.RING):
                    for result in op.results:
                        live.pop(result, None)
                live.update(self._operands(op))
                if op.code is t.SPREAD:
                    self.unit, _ = self.cut(op.regions[0], {})
            stage.inputs = list(live)
        return stages, live

    def _isolate_writes(self, problem: Problem, ops: list[Op]) -> None:
        """Many RAMs span the chip, so their writes keep out of the stages of the gates around."""
        writes = {op for op in ops if op.code is t.RAM_WRITE}
        if len({op.attr for op in writes}) > _FEW_RAMS:
            for op in filter(writes.__contains__, ops):
                problem.require(START, op, 1)
            for edge in self._edges_within(ops):
                if edge.first in writes and edge.second.code is t.ARRIVE:
                    problem.require(edge.first, edge.second, 1)

    def _waits_within(self, op: Op, ops: list[Op]) -> bool:
        return any(
            not self._inputs[op].keys().isdisjoint(other.results) for other in ops if op.args
        )


def _align_banked_writes(problem: Problem, ops: list[Op]) -> None:
    """Banks keep the stores of one token apart. In different stages, they would meet others'."""
    latest: dict[t.Ram, Op] = {}
    for op in ops:
        if op.code is t.RAM_WRITE and op.attr.banked:
            if earlier := latest.get(op.attr):
                problem.recurrences += [(earlier, op, 0, 1), (op, earlier, 0, 1)]
            latest[op.attr] = op


def _across_barriers(edges: list[t.Edge], position: dict[Hashable, int]) -> list[tuple[Op, Op]]:
    """Each RESPONSE, with a DEPART whose queue lies between it and its REQUEST."""
    queued = [edge for edge in edges if edge.buffered]
    departs = [edge.second for edge in queued if edge.second.code is t.DEPART]
    return [
        (edge.second, depart)
        for edge in queued
        for depart in departs
        if edge.second.code is t.RESPONSE
        and position[edge.first] < position[depart] <= position[edge.second]
    ]


def _importance(start: Op) -> int:
    """How much a cycle more in the recurrence that begins here would cost."""
    if start.code is t.TAKE:
        return 16 if start.mask == TRUE else 4
    return 8 if start.attr.reason and isinstance(start.args[0], Const) else 1


def _grouped(ops: Iterable[Op], position: dict[Hashable, int]) -> list[list[Op]]:
    groups: list[list[Op]] = [[] for _ in range(position[END] + 1)]
    for op in ops:
        groups[position[op]].append(op)
    return groups
