"""Keeps accesses, checks and barriers in program order, where the order can be seen.

Tokens stay in order, so an access follows an earlier one if it sits further down the pipeline.
An access that must follow a later one, of an earlier iteration, is left to `hazards`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from hlsgen.errors import CompileError
from hlsgen.ir import BOOL, FALSE, Array, Op, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.limits import MAX_CONFLICTS
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.accesses import Accesses
from hlsgen.schedule.dispatch import Dispatch
from hlsgen.schedule.hazards import Hazards
from hlsgen.schedule.loop_styles import LoopStyles
from hlsgen.schedule.sites import Site, lifted
from hlsgen.schedule.tokens import Frame, TokenBuilder

Place = tuple[Op, Sequence[Frame]]  # an operation, and the loops around it


@dataclass(frozen=True)
class _Barrier:
    source: Op
    arrive: Place
    depart: Place


class Ordering:
    def __init__(
        self, b: TokenBuilder, loops: LoopStyles, accesses: Accesses, dispatch: Dispatch
    ) -> None:
        self._b, self._loops, self._accesses, self._dispatch = b, loops, accesses, dispatch
        self.sites: dict[Array, list[Site]] = defaultdict(list)
        self._rivals: dict[Hashable, list[Site]] = defaultdict(list)  # by their class
        self._last_at_port: dict[Array, Site] = {}  # the latest store to a RAM with one port
        self._conflicts = 0
        self._hazards = Hazards(b, loops)
        self._barriers: list[_Barrier] = []
        self._epoch: dict[Site, int] = {}  # how many barriers come before
        self._last_check: Place | None = None
        self._last_assert: Place | None = None

    def _chain(self, first: Place, second: Place, stages: int = 0) -> None:
        depth = len(_shared(first[1], second[1]))
        self._b.after(lifted(*first, depth), lifted(*second, depth), stages)

    def check(self, fault: Op, guards_stores: bool) -> None:
        place = fault, tuple(self._b.frames)
        if self._last_check:
            self._chain(self._last_check, place)
        self._last_check = place
        if guards_stores:
            self._last_assert = place

    def open_loop(self) -> None:
        """Begins a loop that might never end once an earlier check has failed."""
        *around, frame = self._b.frames
        if self._last_check:
            self._chain(self._last_check, (frame.op, around))

    def access(self, site: Site) -> None:
        if self._last_assert and (site.writes or not self._b.options.bounds_check):
            self._chain(self._last_assert, (site.issue, site.path))
        if site.array in self._loops.written:
            rivals = self._rivals[self._loops.classes[site.source]]
            for other in rivals:
                if other.writes or site.writes:
                    self._order_pair(other, site)
            rivals.append(site)
        if site.writes and not site.port and self._accesses.banks[site.array].count == 1:
            if last := self._last_at_port.get(site.array):
                self._chain((last.completion(), last.path), (site.issue, site.path), 1)
            self._last_at_port[site.array] = site
        self.sites[site.array].append(site)
        self._epoch[site] = len(self._barriers)

    def _order_pair(self, first: Site, second: Site) -> None:
        loops, aliasing = self._loops, self._loops.aliasing
        one, other = first.source, second.source
        around = [frame for frame in _shared(first.path, second.path) if frame.source]
        if (
            aliasing.may_overlap(one, other) and not aliasing.facts.excludes(one.mask, other.mask)
        ) or any(frame.source and loops.carries(frame.source, one, other) for frame in around):
            self._count_conflict(second)
            # A RAM's port takes the stores of one stage in order.
            stages = not first.port and not (first.writes and second.writes)
            self._chain((first.completion(), first.path), (second.issue, second.path), stages)
            second.read_afresh()
        # A work-item goes round a ring only when its last iteration is complete.
        rings = (frame.source for frame in around if frame.op.code is t.RING)
        if any(ring and loops.carries(ring, other, one) for ring in rings):
            second.completion()
            first.read_afresh()

    def _count_conflict(self, site: Site) -> None:
        self._conflicts += 1
        if self._conflicts > MAX_CONFLICTS:
            raise CompileError(
                f"over {MAX_CONFLICTS:,} pairs of accesses may touch the same element, "
                f"as those to `{site.array.name}` do",
                site.source.span,
                "they would have to take turns anyway, so unroll less",
            )

    def barrier(self, source: Op) -> None:
        arrive, depart = self._wait_for_group(FALSE)
        path = tuple(self._b.frames)
        if self._barriers:
            self._chain(self._barriers[-1].depart, (arrive, path))
        self._barriers.append(_Barrier(source, (arrive, path), (depart, path)))

    def barriers(self) -> list[tuple[Op, Op, Op]]:
        """Each of the kernel's barriers, with its ARRIVE and its DEPART."""
        return [(each.source, each.arrive[0], each.depart[0]) for each in self._barriers]

    def any_in_group(self, condition: Value) -> Value:
        b = self._b
        before = b.take(t.State("any_in_group", BOOL, varying=False))
        so_far = b.any(condition, b.all(before, b.negate(self._dispatch.group_first)))
        b.put(before, so_far)
        return self._wait_for_group(so_far)[1].result

    def _wait_for_group(self, verdict: Value) -> tuple[Op, Op]:
        b, last = self._b, self._dispatch.group_last
        barrier = t.Barrier()
        arrive = b.emit(t.ARRIVE, [verdict], (), barrier, last)
        depart = b.emit(t.DEPART, [last], [BOOL], barrier)
        # The spare room lets the next group arrive while this one departs.
        b.after(arrive, depart, buffered=self._dispatch.group_tokens + 16)
        return arrive, depart

    def close_loop(self) -> None:
        """Ends an in-order loop."""
        frame = self._b.frames[-1]
        for array, sites in self.sites.items():
            if array in self._loops.written:
                self._hazards.guard([site for site in sites if frame in site.path])

    def close_kernel(self) -> None:
        depth = len(self._b.frames)
        # Arrays with as many copies share a gate.
        sharing: dict[tuple[Space, int], list[Site]] = defaultdict(list)
        for array, sites in self.sites.items():
            if array in self._loops.written and array.space is not Space.PRIVATE and len(sites) > 1:
                self._order_by_barriers(sites)
            if (copies := self._accesses.copies.get(array)) and copies.count > 1:
                sharing[array.space, copies.count] += sites
        for (space, count), sites in sharing.items():
            users = [lifted(site.issue, site.path, depth) for site in sites]
            finishes = [lifted(site.completion(), site.path, depth) for site in sites]
            if space is Space.LOCAL:
                self._b.limit(count - 1, users, finishes, mask=self._dispatch.group_last)
            elif self._barriers:
                self.reserve_for_groups(users, finishes, count)
            else:
                self._b.limit(count - 1, users, finishes, culprit=sites[0].source)

    def _order_by_barriers(self, sites: list[Site]) -> None:
        for site in sites:
            epoch = self._epoch[site]
            if epoch:
                self._chain(self._barriers[epoch - 1].depart, (site.issue, site.path))
            if epoch < len(self._barriers):
                self._chain((site.completion(), site.path), self._barriers[epoch].arrive)
            again = any(f.source and self._loops.styles[f.source].holds_barrier for f in site.path)
            if again:
                site.completion()
            if again or epoch:
                site.read_afresh()

    def reserve_for_groups(self, users: Iterable[Op], finishes: Iterable[Op], room: int) -> None:
        """Admits a group only when all of it fits: half a group would wait at a barrier forever."""
        b, dispatch = self._b, self._dispatch
        allowed = b.apply(
            oc.SELECT, dispatch.group_first, const(t.COUNT, room - dispatch.group_tokens), room
        )
        b.limit(allowed, users, finishes)


def _shared(first: Sequence[Frame], second: Sequence[Frame]) -> list[Frame]:
    return [frame for frame, other in zip(first, second, strict=False) if frame is other]
