"""Builds the token program: what a whole sub-group does, with every loop the same for all lanes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from hlsgen.errors import Span
from hlsgen.ir import BOOL, I32, I64, TRUE, U8, U64, Array, Const, Op, Opcode, Type, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.options import Options
from hlsgen.passes.builder import Builder
from hlsgen.passes.expand_integers import MULTIPLIER_BITS
from hlsgen.passes.integer_arithmetic import multiply
from hlsgen.passes.linear import Linear, Linearizer
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.access import TOKENS_IN_FLIGHT

_LOCAL_LATENCY = 32  # tokens


def power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


def padded_size(array: Array) -> int:
    """The elements of an on-chip array's RAM."""
    return power_of_two(math.prod(array.shape or ()))


@dataclass(eq=False)
class Frame:
    """A loop that is being built."""

    op: Op
    active: Value  # the lanes that really run this iteration
    first: Value = TRUE
    last: Value = TRUE
    counter: Value | None = None
    step: Value | None = None
    source: Op | None = None  # the kernel's own loop
    # `active`, or more: an iteration may start before the one ahead of it has decided to exit.
    started: Value = TRUE


class TokenBuilder(Builder):
    """Also knows which values differ between lanes."""

    def __init__(self, span: Span, options: Options) -> None:
        super().__init__(span)
        self.options = options
        self.simd = options.simd
        self.varying: set[Value] = set()
        self.in_recurrence: set[Op] = set()  # of the kernel's own operations
        self.edges: list[t.Edge] = []
        self.frames: list[Frame] = []
        self.linear = Linearizer(self.facts)
        self.lane: Value = const(I32, 0)
        if self.simd > 1:
            self.lane = self.vary(self.share(t.LANE, (), I32))
            self.facts.assume(self.lane, (0, self.simd - 1))

    def vary(self, value: Value, varying: bool = True) -> Value:
        if varying and self.simd > 1:
            self.varying.add(value)
        return value

    def append(self, op: Op, depth: int = -1) -> Op:
        by_lane = op.code.pure or op.code in (t.LOOKUP, t.MATCH, t.SHUFFLE)
        deciding = op.args[1:] if op.code is t.SHUFFLE else (*op.args, op.mask)
        if by_lane and not self.varying.isdisjoint(deciding):
            self.varying.update(op.results)
        return super().append(op, depth)

    def adopt(self, op: Op) -> None:
        """Takes note of new results of an operation in the innermost region."""
        self._define(op.results, len(self.frames))
        self.facts.learn(op)

    def setting(self, name: str, type: Type) -> Value:
        value = self.share(t.SETTING, (), type, name)
        value.name = name
        return value

    def size(self, name: str) -> Value:
        value = self.setting(name, I32)
        self.facts.assume(value, (0, I32.max))
        return value

    def extent(self, array: Array, dimension: int) -> Value:
        if array.shape is not None:
            return super().extent(array, dimension)
        return self.size(f"shape_{array.name}_{dimension}")

    def in_copy(self, index: Value, rows: int, copy: Value) -> Value:
        """The row of a RAM that holds copies of `rows` rows each, a power of two."""
        start = self.apply(oc.SHL, copy, rows.bit_length() - 1)
        return self.apply(oc.OR, start, self.apply(oc.AND, index, rows - 1))

    def choose(self, index: Value, values: Sequence[Value]) -> Value:
        """One of `values`, whose number is a power of two."""
        for bit in range(len(values).bit_length() - 1):
            odd = self.cast(self.apply(oc.AND, index, 1 << bit), BOOL)
            values = [self.select(odd, values[k + 1], values[k]) for k in range(0, len(values), 2)]
        return values[0]

    def multiply(self, x: Value, y: Value) -> Value:
        return multiply(self, x, y, MULTIPLIER_BITS[self.options.family])

    def sum(self, form: Linear) -> Value:
        """As an i32. Outer terms are added first, to leave the inner loops; each lane's, last."""
        total: Value = const(I32, form.offset)
        for value in sorted(form.terms, key=lambda value: (value in self.varying, self.age(value))):
            factor = form.terms[value]
            term = self.multiply(self.cast(value, I32), const(I32, abs(factor)))
            total = self.apply(oc.ADD if factor > 0 else oc.SUB, total, term)
        return total

    def after(self, first: Op, second: Op, stages: int = 0, buffered: int = 0) -> None:
        self.edges.append(t.Edge(first, second, stages, buffered))

    def acquire(
        self,
        allowed: Value | int,
        starts: Iterable[Op],
        reason: str,
        mask: Value,
        culprit: Op | None,
    ) -> Op:
        allowed = const(t.COUNT, allowed) if isinstance(allowed, int) else allowed
        channel = t.Channel(reason, self.facts.bounds(allowed)[1] + 1, culprit)
        acquire = self.emit(t.ACQUIRE, [allowed], (), channel, mask)
        for start in starts:
            self.after(acquire, start)
        return acquire

    def release(self, channel: t.Channel, ends: Iterable[Op], mask: Value = TRUE) -> None:
        release = self.emit(t.RELEASE, (), (), channel, mask)
        for end in ends:
            self.after(end, release)

    def limit(
        self,
        allowed: Value | int,
        starts: Iterable[Op],
        ends: Iterable[Op],
        reason: str = "",
        mask: Value = TRUE,
        culprit: Op | None = None,
    ) -> Op:
        """Holds a token before `starts` while more than `allowed` others have not passed `ends`."""
        acquire = self.acquire(allowed, starts, reason, mask, culprit)
        self.release(acquire.attr, [acquire, *ends], mask)
        return acquire

    def request(self, port: t.Port, operands: list[Value], results: int) -> tuple[Op, Op]:
        """A REQUEST and its RESPONSE, with room for tokens to wait in between."""
        request = self.emit(t.REQUEST, operands, (), port)
        response = self.emit(t.RESPONSE, (), [port.array.element] * results, port)
        for result in response.results:
            self.vary(result, port.lanes > 1)
        self.after(request, response, buffered=_LOCAL_LATENCY if port.size else TOKENS_IN_FLIGHT)
        return request, response

    def take(self, state: t.State, mask: Value = TRUE) -> Value:
        value = self.emit(t.TAKE, (), [state.type], state, mask).result
        value.name = state.name
        return self.vary(value, state.varying)

    def put(self, taken: Value, value: Value) -> None:
        take = self.facts.definition[taken]
        assert take.attr.varying or value not in self.varying
        self.after(take, self.emit(t.PUT, [value], (), take.attr, take.mask))

    def tally(self, name: str, condition: Value) -> Value:
        """How many earlier tokens had `condition` true."""
        count = self.take(t.State(name, I32, varying=False, reset=True))
        self.put(count, self.apply(oc.ADD, count, self.cast(condition, I32)))
        return count

    def any_lane(self, condition: Value) -> Value:
        terms = self.facts.conjuncts(condition)
        varying = terms & self.varying
        if not varying:
            return condition
        within = condition if varying == terms else self.all(*varying)
        return self.all(self.share(t.ANY, [within], BOOL), *(terms - varying))

    def pick(self, value: Value, lane: int) -> Value:
        if value not in self.varying:
            return value
        picked = self.share(t.PICK, [value], value.type, lane)
        self.facts.assume(picked, self.facts.bounds(value), self.facts.zeros(value))
        return picked

    def shuffle(self, value: Value, lane: Value) -> Value:
        """`value` as it is in lane `lane % simd`."""
        lane = self.apply(oc.AND, lane, self.simd - 1)
        if lane is self.lane:
            return value
        if isinstance(lane, Const) or value not in self.varying:
            return self.pick(value, self.facts.bounds(lane)[0])
        moved = self.share(t.SHUFFLE, [value, lane], value.type)
        self.facts.assume(moved, self.facts.bounds(value), self.facts.zeros(value))
        return moved

    def across_lanes(self, code: Opcode, value: Value) -> Value:
        return self.combine(code, [self.pick(value, lane) for lane in range(self.simd)])

    def lanes_below(self, limit: Value) -> Value:
        """`lane < limit`, with one comparison for all lanes. `limit` is an i64."""
        if self.simd == 1:
            return self.apply(oc.LT, 0, limit)
        count = self.apply(oc.AND, self.cast(limit, U8), self.simd - 1)
        some = self.negate(self.apply(oc.SHL, const(U64, -1), count))
        whole = self.apply(oc.SHR, limit, self.simd.bit_length() - 1)
        bits = self.select(self.apply(oc.EQ, whole, 0), some, -1)
        mine = self.vary(
            self.share(t.LANE_BIT, [self.apply(oc.AND, bits, (1 << self.simd) - 1)], BOOL)
        )
        return self.all(mine, self.apply(oc.LE, 0, limit))

    def split_lanes(self, form: Linear) -> tuple[Linear, int] | None:
        """`form` as a part that is the same in all lanes, and a stride from lane to lane."""
        stride = form.terms.get(self.lane, 0)
        base = form - Linear({self.lane: stride})
        return None if self.varying.intersection(base.terms) else (base, stride)

    def within(self, index: Value, extent: Value) -> Value:
        if index in self.varying and extent not in self.varying:
            split = self.split_lanes(self.linear(index))
            if split and abs(split[1]) == 1 and self.simd > 2:
                base, extent = self.cast(self.sum(split[0]), I64), self.cast(extent, I64)
                if split[1] < 0:
                    base = self.apply(oc.ADD, extent, self.negate(base))
                # Lanes that wrap past 2**31 are outside either way.
                below = self.lanes_below(self.apply(oc.SUB, extent, base))
                if self.facts.bounds(base)[0] >= 0:
                    return below
                return self.all(below, self.negate(self.lanes_below(self.apply(oc.NEG, base))))
        return self.apply(oc.WITHIN, index, extent)

    def span_of(self, start: Value, stop: Value, step: Value) -> tuple[Value, Value, Value]:
        """Whether a range has any element, its length less one, and the size of its step."""
        unsigned = Type("u", start.type.bits)
        upwards = self.apply(oc.LE, 0, step)
        low, high = self.select(upwards, start, stop), self.select(upwards, stop, start)
        most = max(self.facts.bounds(high)[1] - self.facts.bounds(low)[0] - 1, 0)
        extent = self.cast(self.apply(oc.ADD, high, self.negate(low)), unsigned)
        extent = self.apply(oc.AND, extent, (1 << most.bit_length()) - 1)
        return self.apply(oc.LT, low, high), extent, self.cast(self.apply(oc.ABS, step), unsigned)

    @contextmanager
    def enter(self, frame: Frame, args: Sequence[Value]) -> Iterator[Frame]:
        """Builds a region. Its results are made by `export`, inside it."""
        self.frames.append(frame)
        with self.inside(frame.op, args):
            yield frame
        self.frames.pop()

    @contextmanager
    def reopen(self, frames: Sequence[Frame]) -> Iterator[None]:
        """Adds to loops that are finished, each within the one before."""
        depth = len(self.frames)
        self.frames += frames
        self.regions += [frame.op.regions[0] for frame in frames]
        yield
        del self.frames[depth:], self.regions[depth + 1 :]

    def export(self, value: Value) -> Value:
        """What `value` was in the last iteration of the innermost open loop, for use after it."""
        if self.depth(value) < len(self.frames):
            return value
        result = self.vary(Value(value.type, value.name), value in self.varying)
        self.facts.assume(result, self.facts.bounds(value), self.facts.zeros(value))
        self.regions[-1].yields.append(value)
        self.frames[-1].op.results.append(result)
        return result

    @contextmanager
    def repeat(self, mask: Value, *bounds: Value) -> Iterator[Frame]:
        """An in-order loop over `range(*bounds)`, or without end. All lanes have one step."""
        type, operands = I32, []
        if bounds:
            start, stop, step = bounds
            nonempty, extent, stride = self.span_of(start, stop, step)
            mask, ragged = self.all(mask, nonempty), not self.varying.isdisjoint(bounds)
            if ragged:
                longest = self.across_lanes(oc.MAX, self.select(mask, extent, 0))
                operands = [longest, stride, const(stride.type, 0), stride]
            else:
                operands = [extent, stride, start, step]
            type, operands = operands[2].type, [self.any_lane(mask), *operands]
        counter, first, last = Value(type), Value(BOOL, "first"), Value(BOOL, "last")
        frame = Frame(Op(t.REPEAT, operands, [], self.span), mask, first, last)
        with self.enter(frame, [counter, first, last]):
            if bounds and ragged:
                self.facts.assume(
                    counter, (0, self.facts.bounds(extent)[1]), self.facts.zeros(stride)
                )
                frame.active = self.all(mask, self.apply(oc.LE, counter, extent))
                moved = self.cast(counter, start.type)
                moved = self.select(self.apply(oc.LE, 0, step), moved, self.apply(oc.NEG, moved))
                frame.counter = self.apply(oc.ADD, start, moved)
            elif bounds:
                self.facts.assume_counter(counter, start, stop, step)
                frame.counter, frame.step = counter, step
            frame.started = frame.active
            yield frame
