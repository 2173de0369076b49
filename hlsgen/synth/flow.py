"""From Verilog to the clock rate and area of a placed and routed module."""

from __future__ import annotations

import json
from pathlib import Path

from hlsgen.cache import cached
from hlsgen.errors import CompileError, ToolError
from hlsgen.files import scratch_folder
from hlsgen.options import Options
from hlsgen.progress import progress
from hlsgen.synth.chips import CHIPS
from hlsgen.synth.ports import register_ports
from hlsgen.synth.programs import find_program
from hlsgen.synth.result import Synthesis, count_flip_flops, read_report
from hlsgen.synth.steps import DoesNotFit, map_to_cells, place_and_route, recipe


def synthesize(
    verilog: str, top: str, *, target: str = "ecp5", clock_mhz: float | None = None, seed: int = 1
) -> Synthesis:
    """Places and routes the module `top`, whose clock is `clk`. Results are cached."""
    if target not in CHIPS:
        raise CompileError(f"`target` must be {' or '.join(CHIPS)}, not {target!r}")
    clock = Options().override(target=target, clock_mhz=clock_mhz, name=top).clock
    chip = CHIPS[target]
    yosys, nextpnr = find_program("yosys"), find_program(f"nextpnr-{target}")

    def build(entry: Path) -> None:
        with scratch_folder() as folder:
            module = map_to_cells(yosys, folder, chip, verilog, top)
            ffs = count_flip_flops(module, chip)
            added = register_ports(module, target)
            with progress(f"placing and routing {top} on the {chip.name}"):
                report = place_and_route(nextpnr, folder, chip, {top: module}, clock, seed)
        figures = read_report(report, chip)
        figures |= {"luts": figures["luts"] - added, "ffs": ffs}
        (entry / "result.json").write_text(json.dumps(figures))

    inputs = [verilog, top, target, str(clock), str(seed), yosys.version, nextpnr.version]
    try:
        entry = cached("synth", inputs + recipe(), build)
    except DoesNotFit as error:
        raise ToolError(str(error)) from None
    return Synthesis(chip.name, clock, **json.loads((entry / "result.json").read_text()))
