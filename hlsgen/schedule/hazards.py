"""Makes an access wait for a conflicting one of an earlier iteration, further down the pipeline.

Where the distance is known, that many iterations may overlap. Where it is not, the hardware
compares the index with the recent ones. A short read-modify-write never waits: it is forwarded.
A longer one in global memory waits for the value, but not for the memory.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Hashable
from itertools import takewhile

from hlsgen.ir import Op, Value
from hlsgen.ir import opcodes as oc
from hlsgen.passes.reach import reachable
from hlsgen.passes.recurrences import inputs_of
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.delays import Delays
from hlsgen.schedule.loop_styles import LoopStyles
from hlsgen.schedule.recent_indices import forward, wait_on_conflict
from hlsgen.schedule.sites import Site, lifted
from hlsgen.schedule.tokens import Frame, TokenBuilder

Pair = tuple[Site, Site]  # the first comes earlier in the body, so it belongs to the younger token

_LONG_WINDOW = {"ecp5": 128, "ice40": 16}  # tokens; it covers a load and a confirmed store
_SHORT_WINDOW = 16
# Pairs of one array in one loop. A butterfly in place has seven.
_MOST_LONG, _MOST_SHORT = {"ecp5": 8, "ice40": 3}, 16
_FARTHEST = 256
_BYPASS = 3  # the tokens between a RAM's address and its write, in a short update


def _in_order(frame: Frame) -> bool:
    return frame.source is not None and frame.op.code is t.REPEAT


class Hazards:
    def __init__(self, b: TokenBuilder, loops: LoopStyles) -> None:
        self._b, self._loops = b, loops
        self._delays = Delays(b.options, b.facts)
        self._covered: set[tuple[Site, Site, Frame]] = set()

    def _carries(self, frame: Frame, younger: Site, older: Site) -> int | None:
        if frame.source is None or (younger, older, frame) in self._covered:
            return None
        return self._loops.carries(frame.source, older.source, younger.source)

    def guard(self, sites: list[Site]) -> None:
        """For the accesses to one array inside the innermost open loop, which is in order."""
        b = self._b
        frame, depth = b.frames[-1], len(b.frames)
        later: dict[Hashable, deque[Site]] = defaultdict(deque)
        for site in sites:
            later[self._loops.classes[site.source]].append(site)
        pairs: list[Pair] = []
        for younger in sites:
            rivals = later[self._loops.classes[younger.source]]
            rivals.popleft()
            pairs += [(younger, older) for older in rivals if younger.writes or older.writes]
        nest = list(takewhile(_in_order, reversed(b.frames)))
        chosen, window = self._worth_comparing(pairs, nest)
        for pair in chosen:
            self._compare_indices(*pair, nest, window)
        waits: dict[Op, list[tuple[int, Site, Site]]] = defaultdict(list)
        for younger, older in pairs:
            if distance := self._carries(frame, younger, older):
                waits[lifted(younger.issue, younger.path, depth)].append((distance, younger, older))
                younger.read_afresh()
        for waiting, reasons in waits.items():
            distance, younger, older = min(reasons, key=lambda reason: reason[0])
            finishes = [lifted(site.completion(), site.path, depth) for _, _, site in reasons]
            b.limit(
                min(distance, _FARTHEST) - 1,
                [waiting],
                finishes,
                younger.may_need(older),
                culprit=younger.source,
            )

    def _worth_comparing(self, pairs: list[Pair], nest: list[Frame]) -> tuple[list[Pair], int]:
        """The pairs that do better with a check at run time, and how far back it should look."""
        frame, depth = nest[0], len(self._b.frames)
        assert frame.source
        unknown: list[Pair] = []
        across_rows: list[Pair] = []
        for younger, older in pairs:
            served = younger.path[-1] is frame and self._loops.is_served(younger.source)
            if (
                served
                or older.path[-1] is not frame
                or not all(map(_in_order, younger.path[depth:]))
            ):
                continue
            distance = self._loops.aliasing.distance(frame.source, older.source, younger.source)
            if any(self._carries(outer, younger, older) for outer in nest[1:]):
                (unknown if distance else across_rows).append((younger, older))
            elif distance and not distance.exact and distance.least < _SHORT_WINDOW:
                unknown.append((younger, older))
        both, on_chip = unknown + across_rows, not any(site.port for site, _ in pairs)
        if not on_chip and len(both) <= _MOST_LONG[self._b.options.family]:
            return both, _LONG_WINDOW[self._b.options.family]
        # A short window would slow every iteration of a global array, to save a wait in each row.
        return (both if on_chip else unknown)[:_MOST_SHORT], _SHORT_WINDOW

    def _compare_indices(self, younger: Site, older: Site, nest: list[Frame], window: int) -> None:
        b = self._b
        late = self._behind(younger)
        if older.index in late:
            return
        b.span = younger.source.span
        exact, eager = (
            b.all(*(term for term in b.facts.conjuncts(mask) if term not in late))
            for mask in (older.mask, older.eager_mask)
        )
        scope = list(takewhile(lambda frame: self._is_sole_writer(older, frame), nest))
        bypass = self._bypass(younger, older, late)
        if scope and (bypass or younger.port) and self._can_forward(younger, older, exact):
            forget = b.all(*(frame.first for frame in scope))
            forward(b, younger, older, exact, forget, window, bypass)
        else:
            scope = nest
            # A RAM is read whatever its mask, so an earlier comparison may have put that behind it.
            asking, terms = younger.eager_mask, b.facts.conjuncts(younger.eager_mask)
            if not terms.isdisjoint(late):
                asking = b.all(*(term for term in terms if term not in late))
            wait_on_conflict(b, younger, older, asking, eager, window)
        younger.read_afresh()
        self._covered.update((younger, older, frame) for frame in scope)

    def _is_sole_writer(self, site: Site, frame: Frame) -> bool:
        assert frame.source
        stores = (op for op in frame.source.regions[0].walk() if op.code is oc.STORE)
        return [op for op in stores if op.attr is site.array] == [site.source]

    def _behind(self, site: Site) -> dict[Value, float]:
        """The values that must wait for `site`, each with the delay of the logic in between."""
        ops, start = self._b.regions[-1].ops, lifted(site.issue, site.path, len(self._b.frames))
        users: dict[object, list[object]] = defaultdict(list)
        for op in ops:
            users[op] += op.results
            for value in inputs_of(op):
                users[value].append(op)
        for edge in self._b.edges:
            users[edge.first].append(edge.second)
        reached = reachable([start], users)
        late: dict[Value, float] = {}
        for op in filter(reached.__contains__, ops):
            if site.value in op.results and not site.writes:
                arrival = 0.0
            elif op.code.pure:
                arrival = self._delays(op) + max(late.get(arg, 0) for arg in op.args)
            else:
                arrival = 0 if op.attr in (start, start.attr) else math.inf
            late.update(dict.fromkeys(op.results, arrival))
        return late

    def _can_forward(self, load: Site, store: Site, published: Value) -> bool:
        facts = self._b.facts
        if load.writes or load.path != store.path or (load.port and load.port.shared):
            return False
        # A store that the loaded value decides on must be to the same element.
        rewrites = load.index == store.index and facts.implies(published, load.mask)
        return rewrites or facts.implies(published, store.mask)

    def _bypass(self, load: Site, store: Site, late: dict[Value, float]) -> int:
        """How many recent values to keep in registers: none if the update is too slow for that."""
        delays = self._delays
        update = max(late.get(store.value, 0), late.get(store.mask, -math.inf) + delays.family.lut)
        choice = delays.mux(store.array.element.bits)
        banked = not load.port and len(load.ops) > 1  # choosing a bank takes a stage
        # A value in flight to global memory comes from a RAM, whose stage may have no time left.
        recalled = load.port and delays.family.ram + choice > delays.budget * (1 - delays.slack)
        # That costs some cycles in every iteration, which is worth it only if neighbours may meet.
        rows_apart = not self._carries(self._b.frames[-1], load, store)
        choices = 3 if banked or (recalled and rows_apart) else 2
        return _BYPASS + banked if update + choices * choice <= delays.budget else 0
