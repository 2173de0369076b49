import random

import cocotb
import pytest
from amaranth.hdl import Cat, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import Out
from bench import DONE, IDLE, START, parameters, pause_at_random, run, start
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster

from hlsgen.hw.control import REST_CYCLES, Control
from hlsgen.schedule.interface import Interface, Setting

ID = 0x9E3779B9


def interface_of(widths):
    settings = tuple(Setting(f"arg_{n}", bits) for n, bits in enumerate(widths))
    return Interface("dut", ID, 32, 1, settings, faults=("bus", "a", "b", "c", "d"))


class Exposed(wiring.Component):
    """The control block, with its settings on a port."""

    def __init__(self, widths):
        self.control = Control(interface_of(widths))
        super().__init__({**self.control.signature.members, "settings": Out(sum(widths) + 1)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.control = control = self.control
        wiring.connect(m, wiring.flipped(self.s_axil), control.s_axil)
        m.d.comb += [self.irq.eq(control.irq), self.running.eq(control.running)]
        m.d.comb += [control.finished.eq(self.finished), control.fault.eq(self.fault)]
        m.d.comb += self.settings.eq(Cat(control.settings.values()))
        return m


async def connect(dut, pause=0.4):
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
    rng = random.Random(1)
    pause_at_random(host, lambda: rng.random() < pause)
    await start(dut, dut.finished, dut.fault)
    return host


async def finish(dut, fault=0):
    dut.finished.value, dut.fault.value = 1, fault
    await RisingEdge(dut.clk)
    dut.finished.value, dut.fault.value = 0, 0


def record(dut):
    """The value of `running` in each cycle from now on, as a growing list of digits."""
    history = []

    async def watch():
        while True:
            await RisingEdge(dut.clk)
            history.append(str(dut.running.value))

    cocotb.start_soon(watch())
    return history


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def settings_bench(dut):
    widths = parameters()["widths"]
    offsets = interface_of(widths).registers
    end = 16 + sum(8 if bits > 32 else 4 for bits in widths)
    host, rng, model = await connect(dut), random.Random(2), bytearray(end)

    async def poll_id():
        for _ in range(60):
            assert await host.read_dword(4) == ID

    reader = cocotb.start_soon(poll_id())
    for _ in range(60 if widths else 0):
        address = rng.randrange(16, end)
        data = rng.randbytes(rng.randint(1, min(6, end - address)))
        await host.write(0x4000_0000 + address, data)
        model[address : address + len(data)] = data
    for unmapped in (end, end + 4, 0x100, 0x810, 0xFFC):
        await host.write_dword(unmapped, 0xFFFF_FFFF)
        assert await host.read_dword(unmapped) == 0
    for read_only in (4, 8, 12):
        await host.write_dword(read_only, 0xFFFF_FFFF)
    await reader

    assert await host.read_dwords(0, 4) == [IDLE, ID, 0, 0]
    for offset in range(16, end, 4):
        assert (await host.read(offset, 4)).data == model[offset : offset + 4]
    actual = int(dut.settings.value)
    for n, bits in enumerate(widths):
        expected = int.from_bytes(model[offsets[f"arg_{n}"] :][:8], "little")
        assert actual % 2**bits == expected % 2**bits
        actual >>= bits


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def run_bench(dut):
    host = await connect(dut)
    history = record(dut)
    await host.write_dword(16, 7)
    await host.write(1, b"\xff\xff\xff")  # the start bit is not among these bytes
    assert await host.read_dword(0) == IDLE

    await host.write_dword(0, START)
    assert await host.read_dword(0) == 0
    await host.write_dword(16, 8)
    await host.write_dword(0, START)
    await finish(dut, fault=5)
    await ClockCycles(dut.clk, 10)
    assert dut.irq.value == 1
    assert await host.read_dwords(0, 5) == [DONE | IDLE, ID, 5, history.count("1"), 7]
    assert dut.settings.value == 7

    await host.write_dword(0, DONE)
    assert dut.irq.value == 0
    assert await host.read_dwords(0, 3) == [IDLE, ID, 5]

    for _ in range(2):  # the second start also clears done
        history.clear()
        await host.write_dword(0, START)
        assert dut.irq.value == 0
        assert await host.read_dword(8) == 0
        await finish(dut)
        assert await host.read_dwords(0, 4) == [DONE | IDLE, ID, 0, history.count("1")]


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def rest_bench(dut):
    host, rng = await connect(dut, pause=0), random.Random(3)
    history = record(dut)
    writes = [cocotb.start_soon(host.write_dword(0, START)) for _ in range(100)]
    while not writes[-1].done():
        dut.finished.value = rng.random() < 0.4
        await RisingEdge(dut.clk)
    rests = [len(rest) for rest in "".join(history).strip("0").split("1") if rest]
    assert len(rests) > 20
    assert min(rests) >= REST_CYCLES


@pytest.mark.parametrize("widths", [(), (32, 8, 64, 1, 31), (32,) * 12, (64,) * 9])
def test_settings_take_each_strobed_byte_and_read_back(widths, tmp_path):
    run(Exposed(widths), settings_bench, tmp_path, widths=widths)


def test_a_run_ignores_writes_and_reports_done_fault_and_cycles(tmp_path):
    run(Exposed((32,)), run_bench, tmp_path)


def test_running_rests_between_runs_however_soon_the_next_start_comes(tmp_path):
    run(Exposed((32,)), rest_bench, tmp_path)
