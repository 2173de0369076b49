"""What the profiler counts, and where.

Probes are chosen after the pipeline has been cut, and look only at values that a stage has anyway,
so counting cannot change a run's cycles.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from hlsgen.errors import Span
from hlsgen.ir import TRUE, Array, Op, Value
from hlsgen.ir import opcodes as oc
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.lowering import Lowering
from hlsgen.schedule.plan import Stage
from hlsgen.schedule.sites import Site
from hlsgen.schedule.stalls import spans
from hlsgen.schedule.watching import Counter, Event, Probe, Probes
from hlsgen.schedule.widths import Width


class _Chooser:
    def __init__(
        self,
        stages: list[Stage],
        lowering: Lowering,
        widths: Mapping[Value, Width],
        static: set[Value],
    ):
        self._stages, self._lowering, self._static = stages, lowering, static
        self._options = lowering.b.options
        self._stage_of = {op: k for k, stage in enumerate(stages) for op in stage.ops}
        self._extents = _loop_extents(stages)
        self._loop_at: dict[int, Op] = {}
        for loop, (first, last) in sorted(self._extents.items(), key=lambda item: item[1][0]):
            self._loop_at |= dict.fromkeys(range(first, last + 1), loop)
        # The stages that have each value, by their innermost loop.
        self._holding: dict[tuple[Op | None, Value], list[int]] = defaultdict(list)
        for k, loop in sorted(self._loop_at.items()):
            results = {x for op in stages[k].ops if op.code not in t.REGIONS for x in op.results}
            for value in results.union(stages[k].inputs):
                if widths[value].stored:
                    self._holding[loop, value].append(k)
        self.counters: list[Counter] = []
        self.probes: dict[Op, Probe] = {}  # by the kernel's own operation

    def count(self, event: Event, stage: int = 0, step: int = 1, **more: object) -> Counter:
        name = f"count_{len(self.counters)}_{event.name.lower()}"
        if event not in (Event.READING, Event.WRITING):
            step *= self._options.compute_units
        self.counters.append(Counter(name, event, step, stage, **more))  # type: ignore[arg-type]
        return self.counters[-1]

    def _lanes(self, mask: Value, stage: int) -> Counter | None:
        """Counts the active lanes in some stage that sees the same tokens as `stage` does."""
        loop, b = self._loop_at.get(stage), self._lowering.b
        if holding := self._holding[loop, mask]:
            return self.count(Event.LANES, holding[-1], b.simd, masks=(mask,))
        # What is fixed for the launch is true, unless nothing runs.
        terms = sorted(b.facts.conjuncts(mask) - self._static - {TRUE}, key=b.age)
        found: dict[int, list[Value]] = defaultdict(list)
        for term in terms:
            for k in self._holding[loop, term]:
                found[k].append(term)
        if terms and not found:
            return None
        best = max(sorted(found), key=lambda k: len(found[k]), default=stage)
        return self.count(Event.LANES, best, b.simd, masks=tuple(found[best]))

    def loops(self) -> None:
        for source, built in self._lowering.built.items():
            first, last = self._extents[built]
            is_ring = built.code is t.RING
            active = (
                built.regions[0].args[-1]
                if is_ring
                else self._lowering.in_order[source].frame.active
            )
            probe = self.probes[source] = self._probe("loop", source.span, first, last)
            probe.entries = self.count(Event.ENTRIES, first)
            probe.lanes = self._lanes(active, first)
            probe.holds_barrier = self._lowering.loops.styles[source].holds_barrier
            if is_ring:
                probe.idle = self.count(Event.IDLE, first, last=last)

    def _probe(self, kind: str, span: Span, first: int, last: int) -> Probe:
        return Probe(kind, span, first, last, self.count(Event.TOKENS, first), self._options.simd)

    def accesses(self) -> None:
        sites = [site for each in self._lowering.ordering.sites.values() for site in each]
        responses = {op.attr: op for op in self._stage_of if op.code is t.RESPONSE}
        writers = [op.attr for op in self._stage_of if op.code is t.RAM_WRITE]
        traffic: dict[Array, Counter] = {}
        for site in sites:
            if site.issue not in self._stage_of:
                continue
            k, port = self._stage_of[site.issue], site.port
            kind = "atomic" if site.source.code is oc.ATOMIC else site.source.code.name
            probe = self.probes[site.source] = self._probe(kind, site.source.span, k, k)
            probe.array = site.array
            if port:
                self._through_port(probe, site, responses.get(port), traffic)
            else:
                self._on_chip(probe, site, writers)
        sources = {site.issue: site.source for site in sites}
        for site in sites:
            if leader := self._lowering.merged.get(site.issue):
                probe = self.probes[site.source] = self.probes[sources[leader]]
                probe.merged.append(site.source.span)

    def _through_port(
        self, probe: Probe, site: Site, response: Op | None, traffic: dict[Array, Counter]
    ) -> None:
        request, port, k = site.issue, site.issue.attr, probe.first
        probe.port, probe.width = port, len(port.offsets) * port.lanes
        probe.last = self._stage_of[response] if response else k
        gates = (request, response) if response else (request,)
        # A load that keeps a block uses more elements than it has requests.
        used = self._lanes(site.mask, k) if port.block > 1 else None
        probe.lanes = used or self.count(Event.ELEMENTS, k, probe.width, gates=gates)
        probe.waits = self.count(Event.WAITS, k, last=probe.last, gates=gates)
        probe.holds = self.count(Event.HOLDS, k, last=probe.last, gates=gates)
        if not port.shared:
            probe.beats = self.count(Event.BEATS, gates=gates)
        elif not port.size:
            if port.array not in traffic:
                traffic[port.array] = self.count(Event.BEATS, step=2, gates=gates)
            probe.beats = traffic[port.array]

    def _on_chip(self, probe: Probe, site: Site, writers: list[t.Ram]) -> None:
        probe.lanes = self._lanes(site.mask, probe.first)
        inner = site.ops
        if site.issue.code is t.REPEAT:
            first, probe.last = self._extents[site.issue]
            probe.turns = self.count(Event.TOKENS, first)
            inner = site.issue.regions[0].ops
        gates = tuple(op for op in inner if op.code is t.RAM_WRITE and writers.count(op.attr) > 1)
        if gates:
            first, last = self._stage_of[gates[0]], self._stage_of[gates[-1]]
            probe.waits = self.count(Event.WAITS, first, last=last, gates=gates)

    def barriers(self) -> None:
        for source, arrive, depart in self._lowering.ordering.barriers():
            first, last = self._stage_of[arrive], self._stage_of[depart]
            probe = self.probes[source] = self._probe("barrier", source.span, first, last)
            probe.waits = self.count(Event.WAITS, last, last=last, gates=(depart,))

    def launch(self, span: Span) -> Probe:
        frames = [loop for loop in self._lowering.dispatch.counting if loop in self._extents]
        first = self._extents[frames[-1]][0] if frames else 0
        return self._probe("launch", span, first, len(self._stages) - 1)

    def limits(self, launch: Probe) -> None:
        """Gives each gate that waits for older tokens to the probe that is to blame for it."""
        loops = {built: self.probes[source] for source, built in self._lowering.built.items()}
        barrier = next((p for p in self.probes.values() if p.kind == "barrier"), launch)
        for op, first, last in spans(self._stages):
            owner: Probe | None
            if op.code is t.ACQUIRE:
                owner = self.probes.get(op.attr.culprit) if op.attr.culprit else barrier
            else:
                owner = loops.get(self._loop_at.get(first)) if last > first else None  # type: ignore[arg-type]
            if owner:
                owner.limits.append(self.count(Event.LIMITS, first, last=last, gates=(op,)))


def _loop_extents(stages: list[Stage]) -> dict[Op, tuple[int, int]]:
    """The first and the last stage of each REPEAT and RING."""
    ends = {value: k for k, stage in enumerate(stages) for value in stage.keeps}
    exits = {stage.leaves: k - 1 for k, stage in enumerate(stages)}
    extents = {}
    for k, stage in enumerate(stages):
        if stage.head:
            extents[stage.head] = k, ends[stage.head.regions[0].args[2]]
        if stage.enters:
            extents[stage.enters.op] = k, exits[stage.enters]
    return extents


def choose_probes(
    stages: list[Stage], lowering: Lowering, widths: Mapping[Value, Width], static: set[Value]
) -> Probes:
    """`stages` are those that run the kernel's body: a compute unit's, if there are any."""
    chooser = _Chooser(stages, lowering, widths, static)
    launch = chooser.launch(lowering.program.span)
    chooser.loops()
    chooser.accesses()
    chooser.barriers()
    chooser.limits(launch)
    reading, writing = chooser.count(Event.READING), chooser.count(Event.WRITING)
    sites = [launch, *dict.fromkeys(chooser.probes.values())]
    return Probes(stages, sites, chooser.counters, reading, writing)
