"""The fewest cycles that a launch could take, from its indices alone and without the compiler."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def access(array: Array, *indices: ArrayLike) -> Array:
    """The byte offsets that `array[indices]` touches, in the order of the broadcast indices."""
    whole = tuple(np.asarray(index, np.int64) for index in indices)
    return np.ravel(np.ravel_multi_index(whole, array.shape)) * array.itemsize


def sweep(array: Array) -> Array:
    """An access that visits every element in order."""
    return np.arange(array.size) * array.itemsize


def beats(accesses: Sequence[Array], bus_width: int) -> int:
    """One whenever an access needs a word other than its last. Arrays start on a word."""
    words = (offsets // (bus_width // 8) for offsets in accesses)
    return sum(int(np.count_nonzero(np.diff(each, prepend=-1))) for each in words)


def tokens(iterations: ArrayLike, simd: int = 1) -> int:
    """Given each work-item's innermost iterations, with lanes along the last axis.

    A sub-group runs as long as its longest lane, and an empty loop counts as one iteration.
    """
    counts = np.maximum(iterations, 1)
    firsts = np.arange(0, counts.shape[-1], simd)
    return int(np.maximum.reduceat(counts, firsts, axis=-1).sum())


def work_items(global_size: Sequence[int], local_size: Sequence[int]) -> list[Array]:
    """The global ids in each dimension, group by group, with dimension 0 fastest."""
    groups = [whole // part for whole, part in zip(global_size, local_size, strict=True)]
    rank = len(groups)
    ids = np.indices((*groups[::-1], *local_size[::-1])).reshape(2, rank, -1)[:, ::-1]
    return [ids[0, d] * local_size[d] + ids[1, d] for d in range(rank)]
