"""The state of one launch, which both engines work on."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.emulator.barriers import Barriers
from hlsgen.emulator.diagnostics import Diagnostics, Output
from hlsgen.emulator.grid import Grid, Items
from hlsgen.emulator.memory import Memory
from hlsgen.emulator.races import MAX_ITEMS, RaceDetector
from hlsgen.emulator.values import ORIGIN, arbitrary
from hlsgen.errors import LaunchError
from hlsgen.ir import opcodes as oc
from hlsgen.ir import queries
from hlsgen.launch import Launch
from hlsgen.options import Options

BATCH_ITEMS = 1 << 15  # enough to hide NumPy's cost for each call, and few enough for the cache
_BATCH_BYTES = 64 << 20
_MAX_GROUP_BYTES = 4 << 30  # a batch cannot be less than a group
# One contender wins each round of a compare-and-exchange loop, so a batch takes quadratic time.
_CONTENDERS = 32


class Machine:
    def __init__(
        self,
        program: ir.Program,
        options: Options,
        launch: Launch,
        arrays: Mapping[ir.Array, NDArray[Any]],
        checks: bool,
    ) -> None:
        self.program = program
        self.launch = launch
        self.checks = checks
        self.grid = Grid(program, options, launch)
        if self.grid.size > MAX_ITEMS:
            raise LaunchError(
                f"`global_size` {launch.global_size} has {self.grid.size:,} work-items, "
                f"but the emulator runs {MAX_ITEMS:,} at most"
            )
        self.diagnostics = Diagnostics(program, self.grid)
        self.output = Output(self.grid)
        self.barriers = None
        if checks and queries.has_barrier(program):
            self.barriers = Barriers(self.grid.group_size, self.diagnostics)

        uses: dict[ir.Array, list[ir.Op]] = defaultdict(list)
        for op in program.body.walk():
            if op.code in queries.ACCESSES or op.code is oc.ALLOCATE:
                uses[queries.array_of(op)].append(op)
        self._batch_size = self._choose_batch_size(list(uses))
        self.memories = {array: self._memory(array, arrays) for array in uses}
        if checks:
            self._watch(uses)

    def batches(self) -> Iterator[Items]:
        """Whole groups, a bounded number at a time."""
        for first in range(0, self.grid.size, self._batch_size):
            count = min(self._batch_size, self.grid.size - first)
            self.output.flush(first)
            for memory in self.memories.values():
                memory.begin(first)
            if self.barriers:
                self.barriers.begin(first, count)
            yield np.arange(first, first + count)

    def _sharers(self, array: ir.Array) -> int | None:
        return {ir.Space.PRIVATE: 1, ir.Space.LOCAL: self.grid.group_size}.get(array.space)

    def _choose_batch_size(self, arrays: Sequence[ir.Array]) -> int:
        ops = self.diagnostics.sites
        item_bytes = 1.0 + sum(result.type.bytes for op in ops for result in op.results)
        for array in arrays:
            if sharers := self._sharers(array):
                element_bytes = array.element.bytes + ORIGIN.itemsize
                item_bytes += math.prod(array.shape or ()) * element_bytes / sharers
        if item_bytes * self.grid.group_size > _MAX_GROUP_BYTES:
            raise LaunchError(
                f"a group of {self.grid.group_size:,} work-items would take the emulator more than "
                f"{_MAX_GROUP_BYTES >> 30} GiB: use a smaller `local_size` or private arrays"
            )
        retries = any(
            inner.code is oc.ATOMIC and inner.attr[1] == "cmpxchg"
            for op in ops
            if op.code is oc.WHILE
            for inner in op.regions[0].walk()
        )
        limit = _CONTENDERS if retries else BATCH_ITEMS
        items = min(limit, int(_BATCH_BYTES / item_bytes), self.grid.size)
        return max(items // self.grid.group_size, 1) * self.grid.group_size

    def _memory(self, array: ir.Array, arrays: Mapping[ir.Array, NDArray[Any]]) -> Memory:
        if sharers := self._sharers(array):
            assert array.shape
            size = self._batch_size // sharers * math.prod(array.shape)
            data = np.full(size, arbitrary(array.element).scalar)
            return Memory(array, array.shape, data, self.diagnostics, sharers=sharers)
        contents = arrays[array] if array.contents is None else array.contents
        return Memory(array, contents.shape, contents.ravel(), self.diagnostics)

    def _watch(self, uses: Mapping[ir.Array, Sequence[ir.Op]]) -> None:
        unfilled = any(op.code is oc.ALLOCATE and not op.args for op in self.diagnostics.sites)
        for array, ops in uses.items():
            memory = self.memories[array]
            if unfilled and memory.sharers:
                memory.track_undefined()
            codes = {op.code for op in ops}
            conflicts = oc.STORE in codes or {oc.LOAD, oc.ATOMIC} <= codes
            if conflicts and (memory.sharers or self.grid.size) > 1:
                size = len(memory.data)
                memory.races = RaceDetector(memory.shape, size, self.barriers, self.diagnostics)
