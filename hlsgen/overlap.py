"""Whether the elements of NumPy arrays share bytes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SEARCH_STEPS = 100_000


def _addresses(array: NDArray[Any]) -> NDArray[np.int64]:
    """Where each element starts, in ascending order."""
    addresses = np.array([array.ctypes.data], np.int64)
    for extent, stride in zip(array.shape, array.strides, strict=True):
        if stride:
            addresses = np.add.outer(addresses, np.arange(extent) * stride).ravel()
    return np.sort(addresses)


def overlaps_itself(array: NDArray[Any]) -> bool:
    if array.size == 0:
        return False
    axes = zip(map(abs, array.strides), array.shape, strict=True)
    reach, nested = array.itemsize, True
    for stride, extent in sorted(axis for axis in axes if axis[1] > 1):
        if stride == 0:
            return True
        nested &= stride >= reach
        reach += stride * (extent - 1)
    if nested:
        return False
    return array.nbytes > reach or bool((np.diff(_addresses(array)) < array.itemsize).any())


def overlap(a: NDArray[Any], b: NDArray[Any]) -> bool:
    try:
        return np.shares_memory(a, b, max_work=_SEARCH_STEPS)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:  # NumPy's search can take exponential time
        starts, others = _addresses(a), _addresses(b)
        begun = np.searchsorted(others, starts + a.itemsize)
        ended = np.searchsorted(others + b.itemsize, starts, side="right")
        return bool((begun > ended).any())
