"""How many bits of each value the hardware keeps: those that can vary, and that something reads."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from hlsgen.ir import BOOL, Const, Op, Region, Value
from hlsgen.ir import opcodes as oc
from hlsgen.passes.facts import Facts
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.tokens import TokenBuilder

# The low bits of their results depend only on the low bits of their operands.
_MODULAR = (
    oc.ADD,
    oc.SUB,
    oc.MUL,
    oc.NEG,
    oc.AND,
    oc.OR,
    oc.XOR,
    oc.NOT,
    oc.BITCAST,
    t.COPY,
    t.PICK,
)
_ALL = 64


@dataclass(frozen=True)
class Width:
    """The low `bits` bits, of which the lowest `zeros` are 0 and take no room."""

    bits: int
    signed: bool
    zeros: int = 0
    lanes: int = 1  # that each have their own

    @property
    def stored(self) -> int:
        return self.bits - self.zeros

    @property
    def room(self) -> int:
        return self.stored * self.lanes


def find_widths(body: Region, b: TokenBuilder) -> dict[Value, Width]:
    ops, facts = list(body.walk()), b.facts
    sources: dict[Value, list[tuple[Value, int, int]]] = defaultdict(list)
    demand: dict[Value, int] = defaultdict(int)
    pending: list[tuple[Value, int]] = []
    taken = {op.attr: op.result for op in ops if op.code is t.TAKE}
    for op in ops:
        pending.append((op.mask, 1))
        if op.code is t.PUT:
            sources[taken[op.attr]].append((op.args[0], 0, _ALL))
        elif op.code in (t.RAM_ADDRESS, t.RAM_WRITE):
            pending += zip(op.args, ((op.attr.depth - 1).bit_length(), _ALL), strict=False)
        elif op.code in t.REGIONS:
            pending += _link_loop(op, sources)
        elif op.code.pure or op.code in (t.COPY, t.PICK, t.SHUFFLE):
            sources[op.result] += _operand_demands(op, facts)
        else:
            pending += [(arg, _ALL) for arg in op.args]
    while pending:
        value, bits = pending.pop()
        if (bits := min(bits, facts.bits(value))) > demand[value]:
            demand[value] = bits
            pending += [(source, min(bits + shift, cap)) for source, shift, cap in sources[value]]
    values = (x for op in ops for x in (*op.results, *(a for r in op.regions for a in r.args)))
    return {
        value: Width(
            bits=demand[value],
            signed=facts.bounds(value)[0] < 0,
            zeros=min(facts.zeros(value), demand[value]),
            lanes=b.simd if value in b.varying else 1,
        )
        for value in values
    }


def _link_loop(
    op: Op, sources: dict[Value, list[tuple[Value, int, int]]]
) -> list[tuple[Value, int]]:
    body = op.regions[0]
    own = len(body.yields) - len(op.results)
    for result, value in zip(op.results, body.yields[own:], strict=True):
        sources[result].append((value, 0, _ALL))
    if op.code is t.RING:
        for carried, *values in zip(body.args, op.args, body.yields[1:own], strict=True):
            sources[carried] += [(value, 0, _ALL) for value in values]
        return [(body.yields[0], 1)]
    if op.code is t.REPEAT:
        sources[body.args[0]] += [(value, 0, _ALL) for value in op.args[3:]]
        return [(value, _ALL) for value in (*op.args[:3], *body.args[1:])]
    return []


def _operand_demands(op: Op, facts: Facts) -> list[tuple[Value, int, int]]:
    """Each operand, how many more of its bits are read than of the result, and at most how many."""
    code, args = op.code, op.args
    if code is oc.AND and isinstance(args[1], Const) and args[1].raw >= 0:
        return [(args[0], 0, args[1].raw.bit_length())]
    if code in _MODULAR or (code is oc.CAST and op.result.type != BOOL):
        return [(arg, 0, _ALL) for arg in args]
    if code in (oc.SELECT, t.SHUFFLE):
        chooser = args[0] if code is oc.SELECT else args[1]
        return [(arg, _ALL if arg is chooser else 0, _ALL) for arg in args]
    if code in (oc.SHL, oc.SHR):
        least, most = facts.bounds(args[1])
        return [(args[0], most if code is oc.SHR else -least, _ALL), (args[1], _ALL, _ALL)]
    return [(arg, _ALL, _ALL) for arg in args]
