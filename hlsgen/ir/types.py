"""The scalar types of the IR."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np


@dataclass(frozen=True, repr=False)
class Type:
    kind: Literal["b", "i", "u", "f"]  # NumPy's letters
    bits: int

    def __repr__(self) -> str:
        return "bool" if self.kind == "b" else f"{self.kind}{self.bits}"

    @property
    def is_float(self) -> bool:
        return self.kind == "f"

    @property
    def is_integer(self) -> bool:
        return self.kind in "iu"

    @property
    def signed(self) -> bool:
        return self.kind == "i"

    @property
    def bytes(self) -> int:
        """The size in memory."""
        return max(self.bits // 8, 1)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"{self.kind}{self.bytes}")

    @cached_property
    def min(self) -> int:
        """The least raw value. The raw value of a float is its bits."""
        return -(1 << self.bits - 1) if self.signed else 0

    @cached_property
    def max(self) -> int:
        return self.min + (1 << self.bits) - 1

    def wrap(self, value: int) -> int:
        """The raw value that has the same low bits as `value`."""
        return ((value - self.min) & ((1 << self.bits) - 1)) + self.min


BOOL = Type("b", 1)
I8, I16, I32, I64 = (Type("i", bits) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (Type("u", bits) for bits in (8, 16, 32, 64))
F16, F32, F64 = (Type("f", bits) for bits in (16, 32, 64))
TYPES = (BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64)
