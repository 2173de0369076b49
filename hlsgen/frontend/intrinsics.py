"""The meaning of hlsgen's own functions, and of Python's `range`, `len`, `print` and `type`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from hlsgen.frontend import arrays, promotion, text
from hlsgen.frontend.context import Context
from hlsgen.frontend.limits import MAX_UNROLL_FACTOR
from hlsgen.frontend.values import Range, Shape, describe
from hlsgen.ir import BOOL, I32, TYPES, Array, Opcode, Space, Type, Value, opcodes
from hlsgen.lang import functions as hg
from hlsgen.lang.types import ScalarType, scalar_type

Lowering: TypeAlias = Callable[..., Any]


def _require_work_items(cx: Context) -> None:
    if cx.is_task:
        raise cx.error(
            "a task is one work-item, with no range, group or sub-group around it",
            "loop over a `range`, or make it an `@hlsgen.kernel`",
        )


def _named_type(cx: Context, named: Any) -> Type:
    type = scalar_type(named)
    if type is None:
        raise cx.error(f"expected a type, not {describe(named)}", "name one such as `i32` or `f32`")
    return type


def _range_question(code: Opcode) -> Lowering:
    def lower(cx: Context, dimension: Any) -> Value:
        _require_work_items(cx)
        known = promotion.constant_integer(cx, dimension, "the dimension")
        if known not in range(3):
            raise cx.error(f"there is no dimension {known}", "a range has dimensions 0, 1 and 2")
        return cx.emit(code, [], I32, known)

    return lower


def _sub_group_question(code: Opcode) -> Lowering:
    def lower(cx: Context) -> Value:
        _require_work_items(cx)
        return cx.emit(code, [], I32)

    return lower


def _across_lanes(code: Opcode, combine: Opcode) -> Lowering:
    def lower(cx: Context, x: Any) -> Value:
        _require_work_items(cx)
        value = promotion.truth(cx, x) if "b" in combine.kinds else promotion.promote(cx, x)[0]
        return cx.emit(code, [value], value.type, combine)

    return lower


def _shuffle(cx: Context, x: Any, lane: Any) -> Value:
    _require_work_items(cx)
    args = [promotion.typed(cx, x), promotion.integer(cx, lane, "the lane")]
    return cx.emit(opcodes.SUB_GROUP_SHUFFLE, args, args[0].type)


def _barrier(cx: Context) -> None:
    _require_work_items(cx)
    cx.append(opcodes.BARRIER, [])


def _update(cx: Context, kind: str, array: Any, index: Any, *operands: Any) -> Value:
    shared = isinstance(array, Array) and array.space in (Space.GLOBAL, Space.LOCAL)
    if not shared:
        raise cx.error(
            f"an atomic works on a global or local array, not on {describe(array)}",
            "pass the array and the index apart: `atomic_add(a, i, 1)`",
        )
    if not array.element.is_integer:
        raise cx.error(
            f"an atomic works on integers, but `{array.name}` holds {array.element}",
            "keep the values in fixed point, in an integer array",
        )
    indices = arrays.indices_into(cx, array, index if isinstance(index, tuple) else [index])
    values = [promotion.convert(cx, operand, array.element) for operand in operands]
    return cx.emit(opcodes.ATOMIC, indices + values, array.element, (array, kind))


def _atomic(kind: str) -> Lowering:
    if kind == "cmpxchg":
        return lambda cx, array, index, expected, value: _update(
            cx, kind, array, index, expected, value
        )
    return lambda cx, array, index, value: _update(cx, kind, array, index, value)


def _allocate(cx: Context, space: Space, type: Any, shape: Any, fill: Any) -> Array:
    element = _named_type(cx, type)
    if isinstance(shape, Shape):
        shape = arrays.extents(cx, shape.array)
    sizes = shape if isinstance(shape, tuple) else (shape,)
    known = tuple(promotion.constant_integer(cx, s, "an on-chip array's size") for s in sizes)
    arrays.require_on_chip_shape(cx, known)
    array = Array(f"{space.value}_array", element, space, len(known), known, span=cx.span)
    cx.unnamed_arrays.add(array)
    filling = [] if fill is None else [promotion.convert(cx, fill, element)]
    cx.append(opcodes.ALLOCATE, filling, attr=array)
    return array


def _bitcast(cx: Context, x: Any, type: Any) -> Value:
    to = _named_type(cx, type)
    promotion.require_number(cx, x)
    value = promotion.typed(cx, x)
    if not isinstance(x, Value) and to != BOOL:  # a Python number takes the width that is asked for
        kinds = "f" if promotion.is_float(x) else "iu"
        for source in TYPES:
            cases = getattr(promotion.kind_of(x), "integers", None)
            if (
                source.kind in kinds
                and source.bits == to.bits
                and (not cases or promotion.holds(source, cases))
            ):
                value = promotion.cast(cx, x, source)
    if value.type.bits != to.bits or to == BOOL:
        raise cx.error(
            f"cannot read the bits of {describe(value)} as {to}",
            "both types need one width, and neither may be bool: cast first",
        )
    return value if value.type == to else cx.emit(opcodes.BITCAST, [value], to)


def _count_bits(code: Opcode) -> Lowering:
    def lower(cx: Context, x: Any) -> Value:
        value = promotion.integer(cx, x, f"the argument of `{code.name}`")
        return cx.emit(code, [value], value.type)

    return lower


def _range(cx: Context, *bounds: Any) -> Range:
    if not 1 <= len(bounds) <= 3:
        raise cx.error("`range` takes 1 to 3 arguments", "write `range(start, stop, step)`")
    for bound in bounds:
        if not isinstance(bound, int):
            promotion.integer(cx, bound, "an argument of `range`")
    return Range(0, bounds[0], 1) if len(bounds) == 1 else Range(*(*bounds, 1)[:3])


def _unroll(cx: Context, iterations: Any, factor: Any = None) -> Range:
    if isinstance(iterations, range):
        iterations = Range(iterations.start, iterations.stop, iterations.step)
    if not isinstance(iterations, Range) or iterations.unroll != 1:
        raise cx.error("`unroll` takes a plain `range`", "write `for k in unroll(range(8))`")
    if factor is not None:
        factor = promotion.constant_integer(cx, factor, "the unroll factor")
        if not 1 <= factor <= MAX_UNROLL_FACTOR:
            raise cx.error(
                f"cannot unroll by {factor}", f"the factor is from 1 to {MAX_UNROLL_FACTOR}"
            )
    return dataclasses.replace(iterations, unroll=factor)


def _length(cx: Context, array: Any) -> Any:
    if isinstance(array, Array):
        return arrays.extent(cx, array, 0)
    if isinstance(array, Shape):
        return arrays.rank(cx, array.array)
    if isinstance(array, tuple | np.ndarray | str | dict):
        return len(array)
    raise cx.error(f"{describe(array)} has no length", "`len` takes an array or a tuple")


def _type_of(cx: Context, x: Any) -> Any:
    type = promotion.typed(cx, x).type
    return bool if type == BOOL else ScalarType(type)


FUNCTIONS: dict[Any, Lowering] = {
    range: _range,
    len: _length,
    print: text.print_values,
    type: _type_of,
    hg.unroll: _unroll,
    hg.bitcast: _bitcast,
    hg.popcount: _count_bits(opcodes.POPCOUNT),
    hg.clz: _count_bits(opcodes.CLZ),
    hg.get_global_id: _range_question(opcodes.GLOBAL_ID),
    hg.get_local_id: _range_question(opcodes.LOCAL_ID),
    hg.get_group_id: _range_question(opcodes.GROUP_ID),
    hg.get_global_size: _range_question(opcodes.GLOBAL_SIZE),
    hg.get_local_size: _range_question(opcodes.LOCAL_SIZE),
    hg.get_num_groups: _range_question(opcodes.NUM_GROUPS),
    hg.local_array: lambda cx, type, shape: _allocate(cx, Space.LOCAL, type, shape, None),
    hg.private_array: lambda cx, type, shape, fill=None: _allocate(
        cx, Space.PRIVATE, type, shape, fill
    ),
    hg.barrier: _barrier,
    **{getattr(hg, f"atomic_{kind}"): _atomic(kind) for kind in opcodes.ATOMIC_KINDS},
    hg.get_sub_group_size: _sub_group_question(opcodes.SUB_GROUP_SIZE),
    hg.get_max_sub_group_size: _sub_group_question(opcodes.MAX_SUB_GROUP_SIZE),
    hg.get_sub_group_id: _sub_group_question(opcodes.SUB_GROUP_ID),
    hg.get_num_sub_groups: _sub_group_question(opcodes.NUM_SUB_GROUPS),
    hg.get_sub_group_local_id: _sub_group_question(opcodes.SUB_GROUP_LOCAL_ID),
    hg.sub_group_reduce_add: _across_lanes(opcodes.SUB_GROUP_REDUCE, opcodes.ADD),
    hg.sub_group_reduce_min: _across_lanes(opcodes.SUB_GROUP_REDUCE, opcodes.MIN),
    hg.sub_group_reduce_max: _across_lanes(opcodes.SUB_GROUP_REDUCE, opcodes.MAX),
    hg.sub_group_any: _across_lanes(opcodes.SUB_GROUP_REDUCE, opcodes.OR),
    hg.sub_group_all: _across_lanes(opcodes.SUB_GROUP_REDUCE, opcodes.AND),
    hg.sub_group_scan_inclusive_add: _across_lanes(opcodes.SUB_GROUP_SCAN, opcodes.ADD),
    hg.sub_group_broadcast: _shuffle,
    hg.sub_group_shuffle: _shuffle,
}
