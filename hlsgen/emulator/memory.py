"""An array's storage, and accesses to it by many work-items at once."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.emulator import atomics
from hlsgen.emulator.diagnostics import Diagnostics
from hlsgen.emulator.grid import Items
from hlsgen.emulator.races import Addresses, RaceDetector, listed
from hlsgen.emulator.values import NEVER_WRITTEN, ORIGIN, Vector, known_origin, spread
from hlsgen.ir import opcodes as oc
from hlsgen.ir import queries

_SHORTEST_SLICE = 256  # below this, looking for consecutive addresses costs more than it saves


class Memory:
    """A flat array. A local or private one has a copy for each of its owners in a batch."""

    def __init__(
        self,
        array: ir.Array,
        shape: tuple[int, ...],
        data: NDArray[Any],
        diagnostics: Diagnostics,
        *,
        sharers: int | None = None,
    ) -> None:
        self.array = array
        self.shape = shape
        self.size = math.prod(shape)
        self.data = data
        self.bits = data.view(f"u{data.itemsize}")
        self.sharers = sharers  # the work-items that use one copy, or None if all do
        self.origins: NDArray[np.int32] | None = None
        self.races: RaceDetector | None = None
        self._diagnostics = diagnostics
        self._first = 0

    def track_undefined(self) -> None:
        self.origins = np.full(len(self.data), NEVER_WRITTEN, ORIGIN)

    def begin(self, first: int) -> None:
        """Starts the batch whose first item is `first`."""
        self._first = first
        if self.sharers and self.races:
            self.races.forget()

    def extents(self, op: ir.Op) -> tuple[int, ...]:
        """The limit of each of an access's indices."""
        return self.shape if len(queries.indices_of(op)) > 1 else (self.size,)

    def base(self, items: Any) -> Any:
        """Where the copy of each item starts."""
        return (items - self._first) // self.sharers * self.size if self.sharers else 0

    def allocate(self, items: Items, fill: Vector | None) -> None:
        copies = self.base(items) // self.size
        owners = np.flatnonzero(np.diff(copies, prepend=-1))

        def reset(storage: NDArray[Any], value: Any) -> None:
            storage.reshape(-1, self.size)[copies[owners]] = spread(value, len(items))[owners, None]

        if fill:
            reset(self.data, fill.data)
        if self.origins is not None:
            reset(self.origins, fill.origins if fill else ORIGIN.type(NEVER_WRITTEN))

    def access(self, op: ir.Op, items: Items, args: Sequence[Vector]) -> list[Vector]:
        rank = len(queries.indices_of(op))
        defined = functools.partial(self._diagnostics.require_defined, op, items)
        indices = [defined(index, "an index") for index in args[:rank]]
        address = self._address(op, items, indices)
        if op.code is oc.LOAD and not address.ndim and not self.races:
            return [Vector(self.data[address])]
        addresses = _compact(spread(address, len(items)))
        if self.array.space is ir.Space.GLOBAL:
            for value in args[rank:]:
                defined(value, global_memory(self.array))
        if op.code is oc.STORE:
            self._store(op, items, addresses, args[-1])
            return []
        if self.races:
            self.races.access(op, addresses, items)
        if op.code is oc.ATOMIC:
            return [self._update(op, listed(addresses), args[rank:])]
        data = self.data[addresses]
        origins = None if self.origins is None else self.origins[addresses]
        return [self._found(op, data.copy() if isinstance(addresses, slice) else data, origins)]

    def _address(self, op: ir.Op, items: Items, indices: Sequence[Any]) -> Any:
        extents = self.extents(op)
        narrow = len(self.data) <= ir.I32.max and all(index.itemsize <= 4 for index in indices)
        signed, unsigned = (np.int32, np.uint32) if narrow else (np.int64, np.uint64)
        wide = [index.astype(signed, copy=False) for index in indices]
        limits = [(index.view(unsigned), n) for index, n in zip(wide, extents, strict=True)]
        if any(index.max() >= extent for index, extent in limits):
            outside = functools.reduce(np.logical_or, [index >= n for index, n in limits])
            at = outside.argmax()
            culprit = [int(spread(index, len(items))[at]) for index in indices]
            raise self._diagnostics.bad_index(op, int(items[at]), culprit, self.shape)
        address = wide[0]
        for index, extent in zip(wide[1:], extents[1:], strict=True):
            address = address * extent + index
        return address + self.base(items) if self.sharers else address

    def _found(self, op: ir.Op, data: NDArray[Any], origins: Any) -> Vector:
        if origins is None or known_origin(origins) is None:
            return Vector(data)
        return Vector(
            data, np.where(origins == NEVER_WRITTEN, self._diagnostics.sites[op], origins)
        )

    def _store(self, op: ir.Op, items: Items, addresses: Addresses, value: Vector) -> None:
        bits = value.data.view(self.bits.dtype)
        if self.races:
            self.races.access(op, addresses, items, changes=self.bits[addresses] != bits)
        self.bits[addresses] = bits
        if self.races and not isinstance(addresses, slice):
            self.races.check_store(op, addresses, items, lost=self.bits[addresses] != bits)
        if self.origins is not None:
            self.origins[addresses] = value.origins

    def _update(self, op: ir.Op, addresses: NDArray[np.intp], operands: Sequence[Vector]) -> Vector:
        kind, count = op.attr[1], len(addresses)
        old = atomics.update(kind, self.data, addresses, *(spread(v.data, count) for v in operands))
        if self.origins is None:
            return Vector(old)
        brought = np.maximum(operands[0].origins, operands[-1].origins)
        if not brought.any() and not self.origins[addresses].any():
            return Vector(old)
        rule = "xchg" if kind == "xchg" else "max"
        origins = atomics.update(rule, self.origins, addresses, spread(brought, count))
        return self._found(op, old, origins)


def global_memory(array: ir.Array) -> str:
    return f"global memory (`{array.name}`)"


def _compact(addresses: NDArray[Any]) -> Addresses:
    """Consecutive addresses as a slice, which NumPy moves several times faster."""
    count, start = len(addresses), int(addresses[0])
    ends_fit = count >= _SHORTEST_SLICE and addresses[-1] == start + count - 1
    if ends_fit and (addresses[1:] > addresses[:-1]).all():
        return slice(start, start + count)
    return addresses.astype(np.intp, copy=False)
