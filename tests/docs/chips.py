"""Stands in for place and route, which takes minutes, and for the programmer."""

from pathlib import Path

from serial.tools import list_ports

from hlsgen import synth
from tests.boards.kernels import built_for


def without_placing(page):
    """`page.placed` lists the target of each build. A bitstream holds its board's name."""
    page.placed = []

    def synthesize(verilog, top, *, target, **settings):
        assert f"module {top}" in verilog
        page.placed.append(target)
        return built_for(None, None)

    def build_bitstream(program, options, *, seed):
        page.placed.append(options.board)
        (bitstream := Path("placed.bit").absolute()).write_text(options.board.name)
        return built_for(options.board, bitstream)

    page.patch.setattr(synth, "synthesize", synthesize)
    page.patch.setattr(synth, "build_bitstream", build_bitstream)
    page.patch.setenv("OPENFPGALOADER", "true")
    page.patch.setattr(list_ports, "comports", list)
