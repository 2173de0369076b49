"""Which barriers the work-items of a batch have passed.

Work-items run in step, as they do in hardware, so a barrier has nobody to wait for. It starts a new
*phase* for each group that has a work-item at it.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.emulator.diagnostics import Diagnostics
from hlsgen.emulator.grid import Items


class Barriers:
    def __init__(self, group_size: int, diagnostics: Diagnostics) -> None:
        self.group_size = group_size
        self._diagnostics = diagnostics
        self._clock = 0
        self.begin(0, 0)

    def begin(self, first: int, count: int) -> None:
        """Starts a batch of whole groups."""
        shape = (count // self.group_size, self.group_size)
        self._first = first
        self._phases = np.zeros(shape[0], np.int64)
        self._last_time = np.zeros(shape, np.int64)
        self._last_site = np.zeros(shape, np.int32)

    def phase(self, items: Items) -> NDArray[np.int64]:
        return self._phases[(items - self._first) // self.group_size]

    def arrive(self, op: ir.Op, items: Items) -> None:
        self._clock += 1
        present: slice | Items = slice(None)
        groups = present
        if len(items) < self._last_time.size:
            present = items - self._first
            groups = np.unique(present // self.group_size)
            if len(items) < len(groups) * self.group_size:
                self._refuse_different_barriers(op, present, groups)
        self._phases[groups] = self._clock
        self._last_time.reshape(-1)[present] = self._clock
        self._last_site.reshape(-1)[present] = self._diagnostics.sites[op]

    def _refuse_different_barriers(self, op: ir.Op, present: Items, groups: Items) -> None:
        """Skipping is fine, unless two work-items each wait at a barrier that the other skips."""
        rows = np.searchsorted(groups, present // self.group_size)
        absent_times = self._last_time[groups]
        absent_times[rows, present % self.group_size] = 0
        latest_absent = groups * self.group_size + absent_times.argmax(axis=1)
        behind = self._last_time.reshape(-1)[present] < absent_times.max(axis=1)[rows]
        late_rows, firsts = np.unique(rows[behind], return_index=True)
        for here, there in zip(present[behind][firsts], latest_absent[late_rows], strict=True):
            other = self._diagnostics.ops[int(self._last_site.flat[there])]
            if other.span != op.span:
                name = self._diagnostics.name
                raise self._diagnostics.fault(
                    op,
                    f"work-items of one group wait at different barriers: "
                    f"{name(self._first + here)} at {op.span}, "
                    f"and {name(self._first + there)} at {other.span}",
                    also=other,
                    hint="move the barrier out of the branches, so that both reach the same one",
                )
