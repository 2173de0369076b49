"""Decides how each loop is built: in order, or as a ring that interleaves work-items."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from hlsgen.errors import CompileError
from hlsgen.ir import TRUE, Op, Program, Region, Space, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, count_barriers, count_uses, written_arrays
from hlsgen.options import Options
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.limits import MAX_RIVALS
from hlsgen.passes.reach import reachable
from hlsgen.passes.recurrences import Recurrences, positions
from hlsgen.passes.rewriter import LOOPS, Loop
from hlsgen.schedule.delays import Delays


@dataclass
class Style:
    recurrences: Recurrences
    slow: int  # the carried values whose update takes more than a cycle, as a bit mask
    waits: int  # of those, the ones whose update waits for memory or for an inner loop
    holds_barrier: bool
    interleaves: str = ""  # why, if it does


class LoopStyles:
    def __init__(
        self, program: Program, options: Options, aliasing: Aliasing, served: set[Op]
    ) -> None:
        self._program, self._options = program, options
        self.aliasing, self._served = aliasing, served
        self.written = written_arrays(program)
        self._delays = Delays(options, aliasing.facts)
        self.used = count_uses(program)
        self.loop_of: dict[Value, Op] = {}  # for each counter and carried value
        for op in program.body.walk():
            self.loop_of.update((value, op) for region in op.regions for value in region.args)
        self.varying = self._find_varying()
        self.classes = self._classify()
        self.styles: dict[Op, Style] = {}
        self._decide(program.body)

    def _classify(self) -> dict[Op, Hashable]:
        """For each access to a written array. Those of different classes need no order."""
        body = self._program.body
        accesses = [
            op for op in body.walk() if op.code in ACCESSES and array_of(op) in self.written
        ]
        inner = (self.aliasing.inner_values(op) for op in body.ops if op.code in LOOPS)
        classes = self.aliasing.classes(accesses, set().union(*inner))
        counts: Counter[Hashable] = Counter()
        for op, own in classes.items():
            counts[own] += 1
            if counts[own] > MAX_RIVALS:
                raise CompileError(
                    f"`{array_of(op).name}` has over {MAX_RIVALS:,} accesses to put in order",
                    op.span,
                    "unroll less, or use several arrays",
                )
        return classes

    def _find_varying(self) -> set[Value]:
        """What may differ between the active lanes."""
        users: dict[Value, list[Value]] = defaultdict(list)
        origins: list[Value] = []
        for op in self._program.body.walk():
            if op.code in LOOPS:
                loop = Loop(op)
                for value in loop.range:
                    users[value].append(loop.body.args[0])
                for carried, result, sources in loop.recurrent():
                    # Lanes leave at different times, and each keeps its own last value.
                    origins += [carried, result] if result in self.used else []
                    for source in sources:
                        users[source].append(carried)
            elif self._makes_lanes_differ(op):
                origins += op.results
            else:
                for arg in op.args:
                    users[arg] += op.results
        return reachable(origins, users) if self._options.simd > 1 else set()

    def _makes_lanes_differ(self, op: Op) -> bool:
        if op.code in (oc.GLOBAL_ID, oc.LOCAL_ID):
            return bool(op.attr == self._options.lane_dimension)
        if op.code is oc.LOAD:
            return op.attr.space is Space.PRIVATE
        return op.code in (
            oc.ATOMIC,
            oc.SUB_GROUP_LOCAL_ID,
            oc.SUB_GROUP_SCAN,
            oc.SUB_GROUP_SHUFFLE,
        )

    def _decide(self, region: Region) -> None:
        for op in region.ops:
            if op.code in LOOPS:
                loop = Loop(op)
                self._decide(loop.body)
                recurrences = Recurrences(loop)
                barrier = count_barriers(loop.body) > 0
                style = Style(recurrences, *self._slow_values(loop, recurrences), barrier)
                self.styles[op] = style
                if not self._program.is_task:
                    style.interleaves = self._reason_to_interleave(loop, style)

    def passes_through(self, outer: Loop, position: int) -> bool:
        """Whether a carried value only goes into an in-order inner loop, and comes back out."""
        inner = self.aliasing.facts.definition.get(outer.following[position])
        if inner is None or inner not in self.styles or inner not in outer.body.ops:
            return False
        own = inner.results.index(outer.following[position])
        return (
            not self.styles[inner].interleaves
            and Loop(inner).initial[own] is outer.carried[position]
        )

    def _slow_values(self, loop: Loop, recurrences: Recurrences) -> tuple[int, int]:
        # The first iteration's select and the exit's select are on every such path.
        budget = self._delays.budget - 2 * self._delays.family.lut
        arrival: dict[Value, float] = defaultdict(float)
        for op, inputs in recurrences.inputs.items():
            if any(map(recurrences.cycles, op.results)):
                on_chip = op.code is oc.LOAD and op.attr.space is not Space.GLOBAL
                own = (
                    self._delays(op)
                    if op.code.pure
                    else self._delays.budget
                    if on_chip
                    else math.inf
                )
                cycles = recurrences.cycles
                start = max(
                    (
                        arrival[x]
                        for x in inputs
                        if cycles(x) & cycles(op.results[0]) or not op.code.pure
                    ),
                    default=0,
                )
                arrival.update(dict.fromkeys(op.results, start + own))
        slow = waits = 0
        for k, following in enumerate(loop.following):
            if self.passes_through(loop, k) and not self._feeds_its_loop(loop, k, recurrences):
                continue
            slow |= (arrival[following] > budget) << k
            waits |= (arrival[following] == math.inf) << k
        return slow, waits

    def _feeds_its_loop(self, loop: Loop, position: int, recurrences: Recurrences) -> bool:
        """Whether an inner loop needs an outer carried value for more than its own start."""
        inner = self.aliasing.facts.definition[loop.following[position]]
        inputs = list(recurrences.inputs[inner])
        inputs.remove(loop.carried[position])
        return any(recurrences.sources[value] >> position & 1 for value in inputs)

    def _reason_to_interleave(self, loop: Loop, style: Style) -> str:
        if style.holds_barrier:
            return "it holds a barrier"
        if loop.more != TRUE or loop.counter is None:
            return "its exit depends on its data"
        if loop.range[2] in self.varying:
            return "its step differs between lanes"
        if style.slow:
            name = loop.carried[positions(style.slow)[0]].name
            return f"the update of `{name or 'a value'}` takes more than a cycle"
        ops = list(loop.body.walk())
        reorders = any(self.styles[op].interleaves for op in ops if op.code in LOOPS)
        accesses = [op for op in ops if op in self.classes]
        rivals: dict[Hashable, list[Op]] = defaultdict(list)
        for op in accesses:
            if reorders or array_of(op).space is not Space.PRIVATE:
                rivals[self.classes[op]].append(op)
        for writer in (op for op in accesses if op.code is not oc.LOAD):
            array = array_of(writer)
            for other in rivals[self.classes[writer]]:
                if other is writer and not reorders:
                    continue
                if self.carries(loop.op, writer, other) or self.carries(loop.op, other, writer):
                    return f"its iterations may touch the same element of `{array.name}`"
        return ""

    def carries(self, loop: Op, older: Op, younger: Op) -> int | None:
        """The fewest iterations of `loop` after which `younger` must see `older` done."""
        if younger in self._served and younger in loop.regions[0].ops:
            return None
        distance = self.aliasing.distance(loop, older, younger)
        return distance.least if distance else None

    def is_served(self, load: Op) -> bool:
        return load in self._served
