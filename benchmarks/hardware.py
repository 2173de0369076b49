"""The cycles, clock and area of a case's design."""

from __future__ import annotations

import dataclasses
import functools
import traceback
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import numpy as np

import hlsgen as hg
from benchmarks import command, records
from benchmarks.case import Case, Workload
from benchmarks.cases import CASES
from benchmarks.cases.floats import SAXPY
from benchmarks.cases.streams import VECTOR_ADD
from hlsgen.hw.board.shell import board_sources
from hlsgen.synth import Synthesis
from hlsgen.synth.chips import CHIPS
from hlsgen.synth.programs import find_program

LATENCY = 32
PATIENCE = 200  # times the floor, after which a run counts as hung


def _variant(case: Case, name: str, kind: str, **options: Any) -> Case:
    return dataclasses.replace(
        case, name=name, kind=kind, options=options, target=None, by_command=False
    )


AREA = (
    _variant(VECTOR_ADD, "vector_add_bus32", "area", bus_width=32),
    _variant(VECTOR_ADD, "vector_add_simd4", "area", simd=4, bus_width=128),
    _variant(VECTOR_ADD, "vector_add_4_units", "area", compute_units=4, bus_width=128),
)
_BY_KERNEL = {case.kernel.name: case for case in reversed(CASES)}
_ON_ICEBREAKER = ("vector_add", "histogram", "bfs", "reverse", "saxpy")
BOARDS = tuple(
    dataclasses.replace(
        _variant(_BY_KERNEL[name], f"{name}_{board}", "boards", target=board), simulated=False
    )
    for board, names in (("icebreaker", _ON_ICEBREAKER), ("ulx3s-85f", reversed(_BY_KERNEL)))
    for name in names
)
SWEEP = tuple(_variant(SAXPY, f"saxpy_{n}mhz", "sweep", clock_mhz=n) for n in range(25, 126, 25))


@dataclass(frozen=True)
class Timing:
    floor: int
    cycles: int
    ii: int  # of the slowest loop

    @property
    def ratio(self) -> float:
        return self.cycles / self.floor


@dataclass
class Row:
    """What is known of one case's current design."""

    case: Case
    stages: int | None = None
    timing: Timing | None = None
    placed: Synthesis | None = None
    errors: list[str] = dataclasses.field(default_factory=list)

    @property
    def cycles_met(self) -> bool | None:
        if self.timing and self.case.target:
            return self.timing.ratio <= self.case.target
        if self.timing and self.case.target_ii:
            return self.timing.ii <= self.case.target_ii
        return None

    @property
    def clock_met(self) -> bool | None:
        return self.placed.fmax_mhz >= self.placed.clock_mhz if self.placed else None


@functools.cache
def _compiler() -> str:
    return records.digest(
        records.sources(
            "hlsgen", "examples", "boards", "benchmarks/applications", "benchmarks/peers"
        ),
        metadata.version("amaranth"),
    )


def _design_key(case: Case) -> str:
    return "design " + records.digest(_compiler(), case.kernel.name, repr(case.all_options))


def _timing_key(verilog: str, workload: Workload, floor: int) -> str:
    arrays = [np.asarray(value) for value in (*workload.args, workload.expected)]
    launch = repr((workload.sizes, [array.shape for array in arrays], floor, LATENCY))
    bench = (records.ROOT / "hlsgen/runtime/bench/memory.sv").read_bytes()
    return f"cycles {verilog} {records.digest(launch, bench, *(a.tobytes() for a in arrays))}"


def _placed_key(verilog: str, case: Case) -> str:
    options = case.all_options
    versions = [find_program(name).version for name in ("yosys", f"nextpnr-{options.family}")]
    chip = CHIPS[options.family]
    flow = records.digest(chip.synthesis, *chip.part, str(options.clock), *versions)
    return f"placed {verilog} {flow}"


def _compile(case: Case) -> tuple[hg.Design, str]:
    """Also gives a hash of the Verilog, and notes it so that `recall` need not compile again."""
    key = _design_key(case)
    design = case.compile()
    text = board_sources(design.plan).verilog if design.options.board else design.verilog
    verilog = records.digest(text)
    records.save(case.name, key, {"verilog": verilog, "stages": design.report.depth})
    return design, verilog


def _simulate(case: Case, design: hg.Design, verilog: str) -> None:
    workload = case.workload()
    floor = workload.floor(case.all_options)
    key = _timing_key(verilog, workload, floor)
    if key not in records.of(case.name):
        device = hg.Simulator(latency=LATENCY)
        run = design.run(
            *workload.args, **workload.sizes, device=device, max_cycles=PATIENCE * floor
        )
        workload.check()
        if case.by_command:
            workload = case.workload()
            cycles = command.run(case, workload, LATENCY)
            assert cycles == run.cycles, f"the command took {cycles} cycles, the API {run.cycles}"
            workload.check()
        ii = max((loop.ii for loop in design.report.loops), default=1)
        records.save(case.name, key, dataclasses.asdict(Timing(floor, run.cycles, ii)))


def _place(case: Case, design: hg.Design, verilog: str) -> None:
    key = _placed_key(verilog, case)
    if key not in records.of(case.name):
        figures = dataclasses.replace(design.synthesize(), bitstream=None, board=None)
        records.save(case.name, key, dataclasses.asdict(figures))


def describe_failure(error: Exception) -> str:
    """A message where that says enough, and the traceback for a bug."""
    if isinstance(error, hg.Error | AssertionError) and str(error):
        return f"{type(error).__name__}: {error}"
    return "".join(traceback.format_exception(error))


def recall(case: Case) -> Row:
    """The recorded figures that belong to the design which the compiler makes today."""
    row = Row(case)
    if not records.of(case.name):
        return row
    if _design_key(case) not in records.of(case.name):
        try:
            _compile(case)
        except Exception as error:
            return Row(case, errors=[describe_failure(error)])
    known = records.of(case.name)
    identity, workload = known[_design_key(case)], case.workload()
    row.stages = identity["stages"]
    floor = workload.floor(case.all_options)
    if figures := known.get(_timing_key(identity["verilog"], workload, floor)):
        row.timing = Timing(**figures)
    if figures := known.get(_placed_key(identity["verilog"], case)):
        row.placed = Synthesis(**figures)
    return row


def measure(case: Case, *, place: bool) -> Row:
    """Measures what is not yet recorded. A design with a wrong result is not placed."""
    try:
        design, verilog = _compile(case)
    except Exception as error:
        return Row(case, errors=[describe_failure(error)])
    errors = []
    try:
        if case.simulated:
            _simulate(case, design, verilog)
        if place and case.placed:
            _place(case, design, verilog)
    except Exception as error:
        errors.append(describe_failure(error))
    return dataclasses.replace(recall(case), errors=errors)
