"""What the launch sequence needs from anything that can run a design."""

from __future__ import annotations

import abc
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hlsgen.errors import LaunchError
from hlsgen.launch import PORT_BYTES, DeviceBuffer
from hlsgen.schedule.interface import Interface

ALIGNMENT = 64  # of an array's address
START, DONE, IDLE = 1, 2, 4  # in the register `control`


@dataclass(frozen=True)
class Image:
    """A compiled design, as a device sees it."""

    interface: Interface
    verilog: Callable[[], str]  # slow, and neither a board nor a refused launch needs it


@dataclass(frozen=True, eq=False)
class Operand:
    """An array that the hardware reads or writes. A device sees only its bytes, in C order."""

    name: str
    value: NDArray[Any] | Buffer
    written: bool

    @property
    def nbytes(self) -> int:
        return self.value.nbytes

    @property
    def footprint(self) -> int:
        return -(-self.nbytes // ALIGNMENT) * ALIGNMENT

    @property
    def on_host(self) -> NDArray[Any]:
        """The host's copy itself, as a plain array."""
        if isinstance(self.value, Buffer):
            return self.value.device.fetch(self.value)
        return np.asarray(self.value)

    def to_bytes(self) -> NDArray[np.uint8]:
        little = self.value.dtype.newbyteorder("<")
        return np.ascontiguousarray(self.on_host, little).ravel().view(np.uint8)


def from_bytes(data: NDArray[np.uint8], like: NDArray[Any] | Buffer) -> NDArray[Any]:
    return data.view(like.dtype.newbyteorder("<")).reshape(like.shape)


class Link(Protocol):
    """An idle design with the operands in its memory, for one run."""

    addresses: dict[Operand, int]

    def execute(
        self, settings: Mapping[int, int], max_cycles: int | None
    ) -> tuple[int, int] | None:
        """Writes the registers at these offsets, and runs.

        Returns the cycles and the fault number, or None if it gave up after `max_cycles`.
        """

    def read_registers(self, offsets: Sequence[int]) -> list[int]: ...

    def activity(self) -> NDArray[np.uint8] | None: ...

    def collect(self) -> dict[Operand, NDArray[np.uint8]]:
        """Accepts the run. Returns the written operands, but for those that the device keeps."""


class Device(abc.ABC):
    memory_bytes = PORT_BYTES

    @abc.abstractmethod
    def load(self, image: Image, operands: Sequence[Operand]) -> AbstractContextManager[Link]:
        """Makes ready for a run."""

    def array(self, values: ArrayLike) -> Buffer:
        """A copy of `values` that stays on this device from run to run."""
        return Buffer(self, values)

    def fetch(self, buffer: Buffer) -> NDArray[Any]:
        """The host's copy of one of this device's buffers, brought up to date."""
        assert buffer.contents is not None
        return buffer.contents


class Buffer(DeviceBuffer):
    """An array that belongs to a device. Pass it to a run in place of a NumPy array."""

    def __init__(self, device: Device, values: ArrayLike) -> None:
        try:
            contents = np.array(values, order="C")
        except ValueError as error:
            raise LaunchError(f"a device buffer needs an array: {error}") from None
        if not _holds_numbers(contents.dtype):
            raise LaunchError(f"a device buffer holds numbers, not dtype {contents.dtype}")
        if contents.nbytes > device.memory_bytes:
            raise LaunchError(
                f"a buffer of {contents.nbytes:,} bytes does not fit: "
                f"the device has {device.memory_bytes:,}"
            )
        self.device = device
        self.shape, self.dtype = contents.shape, contents.dtype
        self.contents: NDArray[Any] | None = contents  # None while the host's copy is out of date

    def __repr__(self) -> str:
        return f"<buffer of {self.dtype}, shape {self.shape}>"

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def numpy(self) -> NDArray[Any]:
        return self.device.fetch(self).copy()


def _holds_numbers(dtype: np.dtype[Any]) -> bool:
    if dtype.names:
        return all(_holds_numbers(dtype[name].base) for name in dtype.names)
    return dtype.kind in "biuf"
