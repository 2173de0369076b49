"""Expressions."""

from __future__ import annotations

import ast
import difflib
import functools
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from hlsgen.errors import CompileError
from hlsgen.frontend import arrays, operators, promotion, text
from hlsgen.frontend.context import Context
from hlsgen.frontend.flow import choose
from hlsgen.frontend.limits import MAX_EXPRESSION_DEPTH, MAX_OPERATIONS, LimitError
from hlsgen.frontend.refusals import refuse
from hlsgen.frontend.values import (
    Conflict,
    Range,
    Shape,
    Text,
    Untyped,
    describe,
    is_constant,
    is_number,
    python_value,
)
from hlsgen.ir import BOOL, FALSE, TRUE, Array, Const, Value, opcodes


def evaluate(cx: Context, node: ast.expr) -> Any:
    outer, cx.span = cx.span, cx.frame.span(node)
    if cx.expression_depth >= MAX_EXPRESSION_DEPTH:
        problem = f"expressions are nested more than {MAX_EXPRESSION_DEPTH} deep"
        raise LimitError(problem, cx.span, "give the parts names of their own")
    cx.expression_depth += 1
    value = lower(cx, node)
    cx.expression_depth -= 1
    if isinstance(value, Conflict):
        subject = f"`{node.id}`" if isinstance(node, ast.Name) else "this value"
        raise cx.error(f"{subject} {value.problem}", value.hint)
    cx.span = outer
    return value


def lower(cx: Context, node: ast.expr) -> Any:
    match node:
        case ast.Name(name):
            return cx.variables[name] if name in cx.variables else _outer_name(cx, name)
        case ast.Constant(value) if isinstance(value, int | float | str | None):
            return value
        case ast.BinOp():
            return _binary_chain(cx, node)
        case ast.Subscript():
            root, indices = split_subscript(node)
            base = evaluate(cx, root)
            name = getattr(root, "id", None) or getattr(root, "attr", "table")
            return arrays.subscript(cx, base, evaluate_indices(cx, indices), name)
        case ast.Call():
            return _call(cx, node)
        case ast.Compare():
            return _comparison_chain(cx, node)
        case ast.UnaryOp(ast.Not(), operand):
            return _python_bool(cx.negate(condition(cx, operand)))
        case ast.UnaryOp(ast.UAdd(), operand):
            number = evaluate(cx, operand)
            promotion.require_number(cx, number)
            return promotion.promote(cx, number)[0] if isinstance(number, Value) else number
        case ast.UnaryOp(op, operand):
            unary = operators.NEGATE if isinstance(op, ast.USub) else operators.INVERT
            return operators.apply(cx, unary, evaluate(cx, operand))
        case ast.BoolOp():
            return _short_circuit(cx, node, evaluate)
        case ast.IfExp(test, yes, no):
            return choose(
                cx, condition(cx, test), lambda: evaluate(cx, yes), lambda: evaluate(cx, no)
            )
        case ast.Tuple(items):
            return tuple(_items(cx, items))
        case ast.Attribute(owner, name):
            return _attribute(cx, evaluate(cx, owner), name)
        case ast.Slice(lower, upper, step):
            taken = slice(*(part and _slice_bound(cx, part) for part in (lower, upper, step)))
            if taken.step == 0:
                raise cx.error("the step of a slice must not be 0", "leave it out")
            return taken
        case ast.JoinedStr():
            return text.f_string(cx, node)
    raise refuse(cx, node)


def condition(cx: Context, node: ast.expr) -> Value:
    """Whether an expression is true. The operands of its `and` and `or` need no common type."""
    with cx.at(node):
        if isinstance(node, ast.BoolOp):
            return promotion.truth(cx, _short_circuit(cx, node, condition))
        return promotion.truth(cx, evaluate(cx, node))


def split_subscript(node: ast.Subscript) -> tuple[ast.expr, list[ast.expr]]:
    """`a` and `[i, j]`, from `a[i][j]`."""
    root: ast.expr = node
    indices: list[ast.expr] = []
    while isinstance(root, ast.Subscript):
        indices.insert(0, root.slice)
        root = root.value
    return root, indices


def evaluate_indices(cx: Context, nodes: Iterable[ast.expr]) -> list[Any]:
    values = [evaluate(cx, node) for node in nodes]
    return [
        i for value in values for i in (value if isinstance(value, tuple) and value else [value])
    ]


def unpack(cx: Context, value: Any, expected: int = 1) -> Sequence[Any]:
    if isinstance(value, Shape):
        return arrays.extents(cx, value.array, expected)
    if not isinstance(value, tuple | np.ndarray):
        raise cx.error(f"expected a tuple, not {describe(value)}", "write the values out: `(a, b)`")
    if len(value) > MAX_OPERATIONS:
        problem = f"a kernel goes through at most {MAX_OPERATIONS:,} elements at once"
        raise LimitError(problem, cx.span, "loop over them, or compute this above the kernel")
    return value if isinstance(value, tuple) else [cx.snapshot.freeze(item) for item in value]


def binary(cx: Context, op: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(left, tuple) and isinstance(right, tuple) and isinstance(op, ast.Add):
        return (*unpack(cx, left), *unpack(cx, right))
    if type(op) not in operators.BINARY:
        raise cx.error("`@` is not in the kernel language", "write the product as a loop")
    return operators.apply(cx, operators.BINARY[type(op)], left, right)


def _binary_chain(cx: Context, node: ast.BinOp) -> Any:
    """`a + b + c + ...` leans left, and may be far longer than Python's stack is deep."""
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    value = evaluate(cx, chain[-1].left)
    for link in reversed(chain):
        cx.span = cx.frame.span(link)
        value = binary(cx, link.op, value, evaluate(cx, link.right))
    return value


def _short_circuit(
    cx: Context, node: ast.BoolOp, operand: Callable[[Context, ast.expr], Any]
) -> Any:
    def combine(left: Any, right: ast.expr) -> Any:
        if isinstance(left, Conflict):
            return left
        is_true, is_and = promotion.truth(cx, left), isinstance(node.op, ast.And)
        if left is is_true and not isinstance(left, Const):
            left = FALSE if is_and else TRUE
        sides = (lambda: operand(cx, right)), (lambda: left)
        return choose(cx, is_true, *(sides if is_and else sides[::-1]))

    return functools.reduce(combine, node.values[1:], operand(cx, node.values[0]))


def _python_bool(value: Value) -> Value | bool:
    """A known bool is Python's, so that arithmetic on it stays untyped."""
    return bool(value.raw) if isinstance(value, Const) else value


def _comparison_chain(cx: Context, node: ast.Compare) -> Value | bool:
    def chain(left: Any, position: int) -> Any:
        right = evaluate(cx, node.comparators[position])
        holds = _compare(cx, type(node.ops[position]), left, right)
        if position + 1 == len(node.ops):
            return holds
        return choose(cx, holds, lambda: chain(right, position + 1), lambda: FALSE)

    return _python_bool(chain(evaluate(cx, node.left), 0))


_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.NotEq: ast.Eq,
    ast.IsNot: ast.Is,
    ast.NotIn: ast.In,
}


def _compare(cx: Context, op: type[ast.cmpop], left: Any, right: Any) -> Value:
    numbers = is_number(left) and is_number(right)
    if op in _OPPOSITES and not (numbers and op is ast.NotEq):
        return cx.negate(_compare(cx, _OPPOSITES[op], left, right))
    if op is ast.In:
        matches = [_compare(cx, ast.Eq, left, item) for item in unpack(cx, right)]
        return _combined(cx, opcodes.OR, matches or [FALSE])
    if op is ast.Is:
        if numbers and not (isinstance(left, bool) and isinstance(right, bool)):
            raise cx.error("`is` does not compare numbers", "use `==`")
        return TRUE if left is right else FALSE
    if op is not ast.Eq or numbers:
        return operators.compare(cx, op, left, right)
    left, right = (unpack(cx, x) if isinstance(x, Shape) else x for x in (left, right))
    if isinstance(left, tuple) and isinstance(right, tuple):
        if len(left) != len(right):
            return FALSE
        matches = [_compare(cx, op, *pair) for pair in zip(left, right, strict=True)]
        return _combined(cx, opcodes.AND, matches or [TRUE])
    for side in (left, right):
        if isinstance(side, Array | np.ndarray | Text | Range):
            promotion.require_number(cx, side)
    if not is_constant((left, right)):
        return operators.compare(cx, op, left, right)
    return TRUE if python_value(left) == python_value(right) else FALSE


def _combined(cx: Context, code: opcodes.Opcode, conditions: list[Value]) -> Value:
    return functools.reduce(lambda a, b: cx.emit(code, [a, b], BOOL), conditions)


def _slice_bound(cx: Context, node: ast.expr) -> int:
    if not is_constant(bound := evaluate(cx, node)):
        raise cx.error("a slice needs constant bounds, and a tuple", "loop over the elements")
    return promotion.constant_integer(cx, bound, "the bound of a slice")


def _items(cx: Context, nodes: Sequence[ast.expr]) -> list[Any]:
    items: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items += unpack(cx, evaluate(cx, node.value))
        else:
            items.append(evaluate(cx, node))
    return items


def _call(cx: Context, node: ast.Call) -> Any:
    function = evaluate(cx, node.func)
    args = _items(cx, node.args)
    keywords: dict[str, Any] = {}
    for keyword in node.keywords:
        value = evaluate(cx, keyword.value)
        if keyword.arg is None and not isinstance(value, dict):
            raise cx.error(f"`**` needs a dictionary, not {describe(value)}", "name each argument")
        keywords.update(value if keyword.arg is None else {keyword.arg: value})
    path, cx.path = cx.path, (*cx.path, node)
    try:
        with cx.repeated("calls", cx.frame.definition.source.like_calls[node]):
            return cx.call(function, *args, **keywords)
    finally:
        cx.path = path


def _attribute(cx: Context, owner: Any, name: str) -> Any:
    if isinstance(owner, Array):
        return arrays.attribute(cx, owner, name)
    if isinstance(owner, Value | Untyped | Range | Shape | Text):
        raise cx.error(
            f"{describe(owner)} has no `{name}` in a kernel",
            "use a function or a cast, such as `popcount(x)` or `f32(x)`",
        )
    try:
        return cx.snapshot.attribute(owner, name)
    except AttributeError as error:
        raise cx.error(str(error), _suggestion(name, dir(owner)) or "check the name") from None
    except Exception as error:
        raise cx.error(f"reading `{name}` raised {error!r}", "pass in a plain constant") from error


def _outer_name(cx: Context, name: str) -> Any:
    definition = cx.frame.definition
    if name in definition.variables:
        raise cx.error(
            f"`{name}` may be unassigned here",
            "assign it on every path, for instance before the `if` or the loop",
        )
    if name in definition.constants:
        return definition.constants[name]
    later = definition.defined_later(name)
    if isinstance(later, FunctionType):
        return later
    raise _undefined(cx, name, later is not None)


def _undefined(cx: Context, name: str, exists_now: bool) -> CompileError:
    if exists_now:
        return cx.error(
            f"`{name}` was not defined yet when the kernel was",
            "a kernel reads its constants when it is defined: move this one above it",
        )
    known = [*cx.variables, *cx.frame.definition.function.__globals__]
    hint = _suggestion(name, known) or "define it, or import it, above the kernel"
    return cx.error(f"`{name}` is not defined", hint)


def _suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f"did you mean `{close[0]}`?" if close else ""
