"""Pipelines whose stages all move together, and the streams that they drive."""

from __future__ import annotations

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.hdl import ValueLike
from amaranth.lib import stream

from hlsgen.hw.signals import wire


class Stages:
    """Adds registers to `m` that move when `enable` is high.

    `enable` is itself a register: the room in the queue at the pipeline's end. That keeps every
    path through `ready` inside one block. `valid` belongs to the newest stage.
    """

    def __init__(self, m: Module, valid: Value, enable: Value) -> None:
        self._m = m
        self._enable = enable
        self._valids: list[Value] = []
        self.valid = valid

    @property
    def moving(self) -> Value:
        """An item leaves the newest stage."""
        return self.valid & self._enable

    @property
    def busy(self) -> Value:
        return Cat(self._valids).any()

    def step(self, **values: ValueLike) -> list[Value]:
        """Adds a stage, and returns `values` as it holds them."""
        self.advance(1)
        return [self.delay(value, name, 1) for name, value in values.items()]

    def advance(self, cycles: int) -> None:
        """Adds stages whose values were registered by `delay`."""
        for _ in range(cycles):
            valid = Signal(name=f"valid_{len(self._valids) + 1}")
            with self._m.If(self._enable):
                self._m.d.sync += valid.eq(self.valid)
            self._valids.append(valid)
            self.valid = valid

    def delay(self, value: ValueLike, name: str, cycles: int) -> Value:
        held: Value = Value.cast(value)
        for _ in range(cycles if len(held) else 0):
            register = Signal(len(held), name=name, reset_less=True)
            with self._m.If(self._enable):
                self._m.d.sync += register.eq(held)
            held = register
        return held

    def shift_down(self, value: Value, amount: Value, unit: int, width: int) -> tuple[Value, int]:
        """`width` bits of `value` from bit `amount * unit`, and the cycles that they take."""
        levels_per_cycle = 4 if width <= 64 else 2
        cycles = 0
        for level in range(len(amount)):
            if level and level % levels_per_cycle == 0:
                value, amount = self.delay(value, "shifted", 1), self.delay(amount, "amount", 1)
                cycles += 1
            # The longest shift comes first, so that each level is narrower than the one before.
            distance = unit << (len(amount) - 1)
            kept = width + distance - unit
            value = wire(self._m, Mux(amount[-1], value[distance:][:kept], value[:kept]), "shift")
            amount = amount[:-1]
        return value[:width], cycles


def offer(m: Module, port: stream.Interface, valid: ValueLike, **fields: ValueLike) -> None:
    """Drives the `valid` of a stream, and fields of its payload."""
    m.d.comb += port.valid.eq(valid)
    m.d.comb += [port.payload[name].eq(value) for name, value in fields.items()]
