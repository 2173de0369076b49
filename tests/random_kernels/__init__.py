"""Seeded random kernels, compared across plain Python, the emulator, the passes and the Verilog."""
