"""Load units and store units, and the AXI4 master that they share."""

from hlsgen.hw.memory.port import MemoryPort

__all__ = ["MemoryPort"]
