"""What the launch sequence needs from anything that can run a design."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hlsgen.errors import LaunchError
from hlsgen.launch import DeviceBuffer
from hlsgen.schedule.interface import Interface


@dataclass(frozen=True)
class Image:
    """A compiled design, as a device sees it."""

    interface: Interface
    verilog: str


class Link(Protocol):
    """An idle design and its memory, for one run."""

    def write_register(self, offset: int, value: int) -> None: ...

    def read_register(self, offset: int) -> int: ...

    def write_memory(self, address: int, data: NDArray[np.uint8]) -> None: ...

    def read_memory(self, address: int, size: int) -> NDArray[np.uint8]: ...

    def wait(self, max_cycles: int | None) -> bool:
        """True once the design is done; False if it has run for more than `max_cycles`."""


class Device(abc.ABC):
    memory_bytes = 1 << 32

    @abc.abstractmethod
    def connect(
        self, image: Image, memory_bytes: int, outputs: Sequence[range]
    ) -> AbstractContextManager[Link]:
        """A link for a run that uses the first `memory_bytes`, and may write only to `outputs`."""

    def array(self, values: ArrayLike) -> Buffer:
        """A copy of `values` that stays on this device from run to run."""
        return Buffer(self, values)


class Buffer(DeviceBuffer):
    """An array that belongs to a device. Pass it to a run in place of a NumPy array."""

    def __init__(self, device: Device, values: ArrayLike) -> None:
        try:
            self.contents = np.array(values, order="C")
        except ValueError as error:
            raise LaunchError(f"a device buffer needs an array: {error}") from None
        self.device = device
        self.shape, self.dtype = self.contents.shape, self.contents.dtype
        if self.dtype.kind not in "biuf":
            raise LaunchError(f"a device buffer holds numbers, not dtype {self.dtype}")

    def __repr__(self) -> str:
        return f"<buffer of {self.dtype}, shape {self.shape}>"

    def numpy(self) -> NDArray[Any]:
        return self.contents.copy()
