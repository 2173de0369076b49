"""A hand-made design that copies memory, and can be told to misbehave. It tests the testbench."""

import enum
import functools

import numpy as np
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.axi import axi_lite_signature, axi_signature
from hlsgen.hw.control import Control
from hlsgen.hw.verilog import convert
from hlsgen.runtime import Image
from hlsgen.schedule.interface import Interface, Setting

BEATS = 4
BURST_BYTES = BEATS * 4
SETTINGS = ("source", "target", "bursts", "delay", "think", "flaw")
INTERFACE = Interface("copier", 1, 32, 2, tuple(Setting(name, 32) for name in SETTINGS), ("bus",))


class Flaw(enum.IntEnum):
    NONE = 0
    DROPS_VALID = 1
    CHANGES_ADDRESS = 2
    CHANGES_DATA = 3
    EARLY_WLAST = 4
    NO_WLAST = 5
    FIXED_BURST = 6
    EARLY_DONE = 7
    ARVALID_WAITS = 8
    WVALID_WAITS_FOR_AWREADY = 9
    UNKNOWN_DATA = 10


class Copier(wiring.Component):
    """Requests burst n from cycle `think` + n * `delay`, and writes each beat as it comes."""

    s_axil: In(axi_lite_signature())
    m_axi: Out(axi_signature(32, 2))
    irq: Out(1)

    def elaborate(self, platform):
        m = Module()
        m.submodules.control = control = Control(INTERFACE)
        m.submodules.unread = unread = memory.Memory(shape=32, depth=2, init=[])
        never_read = unread.read_port()
        wiring.connect(m, wiring.flipped(self.s_axil), control.s_axil)
        source, target, bursts, delay, think, flaw = control.settings.values()
        bus = self.m_axi
        asked, announced, answered, clock, pause = (Signal(32) for _ in range(5))
        moving, failed, addressed = Signal(name="moving"), Signal(), Signal()

        def unless(kind, condition):
            return (flaw != kind) | condition

        def jitter(kind):
            return (flaw == kind) & clock[0]

        thinking = clock < think
        may_ask = unless(Flaw.ARVALID_WAITS, bus.arready) & ~jitter(Flaw.DROPS_VALID)
        may_write = unless(Flaw.WVALID_WAITS_FOR_AWREADY, addressed)
        m.d.comb += [
            self.irq.eq(control.irq),
            moving.eq(thinking),
            never_read.en.eq(0),
            bus.arvalid.eq(
                control.running & ~thinking & (pause == 0) & (asked != bursts) & may_ask
            ),
            bus.araddr.eq(source + asked * BURST_BYTES + jitter(Flaw.CHANGES_ADDRESS) * 4),
            bus.arburst.eq(flaw != Flaw.FIXED_BURST),
            bus.arid.eq(asked),
            bus.awvalid.eq(control.running & (announced != bursts)),
            bus.awaddr.eq(target + announced * BURST_BYTES),
            bus.awburst.eq(1),
            bus.awid.eq(announced),
            *(port.eq(BEATS - 1) for port in (bus.arlen, bus.awlen)),
            *(port.eq(2) for port in (bus.arsize, bus.awsize)),
            bus.wvalid.eq(bus.rvalid & may_write),
            bus.rready.eq(bus.wready & may_write),
            bus.wdata.eq(bus.rdata ^ jitter(Flaw.CHANGES_DATA)),
            bus.wstrb.eq(0b1111),
            bus.wlast.eq(Mux(flaw == Flaw.EARLY_WLAST, 1, bus.rlast & (flaw != Flaw.NO_WLAST))),
            bus.bready.eq(1),
            control.finished.eq(Mux(flaw == Flaw.EARLY_DONE, asked, answered) == bursts),
            control.fault.eq(failed),
        ]
        with m.If(flaw == Flaw.UNKNOWN_DATA):
            m.d.comb += bus.wdata.eq(never_read.data)

        m.d.sync += [clock.eq(clock + 1), pause.eq(pause - (pause != 0))]
        with m.If(bus.arvalid & bus.arready):
            m.d.sync += [asked.eq(asked + 1), pause.eq(Mux(delay, delay - 1, 0))]
        with m.If(bus.awvalid & bus.awready):
            m.d.sync += [announced.eq(announced + 1), addressed.eq(1)]
        with m.If(bus.bvalid):
            m.d.sync += answered.eq(answered + 1)
        wrong_answer = bus.bvalid & ((bus.bresp != 0) | (bus.bid != answered[:2]))
        with m.If(wrong_answer | bus.rvalid & (bus.rresp != 0)):
            m.d.sync += failed.eq(1)
        with m.If(~control.running):
            state = asked, announced, answered, clock, pause, failed, addressed
            m.d.sync += [signal.eq(0) for signal in state]
        return m


@functools.cache
def image():
    verilog = convert(Copier(), INTERFACE.name)
    return Image(INTERFACE, lambda: verilog)


def copy(device, contents, outputs=None, **settings):
    """Runs the copier on a memory of `contents`. Returns the memory, the cycles and the fault."""
    registers = INTERFACE.registers
    with device.connect(image(), len(contents), outputs or [range(len(contents))]) as link:
        link.write_memory(0, contents)
        for name in SETTINGS:
            link.write_register(registers[name], settings.get(name, 0))
        link.write_register(registers["control"], 1)
        assert link.wait(None)
        cycles, fault = (link.read_register(registers[name]) for name in ("cycles", "fault"))
        return link.read_memory(0, len(contents)), cycles, fault


def random_bytes(size):
    return np.random.default_rng(size).integers(0, 256, size, np.uint8)
