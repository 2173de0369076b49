"""Splits an on-chip array along the dimensions that its loads index with constants.

An array that splits along all of them becomes plain values. `fill=` on any other becomes a loop.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hlsgen.ir import I32, I64, TRUE, Array, Const, Op, Program, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, indices_of
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter

Part = tuple[Array, tuple[int, ...]]  # an array, and its constant indices
_LEAST_PARTS, _MOST_PARTS = 4, 64  # along a dimension that a store indexes at run time


def split_arrays(program: Program, simd: int) -> Program:
    return _Splitter(program, simd).run()


def is_own(array: Array, program: Program) -> bool:
    """Whether an array is on chip, and no other work-item sees it."""
    return array.space is Space.PRIVATE or (array.space is Space.LOCAL and program.is_task)


def _constant_in(accesses: list[Op], dimension: int) -> bool:
    return all(isinstance(indices_of(op)[dimension], Const) for op in accesses)


def _splits_along(accesses: list[Op], dimension: int, own: bool) -> bool:
    """A store with a run-time index there goes to each part, under a mask."""
    loads = [op for op in accesses if op.code is oc.LOAD]
    places = len({indices_of(op)[dimension] for op in loads})
    saves_copies = _constant_in(loads, dimension) and _LEAST_PARTS <= places <= _MOST_PARTS
    return saves_copies or (own and _constant_in(accesses, dimension))


class _Splitter(Rewriter):
    def __init__(self, program: Program, simd: int) -> None:
        super().__init__(program)
        accesses: dict[Array, list[Op]] = defaultdict(list)
        for op in program.body.walk():
            if op.code in ACCESSES and array_of(op).space in (Space.LOCAL, Space.PRIVATE):
                accesses[array_of(op)].append(op)
        self._fixed: dict[Array, list[bool]] = {}
        self._parts: dict[Array, dict[Part, Array | None]] = {}
        for array, ops in accesses.items():
            own = is_own(array, program)
            fixed = [_splits_along(ops, d, own) for d in range(len(indices_of(ops[0])))]
            # An array that work-items share stays in RAM, and lanes have their own way to split it.
            can_share = simd == 1 and any(fixed) and not all(fixed)
            if (own or can_share) and all(op.code is not oc.ATOMIC for op in ops):
                self._fixed[array] = fixed
                parts = dict.fromkeys(self._part(op) for op in ops if op.code is oc.LOAD)
                self._parts[array] = {part: self._memory(part) for part in parts}
        self._registers: dict[Part, Value] = {}

    def _part(self, access: Op) -> Part:
        array = array_of(access)
        indices = itertools.compress(indices_of(access), self._fixed[array])
        return array, tuple(index.raw for index in indices if isinstance(index, Const))

    def _reached(self, op: Op) -> list[Part]:
        """The parts that an access or an ALLOCATE may touch."""
        parts = self._parts[op.attr]
        if op.code is oc.ALLOCATE:
            return list(parts)
        indices = list(itertools.compress(indices_of(op), self._fixed[op.attr]))
        if all(isinstance(index, Const) for index in indices):
            return [part for part in [self._part(op)] if part in parts]
        return [
            part
            for part in parts
            if all(
                not isinstance(x, Const) or x.raw == at
                for x, at in zip(indices, part[1], strict=True)
            )
        ]

    def _memory(self, part: Part) -> Array | None:
        array = part[0]
        sizes = zip(array.shape or (), self._fixed[array], strict=True)
        shape = tuple(size for size, fixed in sizes if not fixed)
        return replace(array, name=_name(part), shape=shape, rank=len(shape)) if shape else None

    def _read(self, part: Part) -> Value:
        return self._registers.get(part, const(part[0].element, 0))

    def _write(self, part: Part, value: Value, mask: Value) -> None:
        defined = part in self._registers
        self._registers[part] = self.b.select(mask, value, self._read(part)) if defined else value

    def visit(self, op: Op) -> Sequence[Value]:
        if op.code in LOOPS:
            return self._carry_registers(op)
        if op.code is oc.ALLOCATE and (op.attr in self._parts or is_own(op.attr, self.program)):
            self._allocate(op)
            return ()
        if op.code not in (oc.LOAD, oc.STORE) or op.attr not in self._parts:
            return super().visit(op)
        results: Sequence[Value] = ()
        for part in self._reached(op):
            with self.masked(self._selects(op, part)):
                results = self._access(op, part)
        return results

    def _selects(self, access: Op, part: Part) -> Value:
        b, indices = self.b, itertools.compress(indices_of(access), self._fixed[part[0]])
        wide = (b.cast(self.new(index), I64 if index.type.bits > 32 else I32) for index in indices)
        return b.all(*(b.apply(oc.EQ, x, at) for x, at in zip(wide, part[1], strict=True)))

    def _access(self, op: Op, part: Part) -> Sequence[Value]:
        if memory := self._parts[op.attr][part]:
            kept = itertools.chain((not fixed for fixed in self._fixed[op.attr]), (True,))
            return super().visit(
                replace(op, args=list(itertools.compress(op.args, kept)), attr=memory)
            )
        if op.code is oc.LOAD:
            return [self._read(part)]
        self._write(part, self.new(op.args[-1]), self.mask_of(op))
        return ()

    def _allocate(self, op: Op) -> None:
        for part, memory in self._parts.get(op.attr, {}).items():
            if memory and op.args:
                self._fill(memory, self.new(op.args[0]), self.mask_of(op))
            elif op.args:
                self._write(part, self.new(op.args[0]), self.mask_of(op))

    def _fill(self, memory: Array, value: Value, mask: Value, *outer: Value) -> None:
        shape = memory.shape or ()
        if len(outer) == len(shape) or not math.prod(shape):
            self.b.emit(oc.STORE, [*outer, value], attr=memory, mask=mask)
            return
        bounds: list[Value] = [const(I32, k) for k in (0, shape[len(outer)], 1)]
        loop = Op(oc.FOR, bounds, [], self.b.span, None, [], mask)
        with self.b.inside(loop, [Value(I32)]) as body:
            self._fill(memory, value, TRUE, *outer, *body.args)
            body.yields = [TRUE]

    def _carry_registers(self, op: Op) -> Sequence[Value]:
        changed: dict[Part, None] = {}
        for inner in op.regions[0].walk():
            if inner.code in (oc.STORE, oc.ALLOCATE) and inner.attr in self._parts:
                memories = self._parts[inner.attr]
                changed.update((part, None) for part in self._reached(inner) if not memories[part])
        loop = Loop(op)
        initial = self.news(loop.initial) + [self._read(part) for part in changed]
        with self.loop(op, self.news(loop.range), initial) as new:
            for part, carried in zip(changed, new.carried[len(op.results) :], strict=True):
                self._registers[part], carried.name = carried, _name(part)
            yields = self.inline(loop.body, new.body.args[: len(loop.body.args)])
            new.body.yields = yields + [self._read(part) for part in changed]
        self._registers.update(zip(changed, new.op.results[len(op.results) :], strict=True))
        return new.op.results[: len(op.results)]


def _name(part: Part) -> str:
    return part[0].name + (str(list(part[1])) if part[1] else "")
