"""Turns branches into masks and selects, and writes every bounds check out."""

from __future__ import annotations

from collections.abc import Sequence

from hlsgen.ir import FALSE, I32, I64, TRUE, U64, Array, Op, Program, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, indices_of
from hlsgen.options import Options
from hlsgen.passes.builder import Builder
from hlsgen.passes.rewriter import Rewriter


def mask_branches(program: Program, options: Options) -> Program:
    return _Masker(program, options).run()


def in_bounds(b: Builder, array: Array, indices: Sequence[Value]) -> Value:
    inside = []
    for dimension, index in enumerate(indices):
        type = I32 if b.facts.fits(index, I32) else U64 if index.type == U64 else I64
        limit = b.cast(b.extent(array, dimension), type)
        inside.append(b.apply(oc.WITHIN, b.cast(index, type), limit))
    return b.all(*inside)


def load_ahead(b: Builder, array: Array, indices: Sequence[Value], mask: Value) -> Value:
    """A load that the kernel may never reach, so that its indices may be anything."""
    safe = b.all(mask, in_bounds(b, array, indices))
    return b.emit(oc.LOAD, indices, [array.element], array, safe).result


class BoundsFault(str):
    """The text of a CHECK whose access is masked off when it fails."""


class _Masker(Rewriter):
    def __init__(self, program: Program, options: Options) -> None:
        super().__init__(program)
        self._options = options

    def visit(self, op: Op) -> Sequence[Value]:
        if op.code is oc.IF:
            return self._branch(op)
        if op.code is oc.PRINT:
            return ()
        if op.code in ACCESSES and self._options.bounds_check:
            array = array_of(op)
            inside = in_bounds(self.b, array, self.news(indices_of(op)))
            if inside != TRUE:
                text = BoundsFault(f"index out of range for `{array.name}`")
                self.b.emit(oc.CHECK, [inside], attr=text, mask=self.mask_of(op))
            with self.masked(self.b.all(self.mask, inside)):
                return super().visit(op)
        if known := self._fixed_by_options(op):
            return [known]
        return super().visit(op)

    def _branch(self, op: Op) -> list[Value]:
        condition, outer = self.new(op.args[0]), self.mask
        sides = []
        for region, taken in zip(op.regions, (condition, self.b.negate(condition)), strict=True):
            if taken != FALSE:
                with self.masked(self.b.all(outer, taken)):
                    sides.append(self.inline(region))
        self.b.span = op.span
        return [self.b.select(condition, *pair) for pair in zip(sides[0], sides[-1], strict=True)]

    def _fixed_by_options(self, op: Op) -> Value | None:
        if op.code is oc.MAX_SUB_GROUP_SIZE:
            return const(I32, self._options.simd)
        if self._options.local_size and op.code in (oc.LOCAL_SIZE, oc.LOCAL_ID):
            size = (*self._options.local_size, 1, 1)[op.attr]
            if op.code is oc.LOCAL_SIZE or size == 1:
                return const(I32, size if op.code is oc.LOCAL_SIZE else 0)
        return None
