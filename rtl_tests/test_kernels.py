"""Whole kernels under cocotbext-axi, driven from the saved Verilog and register map alone."""

import json
import random

import cocotb
import numpy as np
import pytest
from bench import DONE, IDLE, START, parameters, pause_at_random, run, start
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AddressSpace, AxiBus, AxiLiteBus, AxiLiteMaster, AxiSlave, MemoryRegion

import hlsgen as hg
from hlsgen import Global, get_global_id, i32, i64, u8

MEMORY_BYTES = 1 << 15


@hg.kernel
def gather(table: Global[i32], index: Global[u8], out: Global[i64], offset: i64):
    i = get_global_id(0)
    out[i] = table[index[i]] + offset


@hg.kernel
def transpose(input: Global[u8], größe: Global[u8], clk: u8):
    x, y = get_global_id(0), get_global_id(1)
    größe[x, y] = input[y, x] ^ clk


@hg.task
def running_sum(a: Global[i32], out: Global[i32]):
    total = 0
    for i in range(len(a)):
        total += a[i]
        out[i] = total


class Host:
    """A processor and its memory, both slow at random."""

    def __init__(self, dut):
        self.dut = dut
        self.map = parameters()["register_map"]
        self.memory = MemoryRegion(MEMORY_BYTES)
        space = AddressSpace(1 << 32)
        space.register_region(self.memory, 0)
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        slave = AxiSlave(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, target=space)
        rng = random.Random(0)
        for port in self.bus, slave:
            pause_at_random(port, lambda: rng.random() < 0.3)

    async def read(self, name):
        return await self.bus.read_dword(self.map["registers"][name])

    async def write(self, **values):
        for name, value in values.items():
            if name in self.map["registers"]:
                await self.bus.write_dword(self.map["registers"][name], value)

    async def place(self, name, address, array):
        self.memory[address : address + array.nbytes] = array.tobytes()
        shape = {f"shape_{name}_{d}": extent for d, extent in enumerate(array.shape)}
        await self.write(**{f"arg_{name}": address}, **shape)

    def fetch(self, address, like):
        return np.frombuffer(self.memory[address : address + like.nbytes], like.dtype).reshape(
            like.shape
        )

    async def start(self, *sizes):
        for d, size in enumerate(sizes):
            await self.write(
                **{f"global_size_{d}": size, f"local_size_{d}": 1, f"num_groups_{d}": size}
            )
        await self.write(control=START)

    async def finish(self):
        """The text of the run's fault, if it had one."""
        if not self.dut.irq.value:
            await RisingEdge(self.dut.irq)
        for _ in range(40):
            await RisingEdge(self.dut.clk)
            for channel in "ar", "r", "aw", "w", "b":
                assert getattr(self.dut, f"m_axi_{channel}valid").value == 0
        assert await self.read("control") == DONE | IDLE
        fault = await self.read("fault")
        return self.map["faults"][str(fault)] if fault else None


async def connect(dut):
    host = Host(dut)
    await start(dut)
    assert await host.read("id") == host.map["id"]
    assert await host.read("control") == IDLE
    return host


TABLE, INDEX, OUT = 0x40, 0x0FC0, 0x1FC0  # the last two lie across a 4 KiB boundary
OFFSET = -(5 << 33) - 7


async def start_gather(host, size, *, bad_index_at=None, table_at=TABLE, out_at=OUT):
    """Returns what `out`, and the words after it, should hold afterwards."""
    rng = np.random.default_rng(size)
    table, index = rng.integers(-999, 999, 100, np.int32), rng.integers(0, 100, size, np.uint8)
    expected = np.append(table[index].astype(np.int64) + OFFSET, [-1] * 8)
    if bad_index_at is not None:
        index[bad_index_at] = len(table)
    await host.place("table", TABLE, table)
    await host.place("index", INDEX, index)
    await host.place("out", OUT, np.full_like(expected, -1))
    await host.write(shape_out_0=size, arg_table=table_at, arg_out=out_at)
    await host.bus.write_qword(host.map["registers"]["arg_offset"], OFFSET % 2**64)
    await host.start(size)
    return expected


async def check_gather(host, size):
    expected = await start_gather(host, size)
    assert await host.finish() is None
    np.testing.assert_array_equal(host.fetch(OUT, expected), expected)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def relaunch_bench(dut):
    host = await connect(dut)
    for size in 67, 0, 1, 130:
        await check_gather(host, size)

    before = bytes(host.memory[:MEMORY_BYTES])
    host.memory[OUT : OUT + 8 * 130] = bytes(8 * 130)
    await host.write(control=START)  # the arguments have kept their values
    assert await host.finish() is None
    assert bytes(host.memory[:MEMORY_BYTES]) == before


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def fault_bench(dut):
    host = await connect(dut)
    await start_gather(host, 150, bad_index_at=70)
    fault = await host.finish()
    assert "table" in fault
    assert "test_kernels.py" in fault
    await check_gather(host, 40)

    for beyond_the_memory in "table_at", "out_at":
        await start_gather(host, 100, **{beyond_the_memory: 0x8000_0000})
        assert await host.finish() == host.map["faults"]["1"]
        await check_gather(host, 21)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def busy_bench(dut):
    host = await connect(dut)
    expected = await start_gather(host, 200)
    await host.write(control=START, arg_out=0x4000, arg_offset=0, global_size_0=3)
    assert await host.read("control") == 0
    assert await host.finish() is None
    np.testing.assert_array_equal(host.fetch(OUT, expected), expected)
    assert await host.read("arg_out") == OUT

    await host.write(control=DONE)
    await ClockCycles(dut.clk, 50)
    assert (dut.irq.value, await host.read("control")) == (0, IDLE)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def reset_bench(dut):
    host = await connect(dut)
    await start_gather(host, 200)
    await ClockCycles(dut.clk, 100)
    dut.rst.value = 1
    await ClockCycles(dut.clk, 4)
    dut.rst.value = 0
    await RisingEdge(dut.clk)
    assert await host.read("control") == IDLE
    await check_gather(host, 33)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def transpose_bench(dut):
    host = await connect(dut)
    image = np.random.default_rng(0).integers(0, 256, (7, 19), np.uint8)
    await host.place("input", INDEX, image)
    await host.place("größe", OUT, np.zeros_like(image.T))
    await host.write(arg_clk=0x5A)
    await host.start(19, 7)
    assert await host.finish() is None
    np.testing.assert_array_equal(host.fetch(OUT, image.T), image.T ^ 0x5A)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def task_bench(dut):
    host = await connect(dut)
    for size in 150, 0, 9:  # the sum must not carry over
        a = np.random.default_rng(size).integers(-999, 999, size, np.int32)
        await host.place("a", INDEX, a)
        await host.place("out", OUT, np.zeros_like(a))
        await host.start()
        assert await host.finish() is None
        np.testing.assert_array_equal(host.fetch(OUT, a), np.cumsum(a))


def drive(kernel, test, folder, **options):
    verilog, register_map, _ = hg.compile(kernel, name="dut", **options).write(folder)
    run(verilog.read_text(), test, folder, register_map=json.loads(register_map.read_text()))


each_shape = pytest.mark.parametrize("options", [{"bus_width": 32}, {"simd": 4}], ids=str)


@each_shape
def test_launches_follow_each_other_without_a_reset(options, tmp_path):
    drive(gather, relaunch_bench, tmp_path, **options)


@each_shape
def test_a_clean_run_follows_a_bad_index_or_a_bus_error(options, tmp_path):
    drive(gather, fault_bench, tmp_path, **options)


def test_a_start_and_new_arguments_are_ignored_while_busy(tmp_path):
    drive(gather, busy_bench, tmp_path)


def test_a_reset_in_the_middle_of_a_run_leaves_the_design_usable(tmp_path):
    drive(gather, reset_bench, tmp_path)


def test_registers_carry_the_parameters_own_names(tmp_path):
    drive(transpose, transpose_bench, tmp_path, simd=2)


def test_a_task_needs_no_sizes(tmp_path):
    drive(running_sum, task_bench, tmp_path)


def test_the_amaranth_component_works_as_the_verilog_does(tmp_path):
    design = hg.compile(transpose, simd=2)
    register_map = json.loads(design.write(tmp_path)[1].read_text())
    run(design.component, transpose_bench, tmp_path, register_map=register_map)
