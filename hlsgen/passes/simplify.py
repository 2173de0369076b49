"""Local identities, tried on each pure operation as it is built."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsgen.ir import BOOL, FALSE, TRUE, Const, Opcode, Rule, Type, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.facts import Facts

if TYPE_CHECKING:
    from hlsgen.passes.builder import Builder


def simplify(b: Builder, code: Opcode, args: list[Value], type: Type) -> Value | None:
    """A cheaper value that equals the operation's result, if there is one."""
    if code is oc.SELECT:
        return _select(b, *args)
    if code.rule is Rule.CONVERT:
        return _convert(b, code, args[0], type)
    if args[0].type.is_float:
        return None
    if code.rule is Rule.COMPARE:
        return _compare(b, code, *args)
    if code in (oc.NOT, oc.NEG):
        inner = b.facts.operands(args[0], code)
        return inner[0] if inner else None
    if code is oc.ABS:
        return args[0] if b.facts.bounds(args[0])[0] >= 0 else None
    if len(args) != 2:
        return None
    x, y = args
    if type == BOOL and (result := _logic(b, code, x, y)):
        return result
    if x == y and code in (oc.AND, oc.OR, oc.MIN, oc.MAX, oc.XOR, oc.SUB):
        return const(type, 0) if code in (oc.XOR, oc.SUB) else x
    if code in (oc.MIN, oc.MAX):
        for less, more in (args, args[::-1]):
            if b.facts.bounds(less)[1] <= b.facts.bounds(more)[0]:
                return less if code is oc.MIN else more
    return _with_constant(b, code, x, y.raw) if isinstance(y, Const) else None


def _with_constant(b: Builder, code: Opcode, x: Value, k: int) -> Value | None:
    type, ones = x.type, x.type.wrap(-1)
    if k == 0 and code in (oc.ADD, oc.SUB, oc.OR, oc.XOR, oc.SHL, oc.SHR):
        return x
    if k == 0 and code in (oc.MUL, oc.AND, oc.FLOORDIV, oc.MOD):
        return const(type, 0)
    if k == 1 and code in (oc.MUL, oc.FLOORDIV):
        return x
    if code is oc.SUB:
        return b.apply(oc.ADD, x, -k)
    if k == ones and code in (oc.AND, oc.OR, oc.XOR):
        return x if code is oc.AND else const(type, k) if code is oc.OR else b.negate(x)
    if code is oc.AND and 0 <= k < 1 << b.facts.zeros(x):
        return const(type, 0)
    if code is oc.AND and b.facts.bounds(x)[0] >= 0:
        possible = (1 << b.facts.bits(x)) - 1 & -1 << b.facts.zeros(x)
        if possible & k in (0, possible):
            return x if possible & k else const(type, 0)
    if code.rule is Rule.SHIFT and not 0 <= k < type.bits:
        keeps_sign = code is oc.SHR and type.signed
        return b.apply(oc.SHR, x, type.bits - 1) if keeps_sign else const(type, 0)
    inner = b.facts.operands(x, code)
    if inner and isinstance(inner[1], Const):
        if code in (oc.ADD, oc.MUL, oc.AND, oc.OR, oc.XOR):
            return b.apply(code, inner[0], b.apply(code, inner[1], k))
        if code.rule is Rule.SHIFT:
            return b.apply(code, inner[0], inner[1].raw + k)
    return None


def _logic(b: Builder, code: Opcode, x: Value, y: Value) -> Value | None:
    facts = b.facts
    if code is oc.AND and facts.excludes(x, y):
        return FALSE
    if code not in (oc.AND, oc.OR):
        return None
    for one, other in ((x, y), (y, x)):
        if facts.implies(one, other):
            return one if code is oc.AND else other
        if code is oc.OR:
            # The two sides of a branch join again.
            own = facts.conjuncts(one) - facts.conjuncts(other)
            rest = facts.conjuncts(other) - facts.conjuncts(one)
            negated = facts.operands(next(iter(own)), oc.NOT) if len(own) == 1 else None
            if negated and facts.conjuncts(negated[0]) - facts.conjuncts(one) == rest:
                return b.all(*facts.conjuncts(one) - own)
    return None


def _compare(b: Builder, code: Opcode, x: Value, y: Value) -> Value | None:
    (x_low, x_high), (y_low, y_high) = b.facts.bounds(x), b.facts.bounds(y)
    if code in (oc.EQ, oc.NE):
        if x == y or x_high < y_low or y_high < x_low:
            return const(BOOL, (x == y) == (code is oc.EQ))
        if isinstance(y, Const) and (x_low, x_high) == (0, 1):
            return b.cast(x, BOOL) if bool(y.raw) == (code is oc.EQ) else b.negate(b.cast(x, BOOL))
        return b.negate(b.apply(oc.EQ, x, y)) if code is oc.NE else None
    if code is oc.LE:
        return b.negate(b.apply(oc.LT, y, x))
    if x == y or x_low >= y_high or (code is oc.WITHIN and x_high < 0):
        return FALSE
    counted = b.facts.definition.get(x)
    below = x_high < y_low or bool(
        counted
        and counted.code is oc.FOR
        and counted.regions[0].args[0] is x
        and counted.args[1] == y
        and b.facts.bounds(counted.args[2])[0] >= 0
    )
    return TRUE if below and (code is oc.LT or x_low >= 0) else None


def _select(b: Builder, condition: Value, chosen: Value, otherwise: Value) -> Value | None:
    facts = b.facts
    if isinstance(condition, Const) or chosen == otherwise:
        return otherwise if condition == FALSE else chosen
    if negated := facts.operands(condition, oc.NOT):
        return b.select(negated[0], otherwise, chosen)
    if chosen.type == BOOL and isinstance(chosen, Const):
        return b.any(condition, otherwise) if chosen.raw else b.all(b.negate(condition), otherwise)
    if chosen.type == BOOL and isinstance(otherwise, Const):
        return b.any(b.negate(condition), chosen) if otherwise.raw else b.all(condition, chosen)
    if (sides := _undecided(facts, condition, chosen, otherwise)) != (chosen, otherwise):
        return b.select(condition, *sides)
    if (inner := facts.operands(chosen, oc.SELECT)) and otherwise in inner[1:]:
        taken = inner[0] if inner[2] == otherwise else b.negate(inner[0])
        return b.select(b.all(condition, taken), inner[1 + (inner[1] == otherwise)], otherwise)
    if (inner := facts.operands(otherwise, oc.SELECT)) and chosen in inner[1:]:
        taken = inner[0] if inner[2] == chosen else b.negate(inner[0])
        changed = inner[1 + (inner[1] == chosen)]
        return b.select(b.all(b.negate(condition), taken), changed, chosen)
    # A loop that is masked off gives its initial values already.
    for result, initial, runs in ((chosen, otherwise, True), (otherwise, chosen, False)):
        loop = facts.definition.get(result)
        if loop and loop.code in (oc.FOR, oc.WHILE) and result in loop.results:
            position = loop.results.index(result) - len(loop.results)
            guard = condition if runs else b.negate(condition)
            if loop.args[position] == initial and facts.implies(loop.mask, guard):
                return result
    return None


def _undecided(
    facts: Facts, condition: Value, chosen: Value, otherwise: Value
) -> tuple[Value, Value]:
    """The sides of a select, less the selects at their tops that its condition decides."""
    while chosen != otherwise:  # not recursive: an unrolled loop makes a very deep chain
        first, second = facts.operands(chosen, oc.SELECT), facts.operands(otherwise, oc.SELECT)
        if first and facts.implies(condition, first[0]):
            chosen = first[1]
        elif first and facts.excludes(condition, first[0]):
            chosen = first[2]
        elif first and otherwise in first[1:]:
            break  # it is better merged with this select
        elif second and facts.implies(second[0], condition):
            otherwise = second[2]
        else:
            break
    return chosen, otherwise


def _convert(b: Builder, code: Opcode, x: Value, to: Type) -> Value | None:
    if x.type == to:
        return x
    inner = b.facts.operands(x, code)
    if code is oc.BITCAST:
        if x.type.is_integer and to.is_integer:
            return b.cast(x, to)
        return b.apply(code, inner[0], to=to) if inner else None
    if inner and x.type.is_integer and not inner[0].type.is_float:
        wraps_anyway = to.is_integer and to.bits <= x.type.bits
        if wraps_anyway or b.facts.fits(inner[0], x.type):
            return b.cast(inner[0], to)
    return None
