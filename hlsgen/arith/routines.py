"""The routine behind each operation, and its IR."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeAlias

from hlsgen.arith import basic, comparisons, packing, whole
from hlsgen.frontend import lower_function
from hlsgen.ir import Op, Opcode, Region
from hlsgen.ir import opcodes as oc

Routine: TypeAlias = Callable[..., Any]

# Each takes a Format, then its operands.
EXACT: dict[Opcode, Routine] = {
    oc.ADD: basic.add, oc.SUB: basic.subtract, oc.MUL: basic.multiply, oc.DIV: basic.divide,
    oc.SQRT: basic.sqrt, oc.FMA: basic.fma,
    oc.NEG: basic.negate, oc.ABS: packing.magnitude, oc.COPYSIGN: basic.copysign,
    oc.EQ: comparisons.equal, oc.NE: comparisons.not_equal,
    oc.LT: comparisons.less, oc.LE: comparisons.less_or_equal,
    oc.MIN: comparisons.minimum, oc.MAX: comparisons.maximum,
    oc.ISNAN: packing.is_nan, oc.ISINF: packing.is_infinite, oc.ISFINITE: packing.is_finite,
    oc.FLOOR: whole.floor, oc.CEIL: whole.ceil, oc.TRUNC: whole.trunc,
    oc.ROUND: whole.round_to_even,
    oc.FMOD: whole.fmod, oc.MOD: whole.mod, oc.FLOORDIV: whole.floor_divide,
}  # fmt: skip


@functools.cache
def lowered(routine: Routine, *arguments: Hashable) -> Region:
    """The routine without branches. `arguments` are as for `lower_function`. Do not change it."""
    region = lower_function(routine, arguments)
    region.ops = list(_without_branches(region))
    for op in region.walk():
        for result in op.results:
            result.name = result.name and f"{routine.__name__}_{result.name}"
    for value in (*region.args, *region.yields):
        value.name = ""  # these are the caller's
    return region


def _without_branches(region: Region) -> Iterator[Op]:
    """A routine never faults, so both sides of a branch may run."""
    for op in region.ops:
        for inner in op.regions:
            inner.ops = list(_without_branches(inner))
        if op.code is not oc.IF:
            yield op
            continue
        then, otherwise = op.regions
        yield from (*then.ops, *otherwise.ops)
        for result, *sides in zip(op.results, then.yields, otherwise.yields, strict=True):
            yield Op(oc.SELECT, [op.args[0], *sides], [result], op.span)
