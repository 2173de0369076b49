"""Which values of a loop's body lie on a cycle through its carried values."""

from __future__ import annotations

from collections import defaultdict

from hlsgen.ir import Op, Program, Region, Value
from hlsgen.ir.queries import count_uses
from hlsgen.passes.facts import Facts
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter


def free_values(region: Region) -> list[Value]:
    """What a region reads from outside, constants too, in the order of first use."""
    defined = set(region.args)
    used: dict[Value, None] = {}
    for op in region.ops:
        used.update((value, None) for value in inputs_of(op) if value not in defined)
        defined.update(op.results)
    used.update((value, None) for value in region.yields if value not in defined)
    return list(used)


def inputs_of(op: Op) -> list[Value]:
    return [*op.args, op.mask, *(value for region in op.regions for value in free_values(region))]


class Recurrences:
    """Sets of carried values are bit masks, by position."""

    def __init__(self, loop: Loop) -> None:
        # What each value depends on within one iteration.
        self.sources: dict[Value, int] = defaultdict(int)
        self.sources.update((carried, 1 << k) for k, carried in enumerate(loop.carried))
        self.inputs = {op: inputs_of(op) for op in loop.body.ops}
        for op, inputs in self.inputs.items():
            sources = 0
            for value in inputs:
                sources |= self.sources[value]
            self.sources.update(dict.fromkeys(op.results, sources))
        # What each carried value feeds, over any number of iterations, itself included.
        feeds = [1 << k for k in range(len(loop.carried))]
        for k, following in enumerate(loop.following):
            for source in positions(self.sources[following]):
                feeds[source] |= 1 << k
        for through in range(len(feeds)):
            feeds = [it | feeds[through] if it >> through & 1 else it for it in feeds]
        self._feeds: dict[Value, int] = defaultdict(int)
        for k, following in enumerate(loop.following):
            self._feeds[following] |= feeds[k]
        for op, inputs in reversed(self.inputs.items()):
            fed = 0
            for result in op.results:
                fed |= self._feeds[result]
            for value in inputs:
                self._feeds[value] |= fed

    def cycles(self, value: Value) -> int:
        """The carried values that both feed `value` and are fed by it."""
        return self.sources[value] & self._feeds[value]


def positions(mask: int) -> list[int]:
    return [k for k in range(mask.bit_length()) if mask >> k & 1]


class CycleAware(Rewriter):
    """A rewriter that knows which values are on a recurrence, and how often each is used."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.facts = Facts.of(program)
        self.cyclic: set[Value] = set()
        self.uses = count_uses(program)
        for op in program.body.walk():
            if op.code in LOOPS:
                recurrences = Recurrences(Loop(op))
                self.cyclic.update(filter(recurrences.cycles, list(recurrences.sources)))
