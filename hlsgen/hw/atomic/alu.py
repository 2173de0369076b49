"""The arithmetic of atomic updates."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from amaranth import C, Cat, Mux, Value
from amaranth.lib import data

from hlsgen.ir import Type

_LONGEST_CARRY = 32  # a wider element is cut in two, and the low half's carry selects
_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_ACTIONS = {"sub": "add", "store": "xchg"}  # the kinds that share another's logic


class Alu:
    """Builds the logic for `kinds` alone. A command of shape `layout` says what to do."""

    def __init__(self, element: Type, kinds: Iterable[str]) -> None:
        self._element = element
        kinds = set(kinds)
        actions = sorted({_ACTIONS.get(kind, kind) for kind in kinds} - {"load"})
        # A load rides on an action that an operand of 0 makes harmless, where there is one.
        self._load = next((action for action in actions if action in ("add", "or", "xor")), "load")
        self._actions = sorted({self._action(kind) for kind in kinds})
        self.layout = data.StructLayout(
            {
                "operand": element.bits,
                "expected": element.bits if "cmpxchg" in kinds else 0,
                "carry": int("sub" in kinds),
                "action": len(self._actions) if len(self._actions) > 1 else 0,
            }
        )

    def encode(self, kind: str, operand: Value, expected: Value) -> dict[str, Value]:
        """The fields of a command."""
        return {
            "operand": C(0) if kind == "load" else ~operand if kind == "sub" else operand,
            "expected": expected,
            "carry": C(kind == "sub"),
            "action": C(1 << self._actions.index(self._action(kind))),
        }

    def apply(self, old: Value, command: Any) -> Value:
        """What `command` leaves in an element that held `old`."""
        operand = command.operand
        chosen = dict(zip(self._actions, list(command.action) or [C(1)], strict=True))
        computed = {
            action: combine(old, operand)
            for action, combine in _BITWISE.items()
            if action in chosen
        }
        if "add" in chosen:
            computed["add"] = _add(old, operand, command.carry if len(command.carry) else C(0))
        new = old
        for action, value in computed.items():
            new = Mux(chosen[action], value, new)

        less = _less(old, operand, self._element.signed)
        replaces = {"xchg": C(1), "cmpxchg": old == command.expected, "min": ~less, "max": less}
        reasons = Cat(chosen[action] & replaces[action] for action in replaces if action in chosen)
        return Mux(reasons.any(), operand, new) if len(reasons) else new

    def _action(self, kind: str) -> str:
        return self._load if kind == "load" else _ACTIONS.get(kind, kind)


def _add(a: Value, b: Value, carry: Value) -> Value:
    def chain(part: slice, carry: Value) -> Value:
        return (Cat(carry, a[part]) + Cat(carry, b[part]))[1:]

    low, high = chain(slice(_LONGEST_CARRY), carry), slice(_LONGEST_CARRY, None)
    if len(a) <= _LONGEST_CARRY:
        return low[:-1]
    return Cat(low[:-1], Mux(low[-1], chain(high, C(1)), a[high] + b[high])[:-1])


def _less(a: Value, b: Value, signed: bool) -> Value:
    cut = _LONGEST_CARRY if len(a) > _LONGEST_CARRY else 0
    top_a, top_b = (value[cut:].as_signed() if signed else value[cut:] for value in (a, b))
    return Mux(a[:cut] < b[:cut], top_a <= top_b, top_a < top_b) if cut else top_a < top_b
