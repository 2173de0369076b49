"""Synthesis, placement and routing with Yosys and nextpnr."""

from hlsgen.synth.flow import Synthesis, synthesize

__all__ = ["Synthesis", "synthesize"]
