"""Counts what is in flight."""

from __future__ import annotations

from amaranth import Module, Mux, Signal, Value


def track(m: Module, count: Signal, up: Value, down: Value) -> None:
    """`down` takes effect a cycle late. Both may arrive late in the cycle."""
    fell = Signal(name=f"{count.name}_fell")
    m.d.sync += fell.eq(down)
    with m.If(up ^ fell):
        m.d.sync += count.eq(count + Mux(fell, -1, 1))
