"""Runs a loop for one work-item after another, as compiled Python."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hlsgen import ir
from hlsgen.emulator.machine import Machine
from hlsgen.emulator.translate import Translation
from hlsgen.emulator.values import ORIGIN, Frame, Vector, known_origin, spread
from hlsgen.ir import opcodes as oc
from hlsgen.ir import queries


class SerialLoops:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._possible: dict[ir.Op, bool] = {}
        self._translations: dict[ir.Op, Translation] = {}

    def can_run(self, loop: ir.Op) -> bool:
        """Whether the work-items need not be in step."""
        if loop not in self._possible:
            self._possible[loop] = not any(map(self._is_collective, loop.regions[0].walk()))
        return self._possible[loop]

    def _is_collective(self, op: ir.Op) -> bool:
        if op.code is oc.ALLOCATE:
            return self._machine.memories[op.attr].sharers != 1
        return op.code is oc.BARRIER or op.code in queries.CROSS_LANE

    def run(self, loop: ir.Op, frame: Frame, operands: Sequence[Vector]) -> list[Vector]:
        if loop not in self._translations:
            self._translations[loop] = Translation(self._machine, self._doubtful, loop)
        translation = self._translations[loop]
        inputs = [*operands, *(frame[value] for value in translation.outer_values)]
        columns = [spread(vector.data, len(frame)) for vector in inputs]
        columns += [spread(vector.origins, len(frame)) for vector in inputs]
        lists = [list(c) if c.dtype.kind == "f" else c.tolist() for c in columns]
        rows = [translation.run(*row) for row in zip(frame.items.tolist(), *lists, strict=True)]
        outputs = list(zip(*rows, strict=True))
        return [
            Vector(np.array(data, result.type.dtype), known_origin(np.array(origins, ORIGIN)))
            for result, data, origins in zip(
                loop.results, outputs, outputs[len(loop.results) :], strict=False
            )
        ]

    @cached_property
    def _doubtful(self) -> set[ir.Value]:
        """The values that may be undefined."""
        flows: dict[ir.Value, list[ir.Value]] = defaultdict(list)
        pending = []
        for op in self._machine.program.body.walk():
            if op.code in queries.ACCESSES:
                if self._machine.memories[queries.array_of(op)].origins is not None:
                    pending += op.results
            elif not op.regions:
                for arg in op.args:
                    flows[arg] += op.results
            for region in op.regions:
                for back, result in enumerate(reversed(op.results), 1):
                    flows[region.yields[-back]].append(result)
                    if op.code is not oc.IF:
                        flows[op.args[-back]].append(result)
                        flows[result].append(region.args[-back])
        doubtful = set()
        while pending:
            value = pending.pop()
            if value not in doubtful:
                doubtful.add(value)
                pending += flows[value]
        return doubtful
