"""Lowers a whole kernel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hlsgen.errors import CompileError
from hlsgen.frontend.flow import Flow, Variables
from hlsgen.frontend.limits import MAX_OPERATIONS, LimitError
from hlsgen.frontend.opencl import calls, expressions, places, statements, storage
from hlsgen.frontend.opencl.context import Context, Lessons, Relearn
from hlsgen.frontend.opencl.datatypes import (
    Pointer,
    Row,
    Void,
    dtype_of,
    element_of,
    holds_pointers,
    leaves,
    size_of,
)
from hlsgen.frontend.opencl.objects import Memory
from hlsgen.frontend.opencl.places import Place
from hlsgen.frontend.opencl.remainders import floor_ring_counters
from hlsgen.frontend.opencl.tree import Function, Hint, Node, Variable
from hlsgen.frontend.prune import prune
from hlsgen.frontend.sizes import check_size
from hlsgen.ir import I32, Argument, Program, Space, Value, opcodes, queries
from hlsgen.names import claim

DEFAULT_LOCAL_BYTES = 16 * 1024  # of a `__local` argument, as in Intel's SDK


class _Lowering(Context):
    def evaluate(self, node: Node) -> Any:
        return expressions.evaluate(self, node)

    def run(self, body: Sequence[Node], variables: Variables) -> Flow:
        return statements.run(self, body, variables)


def lower_kernel(
    kernel: Function, is_task: bool, local_bytes: Mapping[str, int], hints: Sequence[Hint]
) -> Program:
    if kernel.error:
        raise kernel.error
    known = [param.name for param in kernel.params if _is_local(param)]
    for name in sorted(local_bytes.keys() - known):
        raise CompileError(
            f"`local_bytes` names `{name}`, which is no `__local` argument of `{kernel.name}`",
            hint=f"it has {', '.join(known) or 'none'}",
        )
    lessons = Lessons()
    while True:
        cx = _Lowering(kernel, is_task, lessons)
        cx.ignored_hints += hints
        try:
            with cx.within_python_stack():
                program = _attempt(cx, kernel, local_bytes)
        except Relearn:
            continue
        except CompileError:
            if not cx.is_outdated:
                raise
        if not cx.is_outdated:
            return program


def _is_local(param: Variable) -> bool:
    return isinstance(param.type, Pointer) and param.type.space is Space.LOCAL


def _attempt(cx: Context, kernel: Function, local_bytes: Mapping[str, int]) -> Program:
    signature: list[Argument] = []
    args: list[Any] = []
    names = {param.name for param in kernel.params}
    for param in kernel.params:
        cx.span = param.span
        if _is_local(param):
            size = local_bytes.get(param.name) or param.local_bytes or DEFAULT_LOCAL_BYTES
            args.append(_local_argument(cx, param, size))
        else:
            pointer = isinstance(param.type, Pointer)
            argument, value = _array(cx, param) if pointer else _by_value(cx, param, names)
            signature.append(argument)
            args.append(value)
    cx.span = kernel.span
    calls.run_function(cx, args)
    floor_ring_counters(cx)
    prune(cx.region)
    check_size(cx.region)
    params = [param for argument in signature for param in argument.params]
    if cx.work_dim:
        cx.work_dim.name = claim("work_dim", names)
        params.append(cx.work_dim)
    hints = sorted(set(cx.ignored_hints), key=lambda hint: (hint[0].file, hint[0].line, hint[1]))
    program = Program(
        kernel.name,
        cx.is_task,
        params,
        cx.region,
        kernel.span,
        tuple(hints),
        tuple(signature),
        cx.work_dim,
    )
    for loop, arrays in cx.bounds_read_past_barriers:
        if arrays & queries.written_arrays(program):
            cx.note(cx.lessons.uncounted, loop)
    return program


def _point_to(cx: Context, param: Variable, memory: Memory) -> Place:
    assert isinstance(param.type, Pointer)
    return Place(storage.register(cx, (param, "target"), memory), param.type.target)


def _local_argument(cx: Context, param: Variable, size: int) -> Place:
    assert isinstance(param.type, Pointer)
    element = param.type.target
    if size < size_of(element):
        raise cx.error(
            f"{size} bytes hold no element of `{param.name}`", "`local_bytes` counts bytes"
        )
    memory = Memory(cx, param, Row(element, size // size_of(element)), Space.LOCAL)
    cx.append(opcodes.ALLOCATE, [], attr=memory.array)
    return _point_to(cx, param, memory)


def _array(cx: Context, param: Variable) -> tuple[Argument, Place]:
    assert isinstance(param.type, Pointer)
    element = param.type.target
    if size_of(element) > I32.max:
        raise LimitError(
            f"an element of `{param.name}` takes 2 GiB or more", cx.span, "pass its arrays apart"
        )
    memory = Memory(cx, param, element, Space.GLOBAL)
    dtype = None if isinstance(element, Void) or not size_of(element) else dtype_of(element)
    return Argument(param.name, dtype, (memory.array,)), _point_to(cx, param, memory)


def _by_value(cx: Context, param: Variable, names: set[str]) -> tuple[Argument, Any]:
    if holds_pointers(param.type) or size_of(param.type) > MAX_OPERATIONS:
        raise cx.error(f"`{param.name}` cannot be passed by value", "pass `__global` pointers")
    parts = leaves(param.type)
    values = tuple(
        Value(
            element_of(leaf.type), claim(param.name + leaf.path, names) if leaf.path else param.name
        )
        for leaf in parts
    )
    argument = Argument(param.name, dtype_of(param.type), values, tuple(x.offset for x in parts))
    return argument, places.from_leaves(cx, values, param.type)
