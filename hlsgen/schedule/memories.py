"""Says how each on-chip array was built."""

from __future__ import annotations

from collections import defaultdict

from hlsgen.ir import Array, Op, Region, Space
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.accesses import Accesses


def describe_memories(body: Region, accesses: Accesses, lanes: int) -> list[str]:
    users: dict[Array, list[Op]] = defaultdict(list)
    for op in body.walk():
        if op.code in (t.RAM_ADDRESS, t.RAM_WRITE) or (op.code is t.REQUEST and op.attr.shared):
            users[op.attr.array].append(op)
    lines = []
    for array, ops in users.items():
        copies = accesses.copies.get(array)
        parts = [f"{copies.count} copies in flight"] if copies and copies.count > 1 else []
        if array in accesses.atomic:
            kind = "a write-back cache" if array.space is Space.GLOBAL else "RAM"
            parts.insert(0, f"{kind} for atomics, one lane a cycle, shared by {_lines(ops)}")
        elif copies:
            reads = sum(op.code is t.RAM_ADDRESS for op in ops)
            writes = [op for op in ops if op.code is t.RAM_WRITE]
            spread = f" in {lanes} banks" if array.space is Space.LOCAL else " in each lane"
            parts.insert(
                0, f"RAM{spread if lanes > 1 else ''}, with {reads} read port{'s' * (reads != 1)}"
            )
            if len(writes) > 1:
                parts.append(f"{_lines(writes)} share the write port")
            if clashing := accesses.clashing.get(array):
                parts.append(f"lanes that meet in a bank take turns on {_lines(clashing)}")
        else:
            continue
        lines.append(f"`{array.name}`: {'; '.join(parts)}")
    return lines


def _lines(ops: list[Op]) -> str:
    numbers = sorted({op.span.line for op in ops})
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
