"""The module that a design is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from amaranth import Module, ResetInserter, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hlsgen.garbage import uncollected
from hlsgen.hw.axi import axi_lite_signature, axi_signature
from hlsgen.hw.control import Control
from hlsgen.hw.core import Core
from hlsgen.hw.lane import Lane
from hlsgen.hw.shared_path import LaneLibrary
from hlsgen.hw.tallies import add_tallies
from hlsgen.hw.verilog import convert
from hlsgen.schedule.plan import Plan, Stage


class Top(wiring.Component):
    """The registers, and a core that is held in reset between runs."""

    s_axil: Any
    m_axi: Any
    irq: Signal

    def __init__(self, plan: Plan, library: LaneLibrary | None = None) -> None:
        self._plan, self._library = plan, library
        bus = axi_signature(plan.interface.bus_width, plan.interface.id_width)
        super().__init__({"s_axil": In(axi_lite_signature()), "m_axi": Out(bus), "irq": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.control = control = Control(self._plan.interface)
        idle = Signal()
        core = Core(self._plan, control.settings, idle, self._library)
        m.submodules.core = ResetInserter(idle)(core)
        wiring.connect(m, wiring.flipped(self.s_axil), control.s_axil)
        wiring.connect(m, core.m_axi, wiring.flipped(self.m_axi))
        moving = Signal()  # for a test bench: tells a long computation from a hang
        m.d.comb += [
            idle.eq(~control.running | ResetSignal()),
            self.irq.eq(control.irq),
            control.finished.eq(core.finished),
            control.fault.eq(core.fault),
            moving.eq(core.moving),
        ]
        if core.events:
            activity = Signal.like(core.activity, name="activity")  # for a test bench's timeline
            words = add_tallies(m, core.events, control.running)
            m.d.comb += activity.eq(core.activity)
            m.d.comb += [count.eq(word) for count, word in zip(control.counts, words, strict=True)]
        return m


@uncollected()
def generate(plan: Plan) -> str:
    """The design's Verilog. Each kind of lane is converted once."""
    name = plan.interface.name
    lanes: dict[int, tuple[Lane, str]] = {}

    def library(stages: list[Stage], make: Callable[[], Lane]) -> tuple[Lane, str]:
        if id(stages) not in lanes:
            lanes[id(stages)] = make(), f"{name}__{'lane' if stages is plan.main else 'unit_lane'}"
        return lanes[id(stages)]

    text = convert(Top(plan, library), name)
    return text + "".join(convert(lane, module) for lane, module in lanes.values())
