"""Splits on-chip arrays along the dimensions that only constants index.

An array that splits along all of them becomes plain values. `fill=` on any other becomes a loop.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hlsgen.ir import I32, TRUE, Array, Const, Op, Program, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, indices_of
from hlsgen.passes.rewriter import LOOPS, Loop, Rewriter

Part = tuple[Array, tuple[int, ...]]  # an array, and its constant indices


def split_arrays(program: Program) -> Program:
    return _Splitter(program).run()


def is_own(array: Array, program: Program) -> bool:
    """Whether an array is on chip, and no other work-item sees it."""
    return array.space is Space.PRIVATE or (array.space is Space.LOCAL and program.is_task)


class _Splitter(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        accesses: dict[Array, list[Op]] = defaultdict(list)
        for op in program.body.walk():
            if op.code in ACCESSES and is_own(array_of(op), program):
                accesses[array_of(op)].append(op)
        accesses = {
            array: ops
            for array, ops in accesses.items()
            if all(op.code is not oc.ATOMIC for op in ops)
        }
        self._fixed = {
            array: [
                all(isinstance(index, Const) for index in column)
                for column in zip(*map(indices_of, ops), strict=True)
            ]
            for array, ops in accesses.items()
        }
        self._parts = {
            array: {part: self._memory(part) for part in dict.fromkeys(map(self._part, ops))}
            for array, ops in accesses.items()
        }
        self._registers: dict[Part, Value] = {}

    def _part(self, access: Op) -> Part:
        array = array_of(access)
        indices = itertools.compress(indices_of(access), self._fixed[array])
        return array, tuple(index.raw for index in indices if isinstance(index, Const))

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
        if op.code is oc.ALLOCATE and is_own(op.attr, self.program):
            self._allocate(op)
            return ()
        if op.code not in (oc.LOAD, oc.STORE) or op.attr not in self._parts:
            return super().visit(op)
        part = self._part(op)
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
                parts = [self._part(inner)] if inner.code is oc.STORE else memories
                changed.update((part, None) for part in parts if not memories[part])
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
