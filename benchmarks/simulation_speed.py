"""`design.run` on a million cycles, against a bare C++ loop over the same Verilog.

The bare loop is a stock Verilator build of the design alone at -O2, with its memory in C++ and no
monitor. Only its clock loop is timed, whereas `design.run` is timed whole.
"""

from __future__ import annotations

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import hlsgen as hg
from hlsgen import Global, get_global_id, i32
from hlsgen.design import Design
from hlsgen.runtime import builds, session
from hlsgen.tools import run_tool

SIZE = 1_000_000
REPEATS = 3


@hg.kernel
def vector_add(a: Global[i32], b: Global[i32], out: Global[i32]) -> None:
    i = get_global_id(0)
    out[i] = a[i] + b[i]


def _build_bare_loop(design: Design, folder: Path) -> Path:
    verilog, *_ = design.write(folder)
    main = Path(__file__).with_name("bare_loop.cpp")
    (folder / main.name).write_bytes(main.read_bytes())
    command = [
        *(str(builds.require("verilator")), "--cc", "--exe", "--build", "-O3", "--prefix", "Vtop"),
        *("--x-assign", "fast", "--x-initial", "fast", "--no-assert", "-MAKEFLAGS", "OPT_FAST=-O2"),
        *(verilog.name, main.name),
    ]
    run_tool("Verilator", command, folder=folder)
    return folder / "obj_dir" / "Vtop"


def _time_bare_loop(design: Design, program: Path) -> tuple[int, float]:
    """Its cycles and seconds. It checks its own sums."""
    interface = design.plan.interface
    addresses = {"arg_a": 0, "arg_b": 4 * SIZE, "arg_out": 8 * SIZE}
    writes = [
        str(number)
        for setting in interface.settings
        for number in (interface.registers[setting.name], addresses.get(setting.name, SIZE))
    ]
    cycles, seconds = subprocess.check_output([program, str(SIZE), *writes], text=True).split()
    return int(cycles), float(seconds)


def _time_run(design: Design) -> tuple[int, float]:
    a, b = np.random.default_rng(0).integers(-(2**30), 2**30, (2, SIZE), np.int32)
    out = np.zeros_like(a)
    began = time.perf_counter()
    run = design.run(a, b, out, global_size=SIZE, device=hg.Simulator("verilator"))
    seconds = time.perf_counter() - began
    np.testing.assert_array_equal(out, a + b)
    return run.cycles, seconds


def measure() -> dict[str, float]:
    """Cycles a second, and `design.run`'s speed over the bare loop's.

    `ratio` is for a run that follows another; `first_run_ratio` includes starting cocotb.
    """
    design = hg.compile(vector_add)
    _time_run(design)  # fills the cache
    rates: dict[str, float] = {}
    with tempfile.TemporaryDirectory(prefix="hlsgen-") as folder:
        program = _build_bare_loop(design, Path(folder))
        for _ in range(REPEATS):
            session.close_idle()
            timings = {
                "first_run": _time_run(design),
                "run": _time_run(design),
                "bare": _time_bare_loop(design, program),
            }
            for name, (cycles, seconds) in timings.items():
                rates[name] = max(rates.get(name, 0), cycles / seconds)
    return {
        "run_cycles_per_second": rates["run"],
        "bare_cycles_per_second": rates["bare"],
        "ratio": rates["run"] / rates["bare"],
        "first_run_ratio": rates["first_run"] / rates["bare"],
    }


if __name__ == "__main__":
    for figure, value in measure().items():
        print(f"{figure}: {value:,.2f}")
