"""Lowers a whole kernel, or a function by itself."""

from __future__ import annotations

import ast
import functools
import typing
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any

from hlsgen.frontend import annotations as annotated
from hlsgen.frontend import arrays, calls, expressions, promotion, routines, statements
from hlsgen.frontend.builder import Builder
from hlsgen.frontend.capture import Snapshot
from hlsgen.frontend.context import Context, Frame
from hlsgen.frontend.flow import Flow, Variables
from hlsgen.frontend.prune import prune
from hlsgen.frontend.sizes import check_size
from hlsgen.frontend.values import Conflict
from hlsgen.ir import Array, Program, Region, Space, Type, Value
from hlsgen.lang.types import Global, scalar_type

_OUTERMOST = typing.cast(FunctionType, routines.square)  # any function will do as a first frame


class _Lowering(Context):
    def __init__(self, function: FunctionType, snapshot: Snapshot) -> None:
        super().__init__(snapshot, Frame(snapshot.definition(function)))

    def evaluate(self, node: ast.expr) -> Any:
        return expressions.evaluate(self, node)

    def assign(self, target: ast.expr, value: Any) -> None:
        statements.assign(self, target, value)

    def run(self, body: Sequence[ast.stmt], variables: Variables) -> Flow:
        return statements.run(self, body, variables)

    def call(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        return calls.call(self, function, args, keywords)


def lower_kernel(function: FunctionType, snapshot: Snapshot, is_task: bool) -> Program:
    params = _kernel_parameters(_Lowering(function, snapshot))
    while True:
        cx = _Lowering(function, snapshot)
        cx.is_kernel, cx.is_task, span = True, is_task, cx.span
        try:
            with cx.within_python_stack():
                calls.run_function(cx, {param.name: param for param in params})
        except arrays.RankFound:
            for array in cx.assumed_ranks:
                array.rank = None
            continue
        arrays.check_asked_dimensions(cx)
        prune(cx.region)
        check_size(cx.region)
        return Program(function.__name__, is_task, params, cx.region, span)


def lower_function(function: Callable[..., Any], arguments: Sequence[Type | object]) -> Region:
    """A helper as a region, which yields what it returns.

    Each `ir.Type` among `arguments` becomes an argument of the region. The others are constants:
    to pass a type as one, use the language's name for it, such as `hlsgen.u32`.
    """
    assert isinstance(function, FunctionType)
    snapshot = Snapshot(function)
    cx = _Lowering(function, snapshot)
    values = [Value(x) if isinstance(x, Type) else snapshot.freeze(x) for x in arguments]
    cx.region.args = [v for v, x in zip(values, arguments, strict=True) if isinstance(x, Type)]
    bound = cx.frame.definition.signature.bind(*values)
    bound.apply_defaults()
    with cx.within_python_stack():
        result = calls.run_function(cx, bound.arguments)
    cx.region.yields = list(_flattened(cx, result))
    prune(cx.region)
    return cx.region


def call_into(b: Builder, function: Callable[..., Any], *args: Any) -> list[Value]:
    """Lowers a call of a built-in function or a routine, for another language's front end."""
    cx = _Lowering(_OUTERMOST, _routines())
    cx.span, cx.region, cx.depth, cx.operations = b.span, b.region, b.depth, b.operations
    results = list(_flattened(cx, cx.call(function, *args)))
    b.operations = cx.operations
    return results


@functools.cache
def _routines() -> Snapshot:
    return Snapshot(_OUTERMOST)


def _flattened(cx: Context, result: Any) -> Iterator[Value]:
    if isinstance(result, Conflict):
        raise cx.error(f"the result {result.problem}", result.hint)
    if isinstance(result, tuple):
        for item in result:
            yield from _flattened(cx, item)
    elif result is not None:
        yield promotion.typed(cx, result)


def _kernel_parameters(cx: Context) -> list[Value | Array]:
    definition = cx.frame.definition
    params: list[Value | Array] = []
    for node in definition.source.parameters:
        cx.span = cx.frame.span(node)
        name, declared = node.arg, definition.signature.parameters[node.arg]
        hint = f"write `{name}: i32` for a scalar, or `{name}: Global[i32]` for an array"
        if declared.kind not in (declared.POSITIONAL_ONLY, declared.POSITIONAL_OR_KEYWORD):
            raise cx.error("a kernel's parameters are passed one by one, by position", hint)
        if declared.default is not declared.empty:
            raise cx.error(
                "a kernel's parameter has no default", "pass it at launch, or make it a constant"
            )
        if node.annotation is None:
            raise cx.error(f"the parameter `{name}` has no type", hint)
        annotation = annotated.resolve(cx, node.annotation, declared.annotation)
        element = annotated.element_type(annotation)
        if type := scalar_type(annotation):
            params.append(Value(type, name))
        elif element and typing.get_origin(annotation) is Global:
            params.append(Array(name, element, Space.GLOBAL, None, span=cx.span))
        else:
            cx.span = cx.frame.span(node.annotation)
            raise cx.error(f"`{ast.unparse(node.annotation)}` is no type for a parameter", hint)
    return params
