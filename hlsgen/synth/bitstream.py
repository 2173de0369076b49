"""From a kernel to a bitstream that meets its clock."""

from __future__ import annotations

import dataclasses
import json
import math
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlsgen.cache import cached
from hlsgen.errors import ToolError
from hlsgen.files import scratch_folder
from hlsgen.ir import Program
from hlsgen.options import Options
from hlsgen.progress import progress
from hlsgen.synth import steps
from hlsgen.synth.chips import BITSTREAM_TOOLS, Chip, board_chip
from hlsgen.synth.programs import find_program
from hlsgen.synth.result import Synthesis, count_flip_flops, read_report

# The scheduler's solver and Amaranth are imported on first use.
if TYPE_CHECKING:
    from hlsgen.hw.board.shell import BoardSources
    from hlsgen.schedule.plan import Plan

_SEEDS = 2  # for each caution
# As shares of the clock: from where another seed may meet it, and a tighter pipeline.
_WITHIN_A_SEED, _WITHIN_CAUTION = 0.94, 0.7
_SUGGESTED = 0.95  # of the rate reached


def build_bitstream(program: Program, options: Options, *, seed: int = 1) -> Synthesis:
    """For `options.board`. A design that misses its clock is rebuilt, or refused. All is cached."""
    from hlsgen.schedule.planner import CAUTIONS, make_plan

    missed: list[Synthesis] = []
    first = make_plan(program, options, 0)
    for caution in range(len(CAUTIONS)):
        plan = make_plan(program, options, caution) if caution else first
        if plan.interface.counters != first.interface.counters:
            continue  # the host reads the profile as the first plan lays it out
        try:
            built = _build(plan, seed, caution)
        except steps.DoesNotFit as error:
            if missed:
                break
            raise ToolError(str(error)) from None
        if built.bitstream:
            return built
        missed.append(built)
        if built.fmax_mhz < _WITHIN_CAUTION * built.clock_mhz:
            break
    best = max(missed, key=lambda built: built.fmax_mhz)
    raise ToolError(
        f"{program.name} reaches only {math.floor(10 * best.fmax_mhz) / 10} MHz of "
        f"{best.clock_mhz:g} MHz on the {best.board}, so it gets no bitstream; "
        f"try `clock_mhz={math.floor(_SUGGESTED * best.fmax_mhz)}`"
    )


def board_netlist(plan: Plan, simulatable: bool = True) -> str:
    """The whole chip after synthesis, as Verilog that instantiates the chip's cells.

    Yosys has no models of the ECP5's DSPs and block RAMs, so `simulatable` leaves those unused.
    """
    sources, chip = _sources(plan)
    if simulatable and plan.options.family == "ecp5":
        chip = dataclasses.replace(chip, synthesis=f"{chip.synthesis} -nodsp -nobram")
        # Yosys refuses a memory that asks for a block and may not have one.
        verilog = sources.verilog.replace('ram_style = "block"', 'ram_style = "auto"')
    else:
        verilog = sources.verilog
    yosys = find_program("yosys")

    def build(entry: Path) -> None:
        with scratch_folder() as folder:
            write = "splitnets; opt_clean -purge; write_verilog -noattr netlist.v"
            steps.run_yosys(yosys, folder, chip, verilog, sources.top, write)
            shutil.copy(folder / "netlist.v", entry)

    entry = cached("netlist", [verilog, chip.synthesis, yosys.version, *steps.recipe()], build)
    return (entry / "netlist.v").read_text("utf-8")


def _sources(plan: Plan) -> tuple[BoardSources, Chip]:
    from hlsgen.hw.board.shell import board_sources

    with progress(f"writing the Verilog of {plan.interface.name} and its board's shell"):
        sources = board_sources(plan)
    assert plan.options.board is not None
    return sources, board_chip(plan.options.board, sources.part)


def _build(plan: Plan, seed: int, caution: int) -> Synthesis:
    """The best of a few seeds. It has a bitstream only if it meets its clock."""
    sources, chip = _sources(plan)
    family, clock = plan.options.family, sources.clock_mhz
    tools = BITSTREAM_TOOLS[family]
    yosys, nextpnr = find_program("yosys"), find_program(f"nextpnr-{family}")
    packer = find_program(tools.packer, package=nextpnr.name)
    name, bitstream = plan.interface.name, f"design{tools.suffix}"

    def place(folder: Path) -> dict[str, Any]:
        module = steps.map_to_cells(yosys, folder, chip, sources.verilog, sources.top)
        (folder / "pins").write_text(sources.constraints, "utf-8")
        files = tools.constraints, "pins", tools.routed, "routed"
        tries: list[dict[str, Any]] = []
        for attempt in range(_SEEDS):
            again = " again, to meet its clock" if attempt or caution else ""
            try:
                with progress(f"placing and routing {name} on the {chip.name}{again}"):
                    report = steps.place_and_route(
                        nextpnr, folder, chip, {sources.top: module}, clock, seed + attempt, *files
                    )
            except steps.DoesNotFit:
                if tries:  # the first seed showed that it fits
                    break
                raise
            _check_constraint(report, clock)
            tries.append(read_report(report, chip) | {"ffs": count_flip_flops(module, chip)})
            if not _WITHIN_A_SEED * clock <= tries[-1]["fmax_mhz"] < clock:
                break
        return max(tries, key=lambda figures: figures["fmax_mhz"])

    def build(entry: Path) -> None:
        with scratch_folder() as folder:
            try:
                figures = place(folder)
            except steps.DoesNotFit as error:
                (entry / "refusal").write_text(str(error), "utf-8")
                return
            (entry / "result.json").write_text(json.dumps(figures))
            if figures["fmax_mhz"] >= clock:
                with progress("packing the bitstream"):
                    packer.run(folder, *tools.packer_options, "routed", bitstream)
                shutil.copy(folder / bitstream, entry)

    inputs = [sources.verilog, sources.constraints, repr(chip), str(clock), str(seed)]
    inputs += [yosys.version, nextpnr.version, packer.version, *steps.recipe()]
    entry = cached("bitstream", inputs, build)
    if (entry / "refusal").exists():
        raise steps.DoesNotFit((entry / "refusal").read_text("utf-8"))
    return Synthesis(
        chip.name,
        clock,
        **json.loads((entry / "result.json").read_text()),
        bitstream=entry / bitstream if (entry / bitstream).exists() else None,
        board=plan.options.board,
        design_id=plan.interface.id,
    )


def _check_constraint(report: Any, clock_mhz: float) -> None:
    """nextpnr works out the clock from the PLL's settings, which checks those too."""
    rates = [rate["constraint"] for rate in report["fmax"].values()]
    if not rates or not all(math.isclose(rate, clock_mhz, rel_tol=0.01) for rate in rates):
        raise ToolError(f"nextpnr timed the design for {rates} MHz, not for {clock_mhz:g} MHz")
