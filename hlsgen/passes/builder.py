"""Emits operations, simplified, shared, and in the outermost region that can hold them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hlsgen.errors import CompileError, Span
from hlsgen.ir import (
    BOOL,
    FALSE,
    I32,
    TRUE,
    Array,
    Const,
    Op,
    Opcode,
    Region,
    Rule,
    Type,
    Value,
    const,
)
from hlsgen.ir import opcodes as oc
from hlsgen.ir.fold import can_fold, fold
from hlsgen.passes import limits
from hlsgen.passes.facts import Facts
from hlsgen.passes.simplify import simplify


class Builder:
    def __init__(self, span: Span) -> None:
        self.facts = Facts()
        self.span = span  # given to each new operation
        self.regions = [Region()]
        self._depth: dict[Value, int] = {}
        self._age: dict[Value, int] = {}
        self._shared: dict[Hashable, Value] = {}

    def depth(self, value: Value) -> int:
        """How many loops enclose the definition."""
        return self._depth.get(value, 0)

    def age(self, value: Value) -> tuple[int, int]:
        """A sort key that is the same in every run: outer and earlier values come first."""
        return self.depth(value), self._age.setdefault(value, len(self._age))

    @contextmanager
    def inside(self, op: Op, args: Sequence[Value]) -> Iterator[Region]:
        """Builds the body of a loop, then appends the loop."""
        op.regions = [region := Region(list(args))]
        self._define(args, len(self.regions))
        self.facts.learn(op)
        self.regions.append(region)
        yield region
        self.regions.pop()
        self.append(op)

    def append(self, op: Op, depth: int = -1) -> Op:
        if len(self._depth) > limits.MAX_EXPANDED_OPERATIONS:
            raise CompileError(
                f"the hardware would have over {limits.MAX_EXPANDED_OPERATIONS:,} operations",
                op.span,
                "a float operation or a division takes hundreds, so unroll less",
            )
        self.regions[depth].ops.append(op)
        self._define(op.results, depth % len(self.regions))
        self.facts.learn(op)
        return op

    def _define(self, values: Iterable[Value], depth: int) -> None:
        for value in values:
            self._depth[value] = depth
            self._age.setdefault(value, len(self._age))

    def emit(
        self,
        code: Opcode,
        args: Sequence[Value] = (),
        types: Sequence[Type] = (),
        attr: Any = None,
        mask: Value = TRUE,
    ) -> Op:
        """Appends an operation as it stands."""
        return self.append(Op(code, list(args), list(map(Value, types)), self.span, attr, [], mask))

    def share(
        self, code: Opcode, args: Sequence[Value], type: Type, attr: Hashable = None
    ) -> Value:
        """The result of an operation that has no effect, emitted at most once."""
        key = (code, frozenset(args) if code.commutative else tuple(args), type, attr)
        if key not in self._shared:
            op = Op(code, list(args), [Value(type)], self.span, attr)
            self._shared[key] = self.append(op, max(map(self.depth, args), default=0)).result
        return self._shared[key]

    def apply(self, code: Opcode, *operands: Value | int, to: Type | None = None) -> Value:
        """A pure operation. A Python integer takes the type of the other operand."""
        data = operands[1:] if code is oc.SELECT else operands
        like = to or next(operand.type for operand in data if isinstance(operand, Value))
        args = [x if isinstance(x, Value) else const(like, x) for x in operands]
        type = BOOL if code.rule is Rule.COMPARE else like
        if can_fold(code, args):
            return fold(code, args, type)
        if code.commutative and isinstance(args[0], Const):
            args.reverse()
        result = simplify(self, code, args, type) or self.share(code, args, type)
        low, high = self.facts.bounds(result)
        return Const(type, raw=low) if low == high else result

    def extent(self, array: Array, dimension: int) -> Value:
        if array.shape is not None:
            return const(I32, array.shape[dimension])
        return self.share(oc.SHAPE, (), I32, (array, dimension))

    def cast(self, value: Value, to: Type) -> Value:
        return self.apply(oc.CAST, value, to=to)

    def select(self, condition: Value, chosen: Value | int, otherwise: Value | int) -> Value:
        return self.apply(oc.SELECT, condition, chosen, otherwise)

    def negate(self, condition: Value) -> Value:
        return self.apply(oc.NOT, condition)

    def all(self, *conditions: Value) -> Value:
        return self.combine(oc.AND, sorted(conditions, key=self.age)) if conditions else TRUE

    def any(self, *conditions: Value) -> Value:
        return self.combine(oc.OR, sorted(conditions, key=self.age)) if conditions else FALSE

    def combine(self, code: Opcode, values: Sequence[Value]) -> Value:
        """A balanced tree of one associative operation."""
        if len(values) == 1:
            return values[0]
        half = (len(values) + 1) // 2
        return self.apply(
            code, self.combine(code, values[:half]), self.combine(code, values[half:])
        )
