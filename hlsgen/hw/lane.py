"""One lane of a pipeline. The Verilog holds its text once, however many lanes there are."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from amaranth import Module, Signal
from amaranth import Value as Wire
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.datapath import Control, Datapath, Place
from hlsgen.ir import Value
from hlsgen.names import claim
from hlsgen.schedule.plan import Plan, Stage


@dataclass(frozen=True)
class Link:
    """What a port of a lane is joined to.

    "control": a `Control`. "shared": the same value in every lane. "all": that of all lanes, side
    by side. "given" and "wanted": this lane's own, made outside and inside the lane.
    """

    kind: Literal["control", "shared", "all", "given", "wanted"]
    key: Any


class _LanePath(Datapath):
    def __init__(self, plan: Plan, stages: list[Stage], given: Iterable[Place]) -> None:
        super().__init__(Module(), plan, stages, is_lane=True)
        self.ports: dict[Link, Signal] = {}
        self._given = set(given)

    def _port(self, link: Link, bits: int, name: str) -> Signal:
        if link not in self.ports:
            self.ports[link] = Signal(bits, name=name)
        return self.ports[link]

    def control(self, control: Control) -> Wire:
        kind, where = control
        return self._port(
            Link("control", control), 1, f"s{where}_{kind}" if isinstance(where, int) else kind
        )

    def stored(self, value: Value, stage: int) -> Wire:
        place, bits = (value, self.home(value, stage)), self.plan.widths[value].stored
        if value not in self.plan.varying:
            return self._port(Link("shared", place), bits, self.label(*place))
        if place in self._given or value in self.plan.lane_constants:
            return self._port(Link("given", place), bits, self.label(*place))
        return self.signal(*place)

    def in_lanes(self, value: Value, stage: int) -> list[Wire]:
        place, bits = (value, self.home(value, stage)), self.plan.widths[value].stored
        lanes = self.plan.options.simd
        every = self._port(Link("all", place), bits * lanes, f"{self.label(*place)}_lanes")
        return [every[k * bits : (k + 1) * bits] for k in range(lanes)]


class Lane(wiring.Component):
    """`links` says what each port is. `wanted` gives the values that the pipeline reads."""

    def __init__(
        self,
        plan: Plan,
        stages: list[Stage],
        given: Iterable[Place],
        wanted: Callable[[list[Place]], Iterable[Place]],
    ) -> None:
        path = _LanePath(plan, stages, given)
        path.build()
        crossing = [link.key for link in path.ports if link.kind == "all"]
        signals = {Link("wanted", place): path.signal(*place) for place in wanted(crossing)}
        signals |= path.ports
        taken: set[str] = set()
        self.links = {
            claim(f"{'o' if link.kind == 'wanted' else 'i'}_{signal.name}", taken): link
            for link, signal in signals.items()
        }
        super().__init__(
            {
                name: (Out if link.kind == "wanted" else In)(len(signals[link]))
                for name, link in self.links.items()
            }
        )
        self._module = m = path.m
        for name, link in self.links.items():
            port, signal = getattr(self, name), signals[link]
            m.d.comb += port.eq(signal) if link.kind == "wanted" else signal.eq(port)

    def elaborate(self, platform: object) -> Module:
        return self._module
