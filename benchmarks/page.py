"""docs/performance.md, from the figures of today's designs."""

from __future__ import annotations

import os
import platform
from collections.abc import Mapping
from importlib import metadata
from typing import Any

from benchmarks import board_times, estimates, peers
from benchmarks.case import Case
from benchmarks.cases import CASES, applications
from benchmarks.hardware import AREA, BOARDS, LATENCY, SWEEP, Row
from benchmarks.markdown import UNKNOWN, options, table, verdict
from benchmarks.studies import BOARD_TIMES, OPERATORS, PEERS, SPEEDS
from hlsgen.cli.doctor import examine

SMALL_LUTS = 1500
CHART = "performance.svg"

METHOD = f"""\
# Performance

Everything here is simulated, or reported by place and route. No board was attached.

`make bench` measures each row and writes this page. A figure appears only while the compiler still
gives the Verilog that it was measured on; otherwise the row reads "{UNKNOWN}".

```sh
make bench                                   # resumes from build/benchmarks.json
make bench ARGS="--only loops blur --no-place --no-write --jobs 2"
```

The exit status is 1 if a row that was asked for fails or misses its target.

## Method

Each row is a plain kernel from [examples/](../examples), with seeded inputs from
[benchmarks/cases/](../benchmarks/cases), and its result is checked against NumPy or plain Python.
Options are the defaults, with bounds checks on, unless the row gives others.

**Cycles** are the hardware's own count from start to done, in a simulation of the emitted Verilog.
The memory has a latency of {LATENCY} cycles and no stalls. The **floor** is worked out from the
inputs, without the compiler, as the largest of:

- tokens: sub-groups, partial ones too, times their innermost iterations, over the compute units. A
  sub-group runs as long as its longest lane, and an empty row of a nest counts as one iteration;
- read beats, and write beats: for each distinct access, in program order, one whenever it needs a
  bus word other than its previous one. The lanes of a sub-group take each iteration together.

**Ratio** is cycles over the floor. **MHz** and the area are nextpnr's, for the bare module on an
ECP5-85F of speed grade 6, with one placer seed. LUTs are its logic cells. The clock to meet is
100 MHz, except in the sweep.

![Cycles, clock, LUTs and time of each benchmark]({CHART})
"""

AREA_COLUMNS = ("LUTs", "FFs", "DSPs", "BRAMs")


def target(case: Case) -> str:
    if case.target_ii:
        return f"II {case.target_ii}"
    return f"{case.target:.2f}" if case.target else "none"


def _cycles(row: Row) -> list[str]:
    if not (timing := row.timing):
        return ["", UNKNOWN, "", target(row.case), ""]
    ratio = f"{timing.ratio:.3f}" + (f" (II {timing.ii})" if row.case.target_ii else "")
    counts = (f"{timing.floor:,}", f"{timing.cycles:,}")
    return [*counts, ratio, target(row.case), verdict(row.cycles_met)]


def _placed(row: Row) -> list[str]:
    if not (placed := row.placed):
        return [UNKNOWN, "", "", "", "", ""]
    area = (f"{count:,}" for count in (placed.luts, placed.ffs, placed.dsps, placed.brams))
    return [f"{placed.fmax_mhz:.1f}", verdict(row.clock_met), *area]


def _kind(kind: str, rows: Mapping[str, Row]) -> str:
    columns = ("benchmark", "options", "floor", "cycles", "ratio", "target", "", "MHz", "")
    cells = [
        [f"`{case.name}`", options(case), *_cycles(rows[case.name]), *_placed(rows[case.name])]
        for case in CASES
        if case.kind == kind
    ]
    return table(kind.capitalize(), (*columns, *AREA_COLUMNS), cells)


def _applications(rows: Mapping[str, Row]) -> str:
    cells = []
    for large, small in zip(applications.LARGE, applications.SMALL, strict=True):
        row = rows[large.name]
        chip = _placed(row) if large.placed else [""] * (2 + len(AREA_COLUMNS))
        floor, _, ratio, _, met = _cycles(rows[small.name])
        cells.append([f"`{large.name}`", *_cycles(row), floor, ratio or UNKNOWN, met, *chip])
    note = (
        "Textbook kernels, from [benchmarks/applications/](../benchmarks/applications) and, for "
        "those that are placed, the\nexamples. Each runs through the API and through `hlsgen run`, "
        "which must agree, and again at a tenth\nof the size. The floor adds up loops that follow "
        "one another, which an NDRange kernel overlaps, so\na ratio may be below 1. A kernel may "
        "miss where its report names a true recurrence:\n`edit_distance` needs an add, a "
        "comparison and two selections to go from one cell to the next."
    )
    columns = ("benchmark", "floor", "cycles", "ratio", "target", "", "small floor", "ratio", "")
    return table("Applications", (*columns, "MHz", "", *AREA_COLUMNS), cells, note)


def _boards(rows: Mapping[str, Row]) -> list[str]:
    cells = [
        [case.options["target"], f"`{case.kernel.name}`", *_placed(rows[case.name])]
        for case in BOARDS
    ]
    note = (
        "Bitstreams at each kernel's default options, with the board's 32-bit bus. The figures are "
        "the whole chip's,\nshell included. The clock to meet is 36 MHz on the iCEBreaker and "
        "100 MHz on the ULX3S. A build that\nmisses it tries another seed, then a deeper pipeline."
    )
    times = BOARD_TIMES.recall()
    return [
        table("Boards", ("board", "kernel", "MHz", "", *AREA_COLUMNS), cells, note),
        f"### End to end\n\n{board_times.render(times) if times else 'Not measured.'}\n",
    ]


def _estimates(rows: Mapping[str, Row]) -> str:
    bare = {case.name: rows[case.name] for case in (*CASES, *AREA, *SWEEP)}
    return (
        "## The report's estimates\n\nThe report's cycles and area, against the rows of the "
        f"examples above.\n\n{estimates.render(bare)}\n"
    )


def area_targets(rows: Mapping[str, Row]) -> list[tuple[str, str, bool | None]]:
    """Each target for `vector_add`'s LUTs, with its figure and whether that meets it."""
    small, wide, units = (rows[case.name].placed if case.name in rows else None for case in AREA)
    unknown = (UNKNOWN, None)
    return [
        (
            f"32-bit bus: at most {SMALL_LUTS:,} LUTs",
            *((f"{small.luts:,}", small.luts <= SMALL_LUTS) if small else unknown),
        ),
        (
            "`simd=4` on 128 bits: at most twice that",
            *(
                (f"{wide.luts / small.luts:.2f}", wide.luts <= 2 * small.luts)
                if wide and small
                else unknown
            ),
        ),
        (
            "`simd=4`: under half of 4 compute units",
            *(
                (f"{wide.luts / units.luts:.2f}", 2 * wide.luts < units.luts)
                if wide and units
                else unknown
            ),
        ),
    ]


def _area(rows: Mapping[str, Row]) -> list[str]:
    designs = [[options(case), *_placed(rows[case.name])] for case in AREA]
    targets = [(what, figure, verdict(met)) for what, figure, met in area_targets(rows)]
    return [
        table("Area of `vector_add`", ("options", "MHz", "", *AREA_COLUMNS), designs),
        "#" + table("Targets", ("target", "measured", ""), targets),
    ]


def _sweep(rows: Mapping[str, Row]) -> str:
    cells = [
        [case.options["clock_mhz"], rows[case.name].stages or UNKNOWN, *_placed(rows[case.name])]
        for case in SWEEP
    ]
    note = "`saxpy` in `f32`, cut for each clock."
    return table("Clock sweep", ("`clock_mhz`", "stages", "MHz", "", *AREA_COLUMNS), cells, note)


def _cell(value: Any) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def _operators() -> str:
    if not (operators := OPERATORS.recall()):
        return f"## Float operators\n\n{UNKNOWN.capitalize()}.\n"
    cells = [[_cell(value) for value in operator.values()] for operator in operators]
    return table("Float operators", list(operators[0]), cells)


def _speed() -> str:
    cells = []
    for speed in SPEEDS:
        goal = f"at {'least' if speed.at_least else 'most'} {speed.target:g}"
        if figures := speed.study.recall():
            ratio = figures[speed.figure]
            cells.append([speed.what, f"{ratio:.2f}", goal, verdict(speed.met(ratio))])
        else:
            cells.append([speed.what, UNKNOWN, goal, ""])
    note = (
        f"Both sides of a ratio are timed in one run, on {platform.system()} {platform.machine()} "
        f"with {os.cpu_count()} cores.\nCompiling includes the Verilog text."
    )
    return table("The tool's own speed", ("what", "ratio", "target", ""), cells, note)


def _tools() -> str:
    versions = [("Python", platform.python_version())]
    versions += [(name, metadata.version(name)) for name in ("numpy", "amaranth")]
    # After the comma comes the tool's place on this machine.
    versions += [(each.tool, each.detail.partition(",")[0]) for each in examine() if each.found]
    return table("Tools", ("tool", "version"), versions)


def render(rows: Mapping[str, Row]) -> str:
    kinds = dict.fromkeys(case.kind for case in CASES if case not in applications.CASES)
    sections = [METHOD, *(_kind(kind, rows) for kind in kinds), _applications(rows)]
    sections.append(peers.render(PEERS.recall(), rows))
    sections += [*_area(rows), _sweep(rows), *_boards(rows), _estimates(rows)]
    return "\n".join([*sections, _operators(), _speed(), _tools()])
