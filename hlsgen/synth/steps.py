"""The runs of Yosys and nextpnr that a bare module and a board's bitstream share."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from hlsgen.errors import ToolError
from hlsgen.progress import progress
from hlsgen.synth.chips import Chip
from hlsgen.synth.netlist_names import name_nets
from hlsgen.synth.programs import OutOfTime, Program

_UTILISATION = re.compile(r"(\w+): +(\d+)/ *(\d+) +\d+%")
_GAVE_UP = re.compile(r"(?i)legal placement|unable to place|failed to (expand|route|place)")
_NEARLY_FULL = 0.8
_NOT_IN_BUILDS = ("__init__", "programmer", "programs")


class DoesNotFit(Exception):
    """Unlike a tool that fails, this will happen again. The message is for the user."""


def recipe() -> list[str]:
    """The source on which all that this package caches depends."""
    paths = sorted(Path(__file__).parent.glob("*.py"))
    return [path.read_text("utf-8") for path in paths if path.stem not in _NOT_IN_BUILDS]


def run_yosys(yosys: Program, folder: Path, chip: Chip, verilog: str, top: str, then: str) -> None:
    """Maps the design to the chip's cells, and runs the commands `then`."""
    (folder / "design.v").write_text(verilog, "utf-8")
    script = (
        "read_verilog design.v",
        f"{chip.synthesis} -top {top} -run :check",  # `check` spends its time on naming cells
        "hierarchy -check -purge_lib",
        "blackbox =A:whitebox",
        then,
    )
    with progress(f"synthesizing {top} (Yosys takes a minute more on first use)"):
        yosys.run(folder, "-q", "-p", "; ".join(script))


def map_to_cells(yosys: Program, folder: Path, chip: Chip, verilog: str, top: str) -> Any:
    """The design as one Yosys JSON module of the chip's cells."""
    run_yosys(yosys, folder, chip, verilog, top, "write_json mapped.json")
    module = json.loads((folder / "mapped.json").read_bytes())["modules"][top]
    name_nets(module)
    return module


def place_and_route(
    nextpnr: Program,
    folder: Path,
    chip: Chip,
    modules: dict[str, Any],
    clock_mhz: float,
    seed: int,
    *arguments: str,
) -> Any:
    """Returns nextpnr's report."""
    (folder / "netlist.json").write_text(json.dumps({"modules": modules}))
    log = folder / "nextpnr.log"
    try:
        nextpnr.run(
            folder,
            *chip.part,
            *("--json", "netlist.json", "--report", "report.json", "--quiet", "--log", log.name),
            *("--freq", str(clock_mhz), "--seed", str(seed), "--timing-allow-fail"),
            *arguments,
            cpu_seconds=chip.cpu_seconds,
        )
    except ToolError as error:
        text = log.read_text("utf-8", "replace") if log.exists() else ""
        _check_fit(chip, text, gave_up=isinstance(error, OutOfTime) or bool(_GAVE_UP.search(text)))
        raise
    return json.loads((folder / "report.json").read_bytes())


def _check_fit(chip: Chip, log: str, *, gave_up: bool) -> None:
    counts = {name: (int(used), int(total)) for name, used, total in _UTILISATION.findall(log)}
    short = [name for name, (used, total) in counts.items() if used > total]
    used, total = counts.get(chip.logic_cell, (0, 0))
    crowded = not short and used > _NEARLY_FULL * total and gave_up
    if crowded:
        short = [chip.logic_cell]
    if short:
        needs = " and ".join(
            f"{counts[name][0]:,} {chip.describe(name)} of {counts[name][1]:,}" for name in short
        )
        raise DoesNotFit(
            f"the design does not fit the {chip.name}: it needs {needs}"
            f"{', too many to place and route' if crowded else ''}; {chip.remedy(short[0])}"
        )
