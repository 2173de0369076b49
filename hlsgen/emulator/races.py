"""Finds data races, whatever the order in which the work-items happen to run."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.emulator.barriers import Barriers
from hlsgen.emulator.diagnostics import Diagnostics, element_name
from hlsgen.emulator.grid import Items
from hlsgen.emulator.values import FIRST_SITE
from hlsgen.errors import KernelFault
from hlsgen.ir import opcodes as oc
from hlsgen.ir import queries

Addresses = slice | NDArray[np.intp]  # one for each work-item

_VERBS = {oc.LOAD: "reads", oc.STORE: "writes", oc.ATOMIC: "atomically updates"}
# A stamp is a site above an item, and is never 0.
_ITEM_BITS = 40
MAX_ITEMS = 1 << _ITEM_BITS
_ITEM_MASK = MAX_ITEMS - 1


def listed(addresses: Addresses) -> NDArray[np.intp]:
    if isinstance(addresses, slice):
        return np.arange(addresses.start, addresses.stop)
    return addresses


class _Witness:
    """One earlier access to each element."""

    def __init__(self, size: int, barriers: Barriers | None) -> None:
        self.stamps = np.zeros(size, np.int64)
        self._phases = np.zeros(size if barriers else 0, np.int64)
        self._barriers = barriers

    def put(self, addresses: Addresses, site: Any, items: Items, where: Any = None) -> None:
        if where is not None and not where.all():
            if not where.any():
                return
            addresses, items = listed(addresses)[where], items[where]
        self.stamps[addresses] = items | site << _ITEM_BITS
        if self._barriers:
            self._phases[addresses] = self._barriers.phase(items)

    def item(self, addresses: Addresses) -> Items:
        return self.stamps[addresses] & _ITEM_MASK

    def vacant(self, addresses: Addresses, items: Items) -> NDArray[np.bool_]:
        """Where there is no access, or one that a barrier has ordered before `items`."""
        stamps = self.stamps[addresses]
        vacant: NDArray[np.bool_] = stamps == 0
        if self._barriers:
            size = self._barriers.group_size
            same_group = (stamps & _ITEM_MASK) // size == items // size
            vacant |= same_group & (self._phases[addresses] != self._barriers.phase(items))
        return vacant


class _History:
    """The accesses of one kind.

    Two witnesses of each element stand for all of them: they are of different groups if any two
    accesses were, or else of different work-items in the latest phase.
    """

    def __init__(self, size: int, barriers: Barriers | None) -> None:
        self._barriers = barriers
        self._first = _Witness(size, barriers)
        self._second: _Witness | None = None

    def rivals(self, addresses: Addresses, items: Items) -> Iterator[tuple[_Witness, Any]]:
        """Each witness, with where it is another work-item's and is not ordered before `items`."""
        for witness in (self._first, self._second):
            if witness:
                vacant = witness.vacant(addresses, items)
                if not vacant.all():
                    yield witness, ~vacant & (witness.item(addresses) != items)

    def record(self, addresses: Addresses, site: Any, items: Items) -> None:
        first = self._first
        first.put(addresses, site, items, first.vacant(addresses, items))
        holders = first.item(addresses)
        others = holders != items
        if not others.any():
            return
        second = self._second = self._second or _Witness(len(first.stamps), self._barriers)
        if self._barriers:
            size = self._barriers.group_size
            group = holders // size
            others &= (second.stamps[addresses] == 0) | (second.item(addresses) // size == group)
            second.put(addresses, site, items, others)
            others &= items // size != group
        second.put(addresses, site, items, others)


class _OwnElements:
    """The accesses so far, while each work-item has used only the element at `item + offset`.

    That is the usual case, cannot race, and is much cheaper to record.
    """

    def __init__(self, size: int, last_site: int) -> None:
        self._offset: int | None = None
        self._sites: dict[ir.Opcode, NDArray[Any]] = defaultdict(
            lambda: np.zeros(size, np.min_scalar_type(last_site))
        )

    def record(self, code: ir.Opcode, addresses: Addresses, site: int, items: Items) -> bool:
        """Whether the access is of that kind too."""
        if isinstance(addresses, slice):
            offset = addresses.start - int(items[0])
            parallel = items[-1] - items[0] == len(items) - 1
        else:
            offset = int(addresses[0] - items[0])
            parallel = (addresses - items == offset).all()
        if not parallel or self._offset not in (None, offset):
            return False
        self._offset = offset
        self._sites[code][addresses] = site
        return True

    def histories(self) -> Iterator[tuple[ir.Opcode, _History]]:
        for code, sites in self._sites.items():
            history, used = _History(len(sites), None), np.flatnonzero(sites)
            history.record(used, sites[used].astype(np.int64), used - (self._offset or 0))
            yield code, history


class RaceDetector:
    """Watches one array. `size` counts the elements of all its copies."""

    def __init__(
        self, shape: tuple[int, ...], size: int, barriers: Barriers | None, diagnostics: Diagnostics
    ) -> None:
        self._shape = shape
        self._size = size
        self._barriers = barriers
        self._diagnostics = diagnostics
        self.forget()

    def forget(self) -> None:
        self._histories: dict[ir.Opcode, _History] = {}
        last_site = FIRST_SITE + len(self._diagnostics.sites)
        self._own = None if self._barriers else _OwnElements(self._size, last_site)

    def access(self, op: ir.Op, addresses: Addresses, items: Items, changes: Any = None) -> None:
        """Checks an access against earlier ones. A store says where it `changes` the element."""
        own_site = self._diagnostics.sites[op]
        if self._own:
            if self._own.record(op.code, addresses, own_site, items):
                return
            self._histories, self._own = dict(self._own.histories()), None
        for code, history in self._histories.items():
            if code is op.code and code is not oc.STORE:
                continue
            for witness, racing in history.rivals(addresses, items):
                if code is op.code:
                    racing &= changes
                if racing.any():
                    at = racing.argmax()
                    address = listed(addresses)[at]
                    site, item = divmod(int(witness.stamps[address]), MAX_ITEMS)
                    raise self._race(address, op, items[at], self._diagnostics.ops[site], item)
        if op.code not in self._histories:
            self._histories[op.code] = _History(self._size, self._barriers)
        self._histories[op.code].record(addresses, own_site, items)

    def check_store(
        self, op: ir.Op, addresses: NDArray[np.intp], items: Items, lost: NDArray[np.bool_]
    ) -> None:
        """Checks one store against itself. `lost` is where another value took the element."""
        if lost.any():
            loser = lost.argmax()
            winner = ((addresses == addresses[loser]) & ~lost).argmax()
            raise self._race(addresses[loser], op, items[loser], op, items[winner])

    def _race(self, address: Any, op: ir.Op, item: Any, rival: ir.Op, other: Any) -> KernelFault:
        indices = np.unravel_index(address % math.prod(self._shape), self._shape)
        name = self._diagnostics.name
        if {op.code, rival.code} == {oc.LOAD, oc.ATOMIC}:
            hint = "put a barrier between them, or read it with `atomic_add(array, index, 0)`"
        else:
            hint = "use an atomic, or give each work-item its own element; "
            hint += "a barrier orders the work-items of one group only"
        return self._diagnostics.fault(
            op,
            f"data race on {element_name(queries.array_of(op), indices)}: "
            f"{name(item)} {_VERBS[op.code]} it at {op.span}, and {name(other)} "
            f"{'writes another value' if op.code is rival.code else _VERBS[rival.code] + ' it'} "
            f"at {rival.span}",
            also=rival,
            hint=hint,
        )
