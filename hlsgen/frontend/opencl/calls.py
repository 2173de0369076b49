"""Calls of the file's own functions, which are inlined."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hlsgen.frontend.flow import NEXT, RESULT, Flow, land
from hlsgen.frontend.limits import MAX_CALL_DEPTH, LimitError
from hlsgen.frontend.opencl import places, storage
from hlsgen.frontend.opencl.context import Context, Frame
from hlsgen.frontend.opencl.tree import Function, Node


def inline(cx: Context, call: Node, args: Sequence[Any]) -> Any:
    function: Function = call.value
    if any(frame.function is function for frame in cx.frames):
        raise cx.error(
            f"recursion is not supported: `{function.name}` calls itself",
            "hardware has no stack: write it as a loop",
        )
    if len(cx.frames) > MAX_CALL_DEPTH:
        problem = f"functions call one another more than {MAX_CALL_DEPTH} deep"
        raise LimitError(problem, cx.span, "merge some of them")
    if function.error:
        raise function.error
    if len(args) != len(function.params):
        raise cx.error(f"`{function.name}` takes {len(function.params)} arguments", "mend the call")
    cx.count_statement()
    repeats = cx.frames[-1].function.repeated_calls.get(call, 1)
    cx.frames.append(Frame(function, cx.span))
    path, cx.path = cx.path, (*cx.path, call)
    with cx.repeated("calls", repeats):
        result = run_function(cx, args)
    cx.frames.pop()
    cx.path = path
    return result


def run_function(cx: Context, args: Sequence[Any]) -> Any:
    """Lowers the body of the current frame's function, and gives what it returns."""
    frame = cx.frames[-1]
    function = frame.function

    def lower() -> Flow:
        assert function.body
        for param, value in zip(function.params, args, strict=True):
            storage.bind(cx, param, value)
        flow = cx.run(function.body.kids, cx.variables)
        if NEXT in flow:
            flow[NEXT].variables[RESULT] = places.zeros(function.result)
        return flow

    cx.variables = land(cx, storage.scoped(cx, lower), frame.end)[NEXT].variables
    return places.from_leaves(cx, cx.variables.pop(RESULT), function.result)
