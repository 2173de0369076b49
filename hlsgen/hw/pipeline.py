"""A line of stages: which hold a token, and which may move.

The stages between two queues form a segment. A gate that blocks stops the stages before it in its
segment, and those after it move on.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from amaranth import C, Cat, Module, Signal
from amaranth import Value as Wire
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.events import Events
from hlsgen.hw.fifo import Fifo
from hlsgen.hw.flow import Flow
from hlsgen.hw.gates import Gates
from hlsgen.hw.loop_head import LoopHead
from hlsgen.hw.requests import Endpoint
from hlsgen.hw.ring import Ring
from hlsgen.hw.shared_path import LaneLibrary, SharedPath
from hlsgen.hw.signals import wire
from hlsgen.ir import TRUE
from hlsgen.schedule import token_ops as t
from hlsgen.schedule import watching
from hlsgen.schedule.plan import Circuit, Plan, Stage
from hlsgen.schedule.stalls import SKID


class Pipeline(wiring.Component):
    """Takes tokens at `i`. `done` is high as each one leaves the last stage.

    `deal` gives the tokens of a SPREAD. Bit n of `faults` is high for a cycle after check n fails.
    It drives the `events` of the profiler's counters.
    """

    i: stream.Interface
    deal: stream.Interface
    done: Signal
    faults: Signal
    moving: Signal

    def __init__(
        self,
        plan: Plan,
        stages: list[Stage],
        settings: Mapping[str, Wire],
        endpoints: Mapping[t.Port, Endpoint],
        idle: Wire,
        library: LaneLibrary | None,
        events: Mapping[watching.Counter, Wire],
    ) -> None:
        self._m = Module()
        self._stages, self._endpoints = stages, endpoints
        self._path = SharedPath(self._m, plan, stages, settings, idle)
        self._library, self._events = library, events
        self._rings: dict[Circuit, Ring] = {}
        self.flow = Flow.of(len(stages))
        super().__init__(
            {
                "i": In(stream.Signature(self._path.bits(stages[0].inputs))),
                "deal": Out(
                    stream.Signature(self._path.bits(plan.unit[0].inputs if plan.unit else ()))
                ),
                "done": Out(1),
                "faults": Out(len(plan.interface.faults) + 1),
                "moving": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, path, count = self._m, self._path, len(self._stages)
        for k, stage in enumerate(self._stages):
            if stage.head:
                self.flow.heads[k] = LoopHead(m, path, stage.head, k)
        Gates(path, self.flow, self._endpoints, self.deal, self.faults).build()
        ready: Wire = C(1)
        following = self.done
        for k in reversed(range(count)):
            ready, following = self._add_stage(k, ready, following)
        watched = (k for k, stage in enumerate(self._stages) if stage.is_decoupled or stage.head)
        m.d.comb += self.moving.eq(Cat(self.flow.fire[k] for k in watched).any())
        if self._events:
            events = Events(m, path, self.flow, self._endpoints)
            m.d.comb += [event.eq(events.of(counter)) for counter, event in self._events.items()]
        path.build()
        path.add_lanes(self._library)
        return m

    def _add_stage(self, k: int, ready: Wire, following: Signal) -> tuple[Wire, Signal]:
        """Takes whether the next stage is ready and its input valid; gives the same of this one."""
        m, path, stage = self._m, self._path, self._stages[k]
        valid, fire = self.flow.valid[k], self.flow.fire[k]
        offered: Wire = valid
        free = self.flow.ready[k] = ready
        if blocks := self.flow.blocks[k]:
            blocked = wire(m, Cat(blocks.values()).any(), f"s{k}_blocked")
            offered, free = valid & ~blocked, ready & ~(valid & blocked)
        if head := self.flow.heads.get(k):
            head.count(valid, free)
            free = free & (head.last | ~valid)
        free = free if free is ready else wire(m, free, f"s{k}_free")
        path.controls["free", k], path.controls["fire", k] = free, fire
        kept = Cat(offered, *(path.read(value, k) for value in stage.keeps)).all()
        m.d.comb += [fire.eq(offered & ready), following.eq(kept)]

        arriving = Signal(name=f"s{k}_arriving")
        if not stage.is_decoupled and k:
            with m.If(free):
                m.d.sync += valid.eq(arriving)
            return free, arriving
        room, source = self._queue(k, arriving)
        m.d.comb += [valid.eq(source.valid), source.ready.eq(free)]
        return room, arriving

    def _queue(self, k: int, arriving: Wire) -> tuple[Wire, Any]:
        """Builds what stands before stage `k`. Gives its `ready`, and the stream that it feeds."""
        m, path, stage = self._m, self._path, self._stages[k]
        if circuit := stage.enters or stage.leaves:
            return (self._enter if stage.enters else self._leave)(circuit, k, arriving)
        m.submodules[f"s{k}_queue"] = fifo = Fifo(path.bits(stage.inputs), stage.buffer or SKID)
        if k:
            m.d.comb += [
                fifo.i.valid.eq(arriving),
                fifo.i.payload.eq(path.pack(stage.inputs, k - 1)),
            ]
        else:
            wiring.connect(m, wiring.flipped(self.i), fifo.i)
        path.receive(stage.inputs, k, fifo.o.payload)
        return fifo.i.ready, fifo.o

    def _last_of_group(self, circuit: Circuit, k: int) -> Wire:
        return self._path.read(circuit.op.attr.group_last or TRUE, k)

    def _leave(self, circuit: Circuit, k: int, arriving: Wire) -> tuple[Wire, Any]:
        m, path, op = self._m, self._path, circuit.op
        body = op.regions[0]
        again, *following = body.yields[: 1 + len(body.args)]
        sizes = map(path.bits, ([*body.args, *circuit.invariant], op.results, circuit.bypass))
        ring = Ring(op.attr.slots, *sizes, new_first=op.attr.new_first)
        m.submodules[f"s{k}_ring"] = self._rings[circuit] = ring
        lap = ring.lap.payload
        m.d.comb += [
            ring.lap.valid.eq(arriving),
            lap.again.eq(path.read(again, k - 1)),
            lap.next.token.eq(
                Cat(path.pack_as(body.args, following, k - 1), path.pack(circuit.invariant, k - 1))
            ),
            lap.next.last.eq(self._last_of_group(circuit, k - 1)),
            lap.next.ticket.eq(path.read(circuit.ticket, k - 1)),
            lap.result.eq(path.pack_as(op.results, body.yields[1 + len(body.args) :], k - 1)),
        ]
        path.receive([*op.results, *circuit.bypass], k, ring.leave.payload)
        return C(1), ring.leave

    def _enter(self, circuit: Circuit, k: int, arriving: Wire) -> tuple[Wire, Any]:
        m, path, ring = self._m, self._path, self._rings[circuit]
        self.flow.rings[k] = ring
        carried, new = circuit.op.regions[0].args, ring.enter.payload
        m.d.comb += [
            ring.enter.valid.eq(arriving),
            new.token.eq(
                Cat(
                    path.pack_as(carried, circuit.op.args, k - 1),
                    path.pack(circuit.invariant, k - 1),
                )
            ),
            new.last.eq(self._last_of_group(circuit, k - 1)),
            new.bypass.eq(path.pack(circuit.bypass, k - 1)),
        ]
        path.receive([*carried, *circuit.invariant], k, ring.start.payload.token)
        path.receive([circuit.ticket], k, ring.start.payload.ticket)
        return ring.enter.ready, ring.start
