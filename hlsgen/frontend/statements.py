"""Statements."""

from __future__ import annotations

import ast
import functools
from collections.abc import Sequence
from typing import Any

from hlsgen.errors import CompileError
from hlsgen.frontend import annotations as annotated
from hlsgen.frontend import arrays, expressions, loops
from hlsgen.frontend.context import Context
from hlsgen.frontend.flow import (
    NEXT,
    RESULT,
    RETURN,
    Block,
    Flow,
    Outcome,
    Variables,
    branch,
    jump,
    ladder,
    sequence,
)
from hlsgen.frontend.limits import LimitError
from hlsgen.frontend.refusals import refuse
from hlsgen.frontend.source import assigned_names
from hlsgen.frontend.values import Untyped, describe
from hlsgen.ir import Array, Const, Value
from hlsgen.lang.types import scalar_type


def run(cx: Context, body: Sequence[ast.stmt], variables: Variables) -> Flow:
    steps = (functools.partial(_step, cx, node) for node in body)
    return sequence(cx, steps, jump(NEXT, variables))


def _step(cx: Context, node: ast.stmt, variables: Variables) -> Outcome:
    cx.variables = variables
    cx.count_statement()
    state = cx.span, cx.region, cx.depth, cx.expression_depth
    cx.span = cx.frame.span(node)
    try:
        return _lower(cx, node) or jump(NEXT, variables)
    except CompileError as error:
        if isinstance(error, LimitError) or not (cx.widening and cx.frame.in_rolled_loop):
            raise
        # A later statement may yet widen a variable that this one reads.
        cx.widening.error = cx.widening.error or error
        lost = set(assigned_names([node]))
        return jump(NEXT, {name: value for name, value in variables.items() if name not in lost})
    finally:
        cx.span, cx.region, cx.depth, cx.expression_depth = state


def _lower(cx: Context, node: ast.stmt) -> Outcome | None:
    match node:
        case ast.Assign(targets, source):
            value = cx.evaluate(source)
            for target in targets:
                assign(cx, target, value)
        case ast.AugAssign():
            _augmented(cx, node)
        case ast.AnnAssign():
            _annotated(cx, node)
        case ast.Expr(ast.Constant()) | ast.Pass():
            pass
        case ast.Expr(source):
            cx.span = cx.frame.span(source)
            if callable(expressions.lower(cx, source)):
                raise cx.error("this function is named but not called", "add `()`")
        case ast.Assert():
            _assert(cx, node)
        case ast.If():
            return _if(cx, node)
        case ast.For():
            return loops.lower_for(cx, node)
        case ast.While():
            return loops.lower_while(cx, node)
        case ast.Break() | ast.Continue():
            leave, again = cx.frame.loops[-1]
            return jump(leave if isinstance(node, ast.Break) else again, cx.variables)
        case ast.Return(result):
            return _return(cx, None if result is None else cx.evaluate(result))
        case _:
            raise refuse(cx, node)
    return None


def assign(cx: Context, target: ast.expr, value: Any) -> None:
    match target:
        case ast.Name(name):
            bind(cx, name, value)
        case ast.Subscript():
            with cx.at(target):
                arrays.store(cx, *_element(cx, target), value)
        case ast.Tuple(targets) | ast.List(targets):
            items = expressions.unpack(cx, value, len(targets))
            for inner in targets:
                if isinstance(inner, ast.Starred):
                    raise refuse(cx, inner)
            if len(items) != len(targets):
                raise cx.error(
                    f"cannot unpack {describe(tuple(items))} into {len(targets)} targets",
                    "give each element a name of its own",
                )
            for inner, item in zip(targets, items, strict=True):
                assign(cx, inner, item)
        case _:
            raise refuse(cx, target)


def bind(cx: Context, name: str, value: Any) -> None:
    if name in cx.frame.declared:
        value = annotated.conform(cx, value, cx.frame.declared[name])
    cx.variables[name] = value
    for part in value.carriers if isinstance(value, Untyped) else [value]:
        if isinstance(part, Value) and not isinstance(part, Const) and not cx.frame.hidden:
            part.name = part.name or name
    if isinstance(value, Array) and value in cx.unnamed_arrays:
        cx.unnamed_arrays.remove(value)
        value.name = name


def _element(cx: Context, target: ast.Subscript) -> tuple[Array, list[Any]]:
    root, nodes = expressions.split_subscript(target)
    base, indices = cx.evaluate(root), expressions.evaluate_indices(cx, nodes)
    while isinstance(base, tuple) and len(indices) > 1:  # a tuple of arrays
        base = arrays.subscript(cx, base, [indices.pop(0)], "table")
    return arrays.require_writable(cx, base), indices


def _augmented(cx: Context, node: ast.AugAssign) -> None:
    if isinstance(node.target, ast.Subscript):
        with cx.at(node.target):
            array, indices = _element(cx, node.target)
            old = arrays.load(cx, array, indices)
        new = expressions.binary(cx, node.op, old, cx.evaluate(node.value))
        with cx.at(node.target):
            arrays.store(cx, array, indices, new)
    else:
        old = cx.evaluate(node.target)
        assign(cx, node.target, expressions.binary(cx, node.op, old, cx.evaluate(node.value)))


def _annotated(cx: Context, node: ast.AnnAssign) -> None:
    if not isinstance(node.target, ast.Name):
        raise cx.error("only a variable can be annotated", "leave the annotation out")
    name = node.target.id
    annotation = annotated.resolve(cx, node.annotation, ast.unparse(node.annotation))
    type = scalar_type(annotation)
    in_helper = cx.frame.parent is not None or not cx.is_kernel
    if (annotation is int or annotation is float) and not in_helper:
        raise cx.error(
            f"`{annotation.__name__}` does not say how many bits `{name}` has",
            f"use `{'i32' if annotation is int else 'f32'}` or another such type",
        )
    if type and cx.frame.declared.setdefault(name, type) != type:
        raise cx.error(
            f"`{name}` is already declared as {cx.frame.declared[name]}", "use another name"
        )
    if node.value:
        bind(cx, name, annotated.conform(cx, cx.evaluate(node.value), annotation))
    elif type and name in cx.variables:
        bind(cx, name, cx.variables[name])


def _assert(cx: Context, node: ast.Assert) -> None:
    failure = f"assert {ast.unparse(node.test)}"
    match node.msg:
        case ast.Constant(str(message)):
            failure += f": {message}"
        case ast.expr():
            failure += f": {ast.unparse(node.msg)}"  # hardware reports a number, and no values
    cx.check(expressions.condition(cx, node.test), failure)


def _return(cx: Context, value: Any) -> Flow:
    if cx.is_kernel and cx.frame.parent is None and value is not None:
        raise cx.error("a kernel returns no value", "store it in an array: `out[0] = value`")
    if value is not None:
        value = annotated.conform(cx, value, cx.frame.returns)
    return jump(RETURN, {RESULT: value})


def _if(cx: Context, node: ast.If) -> Outcome:
    arms = [node]
    while len(arms[-1].orelse) == 1 and isinstance(arms[-1].orelse[0], ast.If):
        arms.append(arms[-1].orelse[0])

    def decide(arm: ast.If, variables: Variables, yes: Block, no: Block) -> Outcome:
        cx.variables = variables
        with cx.at(arm):
            return branch(cx, expressions.condition(cx, arm.test), yes, no, variables)

    rungs = [(functools.partial(decide, arm), functools.partial(run, cx, arm.body)) for arm in arms]
    return ladder(cx, rungs, functools.partial(run, cx, arms[-1].orelse), cx.variables)
