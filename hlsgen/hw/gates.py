"""What the operations of a pipeline wait for, and what they set off as a token leaves."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping

from amaranth import C, Cat, Signal
from amaranth import Value as Wire
from amaranth.lib import stream

from hlsgen.hw.counters import track
from hlsgen.hw.fifo import Fifo
from hlsgen.hw.flow import Flow
from hlsgen.hw.requests import Endpoint, connect_request, connect_response
from hlsgen.hw.shared_path import SharedPath
from hlsgen.hw.signals import shallow
from hlsgen.ir import TRUE, Const, Op
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.depths import GROUPS_AT_BARRIER
from hlsgen.schedule.stalls import spans


class Gates:
    """Fills in `flow.blocks`, and drives the `deal` and the `faults` of a `Pipeline`."""

    def __init__(
        self,
        path: SharedPath,
        flow: Flow,
        endpoints: Mapping[t.Port, Endpoint],
        deal: stream.Interface,
        faults: Signal,
    ) -> None:
        self._m, self._path, self._stages = path.m, path, path.stages
        self._valid, self._fire, self._blocks = flow.valid, flow.fire, flow.blocks
        self._heads, self._endpoints = flow.heads, endpoints
        self._deal, self._faults = deal, faults

    def build(self) -> None:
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
        faults: list[Wire] = [C(0)] * len(self._faults)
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
        m.d.sync += self._faults.eq(Cat(faults))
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
                self._deal.valid.eq(fire),
                self._deal.payload.eq(path.pack(path.plan.unit[0].inputs, k)),
            ]
            self._blocks[k][op] = ~self._deal.ready
        elif op.code is t.STOP:
            first = next(at for at in self._heads if self._stages[at].head is op.attr)
            run_ahead = op.attr.attr  # the loop's ACQUIRE
            exits, was_last = path.read(op.mask, k), path.read(op.args[0], k)
            self._heads[first].stop_when(
                self._fire[first], fire, exits, was_last, run_ahead.attr.most
            )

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
