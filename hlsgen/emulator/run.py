"""One launch, from its arguments to its results."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.emulator.lockstep import Lockstep
from hlsgen.emulator.machine import Machine
from hlsgen.errors import LaunchError
from hlsgen.ir import queries
from hlsgen.lang.kernel import Kernel
from hlsgen.launch import PORT_BYTES, DeviceBuffer, Launch, check_launch
from hlsgen.options import Options


def emulate(
    kernel: Kernel,
    /,
    *args: object,
    global_size: object = None,
    local_size: object = None,
    **options: Any,
) -> None:
    """Runs a kernel or a task without hardware tools, and updates its arrays in place.

    Raises `KernelFault` for a bad index, a failed `assert`, a data race, work-items that wait at
    different barriers, or the use of an undefined value. The arrays are then as they were.
    """
    if not isinstance(kernel, Kernel):
        raise LaunchError(
            f"`emulate` needs a kernel, not a {type(kernel).__name__}: "
            "decorate the function with `@hlsgen.kernel` or `@hlsgen.task`"
        )
    fields = {field.name for field in dataclasses.fields(Options)}
    unknown = {name: options.pop(name) for name in list(options) if name not in fields}
    chosen = kernel.options.override(**options)
    program = kernel.program_for(chosen)
    for argument in queries.arguments(program):
        if argument.name in unknown:
            raise LaunchError(f"pass the argument `{argument.name}` by position, not by name")
    chosen.override(**unknown)  # which refuses them, with the nearest option's name
    run_program(program, chosen, check_launch(program, chosen, args, global_size, local_size))


def run_program(
    program: ir.Program, options: Options, launch: Launch, *, checks: bool = True
) -> None:
    """Runs any stage of the IR. Without `checks`, only a bad index or a CHECK is reported."""
    with _transaction(program, launch) as arrays, np.errstate(all="ignore"):
        machine = Machine(program, options, launch, arrays, checks)
        engine = Lockstep(machine)
        try:
            for items in machine.batches():
                engine.run(items)
        finally:
            machine.output.flush()


def _check_fit(launch: Launch, used: Set[ir.Array]) -> None:
    """As on a device. A broadcast view may stand for far more memory than the host has."""
    sizes: dict[int, int] = {}
    for param, given in launch.arguments.items():
        if isinstance(param, ir.Array) and param in used:
            sizes[id(given)] = math.prod(given.shape) * given.dtype.itemsize
            if (total := sum(sizes.values())) > PORT_BYTES:
                raise LaunchError(
                    f"`{param.name}` does not fit: the arrays up to it take {total:,} bytes, "
                    f"and the memory port reaches {PORT_BYTES:,}"
                )


@contextmanager
def _transaction(program: ir.Program, launch: Launch) -> Iterator[dict[ir.Array, NDArray[Any]]]:
    """The global arrays, in C order and native bytes. Changes last only if the block succeeds."""
    written = queries.written_arrays(program)
    used = written | queries.read_arrays(program)
    _check_fit(launch, used)
    working: dict[ir.Array, NDArray[Any]] = {}
    outputs = []
    for param, given in launch.arguments.items():
        if not isinstance(param, ir.Array) or param not in used:
            continue
        if isinstance(given, DeviceBuffer) and param in written:
            raise LaunchError(
                f"`{param.name}` is a device buffer, which the emulator cannot write; "
                "pass its `.numpy()`"
            )
        array = launch.elements(param)
        dtype = param.element.dtype
        working[param] = np.require(array, dtype, ["C", "A"]).view(dtype)
        if param in written:
            outputs.append((array, working[param], array.copy()))
    try:
        yield working
        for array, result, _ in outputs:
            if not np.may_share_memory(array, result):
                array[...] = result
    except BaseException:
        for array, _, original in outputs:
            array[...] = original
        raise
