"""Runs a function both as hardware and as plain Python."""

import types

import numpy as np

import hlsgen as hg

RNG = np.random.default_rng


def ints(count, low=0, high=100, seed=0, dtype=np.int32):
    return RNG(seed).integers(low, high, count).astype(dtype)


def zeros(shape, dtype=np.int32):
    return np.zeros(shape, dtype)


def ragged(rows, longest=6, seed=0):
    """Row starts, with some rows empty."""
    lengths = ints(rows, 0, longest + 1, seed) * (RNG(seed + 1).random(rows) > 0.2)
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def in_python(function, args, global_size=None):
    """The arguments after `function` has run on copies, once for each work-item."""
    args = [arg.copy() if isinstance(arg, np.ndarray) else arg for arg in args]

    def on_chip(type, shape, fill=0):
        return np.full(shape, fill, type.dtype)

    plain = types.SimpleNamespace(unroll=hg.unroll, local_array=on_chip, private_array=on_chip)
    for item in range(1 if global_size is None else global_size):
        names = function.__globals__ | {"hg": plain, "get_global_id": lambda _, item=item: item}
        with np.errstate(over="ignore"):
            types.FunctionType(function.__code__, names, closure=function.__closure__)(*args)
    return args


def check(function, *args, global_size=None, stall=0.0, latency=32, **options):
    """Asserts that the hardware agrees with Python. Gives the design and its cycles."""
    expected = in_python(function, args, global_size)
    design = hg.compile((hg.task if global_size is None else hg.kernel)(function), **options)
    device = hg.Simulator("icarus", stall=stall, latency=latency)
    run = design.run(*args, global_size=global_size, device=device, max_cycles=100_000)
    for actual, wanted in zip(args, expected, strict=True):
        np.testing.assert_array_equal(actual, wanted)
    return design, run.cycles


def run_small(kernel, *args, global_size=None, local_size=None, latency=4, **options):
    """A short run on the narrowest bus, which is the quickest to build."""
    design = hg.compile(kernel, bus_width=32, **options)
    device = hg.Simulator("icarus", latency=latency)
    design.run(
        *args, global_size=global_size, local_size=local_size, device=device, max_cycles=5000
    )


def assert_full_rate(cycles, iterations, start_up=260):
    assert cycles <= iterations * 1.03 + start_up, f"{cycles} cycles for {iterations}"
