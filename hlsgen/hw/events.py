"""The events in one pipeline that the profiler counts. Nothing here drives the pipeline."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from operator import and_

from amaranth import C, Cat, Module, Signal
from amaranth import Value as Wire

from hlsgen.hw.counters import track
from hlsgen.hw.flow import Flow
from hlsgen.hw.requests import Endpoint
from hlsgen.hw.shared_path import SharedPath
from hlsgen.ir import Op
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.stalls import spans
from hlsgen.schedule.watching import Counter, Event

_PATIENT = (t.RESPONSE, t.DEPART)  # every token waits at these


class Events:
    """An event is as many bits as it adds to its counter. It shows a cycle late.

    Only registers load the signals of the pipeline, so counting hardly slows the clock.
    """

    def __init__(
        self, m: Module, path: SharedPath, flow: Flow, endpoints: Mapping[t.Port, Endpoint]
    ) -> None:
        self._m, self._path, self._flow, self._endpoints = m, path, flow, endpoints
        self._seen: dict[int, tuple[Wire, Signal]] = {}
        self._inside = {k: self._count_inside(k) for k in flow.rings}
        self._busy: dict[int, Wire] = {}

    def _late(self, wire: Wire) -> Signal:
        if id(wire) not in self._seen:
            self._seen[id(wire)] = wire, Signal(len(wire), name="seen")
            self._m.d.sync += self._seen[id(wire)][1].eq(wire)
        return self._seen[id(wire)][1]

    def _count_inside(self, k: int) -> Wire:
        """Whether a ring holds any token."""
        ring = self._flow.rings[k]
        count = Signal(range(-1, ring.slots + 1), init=-1, name=f"s{k}_circling")
        entered, left = (port.valid & port.ready for port in (ring.enter, ring.leave))
        track(self._m, count, self._late(entered), self._late(left))
        return ~count[-1]

    def of(self, counter: Counter) -> Wire:
        flow, late, event, k = self._flow, self._late, counter.event, counter.stage
        fire = late(flow.fire[k])
        if event is Event.TOKENS:
            return fire
        if event is Event.ENTRIES:
            if k in flow.heads:
                return fire & late(flow.heads[k].last)
            return late(flow.rings[k].enter.valid & flow.rings[k].enter.ready)
        if event in (Event.LANES, Event.ELEMENTS):
            lanes = self._elements(counter) if counter.gates else self._lanes(counter)
            return late(lanes) & fire.replicate(len(lanes))
        if event is Event.IDLE:
            return self._ring_is_idle(k) & ~self._is_busy(k) & ~self._work_after(counter)
        if counter.gates[0].code is t.RAM_WRITE:  # one for each bank
            stages = range(k, counter.last + 1)
            return Cat(self._blocks(gate, at) for gate in counter.gates for at in stages).any()
        waits = self._blocks(counter.gates[0], k)
        if event is Event.LIMITS:
            return waits & ~self._work_after(counter)
        if len(counter.gates) == 1:
            return waits
        # A unit that has an answer ready is not at fault.
        response = self._endpoints[counter.gates[0].attr].response
        waits &= ~late(response.valid)
        answer_is_late = self._blocks(counter.gates[1], counter.last)
        if event is Event.HOLDS:
            answer_is_late &= late(flow.valid[counter.last - 1]) & ~late(
                flow.ready[counter.last - 1]
            )
        return waits | answer_is_late

    def _lanes(self, counter: Counter) -> Wire:
        simd = self._path.plan.options.simd
        masks = (Cat(self._path.read_lanes(mask, counter.stage, simd)) for mask in counter.masks)
        return reduce(and_, masks, C((1 << simd) - 1, simd))

    def _elements(self, counter: Counter) -> Wire:
        request = counter.gates[0]
        port, operands = request.attr, request.args[1:]
        masks = operands[:: len(operands) // len(port.offsets)]
        return Cat(self._path.read_lanes(mask, counter.stage, port.lanes) for mask in masks)

    def _holds(self, gate: Op, k: int) -> Wire:
        blocks = self._flow.blocks[k]
        return (
            self._late(self._flow.valid[k]) & self._late(blocks[gate]) if gate in blocks else C(0)
        )

    def _blocks(self, gate: Op, k: int) -> Wire:
        return self._holds(gate, k) & self._late(self._flow.ready[k])

    def _work_after(self, counter: Counter) -> Wire:
        """Whether any of a counter's later stages is busy, or begins a ring that holds tokens."""
        later = range(counter.stage + 1, counter.last + 1)
        return Cat(self._is_busy(k) | self._inside.get(k, 0) for k in later).any()

    def _is_busy(self, k: int) -> Wire:
        """Whether a stage iterates or is held up, other than by the usual wait for an answer."""
        flow, late = self._flow, self._late
        if k not in self._busy:
            causes = [self._holds(gate, k) for gate in flow.blocks[k] if gate.code not in _PATIENT]
            causes.append(late(flow.valid[k]) & ~late(flow.ready[k]))
            if k in flow.heads:
                causes.append(late(flow.valid[k]) & ~late(flow.heads[k].last))
            self._busy[k] = Cat(causes).any()
        return self._busy[k]

    def _ring_is_idle(self, k: int) -> Wire:
        """It holds tokens but starts none, and no new one is on its way or can get in."""
        flow, late, ring = self._flow, self._late, self._flow.rings[k]
        around: dict[int, list[Op]] = {}
        for gate, first, last in spans(self._path.stages):
            if first < k <= last:
                around.setdefault(first, []).append(gate)
        supply: Wire = C(0)
        entered: list[int] = []
        for before, stage in enumerate(self._path.stages[:k]):
            if stage.enters:  # a ring around this one also holds this one's own tokens
                entered.append(before)
                supply = C(0)
            elif stage.leaves:
                supply = self._inside[entered.pop()]
            shut = Cat(self._holds(gate, before) for gate in around.get(before, ())).any()
            supply = (supply | late(flow.valid[before])) & ~shut
        full = late(flow.valid[k - 1]) & ~late(flow.ready[k - 1])
        backed_up = late(ring.leave.valid & ~ring.leave.ready)
        return self._inside[k] & ~late(flow.valid[k]) & (full | ~supply) & ~backed_up
