"""Turns the program of one work-item into the token program."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from hlsgen.ir import I32, TRUE, Op, Program, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, CROSS_LANE
from hlsgen.options import Options
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.facts import QUESTIONS, Facts
from hlsgen.passes.forward_stores import forward_stores
from hlsgen.passes.mask_branches import BoundsFault
from hlsgen.passes.rewriter import LOOPS, Rewriter
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.accesses import Accesses
from hlsgen.schedule.dispatch import Dispatch
from hlsgen.schedule.in_order_loops import InOrderLoop
from hlsgen.schedule.interface import BUS_ERROR
from hlsgen.schedule.loop_styles import LoopStyles
from hlsgen.schedule.ordering import Ordering
from hlsgen.schedule.ring_loops import lower_ring
from hlsgen.schedule.sub_groups import lower_cross_lane
from hlsgen.schedule.tokens import TokenBuilder


class Lowering(Rewriter):
    b: TokenBuilder

    def __init__(self, program: Program, options: Options) -> None:
        program, served = forward_stores(program)
        super().__init__(program)
        self.b = TokenBuilder(program.span, options)
        self.aliasing = Aliasing(Facts.of(program))
        self.loops = LoopStyles(program, options, self.aliasing, served)
        for loop, style in self.loops.styles.items():
            loads = (op for op in loop.regions[0].ops if op.code is oc.LOAD)
            if not style.interleaves:
                self.b.in_recurrence.update(
                    op for op in loads if style.recurrences.cycles(op.result)
                )
        self.dispatch = Dispatch(self.b, program)
        self.accesses = Accesses(self.b, program, self.dispatch, self.aliasing)
        self.ordering = Ordering(self.b, self.loops, self.accesses, self.dispatch)
        self.in_order: dict[Op, InOrderLoop] = {}
        self.built: dict[Op, Op] = {}  # each loop of the kernel, and what it became
        self.merged: dict[Op, Op] = {}  # each request that a neighbour serves, and that neighbour
        self.faults = {"the memory answered with an error": BUS_ERROR}
        self.folders: dict[int, str] = {}

    def run(self) -> Program:
        for param in self.program.params:
            if isinstance(param, Value):
                self._new[param] = self.b.setting(f"arg_{param.name}", param.type)
        with self.dispatch.loops(), self.masked(self.dispatch.active):
            self.accesses.begin_kernel()
            lowered = super().run()
            self.ordering.close_kernel()
        return lowered

    def is_lowered(self, value: Value) -> bool:
        return value in self._new or value not in self.aliasing.facts.definition

    def visit(self, op: Op) -> Sequence[Value]:
        b, args = self.b, self.news(op.args)
        if op.code is oc.SHAPE:
            return [b.extent(*op.attr)]
        if op.code in QUESTIONS:
            return [self.dispatch.answer(op)]
        if op.code in LOOPS:
            if self.loops.styles[op].interleaves:
                return lower_ring(self, op)
            self.in_order[op] = InOrderLoop(self, op)
            return self.in_order[op].lower()
        if op.code in ACCESSES:
            site = self.accesses.lower(op, args, self.new(op.mask), self.mask)
            if isinstance(site, Value):
                return [site]
            self.ordering.access(site)
            return [site.value] if op.results else []
        if op.code in CROSS_LANE:
            return [lower_cross_lane(b, op, args, self.mask_of(op))]
        if op.code is oc.CHECK:
            self._check(op, args[0])
        elif op.code is oc.BARRIER:
            self.ordering.barrier(op)
        elif op.code is oc.WITHIN and args[0].type == I32:
            return [b.within(*args)]
        elif op.code is not oc.ALLOCATE:
            return super().visit(op)
        return ()

    def _check(self, op: Op, condition: Value) -> None:
        b, file = self.b, PurePath(op.span.file).name
        if condition == TRUE:
            return
        text = f"{file}:{op.span.line}: {op.attr}"
        number = self.faults.setdefault(text, BUS_ERROR + len(self.faults))
        self.folders[number] = op.span.file.removesuffix(file)
        failed = b.any_lane(b.all(self.mask_of(op), b.negate(condition)))
        fault = b.emit(t.FAULT, attr=number, mask=failed)
        self.ordering.check(fault, guards_stores=not isinstance(op.attr, BoundsFault))
