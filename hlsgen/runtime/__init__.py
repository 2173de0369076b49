"""Running a design: the launch sequence, and the devices that it drives."""

from hlsgen.runtime.device import Buffer, Device, Image
from hlsgen.runtime.sequence import Run, run
from hlsgen.runtime.simulator import BusViolation, Simulator

__all__ = ["Buffer", "BusViolation", "Device", "Image", "Run", "Simulator", "run"]
