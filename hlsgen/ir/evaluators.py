"""The meaning of the operations that NumPy does not have as they stand."""

from __future__ import annotations

from typing import Any

import numpy as np

from hlsgen.ir.types import Type


def _unsigned(x: Any) -> Any:
    return x.view(f"u{x.dtype.itemsize}")


def _count(value: Any, count: Any) -> Any:
    """`count` in the value's type. NumPy shifts everything out at the width."""
    return np.minimum(_unsigned(count), value.dtype.itemsize * 8).astype(value.dtype)


def shift_left(value: Any, count: Any) -> Any:
    return np.left_shift(value, _count(value, count))


def shift_right(value: Any, count: Any) -> Any:
    return np.right_shift(value, _count(value, count))


def popcount(x: Any) -> Any:
    return np.bitwise_count(_unsigned(x)).astype(x.dtype)


def count_leading_zeros(x: Any) -> Any:
    smeared = _unsigned(x)
    for step in range((x.dtype.itemsize * 8).bit_length() - 1):
        smeared = smeared | smeared >> (1 << step)
    return np.bitwise_count(~smeared).astype(x.dtype)


def within(index: Any, extent: Any) -> Any:
    return _unsigned(index) < _unsigned(extent)


def cast(x: Any, to: Type) -> Any:
    if x.dtype.kind != "f" or not to.is_integer:
        return x.astype(to.dtype)
    whole = np.trunc(x.astype(np.float64))
    fits = (whole >= to.min) & (whole < float(to.max + 1))
    limit = np.where(whole > 0, to.dtype.type(to.max), to.dtype.type(to.min))
    saturated = np.where(fits, np.where(fits, whole, 0).astype(to.dtype), limit)
    return np.where(np.isnan(whole), to.dtype.type(0), saturated)


def bitcast(x: Any, to: Type) -> Any:
    return x.view(to.dtype)
