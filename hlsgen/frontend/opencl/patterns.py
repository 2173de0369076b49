"""Finds the counter of a loop in its source: what is tested, and what steps it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from hlsgen.frontend.opencl.datatypes import CType, Pointer, element_of
from hlsgen.frontend.opencl.effects import Effects
from hlsgen.frontend.opencl.tree import Node, Variable
from hlsgen.ir import BOOL, Type

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}


@dataclass(frozen=True)
class Pattern:
    """The loop goes on while `tested RELATION bound`."""

    counter: Node  # the variable
    tested: Node  # the counter, maybe with a cast, with `++`, or plus `shift`
    shift: Node | None
    relation: str
    bound: Node
    update: Node  # the one assignment to the counter, which every iteration runs once
    sign: int  # of the update
    amount: Node | None  # None for 1
    updates_in_test: bool

    @property
    def amount_is_signed(self) -> bool:
        """Before its conversion to the counter's type."""
        return bool(self.amount and element_of(_unwidened(self.amount).type).signed)


def conjuncts(test: Node) -> list[Node]:
    found = []
    while (test := _as_condition(test)).kind == "logical" and test.value == "&&":
        found.append(test.kids[1])
        test = test.kids[0]
    return [test, *reversed(found)]


def _as_condition(test: Node) -> Node:
    return test.kids[0] if test.kind == "cast" and test.type == BOOL else test


def _bits(type: CType) -> int:
    """0 for what cannot count."""
    if isinstance(type, Pointer):
        return 32
    return type.bits if isinstance(type, Type) and type.is_integer else 0


def _unwidened(node: Node) -> Node:
    inner = node.kids[0] if node.kind == "cast" and isinstance(node.type, Type) else node
    return (
        inner
        if isinstance(inner.type, Type) and 0 < _bits(inner.type) <= _bits(node.type)
        else node
    )


def _names(node: Node, variable: Variable) -> bool:
    return _unwidened(node).kind == "variable" and _unwidened(node).value is variable


def find_patterns(loop: Node, effects: Effects, continues: bool) -> Iterator[Pattern]:
    test, step, body = loop.kids
    first = conjuncts(test)[0]
    if first.kind == "binary" and first.value in _MIRRORED:
        left, right = first.kids
        readings = [(left, first.value, right), (right, _MIRRORED[first.value], left)]
    elif isinstance(first.type, Type):
        readings = [(first, "!=", Node("number", first.span, first.type, value=0))]
    else:
        return
    statements = list(step.kids) if step.kind == "comma" else [step]
    if not continues:
        statements += body.kids if body.kind == "block" else [body]
    for tested, relation, bound in readings:
        core = _unwidened(tested)
        in_test = core.kind == "step"
        for counter, shift in _counters(core) if _bits(tested.type) else ():
            if effects.count_writes(counter.value) != 1:
                continue
            for update in [core] if in_test else statements:
                found = _stepping(update, counter.value)
                if found and not effects.declares_any_in(update):
                    yield Pattern(counter, tested, shift, relation, bound, update, *found, in_test)


def _counters(core: Node) -> Iterator[tuple[Node, Node | None]]:
    candidates: list[tuple[Node, Node | None]] = [(core, None)]
    if core.kind == "step":
        candidates = [(core.kids[0], None)]
    elif core.kind == "binary" and core.value in ("+", "-"):
        orders = [core.kids, core.kids[::-1]] if core.value == "+" else [core.kids]
        candidates = [(_unwidened(one), other) for one, other in orders]
    for counter, shift in candidates:
        if counter.kind == "variable" and _bits(counter.type) == _bits(core.type) > 0:
            yield counter, shift


def _stepping(update: Node, variable: Variable) -> tuple[int, Node | None] | None:
    """The sign and the amount, if this adds to the variable or subtracts from it."""
    if update.kind not in ("assign", "step") or not _names(update.kids[0], variable):
        return None
    if update.kind == "step":
        return update.value[0], None
    symbol, amount = update.value, update.kids[1]
    if not symbol:
        total = amount.kids[0] if amount.kind == "cast" else amount
        if total.kind not in ("binary", "offset") or _bits(amount.type) > _bits(total.type):
            return None
        symbol = {1: "+", -1: "-"}.get(total.value, total.value)
        left, amount = total.kids
        if symbol == "+" and _names(amount, variable):
            left, amount = amount, left
        if not _names(left, variable):
            return None
    return (
        (1 if symbol == "+" else -1, amount)
        if symbol in ("+", "-") and _bits(amount.type)
        else None
    )
