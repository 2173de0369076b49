"""The counter of a `for` loop."""

from __future__ import annotations

from dataclasses import dataclass

from hlsgen.frontend import promotion
from hlsgen.frontend.builder import Builder
from hlsgen.frontend.values import Range, is_constant, python_value
from hlsgen.ir import BOOL, U64, Type, Value, const, opcodes

_ZERO_STEP = "the step of a `range` must not be 0"


@dataclass(frozen=True)
class Counter:
    value: Value
    bounds: list[Value]  # start, stop and step
    index_type: Type
    factor: int | None
    surely_runs: bool
    down_from: Value | None = None  # if set, the loop's variable is this less the counter

    def index(self, b: Builder) -> Value:
        """The loop's variable."""
        if self.down_from:
            return b.emit(opcodes.SUB, [self.down_from, self.value], self.index_type)
        return b.cast(self.value, self.index_type)


def constant_range(b: Builder, iterations: Range) -> range | None:
    bounds = iterations.start, iterations.stop, iterations.step
    if python_value(iterations.step) == 0:
        raise b.error(_ZERO_STEP, "count up with a positive step, or down with a negative one")
    if is_constant(bounds):
        return range(*map(python_value, bounds))
    if iterations.unroll is None:
        raise b.error(
            "a loop that is unrolled in full needs constant bounds",
            "unroll it by a factor: `unroll(range(n), 4)`",
        )
    return None


def counter_for(b: Builder, iterations: Range, known: range | None) -> Counter:
    start, stop = promotion.promote(b, iterations.start, iterations.stop)
    index_type, step, down_from = start.type, iterations.step, None
    if index_type == U64 and is_constant(step) and python_value(step) < 0:
        # No type holds both such bounds and such a step, so count the distance instead.
        lowest = b.emit(opcodes.MIN, [start, stop], U64)
        down_from, step = start, -python_value(step)
        start, stop = const(U64, 0), b.emit(opcodes.SUB, [start, lowest], U64)
    bounds = promotion.promote(b, start, stop, python_value(step))
    type = bounds[0].type
    b.check(b.emit(opcodes.NE, [bounds[2], const(type, 0)], BOOL), _ZERO_STEP)
    factor = iterations.unroll if iterations.unroll != 1 else None
    return Counter(Value(type), bounds, index_type, factor, bool(known), down_from)
