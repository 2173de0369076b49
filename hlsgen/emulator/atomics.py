"""Atomic updates by many work-items, which land in work-item order."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen.ir import opcodes as oc

# How each kind, other than the exchanges, combines the old value with its operand.
COMBINERS = {
    "add": oc.ADD, "sub": oc.SUB, "min": oc.MIN, "max": oc.MAX,
    "and": oc.AND, "or": oc.OR, "xor": oc.XOR,
}  # fmt: skip


def update(
    kind: str, memory: NDArray[Any], addresses: NDArray[np.intp], *operands: NDArray[Any]
) -> NDArray[Any]:
    """Applies the updates, and gives the value that each one found."""
    if kind == "cmpxchg":
        return _compare_and_exchange(memory, addresses, *operands)
    order = np.argsort(addresses, kind="stable")
    places, values = addresses[order], operands[0][order]
    repeated = places[1:] == places[:-1]
    found = memory[places]
    if kind == "sub":
        kind, values = "add", -values
    if kind != "xchg":
        combine = COMBINERS[kind].evaluate
        assert combine is not None
        reach = 1
        while (same := places[reach:] == places[:-reach]).any():  # a scan within each address
            np.copyto(values[reach:], combine(values[:-reach], values[reach:]), where=same)
            reach *= 2
        values = combine(found, values)
    last = np.append(~repeated, True)
    memory[places[last]] = values[last]
    np.copyto(found[1:], values[:-1], where=repeated)
    in_order = np.empty_like(found)
    in_order[order] = found
    return in_order


def _compare_and_exchange(
    memory: NDArray[Any], addresses: NDArray[np.intp], expected: NDArray[Any], values: NDArray[Any]
) -> NDArray[Any]:
    found = np.empty_like(values)
    for k, address in enumerate(addresses.tolist()):
        found[k] = old = memory[address]
        if old == expected[k]:
            memory[address] = values[k]
    return found
