"""Operations across the active lanes of each sub-group."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.emulator.grid import Grid, Items
from hlsgen.emulator.values import Vector, known_origin, spread
from hlsgen.ir import opcodes as oc


def combine(op: ir.Op, grid: Grid, items: Items, value: Vector) -> Vector:
    """A reduction or a scan."""
    leaders = items - grid.lane(items)
    first = np.searchsorted(leaders, leaders)
    last = np.searchsorted(leaders, leaders, side="right") - 1
    earlier_lanes = np.arange(len(items)) - first

    def scan(data: Any, function: Callable[..., Any]) -> NDArray[Any]:
        running = spread(data, len(items)).copy()
        for count in range(1, int(earlier_lanes.max()) + 1):
            at = np.flatnonzero(earlier_lanes == count)
            running[at] = function(running[at - 1], running[at])
        return running[last] if op.code is oc.SUB_GROUP_REDUCE else running

    origin = None if value.origin is None else scan(value.origin, np.maximum)
    return Vector(scan(value.data, op.attr.evaluate), origin)


def shuffle(grid: Grid, items: Items, value: Vector, lane: Any) -> Vector:
    wanted = lane.astype(np.int64)
    sources = items - grid.lane(items) + wanted
    at = np.minimum(np.searchsorted(items, sources), len(items) - 1)
    active = (items[at] == sources) & (grid.lane(sources) == wanted)

    def fetch(data: Any) -> Any:
        return np.where(active, spread(data, len(items))[at], data.dtype.type(0))

    origin = None if value.origin is None else known_origin(fetch(value.origin))
    return Vector(fetch(value.data), origin)
