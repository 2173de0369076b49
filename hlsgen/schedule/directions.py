"""Along which dimension of the range each access finds its neighbours in memory."""

from __future__ import annotations

from collections.abc import Iterator

from hlsgen.ir import Op, Program, Space, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, indices_of
from hlsgen.passes.facts import Facts
from hlsgen.passes.linear import Linear, Linearizer

WIDEST_STRIDE = 4  # in elements; beyond it, neighbours are not worth one window


def directions(program: Program) -> Iterator[tuple[Op, list[set[int]]]]:
    """Each global access, with the dimensions that move each of its indices by a short step."""
    facts = Facts.of(program)
    linear = Linearizer(facts)
    for op in program.body.walk():
        if op.code in ACCESSES and array_of(op).space is Space.GLOBAL:
            yield op, [_short_steps(linear(index), facts) for index in indices_of(op)]


def _short_steps(form: Linear, facts: Facts) -> set[int]:
    found = (dimension_of(x, facts) for x, k in form.terms.items() if abs(k) <= WIDEST_STRIDE)
    return {dimension for dimension in found if dimension is not None}


def dimension_of(value: Value, facts: Facts) -> int | None:
    """That of a work-item's id, if `value` is one."""
    op = facts.definition.get(value)
    return op.attr if op and op.code in (oc.GLOBAL_ID, oc.LOCAL_ID) else None


def slow_way_round(program: Program, fastest: int) -> set[Op]:
    """The accesses that have the id of the `fastest` dimension in a row's index."""
    return {
        op
        for op, (*rows, column) in directions(program)
        if column and fastest not in column and any(fastest in row for row in rows)
    }
