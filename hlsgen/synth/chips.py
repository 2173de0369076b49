"""The chip that stands for each target, and how the tools are run for it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Chip:
    name: str
    synthesis: str  # the Yosys command
    part: tuple[str, ...]  # nextpnr's arguments
    logic_cell: str  # these three as nextpnr's report calls them
    dsp: str
    block_ram: str
    flip_flop: str  # the prefix of Yosys's cell types

    def describe(self, resource: str) -> str:
        names = {self.logic_cell: "LUTs", self.dsp: "DSPs", self.block_ram: "block RAMs"}
        return names.get(resource, f"{resource} cells")


CHIPS = {
    "ecp5": Chip(
        "ECP5-85F",
        "synth_lattice -family ecp5 -nowidelut -noiopad",
        ("--85k", "--speed", "6", "--package", "CABGA381"),
        "TRELLIS_COMB",
        "MULT18X18D",
        "DP16KD",
        "TRELLIS_FF",
    ),
    "ice40": Chip(
        "iCE40 UP5K",
        "synth_ice40 -device u -dsp",
        ("--up5k", "--package", "sg48"),
        "ICESTORM_LC",
        "ICESTORM_DSP",
        "ICESTORM_RAM",
        "SB_DFF",
    ),
}
