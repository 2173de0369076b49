"""The values of a pipeline: its logic, the registers between its stages, and its on-chip RAMs.

A pipeline has one datapath for the values that all lanes share, and one for each lane.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from amaranth import C, Cat, Module, Mux, Signal
from amaranth import Value as Wire
from amaranth.lib import memory

from hlsgen.hw.operators import evaluate
from hlsgen.hw.signals import choose, resize, shallow
from hlsgen.ir import Array, Const, Op, Value
from hlsgen.names import ascii_name, claim
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.plan import Plan, Stage

_MOST_READERS = 3  # Yosys's time and memory grow exponentially with the read ports of one RAM
SETUP = -1  # the stage of the values that are fixed for a launch
Place = tuple[Value, int]  # a value in a stage
# "free": the stage's registers load. "fire": its token leaves. "write": a RAM_WRITE has the port.
Control = tuple[Literal["free", "fire", "write"], int | Op]


def is_data_op(op: Op) -> bool:
    """Whether `Datapath.build_op` knows an operation."""
    return op.code.pure or op.code in t.DATA_OPS or op.code is t.SHUFFLE


def is_lane_op(plan: Plan, op: Op) -> bool:
    """Whether every lane has its own copy of an operation."""
    if op.code in (t.RAM_ADDRESS, t.RAM_WRITE):
        return bool(op.attr.per_lane)
    if op.code is t.PUT:
        return bool(op.attr.varying)
    if op.code is t.SHUFFLE and op.args[1] in plan.lane_constants:
        return False
    return is_data_op(op) and op.results[0] in plan.varying


def numbered_ops(plan: Plan, stages: list[Stage]) -> Iterator[tuple[int, Op]]:
    """The operations of `stages`, and those of the set-up that they read."""
    ops = [(k, op) for k, stage in enumerate(stages) for op in stage.ops]
    needed = {value for _, op in ops for value in (*op.args, op.mask)}
    needed.update(value for _, op in ops for region in op.regions for value in region.yields)
    for op in reversed(plan.setup):
        if op.result in needed:
            needed.update(op.args)
            yield SETUP, op
    yield from ops


class Datapath(ABC):
    def __init__(self, m: Module, plan: Plan, stages: list[Stage], is_lane: bool) -> None:
        self.m, self.plan, self.stages, self._is_lane = m, plan, stages, is_lane
        self._signals: dict[Place, Signal] = {}
        self._states: dict[t.State, Signal] = {}
        self._rams: dict[t.Ram, list[memory.Memory]] = defaultdict(list)
        self._ram_names: set[str] = set()
        self._read_ports: dict[Op, Any] = {}
        self._writes: dict[t.Ram, list[tuple[Wire, Wire, Wire]]] = defaultdict(list)

    @abstractmethod
    def control(self, control: Control) -> Wire: ...

    @abstractmethod
    def stored(self, value: Value, stage: int) -> Wire:
        """The bits of a value that take room, as they are in one stage."""

    @abstractmethod
    def in_lanes(self, value: Value, stage: int) -> list[Wire]:
        """The same, for every lane."""

    def home(self, value: Value, stage: int) -> int:
        return SETUP if value in self.plan.static else stage

    def label(self, value: Value, stage: int) -> str:
        name = ascii_name(value.name).strip("_") or self.plan.origins.get(value, "value")
        return name if stage == SETUP else f"s{stage}_{name}"

    def signal(self, value: Value, stage: int, copies: int = 1) -> Signal:
        key = value, self.home(value, stage)
        if key not in self._signals:
            bits = self.plan.widths[value].stored * copies
            self._signals[key] = Signal(bits, name=self.label(*key), reset_less=True)
        return self._signals[key]

    def widen(self, value: Value, stored: Wire) -> Wire:
        width = self.plan.widths[value]
        whole = Cat(C(0, width.zeros), stored) if width.zeros else stored
        return whole.as_signed() if width.signed else whole

    def narrow(self, value: Value, whole: Wire) -> Wire:
        width = self.plan.widths[value]
        return resize(whole, width.bits)[width.zeros :]

    def read(self, value: Value, stage: int) -> Wire:
        if isinstance(value, Const):
            return C(value.raw)
        if not self.plan.widths[value].stored:
            return C(0)
        return self.widen(value, self.stored(value, stage))

    def define(self, value: Value, stage: int, whole: Wire) -> None:
        domain = "sync" if value in self.plan.settled else "comb"
        if self.plan.widths[value].stored:
            self.m.d[domain] += self.signal(value, stage).eq(self.narrow(value, whole))

    def build(self) -> None:
        for k, op in numbered_ops(self.plan, self.stages):
            if is_lane_op(self.plan, op) == self._is_lane:
                self.build_op(op, k)
        self._add_write_ports()
        self._add_registers(in_ram=self._add_delay_lines())

    def _add_write_ports(self) -> None:
        for ram, writes in self._writes.items():
            enable, row, data = writes[0]
            for links, (other, other_row, other_data) in enumerate(writes[1:], start=1):
                enable, row, data = (
                    shallow(self.m, enable | other, links),
                    shallow(self.m, Mux(other, other_row, row), links),
                    shallow(self.m, Mux(other, other_data, data), links),
                )
            for replica in self._rams[ram] or [self._replica(ram)]:
                port = replica.write_port()
                self.m.d.comb += [port.en.eq(enable), port.addr.eq(row), port.data.eq(data)]

    def _add_delay_lines(self) -> set[Place]:
        """Gives the places that need no register."""
        in_ram: set[Place] = set()
        for k, stage in enumerate(self.stages):
            for line in stage.lines:
                in_ram.update((line.value, later) for later in range(line.first + 2, k + 1))
                if (line.value in self.plan.varying) == self._is_lane:
                    self._delay(line.value, line.first + 1, k)
        return in_ram

    def _add_registers(self, in_ram: set[Place]) -> None:
        for k, stage in enumerate(self.stages):
            own = [
                x
                for x in stage.inputs
                if (x in self.plan.varying) == self._is_lane and (x, k) not in in_ram
            ]
            if stage.head:
                own = [x for x in own if x not in stage.head.regions[0].args]
            if k and own and not stage.is_decoupled:
                with self.m.If(self.control(("free", k))):
                    self.m.d.sync += [self.signal(x, k).eq(self.stored(x, k - 1)) for x in own]

    def _delay(self, value: Value, first: int, last: int) -> None:
        """Takes `value` from one stage to a later one through a circular buffer."""
        m, moves, lag = self.m, self.control(("free", last)), last - first - 2
        ram = self._memory(
            f"{self.label(value, first)}_line",
            self.plan.widths[value].stored,
            1 << lag.bit_length(),
            init=(),
            no_rw_check="1",
            **{"ram_style": "block"} if self.plan.options.family == "ice40" else {},
        )
        writer, reader = ram.write_port(), ram.read_port()
        behind = Signal.like(reader.addr, name=f"s{first}_behind", reset_less=True)
        m.d.comb += [
            writer.addr.eq(behind + lag),
            writer.data.eq(self.stored(value, first)),
            writer.en.eq(moves),
        ]
        m.d.comb += [reader.addr.eq(behind), reader.en.eq(moves)]
        with m.If(moves):
            m.d.sync += [behind.eq(behind + 1), self.signal(value, last).eq(reader.data)]

    def build_op(self, op: Op, stage: int) -> None:
        m, code = self.m, op.code
        if op.results and not any(self.plan.widths[result].stored for result in op.results):
            return
        if code is t.SHUFFLE:
            moved = choose(self.read(op.args[1], stage), self.in_lanes(op.args[0], stage))
            self.define(op.result, stage, self.widen(op.args[0], moved))
            return
        args = [self.read(arg, stage) for arg in op.args]
        if code.pure or code is t.COPY:
            bits = self.plan.widths[op.result].bits
            self.define(op.result, stage, evaluate(op, args, bits, op in self.plan.disjoint))
        elif code is t.LOOKUP:
            rom = self._array(op.attr, 1 << len(args[0]), rom_style="logic")
            port = rom.read_port(domain="comb")
            m.d.comb += port.addr.eq(args[0])
            self.define(op.result, stage, port.data)
        elif code is t.TAKE:
            self._states[op.attr] = state = Signal(
                self.plan.widths[op.result].bits,
                name=ascii_name(op.attr.name) or "state",
                reset_less=not op.attr.reset,
            )
            self.define(op.result, stage, state)
        elif code is t.PUT and op.attr in self._states:
            with m.If(self.control(("fire", stage)) & self.read(op.mask, stage)):
                m.d.sync += self._states[op.attr].eq(args[0])
        elif code is t.MATCH:
            self._match(op, stage, *args)
        elif code is t.RAM_ADDRESS:
            self._read_ports[op] = port = self._replica(op.attr).read_port()
            m.d.comb += [port.addr.eq(args[0]), port.en.eq(self.control(("free", stage + 1)))]
        elif code is t.RAM_DATA:
            self.define(op.result, stage, self._read_ports[op.attr].data)
        elif code is t.RAM_WRITE:
            enable = self.control(("write", op)) & self.read(op.mask, stage)
            self._writes[op.attr].append((enable, args[0], args[1]))

    def _memory(self, name: str, bits: int, depth: int, init: Sequence[int], **attrs: str) -> Any:
        ram: Any = memory.Memory(shape=bits, depth=depth, init=init, attrs=attrs)
        self.m.submodules[claim(f"ram_{ascii_name(name)}", self._ram_names)] = ram
        return ram

    def _array(self, array: Array, depth: int, **attrs: str) -> Any:
        raw = (
            []
            if array.contents is None
            else array.contents.ravel()[:depth].view(f"u{array.element.bytes}").tolist()
        )
        return self._memory(array.name, array.element.bits, depth, raw, **attrs)

    def _replica(self, ram: t.Ram) -> memory.Memory:
        """A copy of the RAM that has room for one more reader."""
        replicas = self._rams[ram]
        if not replicas or len(replicas[-1].read_ports) == _MOST_READERS:
            # The schedule never uses a word that is read as it is written.
            replicas.append(self._array(ram.array, ram.depth, no_rw_check="1"))
        return replicas[-1]

    def _match(
        self, op: Op, stage: int, probe: Wire, index: Wire, forget: Wire, counts: Wire
    ) -> None:
        m, length = self.m, op.attr
        indices = Signal(len(index) * length, name=f"s{stage}_recent", reset_less=True)
        published = Signal(length, name=f"s{stage}_published")
        known = Mux(forget, 0, published)
        with m.If(self.control(("fire", stage)) & counts):
            m.d.sync += [
                indices.eq(Cat(index, indices)),
                published.eq(Cat(self.read(op.mask, stage), known)),
            ]
        recent = (indices.word_select(k, len(index)) for k in range(length))
        hits = Signal(length, name=f"s{stage}_hits")
        m.d.comb += hits.eq(
            known & Cat(probe == (x.as_signed() if index.shape().signed else x) for x in recent)
        )
        for k, word in enumerate(op.results):
            bits = word.type.bits
            self.define(word, stage, resize(hits[k * bits : (k + 1) * bits], bits)[::-1])
