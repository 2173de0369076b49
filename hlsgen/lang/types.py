"""The types that a kernel names: scalars, which also cast, and arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import numpy as np

from hlsgen import ir
from hlsgen.ir import evaluators

T = TypeVar("T")
Index: TypeAlias = int | tuple[int, ...]


@dataclass(frozen=True, repr=False)
class ScalarType:
    """`i32` and its kin. NumPy takes one as a dtype, and a call casts outside a kernel too."""

    type: ir.Type

    def __repr__(self) -> str:
        return repr(self.type)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.type.dtype

    @property
    def bits(self) -> int:
        return self.type.bits

    def __call__(self, value: Any) -> Any:
        if self.type.is_float:
            return ir.const(self.type, value).scalar
        if isinstance(value, float | np.floating):
            return int(evaluators.cast(np.float64(value), self.type))
        return self.type.wrap(int(value))


def scalar_type(named: object) -> ir.Type | None:
    """The type that `named` stands for: one of ours, `bool`, or one of NumPy's."""
    if isinstance(named, ScalarType):
        return named.type
    if isinstance(named, ir.Type):
        return named
    if named is bool:
        return ir.BOOL
    if isinstance(named, type) and named in np.sctypeDict.values():
        named = np.dtype(named)
    if isinstance(named, np.dtype):
        native = named.newbyteorder("=")
        return next((known for known in ir.TYPES if known.dtype == native), None)
    return None


class Array(Generic[T]):
    """An array in any memory: the annotation for a helper's parameter."""

    if TYPE_CHECKING:
        shape: tuple[int, ...]
        size: int
        ndim: int
        dtype: type[T]

        def __len__(self) -> int: ...
        def __getitem__(self, index: Index) -> T: ...
        def __setitem__(self, index: Index, value: T) -> None: ...


class Global(Array[T]):
    """An array parameter, in the memory behind the bus: `Global[i32]`."""


if TYPE_CHECKING:
    # A type checker sees Python's numbers, which mix with literals, index tuples and bound ranges.
    i8: TypeAlias = int
    i16: TypeAlias = int
    i32: TypeAlias = int
    i64: TypeAlias = int
    u8: TypeAlias = int
    u16: TypeAlias = int
    u32: TypeAlias = int
    u64: TypeAlias = int
    f16: TypeAlias = float
    f32: TypeAlias = float
    f64: TypeAlias = float
else:
    i8, i16, i32, i64 = map(ScalarType, (ir.I8, ir.I16, ir.I32, ir.I64))
    u8, u16, u32, u64 = map(ScalarType, (ir.U8, ir.U16, ir.U32, ir.U64))
    f16, f32, f64 = map(ScalarType, (ir.F16, ir.F32, ir.F64))
