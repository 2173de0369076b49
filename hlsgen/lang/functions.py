"""The functions that only a kernel can call. The front end gives them their meaning."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from hlsgen.errors import Error
from hlsgen.lang.types import Array, Index

T = TypeVar("T")
Number = TypeVar("Number", bound=float)


def _outside_kernel() -> Error:
    return Error("this function of hlsgen works only in a kernel: run that with `hlsgen.emulate`")


def unroll(iterations: Iterable[int], factor: int | None = None) -> Iterable[int]:
    """Unrolls `for k in unroll(range(...))`: in full, or by `factor`."""
    return iterations


def get_global_id(dimension: int) -> int:
    """This work-item's place in the whole range. Dimension 0 varies fastest."""
    raise _outside_kernel()


def get_local_id(dimension: int) -> int:
    """This work-item's place in its work-group."""
    raise _outside_kernel()


def get_group_id(dimension: int) -> int:
    """The place of this work-group among the groups."""
    raise _outside_kernel()


def get_global_size(dimension: int) -> int:
    """How many work-items the range has."""
    raise _outside_kernel()


def get_local_size(dimension: int) -> int:
    """How many work-items a work-group has."""
    raise _outside_kernel()


def get_num_groups(dimension: int) -> int:
    """How many work-groups the range has."""
    raise _outside_kernel()


def bitcast(x: float, type: type[T]) -> T:
    """The bits of `x`, read as another type of the same width."""
    raise _outside_kernel()


def popcount(x: int) -> int:
    """How many bits of `x` are set."""
    raise _outside_kernel()


def clz(x: int) -> int:
    """How many zeros stand above the highest set bit, in the width of `x`'s type."""
    raise _outside_kernel()


def fma(a: float, b: float, c: float) -> float:
    """`a * b + c`, rounded once."""
    raise _outside_kernel()


def local_array(type: type[T], shape: Index) -> Array[T]:
    """An on-chip array that a work-group shares. It starts undefined."""
    raise _outside_kernel()


def private_array(type: type[T], shape: Index, fill: T | None = None) -> Array[T]:
    """An on-chip array of one work-item. It starts undefined, unless `fill` is given."""
    raise _outside_kernel()


def barrier() -> None:
    """Waits for the work-group, and orders its local and global accesses."""
    raise _outside_kernel()


def atomic_add(array: Array[int], index: Index, value: int) -> int:
    """Adds `value` to an element, and returns what it held."""
    raise _outside_kernel()


def atomic_sub(array: Array[int], index: Index, value: int) -> int:
    """Subtracts `value` from an element, and returns what it held."""
    raise _outside_kernel()


def atomic_min(array: Array[int], index: Index, value: int) -> int:
    """Lowers an element to `value` if that is less, and returns what it held."""
    raise _outside_kernel()


def atomic_max(array: Array[int], index: Index, value: int) -> int:
    """Raises an element to `value` if that is greater, and returns what it held."""
    raise _outside_kernel()


def atomic_and(array: Array[int], index: Index, value: int) -> int:
    """Does `&= value` on an element, and returns what it held."""
    raise _outside_kernel()


def atomic_or(array: Array[int], index: Index, value: int) -> int:
    """Does `|= value` on an element, and returns what it held."""
    raise _outside_kernel()


def atomic_xor(array: Array[int], index: Index, value: int) -> int:
    """Does `^= value` on an element, and returns what it held."""
    raise _outside_kernel()


def atomic_xchg(array: Array[int], index: Index, value: int) -> int:
    """Sets an element to `value`, and returns what it held."""
    raise _outside_kernel()


def atomic_cmpxchg(array: Array[int], index: Index, expected: int, value: int) -> int:
    """Sets an element to `value` if it equals `expected`, and returns what it held."""
    raise _outside_kernel()


def get_sub_group_size() -> int:
    """How many work-items this sub-group has: fewer than `simd` in a partial one."""
    raise _outside_kernel()


def get_max_sub_group_size() -> int:
    """How many lanes there are."""
    raise _outside_kernel()


def get_sub_group_id() -> int:
    """The place of this sub-group in its work-group."""
    raise _outside_kernel()


def get_num_sub_groups() -> int:
    """How many sub-groups a work-group has."""
    raise _outside_kernel()


def get_sub_group_local_id() -> int:
    """This work-item's lane."""
    raise _outside_kernel()


def sub_group_reduce_add(x: Number) -> Number:
    """The sum of `x` over the active lanes."""
    raise _outside_kernel()


def sub_group_reduce_min(x: Number) -> Number:
    """The least `x` of the active lanes."""
    raise _outside_kernel()


def sub_group_reduce_max(x: Number) -> Number:
    """The greatest `x` of the active lanes."""
    raise _outside_kernel()


def sub_group_scan_inclusive_add(x: Number) -> Number:
    """The sum of `x` over the active lanes up to and with this one."""
    raise _outside_kernel()


def sub_group_broadcast(x: Number, lane: int) -> Number:
    """The `x` of one lane, or 0 if that lane is inactive."""
    raise _outside_kernel()


def sub_group_shuffle(x: Number, lane: int) -> Number:
    """The `x` of a lane that each work-item picks, or 0 if that lane is inactive."""
    raise _outside_kernel()


def sub_group_any(x: float) -> bool:
    """Whether `x` is true in any active lane."""
    raise _outside_kernel()


def sub_group_all(x: float) -> bool:
    """Whether `x` is true in every active lane."""
    raise _outside_kernel()
