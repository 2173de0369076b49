"""Where a run's cycles went, for people to read."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen.files import save
from hlsgen.launch import Launch
from hlsgen.report.places import Place
from hlsgen.report.profile_advice import advise
from hlsgen.report.profile_blame import Blame, Readings
from hlsgen.report.profile_roofline import Roofline
from hlsgen.report.static import Report
from hlsgen.report.tokens import Range
from hlsgen.report.traffic import Memory
from hlsgen.runtime import Device, Simulator
from hlsgen.schedule.plan import Plan
from hlsgen.schedule.watching import Probe

NOTABLE = 0.05  # of a run's cycles: less than this is not worth advice
_MOST_FINDINGS = 3
_BUSY = 0.5  # of the cycles


@dataclass(frozen=True)
class Site:
    """An access, a barrier, a loop, or the launch. Cycles are the mean over the compute units."""

    kind: str  # "load", "store", "atomic", "barrier", "loop" or "launch"
    file: str
    line: int
    kernel_line: int  # the same, or for an inlined helper the kernel's line that calls it
    source: str  # the text of that line
    array: str | None
    stall_cycles: int  # that this site cost: what the run would lose to it alone
    wait_cycles: int  # that tokens spent held here, whoever caused it
    cause: str  # of most of `stall_cycles`; empty if there are none
    advice: str
    tokens: int  # sub-groups, or their iterations, that passed, in all units
    occupancy: float  # the share of cycles in which one did
    lane_use: float | None  # the share of their lanes that were active
    beats: int | None  # of the bus
    useful_bytes_per_beat: float | None
    stages: tuple[int, int]  # the first and the last
    shared_with: tuple[int, ...]  # the lines of other accesses that its unit serves

    @property
    def label(self) -> str:
        return f"{self.kind} `{self.array}`" if self.array else self.kind

    @property
    def where(self) -> str:
        return f"{PurePath(self.file).name}:{self.line}"


@dataclass(frozen=True)
class Timeline:
    """A simulation's first cycles, by cycle and stage, in the first compute unit."""

    moving: NDArray[np.bool_]  # a token leaves the stage
    occupied: NDArray[np.bool_]

    @classmethod
    def of(cls, activity: NDArray[np.uint8], bits: int) -> Timeline:
        """`activity` is lines of binary digits."""
        whole_lines = activity[: len(activity) - len(activity) % (bits + 1)]
        moving, occupied = np.hsplit(whole_lines.reshape(-1, bits + 1)[:, -2::-1] == ord("1"), 2)
        return cls(moving, occupied)


@dataclass(frozen=True)
class Profile:
    cycles: int
    sites: tuple[Site, ...]  # in the order of the source
    read_share: float  # of the cycles, in which the port moved a word or was made to wait
    write_share: float
    bus_bytes: int  # moved in both directions
    useful_bytes: int  # that the kernel's global accesses asked for
    roofline: Roofline
    timeline: Timeline | None = field(repr=False, compare=False)
    plan: Plan = field(repr=False, compare=False)  # of the design that ran
    group_tokens: int | None = field(repr=False)  # None if the kernel cannot tell groups apart

    @classmethod
    def of(
        cls,
        plan: Plan,
        launch: Launch,
        cycles: int,
        counts: Mapping[str, int],
        activity: NDArray[np.uint8] | None,
        device: Device,
    ) -> Profile:
        assert plan.probes
        readings = Readings(plan, launch, cycles, counts)
        blame, probes = Blame(readings), plan.probes.sites
        report = Report(plan)
        sites = [_site(probe, readings, blame, report) for probe in probes]
        memory = device if isinstance(device, Simulator) else Memory.of(plan.options)
        beats = sum(map(readings.total, {probe.beats for probe in probes}))
        return cls(
            cycles=cycles,
            sites=tuple(sorted(sites, key=lambda site: (site.kernel_line, site.line))),
            read_share=readings.total(plan.probes.reading) / max(cycles, 1),
            write_share=readings.total(plan.probes.writing) / max(cycles, 1),
            bus_bytes=beats * plan.interface.bus_width // 8,
            useful_bytes=sum(readings.useful_bytes(probe) for probe in probes if probe.beats),
            roofline=Roofline.of(readings, memory.bytes_per_cycle),
            timeline=None
            if activity is None
            else Timeline.of(activity, plan.interface.activity_bits),
            plan=plan,
            group_tokens=Range(plan, launch, 0).group_tokens if readings.has_groups else None,
        )

    @property
    def ranked(self) -> list[Site]:
        """The sites, from the one that cost the most.

        Among equals a loop that fills most of the run comes first, since the others wait for it.
        """

        def rank(site: Site) -> tuple[int, int, int]:
            is_busy = site.kind == "loop" and site.occupancy >= _BUSY
            return site.stall_cycles, site.tokens * is_busy, site.wait_cycles

        return sorted(self.sites, key=rank, reverse=True)

    @property
    def bottleneck(self) -> Site:
        return self.ranked[0]

    @property
    def notable(self) -> list[Site]:
        """The few sites that are worth advice."""
        return [site for site in self.ranked[:_MOST_FINDINGS] if self.share(site) > NOTABLE]

    def share(self, site: Site) -> float:
        """The part of the run that a site cost."""
        return site.stall_cycles / max(self.cycles, 1)

    def html(self) -> str:
        """One self-contained page."""
        from hlsgen.report import page  # only those who want it pay for its imports

        return page.render(self.plan, self)

    def write(self, path: str | os.PathLike[str]) -> Path:
        """Saves that page."""
        save({Path(path): self.html().encode()})
        return Path(path)

    def _repr_html_(self) -> str:
        from hlsgen.report import page

        return page.summarize(self)

    def as_dict(self) -> dict[str, Any]:
        names = (each.name for each in dataclasses.fields(self) if each.repr)
        return {name: getattr(self, name) for name in names} | {
            "sites": [dataclasses.asdict(site) for site in self.sites],
            "bottleneck": dataclasses.asdict(self.bottleneck),
            "roofline": dataclasses.asdict(self.roofline),
            "verdict": self.verdict(),
        }

    def verdict(self) -> list[str]:
        """What held the run back and what to try, the worst first."""
        return [
            f"{site.where}: {site.label} costs {site.stall_cycles:,} cycles "
            f"({self.share(site):.0%}), by {site.cause}: {site.advice}"
            for site in self.notable
        ] or [f"no line stalls: {self._without_stalls()}"]

    def _without_stalls(self) -> str:
        if not self.roofline.operations:
            return "the launch has no work-items"
        loops = [site for site in self.sites if site.kind == "loop"]
        innermost = [x for x in loops if not any(_holds(x, other) for other in loops)]
        # Loops that follow one another may take turns, and each be idle for most of the run.
        busy = max(sum(x.occupancy for x in innermost), *(x.occupancy for x in self.sites))
        if busy < _BUSY:
            return "the run is mostly the pipeline filling and draining, so give it more work"
        if self.roofline.is_memory_bound and self.roofline.efficiency > _BUSY:
            return "more lanes or units will help only with more bandwidth, as the bus is full"
        if not loops:
            return "to go faster, raise `simd` or `compute_units`"
        busiest = max(innermost, key=lambda loop: loop.occupancy)
        widen = "raise `simd` or `compute_units`, or " * (not self.plan.program.is_task)
        return (
            f"the loop at {busiest.where} is the busiest. To go faster, {widen}do more in each "
            "iteration, as with `hg.unroll` or `#pragma unroll`"
        )

    def __str__(self) -> str:
        header = ("line", "site", "caused", "waited", "occupancy", "lanes", "bytes/beat")
        rows = [header] + [
            (
                str(site.line) + f" via {site.kernel_line}" * (site.line != site.kernel_line),
                site.label,
                f"{site.stall_cycles:,}",
                f"{site.wait_cycles:,}",
                f"{site.occupancy:.0%}",
                "" if site.lane_use is None else f"{site.lane_use:.0%}",
                "" if site.useful_bytes_per_beat is None else f"{site.useful_bytes_per_beat:.1f}",
            )
            for site in self.ranked
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = [
            "  ".join(
                cell.ljust(width) if column == 1 else cell.rjust(width)
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        ]
        port = (
            f"the port is busy {self.read_share:.0%} with reads, {self.write_share:.0%} with writes"
        )
        return "\n".join([*self.verdict(), "", *table, "", f"{self.cycles:,} cycles; {port}"])


def _holds(outer: Site, inner: Site) -> bool:
    return outer.stages[0] < inner.stages[0] <= outer.stages[1]


def _site(probe: Probe, readings: Readings, blame: Blame, report: Report) -> Site:
    costs = blame.costs[probe]
    stalls = min(round(sum(costs.values())), readings.cycles)
    cause = max(costs, key=costs.__getitem__) if stalls else None
    waits = (probe.waits, probe.idle, *probe.limits)
    return Site(
        kind=probe.kind,
        file=probe.span.file,
        line=probe.span.line,
        kernel_line=Place.of(probe.span, readings.plan.program).kernel_line,
        source=probe.span.text.strip(),
        array=probe.array.name if probe.array else None,
        stall_cycles=stalls,
        wait_cycles=round(max(map(readings.mean, waits))),
        cause=cause.value if cause else "",
        advice=advise(cause, probe, readings, report) if cause else "",
        tokens=readings.total(probe.tokens),
        occupancy=readings.mean(probe.tokens) / max(readings.cycles, 1),
        lane_use=readings.lane_use(probe),
        beats=readings.total(probe.beats) if probe.beats else None,
        useful_bytes_per_beat=readings.bytes_per_beat(probe),
        stages=(probe.first, probe.last),
        shared_with=tuple(sorted({span.line for span in probe.merged} - {probe.span.line})),
    )
