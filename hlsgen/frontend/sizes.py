"""The limits that only a whole kernel can pass."""

from __future__ import annotations

import math

from hlsgen.frontend.limits import MAX_ON_CHIP_BYTES, MAX_OPERATIONS, LimitError
from hlsgen.ir import Array, Region, opcodes


def check_size(body: Region) -> None:
    _count_operations(body)
    arrays = {op.attr: op.span for op in body.walk() if isinstance(op.attr, Array)}
    total = 0
    for array, span in arrays.items():
        total += math.prod(array.shape) * array.element.bytes if array.shape else 0
        if total > MAX_ON_CHIP_BYTES:
            raise LimitError(
                f"the kernel's on-chip arrays take more than {MAX_ON_CHIP_BYTES >> 20} MiB in all",
                array.span or span,
                "keep the data in global memory",
            )


def _count_operations(region: Region) -> int:
    """As they will be once loops are unrolled by their factors."""
    total = 0
    for op in region.ops:
        factor = (op.attr or 1) if op.code is opcodes.FOR else 1
        total += 1 + factor * sum(map(_count_operations, op.regions))
        if total > MAX_OPERATIONS:
            problem = f"the kernel has more than {MAX_OPERATIONS:,} operations once unrolled"
            raise LimitError(problem, op.span, "unroll by a smaller factor")
    return total
