"""Load units and store units, and the AXI4 master that they share."""

from hlsgen.hw.memory.port import MemoryPort
from hlsgen.hw.memory.units import LoadUnit, StoreUnit

__all__ = ["LoadUnit", "MemoryPort", "StoreUnit"]
