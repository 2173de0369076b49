"""Runs a cocotb bench on an Amaranth component, from pytest.

A bench file holds both halves. Its pytest function calls `run(component, coroutine, folder, ...)`,
and the coroutine, marked `@cocotb.test()`, gets the keywords back from `parameters()`.
"""

import os
import pickle
import sys
from pathlib import Path
from unittest import mock

from amaranth.lib import wiring
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from hlsgen.hw.verilog import convert

PERIOD_NS = 10
START, DONE, IDLE = 1, 2, 4  # the bits of a design's `control` register


class Exposing(wiring.Component):
    """Has ports of its submodules as its own. `ports` maps each name to an owner and its name."""

    def __init__(self, ports):
        members = {key: owner.signature.members[name] for key, (owner, name) in ports.items()}
        super().__init__(members)
        for key, (owner, name) in ports.items():
            setattr(self, key, getattr(owner, name))


def run(design, test, folder, *, sources=(), **keywords):
    """Simulates `design` in Icarus under the cocotb test `test`, and fails if that does.

    It is a component, or the Verilog of a module `dut`. `sources` are files of the modules that it
    instantiates.
    """
    source, saved = folder / "dut.v", folder / "parameters.pickle"
    source.write_text(design if isinstance(design, str) else convert(design, "dut"))
    saved.write_bytes(pickle.dumps(keywords))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with mock.patch.dict(os.environ, PATH=path):
        runner = get_runner("icarus")
        runner.build(
            sources=[source, *sources], hdl_toplevel="dut", build_dir=folder, timescale=("1ns",) * 2
        )
        results = runner.test(
            test_module=test.module,
            test_filter=rf"\.{test.name}$",
            hdl_toplevel="dut",
            extra_env={"BENCH_PARAMETERS": str(saved), "COCOTB_LOG_LEVEL": "WARNING"},
        )
    assert get_results(results) == (1, 0)


def parameters():
    """The keywords that were given to `run`."""
    return pickle.loads(Path(os.environ["BENCH_PARAMETERS"]).read_bytes())


async def start(dut, *inputs):
    """Zeroes `inputs`, starts the clock and resets the design. Returns just after an edge."""
    for signal in inputs:
        signal.value = 0
    dut.rst.value = 1
    Clock(dut.clk, PERIOD_NS, unit="ns").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    await RisingEdge(dut.clk)


def pause_at_random(port, pauses):
    """Makes each channel of a cocotbext-axi model pause in the cycles where `pauses()` is true."""
    write, read = port.write_if, port.read_if
    writing = write.aw_channel, write.w_channel, write.b_channel
    for channel in *writing, read.ar_channel, read.r_channel:
        channel.set_pause_generator(iter(pauses, None))
