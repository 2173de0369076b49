"""How `hg.compile` grows with lanes and with operations, and how soon the command starts."""

from __future__ import annotations

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import hlsgen as hg
from examples.saxpy import saxpy
from hlsgen import Global, get_global_id, u32

STEPS = 30  # of four operations each


def _mixer(steps: int) -> hg.Kernel:
    @hg.kernel
    def mixer(a: Global[u32], out: Global[u32]) -> None:
        i = get_global_id(0)
        x = a[i]
        for k in hg.unroll(range(steps)):
            x = (x ^ (x >> 7)) + (x | u32(k + 1))
        out[i] = x

    return mixer


def _mixer_verilog(steps: int) -> str:
    return hg.compile(_mixer(steps)).verilog


def _saxpy_verilog(simd: int) -> str:
    return hg.compile(saxpy, simd=simd).verilog


def _time_ratio(job: Callable[[], object], reference: Callable[[], object], rounds: int) -> float:
    """Compares the best times, which leaves out the imports of the first round."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(rounds):
        for function, seconds in zip((job, reference), times, strict=True):
            began = time.perf_counter()
            function()
            seconds.append(time.perf_counter() - began)
    return min(times[0]) / min(times[1])


def _peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _command(*words: str) -> Callable[[], object]:
    return partial(subprocess.run, words, check=True, capture_output=True)


def measure() -> dict[str, float]:
    """Ratios. Each compilation includes the Verilog text."""
    large, small = partial(_mixer_verilog, 10 * STEPS), partial(_mixer_verilog, STEPS)
    show_help = _command(sys.executable, "-m", "hlsgen.cli", "--help")
    return {
        "lanes": _time_ratio(partial(_saxpy_verilog, 64), partial(_saxpy_verilog, 1), 2),
        "operations_time": _time_ratio(large, small, 2),
        "operations_memory": _peak_bytes(large) / _peak_bytes(small),
        "help": _time_ratio(show_help, _command(sys.executable, "-c", "import numpy"), 7),
    }
