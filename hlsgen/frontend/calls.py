"""Calls: casts, built-in functions, and helpers, which are inlined."""

from __future__ import annotations

import ast
import functools
import inspect
import sys
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from hlsgen.errors import CompileError
from hlsgen.frontend import annotations as annotated
from hlsgen.frontend import intrinsics, mathematics, promotion, statements
from hlsgen.frontend.capture import is_library
from hlsgen.frontend.context import Context, Frame
from hlsgen.frontend.flow import NEXT, RESULT, RETURN, Exit, land
from hlsgen.frontend.limits import MAX_CALL_DEPTH, LimitError
from hlsgen.frontend.values import describe
from hlsgen.lang import Kernel
from hlsgen.lang.types import scalar_type

_BUILT_IN = intrinsics.FUNCTIONS | mathematics.FUNCTIONS
_signature = functools.cache(inspect.signature)


def call(cx: Context, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if type := scalar_type(function):
        if len(args) != 1 or keywords:
            raise cx.error("a cast takes one number", f"write `{type}(x)`")
        return promotion.cast(cx, args[0], type)
    if callable(function) and function.__class__.__hash__ is not None:
        mathematics.check_factors(cx, function, args)
        if mathematics.runs_in_python(function, args, keywords):
            return _in_python(cx, function, args, keywords)
        if lower := _BUILT_IN.get(function):
            _bind(cx, function, _signature(lower), (cx, *args), keywords)
            return lower(cx, *args, **keywords)
    if isinstance(function, BuiltinMethodType) and isinstance(function.__self__, int | float):
        return _in_python(cx, function, args, keywords)
    if isinstance(function, functools.partial):
        given, named = map(cx.snapshot.freeze, (function.args, function.keywords))
        return call(cx, function.func, (*given, *args), named | keywords)
    if isinstance(function, MethodType) and _is_helper(function.__func__):
        return call(cx, function.__func__, (function.__self__, *args), keywords)
    if _is_helper(function):
        return _inline(cx, function, args, keywords)
    raise _not_callable(cx, function)


def _is_helper(function: Any) -> bool:
    if not isinstance(function, FunctionType) or is_library(function):
        return False
    # The name decides nothing alone: a user's file may be called `queue.py`.
    package = (function.__module__ or "").partition(".")[0]
    in_python = function.__code__.co_filename.startswith((sys.base_prefix, "<frozen"))
    return not (package in sys.stdlib_module_names and in_python)


def _not_callable(cx: Context, function: Any) -> CompileError:
    if isinstance(function, Kernel):
        return cx.error(
            f"the kernel `{function.name}` cannot be called from another",
            "take its decorator off: a helper is a plain function",
        )
    if not callable(function):
        return cx.error(f"{describe(function)} cannot be called", "index with `[]`")
    if function in (enumerate, zip, reversed, sorted):
        hint = "loop over a `range` of indices; `range(n - 1, -1, -1)` counts down"
    else:
        hint = "compute the value above the kernel, or write a helper in the kernel language"
    return cx.error(f"{describe(function)} cannot be called in a kernel", hint)


def _in_python(
    cx: Context, function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    try:
        return cx.snapshot.freeze(mathematics.call_in_python(function, args, keywords))
    except (ArithmeticError, TypeError, ValueError) as error:
        raise cx.error(f"{describe(function)} failed: {error}", "check its arguments") from None


def _bind(
    cx: Context,
    function: Any,
    signature: inspect.Signature,
    args: tuple[Any, ...],
    keywords: dict[str, Any],
) -> dict[str, Any]:
    try:
        bound = signature.bind(*args, **keywords)
    except TypeError as error:
        shown = [name for name in signature.parameters if name != "cx"]
        raise cx.error(
            f"wrong arguments for {describe(function)}: {error}",
            f"it takes ({', '.join(shown)})",
        ) from None
    bound.apply_defaults()
    return bound.arguments


def _inline(
    cx: Context, function: FunctionType, args: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    _require_no_recursion(cx, function)
    try:
        definition = cx.snapshot.definition(function)
    except CompileError as error:
        raise cx.error(error.message, error.hint) from None
    arguments = _bind(cx, function, definition.signature, args, keywords)
    outer = cx.frame, cx.variables, cx.span
    is_routine = (function.__module__ or "").startswith(f"{__package__}.")
    cx.frame = Frame(definition, cx.frame, cx.span, hidden=is_routine)
    try:
        return run_function(cx, arguments)
    finally:
        cx.frame, cx.variables, cx.span = outer


def _require_no_recursion(cx: Context, function: FunctionType) -> None:
    frame: Frame | None = cx.frame
    for _ in range(MAX_CALL_DEPTH + 1):  # the kernel has a frame too
        if frame is None:
            return
        if frame.definition.function is function:
            raise cx.error(
                f"`{function.__name__}` calls itself, and hardware has no stack",
                "write the recursion as a loop",
            )
        frame = frame.parent
    raise LimitError(
        f"helpers call one another more than {MAX_CALL_DEPTH} deep", cx.span, "merge some of them"
    )


def run_function(cx: Context, arguments: dict[str, Any]) -> Any:
    """Lowers the body of the current frame's function, and gives what it returns."""
    frame = cx.frame
    node, signature = frame.definition.source.node, frame.definition.signature
    if isinstance(node, ast.AsyncFunctionDef):
        with cx.at(node):
            raise cx.error("`async` is not in the kernel language", "use a plain `def`")
    cx.variables, values = {}, {}
    for parameter in frame.definition.source.parameters:
        name, value = parameter.arg, arguments[parameter.arg]
        written = signature.parameters[name].annotation
        if written is not signature.empty and parameter not in (node.args.vararg, node.args.kwarg):
            annotation = annotated.resolve(cx, parameter.annotation or parameter, written)
            value = annotated.conform(cx, value, annotation)
            if type := scalar_type(annotation):
                frame.declared[name] = type
        values[name] = value
    if isinstance(node, ast.FunctionDef) and signature.return_annotation is not signature.empty:
        frame.returns = annotated.resolve(cx, node.returns or node, signature.return_annotation)
    for name, value in values.items():  # not sooner, for a signature cannot name its parameters
        statements.bind(cx, name, value)
    flow = cx.run(frame.definition.source.body, cx.variables)
    if NEXT in flow:
        flow[NEXT] = Exit(flow[NEXT].taken, {RESULT: None})
    return land(cx, flow, RETURN)[NEXT].variables[RESULT]
