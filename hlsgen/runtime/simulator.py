"""The simulator as a device: the emitted Verilog under cocotb, with a memory model in HDL."""

from __future__ import annotations

import contextlib
import os
import random
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import files
from hlsgen.errors import Error, KernelFault, LaunchError, Timeout, ToolError
from hlsgen.progress import progress
from hlsgen.runtime import builds, session
from hlsgen.runtime.device import ALIGNMENT, START, Device, Image, Link, Operand
from hlsgen.runtime.session import Command, Session, Status
from hlsgen.schedule.interface import Interface
from hlsgen.tools import find_tool

MAX_LATENCY = 1_000_000
PATIENCE = 10_000  # cycles of silence, beyond the memory's delays, after which a run is stuck

_STALL_STEPS = 1 << 16
_SLICE_SECONDS = 0.05  # between looks at a running simulation
_MAX_SLICE = 1 << 30


class BusViolation(Error):
    """The design broke a rule of AXI. That is a bug in hlsgen, not in the kernel."""


def default_simulator() -> str:
    """Verilator where there is one that works, else Icarus."""
    try:
        builds.check_verilator()
    except ToolError as error:
        if find_tool(builds.PROGRAMS["icarus"]):
            return "icarus"
        raise ToolError(f"running a design needs Verilator or Icarus: {error}") from None
    return "verilator"


class Simulator(Device):
    """Runs designs on `"verilator"` or `"icarus"`.

    The memory answers after `latency` cycles. Each cycle, each channel of its port pauses with the
    chance `stall`, drawn from `seed`. `trace` names a VCD file, written when a run fails too.
    `bytes_per_cycle` limits what reads and writes move together, as a board's memory does.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        latency: int = 32,
        stall: float = 0.0,
        seed: int = 0,
        bytes_per_cycle: float | None = None,
        trace: str | os.PathLike[str] | None = None,
    ) -> None:
        known = name is None or (isinstance(name, str) and name in builds.PROGRAMS)
        _check("the simulator", name, known, "'verilator' or 'icarus'")
        in_range = _is_a(latency, Integral) and 0 <= latency <= MAX_LATENCY
        _check("`latency`", latency, in_range, f"a whole number from 0 to {MAX_LATENCY}")
        _check("`stall`", stall, _is_a(stall, Real) and 0 <= stall <= 1, "a number from 0 to 1")
        _check("`seed`", seed, _is_a(seed, Integral), "a whole number")
        _check("`trace`", trace, isinstance(trace, str | os.PathLike | None), "a file's path")
        rate = bytes_per_cycle
        possible = rate is None or (_is_a(rate, Real) and 0.1 <= rate <= 128)
        _check("`bytes_per_cycle`", rate, possible, "a number from 0.1 to 128")
        self.bytes_per_cycle = rate
        self.name = name or default_simulator()
        self.latency, self.stall, self.seed = int(latency), float(stall), int(seed)
        self.trace = None if trace is None else Path(trace)

    def __repr__(self) -> str:
        settings = f"latency={self.latency}, stall={self.stall}, seed={self.seed}"
        return f"Simulator({self.name!r}, {settings})"

    @contextlib.contextmanager
    def load(self, image: Image, operands: Sequence[Operand]) -> Iterator[Link]:
        extents, address = {}, ALIGNMENT
        for operand in operands:  # unused bytes between them show up a stray write
            extents[operand] = range(address, address + operand.nbytes)
            address += operand.footprint + ALIGNMENT
            if address > self.memory_bytes:
                raise LaunchError(
                    f"`{operand.name}` does not fit: the arrays up to it take {address:,} bytes, "
                    f"and the device has {self.memory_bytes:,}"
                )
        outputs = [extent for operand, extent in extents.items() if operand.written]
        with self.connect(image, address, outputs) as link:
            for operand, extent in extents.items():
                link.write_memory(extent.start, operand.to_bytes())
                link.addresses[operand] = extent.start
            yield link

    @contextlib.contextmanager
    def connect(
        self, image: Image, memory_bytes: int, outputs: Sequence[range]
    ) -> Iterator[_SimulatorLink]:
        """A link to an empty memory of `memory_bytes`, where only `outputs` may be written."""
        try:
            with self._session(image) as process:
                yield _SimulatorLink(process, image.interface, self, memory_bytes, outputs)
        except KeyboardInterrupt:
            session.close_idle()
            raise

    @contextlib.contextmanager
    def _session(self, image: Image) -> Iterator[Session]:
        if self.trace:
            _check_writable(self.trace)
        command = builds.simulation_command(self.name, image, trace=bool(self.trace))
        with contextlib.ExitStack() as cleanup:
            process = Session(command) if self.trace else session.acquire(command)
            cleanup.callback(process.close)
            if self.trace:
                cleanup.callback(_save_trace, process, self.trace)
            try:
                yield process
            except (OSError, ToolError) as error:
                files.check_scratch(process.folder)
                if isinstance(error, OSError):
                    raise ToolError(f"the simulation could not use its files: {error}") from None
                raise
            if not self.trace:
                os.truncate(process.folder / "memory.bin", 0)
                cleanup.pop_all()
                session.release(process)


def _is_a(value: object, kind: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _check(what: str, value: object, holds: bool, expected: str) -> None:
    if not holds:
        raise LaunchError(f"{what} must be {expected}, not {value!r}")


def _check_writable(trace: Path) -> None:
    try:
        files.check_writable(trace)
    except files.WriteError as error:
        raise LaunchError(f"the `trace` {error}") from None


def _save_trace(process: Session, trace: Path) -> None:
    process.end()
    files.check_scratch(process.folder)
    if (recorded := process.folder / "trace.vcd").exists():
        with recorded.open("rb") as source:
            files.save({trace: lambda file: shutil.copyfileobj(source, file)})


class _SimulatorLink:
    def __init__(
        self,
        process: Session,
        interface: Interface,
        simulator: Simulator,
        memory_bytes: int,
        outputs: Sequence[range],
    ) -> None:
        self.addresses: dict[Operand, int] = {}
        self._process, self._name, self._offsets = process, interface.name, interface.registers
        self._activity = process.folder / "activity.txt"
        self._activity.unlink(missing_ok=True)
        latency = max(simulator.latency, 1)  # AXI allows no answer in the cycle of its request
        stall = round(simulator.stall * _STALL_STEPS)
        # The likelier a pause, the longer an innocent silence can last.
        longest_pause = 50 * _STALL_STEPS // (_STALL_STEPS - stall) if stall < _STALL_STEPS else 0
        self._patience = PATIENCE + latency + longest_pause

        state = random.Random(simulator.seed).getrandbits(64) | 1
        numbers = [
            memory_bytes,
            latency,
            stall,
            state,
            round(256 * (simulator.bytes_per_cycle or 0)),
        ]
        numbers += [bound for output in outputs for bound in (output.start, output.stop)]
        (process.folder / "memory.txt").write_text(" ".join(f"{n:x}" for n in numbers) + "\n")
        self._memory = process.folder / "memory.bin"
        with self._memory.open("wb") as file:
            file.truncate(memory_bytes)
        self._fresh = True

    def _ask(self, command: Command, first: int, second: int = 0) -> tuple[int, Status]:
        if self._fresh:  # not sooner, so that the arrays are copied while the simulator starts
            self._fresh = False
            self._process.ask(Command.RESET)
        result, status = self._process.ask(command, first, second)
        if Status.BROKEN in status:
            rules = dict.fromkeys(line for line in self._process.log if line.startswith("AXI: "))
            raise BusViolation(f"`{self._name}` broke a rule of {'; '.join(rules)}")
        if Status.STRAYED in status:
            raise KernelFault(
                f"`{self._name}` wrote outside its output arrays; "
                "`bounds_check=True` or the emulator will name the line"
            )
        if Status.STUCK in status:
            raise Timeout(
                f"`{self._name}` is stuck: nothing has moved for {self._patience:,} cycles"
            )
        return result, status

    def execute(
        self, settings: Mapping[int, int], max_cycles: int | None
    ) -> tuple[int, int] | None:
        for offset, value in settings.items():
            self.write_register(offset, value)
        self.write_register(self._offsets["control"], START)
        if not self.wait(max_cycles):
            return None
        cycles, fault = self.read_registers([self._offsets["cycles"], self._offsets["fault"]])
        return cycles, fault

    def read_registers(self, offsets: Sequence[int]) -> list[int]:
        return [self.read_register(offset) for offset in offsets]

    def activity(self) -> NDArray[np.uint8] | None:
        if not self._activity.exists():
            return None
        files.check_scratch(self._process.folder)
        return np.fromfile(self._activity, np.uint8)

    def collect(self) -> dict[Operand, NDArray[np.uint8]]:
        return {
            operand: self.read_memory(address, operand.nbytes)
            for operand, address in self.addresses.items()
            if operand.written
        }

    def write_register(self, offset: int, value: int) -> None:
        self._ask(Command.WRITE, offset, value)

    def read_register(self, offset: int) -> int:
        return self._ask(Command.READ, offset)[0]

    def write_memory(self, address: int, data: NDArray[np.uint8]) -> None:
        with self._memory.open("r+b") as file:
            file.seek(address)
            file.write(data.data)

    def read_memory(self, address: int, size: int) -> NDArray[np.uint8]:
        return np.fromfile(self._memory, np.uint8, size, offset=address)

    def wait(self, max_cycles: int | None) -> bool:
        """True once the design is done; False if it has run for more than `max_cycles`."""
        elapsed, step = 0, 64
        with progress(f"simulating {self._name}") as update:
            while max_cycles is None or elapsed <= max_cycles:
                if max_cycles is not None:
                    step = min(step, max_cycles + 1 - elapsed)
                began = time.monotonic()
                cycles, status = self._ask(Command.WAIT, step, self._patience)
                if Status.DONE in status:
                    return True
                elapsed += cycles
                update(f"simulating {self._name}: {elapsed:,} cycles")
                if time.monotonic() - began < _SLICE_SECONDS:
                    step = min(step * 4, _MAX_SLICE)
        return False
