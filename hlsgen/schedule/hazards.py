"""Makes an access wait for a conflicting one of an earlier iteration, further down the pipeline.

Where the distance is known, that many iterations may overlap. Where it is not, the hardware
compares the index with the recent ones. A short read-modify-write never waits: it is forwarded.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from hlsgen.ir import FALSE, TRUE, U8, U16, U32, Array, Op, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.integer_arithmetic import leading_zeros
from hlsgen.passes.recurrences import inputs_of
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.accesses import Site
from hlsgen.schedule.banks import read_ram
from hlsgen.schedule.delays import Delays
from hlsgen.schedule.loop_styles import LoopStyles
from hlsgen.schedule.tokens import Frame, TokenBuilder

_BYPASS = 3  # the tokens between a RAM's address and its write, in a short update
_WINDOW = {"ecp5": 128, "ice40": 16}  # covers a load and a confirmed store
_WINDOW_ON_CHIP = 16
_FULL_WINDOWS, _SHORT_WINDOWS = 3, 16  # the most pairs of one array in one loop that get each


def lifted(op: Op, path: Sequence[Frame], depth: int) -> Op:
    """`op`, or the loop that holds it, among the operations `depth` loops deep."""
    return path[depth].op if len(path) > depth else op


def completion(site: Site) -> Op:
    """The operation after which the access is over. Asking for it makes a store confirm."""
    if site.port and site.writes:
        site.port.ordered = True
    return site.finish


def reads_fresh(site: Site) -> None:
    if site.port and not site.writes:
        site.port.ordered = True


class Hazards:
    def __init__(self, b: TokenBuilder, loops: LoopStyles) -> None:
        self._b, self._loops = b, loops
        self._delays = Delays(b.options, b.facts)
        self._covered: set[tuple[Site, Site, Frame]] = set()

    def _carries(self, frame: Frame, older: Site, younger: Site) -> int | None:
        if frame.source is None or (younger, older, frame) in self._covered:
            return None
        return self._loops.carries(frame.source, older.source, younger.source)

    def guard(self, sites: list[Site]) -> None:
        """For the accesses to one array inside the innermost open loop, which is in order."""
        b = self._b
        frame, depth = b.frames[-1], len(b.frames)
        pairs = [
            (younger, older)
            for k, younger in enumerate(sites)
            for older in sites[k + 1 :]
            if younger.writes or older.writes
        ]
        self._compare_indices(
            [pair for pair in pairs if pair[0].path[-1] is pair[1].path[-1] is frame]
        )
        waits: dict[Op, list[tuple[int, Site, Site]]] = defaultdict(list)
        for younger, older in pairs:
            if distance := self._carries(frame, older, younger):
                waits[lifted(younger.issue, younger.path, depth)].append((distance, younger, older))
                reads_fresh(younger)
        for waiting, reasons in waits.items():
            distance, younger, older = min(reasons, key=lambda reason: reason[0])
            finishes = [lifted(completion(site), site.path, depth) for _, _, site in reasons]
            b.limit(min(distance, 256) - 1, [waiting], finishes, _describe(younger, older))

    def _compare_indices(self, pairs: list[tuple[Site, Site]]) -> None:
        """Takes over the pairs in the loop's own body that do better with a check at run time."""
        b = self._b
        nest = list(takewhile(lambda f: f.source and f.op.code is t.REPEAT, reversed(b.frames)))
        inner: list[tuple[Site, Site]] = []
        outer: list[tuple[Site, Site]] = []
        for younger, older in pairs:
            assert nest[0].source
            distance = self._loops.aliasing.distance(nest[0].source, older.source, younger.source)
            if self._loops.is_served(younger.source):
                continue
            if any(self._carries(frame, older, younger) for frame in nest[1:]):
                (inner if distance else outer).append((younger, older))
            elif distance and not distance.exact and distance.least < _WINDOW_ON_CHIP:
                inner.append((younger, older))
        few = len(inner) + len(outer) <= _FULL_WINDOWS
        for younger, older in (
            inner + outer
            if few or (pairs and not pairs[0][0].port and len(inner + outer) <= _SHORT_WINDOWS)
            else inner[:_SHORT_WINDOWS]
        ):
            late = self._behind(younger.issue)
            if older.index in late:
                continue
            b.span = younger.source.span
            window = _WINDOW[b.options.target] if few and younger.port else _WINDOW_ON_CHIP
            published = b.all(*(term for term in b.facts.conjuncts(older.mask) if term not in late))
            scope = list(takewhile(lambda frame: self._sole_writer(frame, older), nest))  # noqa: B023
            if scope and self._can_forward(younger, older, published, late):
                self._forward(younger, older, published, scope, window)
            else:
                scope = nest
                self._stall(younger, older, published, window)
            reads_fresh(younger)
            self._covered.update((younger, older, frame) for frame in scope)

    def _sole_writer(self, frame: Frame, site: Site) -> bool:
        assert frame.source
        return not any(
            op.code is oc.STORE and op.attr is site.array and op is not site.source
            for op in frame.source.regions[0].walk()
        )

    def _behind(self, start: Op) -> dict[Value, float]:
        """The values that must wait for `start`, each with the delay of the logic in between."""
        ops = self._b.regions[-1].ops
        users: dict[object, list[Op]] = defaultdict(list)
        for op in ops:
            for value in inputs_of(op):
                users[value].append(op)
        for edge in self._b.edges:
            users[edge.first].append(edge.second)
        reached, pending = {start}, [start]
        while pending:
            op = pending.pop()
            fresh = {user for key in (op, *op.results) for user in users[key]} - reached
            reached |= fresh
            pending += fresh
        late: dict[Value, float] = {}
        for op in (op for op in ops if op in reached):
            own = (
                self._delays(op)
                if op.code.pure
                else 0
                if op.attr in (start, start.attr)
                else math.inf
            )
            late.update(
                dict.fromkeys(op.results, own + max((late.get(x, 0) for x in op.args), default=0))
            )
        return late

    def _can_forward(
        self, load: Site, store: Site, published: Value, late: dict[Value, float]
    ) -> bool:
        facts, family = self._b.facts, self._delays.family
        if load.writes or store.source.code is not oc.STORE or (load.port and load.port.shared):
            return False
        if not facts.implies(published, store.mask) and not (
            load.index == store.index and facts.implies(published, load.mask)
        ):
            return False
        delay = max(late.get(store.value, 0), late.get(store.mask, -math.inf) + family.lut)
        return (
            delay <= 2 * self._delays.budget - 5 * family.lut
            if load.port
            else delay <= self._delays.budget
        )

    def _match(
        self, probe: Value, index: Value, published: Value, forget: Value, window: int
    ) -> list[Value]:
        types = [U32] * (window // 32) or [U16 if window > 8 else U8]
        return self._b.emit(t.MATCH, [probe, index, forget], types, window, published).results

    def _tokens_since(self, words: list[Value]) -> Value:
        """How many tokens came after the latest match; the window's length if there is none."""
        b = self._b
        if len(words) == 1:
            return b.cast(leading_zeros(b, words[0]), t.COUNT)
        near, far = words[: len(words) // 2], words[len(words) // 2 :]
        found = b.any(*(b.apply(oc.NE, word, 0) for word in near))
        return b.select(
            found,
            self._tokens_since(near),
            b.apply(oc.ADD, self._tokens_since(far), 32 * len(near)),
        )

    def _stall(self, younger: Site, older: Site, published: Value, window: int) -> None:
        b = self._b
        # Folding the index saves half the logic, and a false match only costs time.
        probe, index = (
            b.cast(b.apply(oc.XOR, x, b.apply(oc.SHR, x, 15)), U16)
            for x in (younger.index, older.index)
        )
        words = self._match(probe, index, published, FALSE, window)
        words = [b.across_lanes(oc.OR, b.select(younger.mask, word, 0)) for word in words]
        b.limit(
            self._tokens_since(words),
            [younger.issue],
            [completion(older)],
            _describe(younger, older),
        )

    def _forward(
        self, load: Site, store: Site, published: Value, scope: list[Frame], window: int
    ) -> None:
        b, array = self._b, load.array
        forget = b.all(*(frame.first for frame in scope))
        window = window if load.port else _BYPASS
        low_bits = (1 << (math.prod(array.shape) - 1).bit_length()) - 1 if array.shape else -1
        probe, index = (b.apply(oc.AND, site.index, low_bits) for site in (load, store))
        words = self._match(probe, index, published, forget, window)
        reading = b.facts.definition[load.value]
        stale = b.vary(Value(array.element, load.value.name), load.value in b.varying)
        reading.results = [stale]
        b.adopt(reading)
        # What the element holds after each token, whether or not its store took place.
        latest = store.value
        if not b.facts.implies(published, store.mask):
            latest = b.select(store.mask, store.value, load.value)
        b.limit(window, [load.issue], [completion(store)], _describe(load, store))
        if load.port:
            stale = self._recall(load, store, words, window, latest, stale)
        recent = []
        for _ in range(_BYPASS):
            recent.append(b.take(t.State(f"{array.name}[...]", array.element, b.simd > 1)))
            b.put(recent[-1], latest)
            latest = recent[-1]
        top = words[0].type.bits - 1
        hits = [
            b.apply(oc.NE, b.apply(oc.AND, b.apply(oc.SHR, words[0], top - k), 1), 0)
            for k in range(_BYPASS)
        ]
        near, far = b.select(hits[0], recent[0], recent[1]), b.select(hits[2], recent[2], stale)
        b.append(Op(t.COPY, [b.select(b.any(*hits[:2]), near, far)], [load.value], b.span))

    def _recall(
        self, load: Site, store: Site, words: list[Value], window: int, latest: Value, stale: Value
    ) -> Value:
        """Keeps the values of the stores in flight in a RAM, and reads the one that matched."""
        b = self._b
        ram = t.Ram(Array(f"{load.array.name}_recent", stale.type, Space.PRIVATE, 1), window, False)
        turn = b.cast(b.tally("turn", TRUE), t.COUNT)
        since = self._tokens_since(words)
        address, recalled = read_ram(b, ram, b.apply(oc.ADD, turn, b.negate(since)))
        write = b.emit(t.RAM_WRITE, [turn, latest], (), ram)
        b.after(address, write, stages=1)
        b.limit(_BYPASS, [address], [write], _describe(load, store))
        return b.select(b.apply(oc.LT, since, const(t.COUNT, window)), recalled, stale)


def _describe(younger: Site, older: Site) -> str:
    first, second = (
        f"the {site.source.code.name} on line {site.source.span.line}" for site in (younger, older)
    )
    return f"{first} may need the element of `{younger.array.name}` that {second} used before"
