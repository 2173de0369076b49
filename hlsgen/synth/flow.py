"""From Verilog to the clock rate and area of a placed and routed module."""

from __future__ import annotations

import dataclasses
import json
import math
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hlsgen.cache import cached
from hlsgen.errors import ToolError
from hlsgen.options import Options
from hlsgen.progress import progress
from hlsgen.synth.chips import CHIPS, Chip
from hlsgen.synth.netlist_names import name_nets, readable
from hlsgen.synth.ports import register_ports
from hlsgen.synth.programs import Program, find_program

_UTILISATION = re.compile(r"(\w+): +(\d+)/ *(\d+) +\d+%")


@dataclass(frozen=True)
class Synthesis:
    """A module after place and route, with a flip-flop on each port that is timed, not counted."""

    chip: str
    clock_mhz: float  # what was asked for
    fmax_mhz: float
    luts: int  # nextpnr's logic cells
    ffs: int
    dsps: int
    brams: int
    critical_path: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        verdict = "meets" if self.fmax_mhz >= self.clock_mhz else "misses"
        return (
            f"{self.chip}: {self.fmax_mhz:.1f} MHz ({verdict} {self.clock_mhz:g} MHz), "
            f"{self.luts:,} LUTs, {self.ffs:,} flip-flops, {self.dsps} DSPs, "
            f"{self.brams} block RAMs"
        )


def synthesize(
    verilog: str, top: str, *, target: str = "ecp5", clock_mhz: float | None = None, seed: int = 1
) -> Synthesis:
    """Places and routes the module `top`, whose clock is `clk`. Results are cached."""
    clock = Options().override(target=target, clock_mhz=clock_mhz, name=top).clock
    chip = CHIPS[target]
    yosys, nextpnr = find_program("yosys"), find_program(f"nextpnr-{target}")

    def build(entry: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="hlsgen-") as scratch:
            folder = Path(scratch)
            with progress(f"synthesizing {top} (Yosys takes a minute more on first use)"):
                module = _map(yosys, folder, chip, verilog, top)
            ffs = sum(cell["type"].startswith(chip.flip_flop) for cell in module["cells"].values())
            name_nets(module)
            added = register_ports(module, target)
            (folder / "netlist.json").write_text(json.dumps({"modules": {top: module}}))
            with progress(f"placing and routing {top} on the {chip.name}"):
                report = _place(nextpnr, folder, chip, clock, seed)
        used = {resource: count["used"] for resource, count in report["utilization"].items()}
        result = Synthesis(
            chip.name,
            clock,
            fmax_mhz=min((rate["achieved"] for rate in report["fmax"].values()), default=math.inf),
            luts=used[chip.logic_cell] - added,
            ffs=ffs,
            dsps=used[chip.dsp],
            brams=used[chip.block_ram],
            critical_path=_describe_path(report["critical_paths"]),
        )
        (entry / "result.json").write_text(json.dumps(dataclasses.asdict(result)))

    recipe = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
    inputs = [verilog, top, target, str(clock), str(seed), yosys.version, nextpnr.version, *recipe]
    return Synthesis(**json.loads((cached("synth", inputs, build) / "result.json").read_text()))


def _map(yosys: Program, folder: Path, chip: Chip, verilog: str, top: str) -> Any:
    """The design as one Yosys JSON module of the chip's cells."""
    (folder / "design.v").write_text(verilog, "utf-8")
    script = (
        "read_verilog design.v",
        f"{chip.synthesis} -top {top} -run :check",  # `check` spends its time on naming cells
        "hierarchy -check -purge_lib",
        "blackbox =A:whitebox",
        "write_json mapped.json",
    )
    yosys.run(folder, "-q", "-p", "; ".join(script))
    return json.loads((folder / "mapped.json").read_bytes())["modules"][top]


def _place(nextpnr: Program, folder: Path, chip: Chip, clock: float, seed: int) -> Any:
    log = folder / "nextpnr.log"
    try:
        nextpnr.run(
            folder,
            *chip.part,
            *("--json", "netlist.json", "--report", "report.json", "--quiet", "--log", log.name),
            *("--freq", str(clock), "--seed", str(seed), "--timing-allow-fail"),
        )
    except ToolError:
        counts = _UTILISATION.findall(log.read_text("utf-8", "replace")) if log.exists() else []
        excess = [
            f"{int(needed):,} {chip.describe(resource)} of {int(available):,}"
            for resource, needed, available in counts
            if int(needed) > int(available)
        ]
        if not excess:
            raise
        raise ToolError(
            f"the design does not fit the {chip.name}: it needs {' and '.join(excess)}; "
            "try a lower `simd`, `compute_units` or `bus_width`"
        ) from None
    return json.loads((folder / "report.json").read_bytes())


def _describe_path(paths: list[Any]) -> str:
    """The slowest path between flip-flops: a line for each net, with its time of arrival."""
    clocked = [path["path"] for path in paths if path["from"] == path["to"] != "<async>"]
    steps: list[Any] = max(
        clocked, key=lambda path: sum(step["delay"] for step in path), default=[]
    )
    lines, time, routing = [], 0.0, 0.0
    for step in steps:
        time += step["delay"]
        if step["type"] == "routing":
            routing += step["delay"]
            if step["delay"]:
                lines.append(f"{time:6.2f} ns  {readable(step['net'])}")
    lines.append(f"{time:6.2f} ns  in all, {routing:.2f} ns of it in wires")
    return "\n".join(lines)
