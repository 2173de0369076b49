"""The datapath of the values that all lanes share, and its joins to the lanes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from amaranth import C, Cat, ClockSignal, Instance, Module
from amaranth import Value as Wire

from hlsgen.hw.datapath import SETUP, Control, Datapath, Place, is_data_op, is_lane_op, numbered_ops
from hlsgen.hw.lane import Lane, Link
from hlsgen.hw.signals import resize
from hlsgen.ir import Op, Value
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.plan import Plan, Stage

# Makes a lane that is converted once, and gives the name of its Verilog module.
LaneLibrary = Callable[[list[Stage], Callable[[], Lane]], tuple[Lane, str]]


class SharedPath(Datapath):
    def __init__(
        self, m: Module, plan: Plan, stages: list[Stage], settings: Mapping[str, Wire], idle: Wire
    ) -> None:
        super().__init__(m, plan, stages, is_lane=False)
        self.controls: dict[Control, Wire] = {}
        self._settings, self._idle, self._lanes = settings, idle, plan.options.simd
        self._given: dict[Place, None] = {}
        self._read: dict[Place, None] = {}

    def control(self, control: Control) -> Wire:
        return self.controls[control]

    def stored(self, value: Value, stage: int) -> Wire:
        """A value that differs between lanes has all of them, side by side."""
        if value in self.plan.lane_constants:
            return Cat(self.narrow(value, C(raw)) for raw in self.plan.lane_constants[value])
        if value not in self.plan.varying:
            return self.signal(value, stage)
        self._read[value, self.home(value, stage)] = None
        return self.signal(value, stage, self._lanes)

    def in_lanes(self, value: Value, stage: int) -> list[Wire]:
        every, bits = self.stored(value, stage), self.plan.widths[value].stored
        return [every[k * bits : (k + 1) * bits] for k in range(self._lanes)]

    def read_lanes(self, value: Value, stage: int, lanes: int) -> list[Wire]:
        if value not in self.plan.varying or not self.plan.widths[value].stored:
            return [self.read(value, stage)] * lanes
        return [self.widen(value, part) for part in self.in_lanes(value, stage)]

    def define_lanes(self, value: Value, stage: int, wholes: Sequence[Wire]) -> None:
        if value in self.plan.varying:
            self.receive([value], stage, Cat(self.narrow(value, whole) for whole in wholes))
        else:
            self.define(value, stage, wholes[0])

    def bits(self, values: Iterable[Value]) -> int:
        """The room that `values` take, in all lanes."""
        return sum(self.plan.widths[value].room for value in values)

    def pack(self, values: Iterable[Value], stage: int) -> Wire:
        return Cat(self.stored(value, stage) for value in values)

    def pack_as(self, targets: Iterable[Value], values: Iterable[Value], stage: int) -> Wire:
        """`values`, laid out as `pack` would lay out `targets`."""
        return Cat(
            self.narrow(target, whole)
            for target, value in zip(targets, values, strict=True)
            if self.bits([target])
            for whole in self.read_lanes(
                value, stage, self._lanes if target in self.plan.varying else 1
            )
        )

    def receive(self, values: Iterable[Value], stage: int, packed: Wire) -> None:
        """Defines `values` from what `pack` made."""
        offset = 0
        for value in values:
            if bits := self.bits([value]):
                copies = self._lanes if value in self.plan.varying else 1
                domain = "sync" if value in self.plan.settled else "comb"
                self.m.d[domain] += self.signal(value, stage, copies).eq(
                    packed[offset : offset + bits]
                )
                self._given[value, self.home(value, stage)] = None
                offset += bits

    def build_op(self, op: Op, stage: int) -> None:
        code = op.code
        if code is t.SETTING:
            self.define(op.result, SETUP, self._settings[op.attr])
        elif code is t.ANY:
            self.define(op.result, stage, Cat(self.read_lanes(op.args[0], stage, 1)).any())
        elif code is t.PICK:
            self.define(op.result, stage, self.read_lanes(op.args[0], stage, self._lanes)[op.attr])
        elif code is t.LANE_BIT:
            word = resize(self.read(op.args[0], stage), self._lanes)
            self.receive(op.results, stage, word)
        elif code is t.SHUFFLE and op.args[1] in self.plan.lane_constants:
            lanes = self.read_lanes(op.args[0], stage, self._lanes)
            self.define_lanes(
                op.result, stage, [lanes[k] for k in self.plan.lane_constants[op.args[1]]]
            )
        elif is_data_op(op):
            super().build_op(op, stage)

    def add_lanes(self, library: LaneLibrary | None) -> None:
        """Comes last, when all that is read of the lanes is known."""

        def wanted(crossing: list[Place]) -> list[Place]:
            for place in crossing:
                self.stored(*place)
            return [place for place in self._read if place not in self._given]

        def make() -> Lane:
            return Lane(self.plan, self.stages, self._given, wanted)

        if not self._read and not any(
            is_lane_op(self.plan, op) for _, op in numbered_ops(self.plan, self.stages)
        ):
            return
        template, name = library(self.stages, make) if library else (None, "")
        for number in range(self._lanes):
            lane = template or make()
            joins = {port: self._join(link, number) for port, link in lane.links.items()}
            if template:
                # A port's name starts with its direction, which is what Instance wants too.
                ports = {f"{port[0]}_{port}": wire for port, wire in joins.items()}
                self.m.submodules[f"lane_{number}"] = Instance(
                    name, i_clk=ClockSignal(), i_rst=self._idle, **ports
                )
                continue
            self.m.submodules[f"lane_{number}"] = lane
            for port, wire in joins.items():
                own = getattr(lane, port)
                self.m.d.comb += wire.eq(own) if port[0] == "o" else own.eq(wire)

    def _join(self, link: Link, lane: int) -> Wire:
        if link.kind == "control":
            return self.controls[link.key]
        return (
            self.stored(*link.key)
            if link.kind in ("shared", "all")
            else self.in_lanes(*link.key)[lane]
        )
