"""A line of stages: which hold a token, which may move, and what they wait for.

The stages between two queues form a segment. A gate that blocks stops the stages before it in its
segment, and those after it move on.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from amaranth import C, Cat, Module, Signal
from amaranth import Value as Wire
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.chains import shallow
from hlsgen.hw.counters import track
from hlsgen.hw.events import Events
from hlsgen.hw.fifo import Fifo
from hlsgen.hw.flow import Flow
from hlsgen.hw.loop_head import LoopHead
from hlsgen.hw.requests import Endpoint, connect_request, connect_response
from hlsgen.hw.ring import Ring
from hlsgen.hw.shared_path import LaneLibrary, SharedPath
from hlsgen.ir import TRUE, Const, Op
from hlsgen.schedule import token_ops as t
from hlsgen.schedule import watching
from hlsgen.schedule.depths import GROUPS_AT_BARRIER
from hlsgen.schedule.plan import Circuit, Plan, Stage
from hlsgen.schedule.stalls import SKID, spans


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
        self._plan, self._stages, self._endpoints = plan, stages, endpoints
        self._path = SharedPath(self._m, plan, stages, settings, idle)
        self._library, self._events = library, events
        self.flow = flow = Flow.of(len(stages))
        self._valid, self._fire, self._blocks = flow.valid, flow.fire, flow.blocks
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
        self._heads = {
            s.head: (k, LoopHead(m, path, s.head, k)) for k, s in enumerate(self._stages) if s.head
        }
        self._rings: dict[Circuit, Ring] = {}
        self._add_gates()
        ready: Wire = C(1)
        following = self.done
        for k in reversed(range(count)):
            ready, following = self._add_stage(k, ready, following)
        watched = (k for k, stage in enumerate(self._stages) if stage.is_decoupled or stage.head)
        m.d.comb += self.moving.eq(Cat(self._fire[k] for k in watched).any())
        if self._events:
            events = Events(m, path, self.flow, self._endpoints)
            m.d.comb += [event.eq(events.of(counter)) for counter, event in self._events.items()]
        path.build()
        path.add_lanes(self._library)
        return m

    def _named(self, name: str, value: Wire) -> Signal:
        signal = Signal(name=name)
        self._m.d.comb += signal.eq(value)
        return signal

    def _add_stage(self, k: int, ready: Wire, following: Signal) -> tuple[Wire, Signal]:
        """Takes whether the next stage is ready and its input valid; gives the same of this one."""
        m, path, stage, valid = self._m, self._path, self._stages[k], self._valid[k]
        offered: Wire = valid
        free = self.flow.ready[k] = ready
        if self._blocks[k]:
            blocked = self._named(f"s{k}_blocked", Cat(self._blocks[k].values()).any())
            offered, free = valid & ~blocked, ready & ~(valid & blocked)
        if stage.head:
            head = self.flow.heads[k] = self._heads[stage.head][1]
            head.count(valid, free)
            free = free & (head.last | ~valid)
        free = free if free is ready else self._named(f"s{k}_free", free)
        path.controls["free", k], path.controls["fire", k] = free, self._fire[k]
        kept = Cat(offered, *(path.read(value, k) for value in stage.keeps)).all()
        m.d.comb += [self._fire[k].eq(offered & ready), following.eq(kept)]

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

    def _add_gates(self) -> None:
        m, path = self._m, self._path
        ends = {
            op.attr: op
            for stage in self._stages
            for op in stage.ops
            if op.code in (t.PUT, t.RELEASE)
        }
        for op, first, last in spans(self._stages):
            acts = self._acts(op, first), self._acts(ends[op.attr], last)
            if op.code is t.ACQUIRE:
                self._limit(op, first, *acts)
            elif last > first:
                away = Signal(name=f"s{first}_away")
                m.d.sync += away.eq((away | acts[0]) & ~acts[1])
                self._blocks[first][op] = away & path.read(op.mask, first)
        barriers: dict[t.Barrier, Fifo] = {}
        writes: dict[t.Ram, list[tuple[int, Op]]] = defaultdict(list)
        faults: list[Wire] = [C(0)] * len(self.faults)
        checks: Counter[int] = Counter()
        for k, stage in enumerate(self._stages):
            for op in stage.ops:
                if op.code is t.RAM_WRITE:
                    writes[op.attr].append((k, op))
                elif op.code is t.FAULT:
                    checks[op.attr] += 1
                    failed = faults[op.attr] | self._acts(op, k)
                    faults[op.attr] = shallow(m, failed, checks[op.attr])
                elif op.code in (t.ARRIVE, t.DEPART):
                    self._barrier(op, k, barriers)
                else:
                    self._add_gate(op, k)
        m.d.sync += self.faults.eq(Cat(faults))
        # Other gates of a stage may mean that the operands are not there yet.
        gates: list[Wire] = [Cat(blocks.values()) for blocks in self._blocks]
        for sites in writes.values():
            self._share_port(sites, gates)

    def _acts(self, op: Op, k: int) -> Wire:
        return self._fire[k] if op.mask == TRUE else self._fire[k] & self._path.read(op.mask, k)

    def _add_gate(self, op: Op, k: int) -> None:
        m, path, fire = self._m, self._path, self._fire[k]
        if op.code is t.REQUEST:
            request = self._endpoints[op.attr].request
            connect_request(path, op, k, request)
            m.d.comb += request.valid.eq(fire)
            self._blocks[k][op] = ~request.ready
        elif op.code is t.RESPONSE:
            response = self._endpoints[op.attr].response
            connect_response(path, op, k, response)
            m.d.comb += response.ready.eq(fire)
            self._blocks[k][op] = ~response.valid
        elif op.code is t.SPREAD:
            m.d.comb += [
                self.deal.valid.eq(fire),
                self.deal.payload.eq(path.pack(self._plan.unit[0].inputs, k)),
            ]
            self._blocks[k][op] = ~self.deal.ready
        elif op.code is t.STOP:
            first, head = self._heads[op.attr]
            exits, was_last = path.read(op.mask, k), path.read(op.args[0], k)
            head.stop_when(self._fire[first], fire, exits, was_last, op.attr.attr.attr.most)

    def _limit(self, op: Op, k: int, enters: Wire, leaves: Wire) -> None:
        allowed, most = op.args[0], op.attr.most
        if isinstance(allowed, Const):
            # Counted up from below zero, so that the sign says whether there is room.
            count = Signal(range(-most, 1), init=-most, name=f"s{k}_in_flight")
            full = ~count[-1]
        else:
            count = Signal(range(most + 1), name=f"s{k}_in_flight")
            full = count > self._path.read(allowed, k)
        track(self._m, count, enters, leaves)
        self._blocks[k][op] = full

    def _barrier(self, op: Op, k: int, barriers: dict[t.Barrier, Fifo]) -> None:
        m, path = self._m, self._path
        if op.code is t.ARRIVE:
            m.submodules[f"s{k}_barrier_{len(barriers)}"] = barriers[op.attr] = groups = Fifo(
                1, GROUPS_AT_BARRIER
            )
            m.d.comb += [
                groups.i.valid.eq(self._acts(op, k)),
                groups.i.payload.eq(path.read(op.args[0], k)),
            ]
            self._blocks[k][op] = ~groups.i.ready
        else:
            groups = barriers[op.attr]
            m.d.comb += groups.o.ready.eq(self._fire[k] & path.read(op.args[0], k))
            path.define(op.result, k, groups.o.payload)
            self._blocks[k][op] = ~groups.o.valid

    def _share_port(self, sites: list[tuple[int, Op]], gates: list[Wire]) -> None:
        """Of the stores to one RAM, the oldest token's go first, and those in program order."""
        m, path = self._m, self._path
        taken: Wire | None = None
        for links, (k, op) in enumerate(sorted(sites, key=lambda site: -site[0])):
            allowed = Signal(name=f"s{k}_writes")
            path.controls["write", op] = allowed
            present = self._valid[k] & ~gates[k].any()
            if len(sites) == 1:
                m.d.comb += allowed.eq(present)
                return
            written = Signal(name=f"s{k}_written")
            wants = Cat(path.read_lanes(op.mask, k, 1)).any() & ~written
            m.d.sync += written.eq((written | allowed) & ~self._fire[k])
            m.d.comb += allowed.eq(present & wants if taken is None else present & wants & ~taken)
            if taken is not None:
                self._blocks[k][op] = wants & taken
            taken = allowed if taken is None else shallow(m, taken | allowed, links)
