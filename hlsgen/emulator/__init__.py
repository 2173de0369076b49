"""Runs the IR on NumPy arrays, and finds races, bad indices and undefined values."""

from hlsgen.emulator.run import emulate, run_program

__all__ = ["emulate", "run_program"]
