"""Runs a case on one stage of the compiler, and compares it with the oracle."""

import importlib
import re
import runpy
import tempfile
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import hlsgen as hg
from hlsgen.emulator import emulate, run_program
from hlsgen.errors import KernelFault
from hlsgen.ir.verify import verify
from hlsgen.launch import check_launch

from .oracle import Fault, expected_results

MAX_CYCLES = 400_000
_last_design = {}


@dataclass(frozen=True)
class Failure:
    kind: str  # a smaller case must fail in the same way
    detail: str


def on_emulator(kernel, args, case):
    verify(kernel.program)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "signed overflow|division by zero")
        emulate(kernel, *args, **case.sizes | case.options)


def after_passes(kernel, args, case):
    options = kernel.options.override(**case.options)
    program = importlib.import_module("hlsgen.passes").optimize(kernel.program, options)
    verify(program)
    launch = check_launch(program, options, args, **case.sizes)
    run_program(program, options, launch, checks=False)


def when_scheduled(kernel, args, case):
    """Finds the scheduler's crashes at little cost. The results are still those of the passes."""
    str(hg.compile(kernel, **case.options).report)
    after_passes(kernel, args, case)


def _design(kernel, case):
    """The last design is kept, since a launch costs a small part of what building it does."""
    key = repr((case.source, case.options))
    if key not in _last_design:
        _last_design.clear()
        _last_design[key] = hg.compile(kernel, **case.options)
    return _last_design[key]


def in_verilog(kernel, args, case, simulator="icarus"):
    design = _design(kernel, case)
    device = hg.Simulator(simulator, **case.memory)
    design.run(*args, **case.sizes, device=device, max_cycles=MAX_CYCLES)


STAGES = {
    "emulator": on_emulator,
    "passes": after_passes,
    "schedule": when_scheduled,
    "verilog": in_verilog,
}


def check(case, stage):
    """How `stage` gets the case wrong, or None. Raises `Invalid` if the case is at fault."""
    try:
        expected, must_fault = expected_results(case), False
    except Fault:
        expected, must_fault = case.used_arguments, True
    actual = {name: value.copy() for name, value in case.used_arguments.items()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random_kernel.py")
        path.write_text(case.source)
        try:
            stage(runpy.run_path(str(path))["kernel"], list(actual.values()), case)
        except Exception as error:
            if not (must_fault and isinstance(error, KernelFault)):
                return _crash(error)
        else:
            if must_fault:
                return Failure("missed fault", "a KernelFault was due")
    for name, values in expected.items():
        if wrong := np.argwhere(np.atleast_1d(_differ(actual[name], values))).tolist():
            at = tuple(wrong[0])
            detail = f"{name}{wrong[0]} is {actual[name][at]}, not {values[at]}"
            return Failure("wrong result", f"{detail} ({len(wrong)} of {values.size} differ)")
    return None


def first_failure(cases, run):
    """The first of `cases` that fails and how, or None."""
    return next(((case, failure) for case in cases if (failure := run(case))), None)


def _differ(actual, expected):
    """Bit for bit, but any NaN stands for a NaN."""
    if expected.dtype.kind != "f":
        return actual != expected
    same = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
    return ~(same | np.isnan(actual) & np.isnan(expected))


def _crash(error):
    place = traceback.extract_tb(error.__traceback__)[-1]
    message = str(getattr(error, "message", error)).partition("\n")[0]
    gist = re.sub(r"\S*\.py\S*|`.*?`|\d+", "", message).strip()[:30]
    detail = "".join(traceback.format_exception(error, limit=-4))
    return Failure(f"{type(error).__name__} in {place.name}: {gist}", detail)


def report(case, failure):
    """A script that shows the failure, and what went wrong as comments."""
    lines = [case.source, "nan, inf = np.nan, np.inf"]
    for name, value in case.used_arguments.items():
        array = f"np.array({value.tolist()}, np.{value.dtype})"
        lines.append(f"{name} = {array if value.ndim else value.item()}")
    args = "".join(f"{name}, " for name in case.used_arguments)
    lines += [
        f"design = hg.compile(kernel, **{case.options})",
        f"device = hg.Simulator('icarus', **{case.memory})",
        f"design.run({args}**{case.sizes}, device=device)",
        *(f"# {line}" for line in [failure.kind, *failure.detail.splitlines()]),
    ]
    return "\n".join(lines)
