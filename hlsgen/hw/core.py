"""Everything that a run starts afresh: the pipelines and their memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from amaranth import C, Cat, Module, Mux, Signal
from amaranth import Value as Wire
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from hlsgen.hw.axi import axi_signature
from hlsgen.hw.dealer import Dealer
from hlsgen.hw.memory_system import MemorySystem
from hlsgen.hw.pipeline import Pipeline
from hlsgen.hw.shared_path import LaneLibrary
from hlsgen.hw.signals import pieces
from hlsgen.schedule.interface import BUS_ERROR
from hlsgen.schedule.plan import Plan
from hlsgen.schedule.watching import BUS_EVENTS, Counter


class Core(wiring.Component):
    """Runs the kernel once after each reset. `fault` is stable from when `finished` rises."""

    m_axi: Any
    finished: Signal
    fault: Signal
    moving: Signal

    def __init__(
        self, plan: Plan, settings: Mapping[str, Wire], idle: Wire, library: LaneLibrary | None
    ) -> None:
        self._plan, self._settings, self._idle, self._library = plan, settings, idle, library
        interface, probes = plan.interface, plan.probes
        # Only with `profile`: each counter's event, and the first unit's `fire`, then its `valid`.
        counters = probes.counters if probes else []
        self.events = {c: Signal(c.step, name=f"{c.name}_event") for c in counters}
        self.activity = Signal(interface.activity_bits, name="stage_activity")
        super().__init__(
            {
                "m_axi": Out(axi_signature(interface.bus_width, interface.id_width)),
                "finished": Out(1),
                "fault": Out(range(len(interface.faults) + 1)),
                "moving": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, plan = Module(), self._plan
        lines = [plan.main] + [plan.unit] * (plan.options.compute_units if plan.unit else 0)
        m.submodules.memory = memory = MemorySystem(plan, lines, self._settings)
        wiring.connect(m, memory.m_axi, wiring.flipped(self.m_axi))
        main, *units = pipelines = [
            Pipeline(plan, stages, self._settings, endpoints, self._idle, self._library, events)
            for stages, endpoints, events in zip(
                lines, memory.endpoints, self._share_events(len(lines)), strict=True
            )
        ]
        if plan.probes:
            flow = (units or pipelines)[0].flow
            m.d.comb += self.activity.eq(Cat(flow.fire, flow.valid))
            for counter, event in self.events.items():
                if counter.event in BUS_EVENTS:
                    m.d.sync += event.eq(memory.event(counter))
        m.submodules.pipeline = main
        m.d.comb += self.moving.eq(Cat(each.moving for each in pipelines).any())

        # The one token starts when the values that are fixed for the launch have settled.
        started = _delayed(m, C(1), plan.settling_cycles, "started")
        m.d.comb += main.i.valid.eq(started & ~_delayed(m, started, 1, "launched"))
        dispatched = Signal()
        m.d.sync += dispatched.eq(dispatched | main.done)
        drained: Wire = dispatched
        if units:
            m.submodules.dealer = dealer = Dealer(len(main.deal.payload), len(units))
            wiring.connect(m, main.deal, dealer.i)
            for k, unit in enumerate(units):
                m.submodules[f"unit_{k}"] = unit
                wiring.connect(m, dealer.o[k], unit.i)
            m.d.comb += dealer.done.eq(Cat(unit.done for unit in units))
            drained = _delayed(m, dispatched, 2, "dealt") & dealer.idle
        m.d.sync += memory.flush.eq(drained)

        failing = Signal(len(main.faults))
        failures = memory.error << BUS_ERROR
        for pipeline in pipelines:
            failures |= pipeline.faults
        m.d.sync += [failing.eq(failures), memory.abort.eq(memory.abort | failing.any())]
        with m.If(~memory.abort):
            m.d.sync += self.fault.eq(_lowest(failing))
        # Either way, a fault of the very last token or write has time to arrive.
        ended = _delayed(m, memory.flushed, 2, "flushed") & ~failing.any() & ~memory.abort
        m.d.sync += self.finished.eq(
            ended | (_delayed(m, memory.abort, 2, "aborted") & memory.quiet)
        )
        return m

    def _share_events(self, lines: int) -> list[dict[Counter, Wire]]:
        """The part of each event that each pipeline drives. One that only deals has none."""
        units = max(lines - 1, 1)
        parts = {
            counter: pieces(event, len(event) // units)
            for counter, event in self.events.items()
            if counter.event not in BUS_EVENTS
        }
        shares = [{counter: each[k] for counter, each in parts.items()} for k in range(units)]
        return [{}] * (lines - units) + shares


def _delayed(m: Module, level: Wire, cycles: int, name: str) -> Wire:
    chain = Signal(cycles + 1, name=name)
    if cycles:
        m.d.sync += chain.eq(Cat(level, chain))
    return chain[cycles - 1] if cycles else level


def _lowest(bits: Wire, first: int = 0) -> Wire:
    """The position of the lowest bit that is set; `first` if none is."""
    if len(bits) == 1:
        return C(first)
    half = len(bits) // 2
    upper = bits[half:].any() & ~bits[:half].any()
    return Mux(upper, _lowest(bits[half:], first + half), _lowest(bits[:half], first))
