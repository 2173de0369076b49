"""What the compiler built, by source line, with nothing simulated."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hlsgen.report.accesses import Access, describe_accesses
from hlsgen.report.area import RESOURCES, Area, estimate_area
from hlsgen.report.arrays import OnChip, describe_array
from hlsgen.report.cycles import predict_from
from hlsgen.report.operations import Operation, describe_operations
from hlsgen.report.places import Place, counted
from hlsgen.report.trace import GUESSED_SIZE, Trace, typical_launch
from hlsgen.report.traffic import Memory
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.plan import Plan

_SAMPLE = 1 << 11


@dataclass(frozen=True)
class Loop:
    place: Place
    line: int
    ii: int
    reason: str  # names the variable or the accesses that set `ii`, and says why it interleaves
    interleaved: bool

    def __str__(self) -> str:
        order = "interleaved" if self.interleaved else "in order"
        order *= not self.reason.startswith("interleaves")
        return ", ".join(filter(None, [f"loop: II {self.ii}", order, self.reason]))


@dataclass(frozen=True)
class Hint:
    """A pragma or an attribute of OpenCL C that had no effect."""

    place: Place
    text: str

    def __str__(self) -> str:
        return f"ignored: {self.text}"


@dataclass(frozen=True)
class Bound:
    """What limits a large launch, if data that steers the kernel is random."""

    by: str  # "memory" or "compute"
    kind: str  # as a `Limit` has it
    reason: str
    place: Place | None
    memory_load: float  # the share of the time for which the memory is busy

    def __str__(self) -> str:
        load = f"; memory is busy {self.memory_load:.0%} of the time" * (self.by == "compute")
        return f"{self.by}: {self.reason}{load}"


Finding = Loop | Access | OnChip | Operation | Hint


class Report:
    """Each part is worked out when it is first read."""

    def __init__(self, plan: Plan) -> None:
        self._plan, options = plan, plan.options
        self.name = plan.interface.name
        self.depth = len(plan.stages)  # without the wait for memory
        self.simd, self.compute_units = options.simd, options.compute_units
        self.target, self.clock_mhz, self.bus_width = (
            str(options.target),
            options.clock,
            options.bus,
        )

    @cached_property
    def loops(self) -> tuple[Loop, ...]:
        return tuple(
            Loop(
                Place.of(op.span, self._plan.program),
                summary.line,
                summary.ii,
                summary.reason,
                op.code is t.RING,
            )
            for op, summary in zip(self._plan.notes.built, self._plan.loops, strict=True)
        )

    @cached_property
    def accesses(self) -> tuple[Access, ...]:
        """Those to global memory."""
        other = functools.cache(lambda: self._traced(GUESSED_SIZE - 2))
        return describe_accesses(self._plan, self._trace, other)

    @cached_property
    def arrays(self) -> tuple[OnChip, ...]:
        return tuple(describe_array(store, self._plan) for store in self._plan.notes.stores)

    @cached_property
    def memories(self) -> tuple[str, ...]:
        """How each on-chip array was built, and which accesses are the slow way round."""
        slow = (
            f"`{access.array}` on {access.place} is indexed the slow way round: dimension "
            f"{self._plan.notes.dimensions[-1]} varies fastest, so its id belongs in the last index"
            for access in self.accesses
            if access.slow_way_round
        )
        return (*map(str, self.arrays), *dict.fromkeys(slow))

    @cached_property
    def operations(self) -> tuple[Operation, ...]:
        return describe_operations(self._plan)

    @cached_property
    def ignored_hints(self) -> tuple[Hint, ...]:
        program = self._plan.program
        return tuple(Hint(Place.of(span, program), text) for span, text in program.ignored_hints)

    @cached_property
    def area(self) -> Area:
        return estimate_area(self._plan)

    @cached_property
    def bound(self) -> Bound:
        found = predict_from(self._plan, self._trace, Memory.of(self._plan.options))
        limit = found.limit
        load = min(found.memory_cycles / max(limit.cycles, 1), 1)
        by = "memory" if limit.is_memory else "compute"
        return Bound(by, limit.kind, limit.reason, limit.place, load)

    @cached_property
    def lines(self) -> dict[Place, list[Finding]]:
        """All that is known of each line, in the kernel's order."""
        lines: dict[Place, list[Finding]] = {}
        findings = itertools.chain.from_iterable(self._findings.values())
        for finding in sorted(findings, key=lambda x: x.place.order):
            lines.setdefault(finding.place, []).append(finding)
        return lines

    def remarks(self, place: Place) -> list[str]:
        """A line's findings in words. Equal ones are counted, as are the parts of a split array."""
        said = Counter(
            str(dataclasses.replace(x, array=re.sub(r"\[.*\]", "[...]", x.array)))
            if isinstance(x, OnChip)
            else str(x)
            for x in self.lines[place]
        )
        return [text + f" ({count} of these)" * (count > 1) for text, count in said.items()]

    @property
    def heading(self) -> str:
        return (
            f"{self.name}: {counted(self.depth, 'stage')} at {self.clock_mhz:g} MHz on "
            f"{self.target}, simd={self.simd}, compute_units={self.compute_units}, "
            f"bus_width={self.bus_width}"
        )

    def as_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        names = ("name", "depth", "simd", "compute_units", "target", "clock_mhz", "bus_width")
        data = {name: getattr(self, name) for name in names}
        data |= {"area": self.area.as_dict(), "bound": dataclasses.asdict(self.bound)}
        data |= {
            name: [dataclasses.asdict(finding) for finding in findings]
            for name, findings in self._findings.items()
        }
        plain: dict[str, Any] = json.loads(json.dumps(data | {"memories": self.memories}))
        return plain

    def __str__(self) -> str:
        text = [self.heading, f"  bound by {self.bound}", f"  estimated area: {self.area}"]
        for place in self.lines:
            text.append(f"  {place}: {place.text}")
            text += [f"      {said}" for said in self.remarks(place)]
        return "\n".join(text)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from jinja2 import Environment  # only notebooks pay for the import

        template = Path(__file__).with_name("display.html").read_text("utf-8")
        environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        return environment.from_string(template).render(report=self, resources=RESOURCES)

    @property
    def _findings(self) -> dict[str, tuple[Finding, ...]]:
        names = ("loops", "arrays", "accesses", "operations", "ignored_hints")
        return {name: getattr(self, name) for name in names}

    @cached_property
    def _trace(self) -> Trace:
        return self._traced(GUESSED_SIZE)

    def _traced(self, guess: int) -> Trace:
        return Trace(self._plan, typical_launch(self._plan), size=_SAMPLE, guess=guess)
