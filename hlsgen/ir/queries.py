"""Small facts about operations and programs."""

from __future__ import annotations

from collections import Counter

from hlsgen.ir import opcodes as oc
from hlsgen.ir.nodes import Argument, Array, Op, Program, Region, Space, Value

GROUP_QUESTIONS = frozenset({oc.LOCAL_ID, oc.GROUP_ID, oc.LOCAL_SIZE, oc.NUM_GROUPS})
SUB_GROUP_QUESTIONS = frozenset({
    oc.SUB_GROUP_SIZE, oc.MAX_SUB_GROUP_SIZE, oc.SUB_GROUP_ID, oc.NUM_SUB_GROUPS,
    oc.SUB_GROUP_LOCAL_ID,
})  # fmt: skip
DIMENSION_QUESTIONS = GROUP_QUESTIONS | {oc.GLOBAL_ID, oc.GLOBAL_SIZE}
CROSS_LANE = frozenset({oc.SUB_GROUP_REDUCE, oc.SUB_GROUP_SCAN, oc.SUB_GROUP_SHUFFLE})
ACCESSES = frozenset({oc.LOAD, oc.STORE, oc.ATOMIC})

_NEED_GROUPS = GROUP_QUESTIONS | SUB_GROUP_QUESTIONS | CROSS_LANE | {oc.BARRIER}


def arguments(program: Program) -> tuple[Argument, ...]:
    """What a launch gives, in order."""
    if program.signature is not None:
        return program.signature
    return tuple(
        Argument(x.name, (x.element if isinstance(x, Array) else x.type).dtype, (x,))
        for x in program.params
    )


def array_of(op: Op) -> Array:
    """The array of an access, an ALLOCATE or a SHAPE."""
    array: Array = op.attr[0] if isinstance(op.attr, tuple) else op.attr
    return array


def indices_of(access: Op) -> list[Value]:
    if access.code is oc.LOAD:
        return access.args
    return access.args[: -2 if access.code is oc.ATOMIC and access.attr[1] == "cmpxchg" else -1]


def written_arrays(program: Program) -> set[Array]:
    """The arrays, in any space, that have a store or an atomic."""
    return {array_of(op) for op in program.body.walk() if op.code in (oc.STORE, oc.ATOMIC)}


def read_arrays(program: Program) -> set[Array]:
    """The arrays, in any space, that have a load or an atomic."""
    return {array_of(op) for op in program.body.walk() if op.code in (oc.LOAD, oc.ATOMIC)}


def count_uses(program: Program) -> Counter[Value]:
    """How often each value is an operand, a mask or what a region yields."""
    uses: Counter[Value] = Counter()
    for op in program.body.walk():
        uses.update([*op.args, op.mask, *(x for region in op.regions for x in region.yields)])
    return uses


def count_barriers(region: Region) -> int:
    return sum(op.code is oc.BARRIER for op in region.walk())


def has_barrier(program: Program) -> bool:
    return count_barriers(program.body) > 0


def uses_groups(program: Program) -> bool:
    """Whether the result may depend on how the work-items are grouped."""
    return not program.is_task and any(
        op.code in _NEED_GROUPS or (isinstance(op.attr, Array) and op.attr.space is Space.LOCAL)
        for op in program.body.walk()
    )
