"""Small helpers that cut, name, choose and delay Amaranth values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.hdl import ValueLike


def wire(m: Module, value: ValueLike, name: str) -> Value:
    """`value` as a signal. Amaranth emits an expression again for each use of it."""
    signal = Signal(len(Value.cast(value)), name=name)
    m.d.comb += signal.eq(value)
    return signal


def shallow(m: Module, chain: Value, links: int, most_links: int = 16) -> Value:
    """A value that grows by one operation at a time, and has had `links` of them so far.

    Amaranth walks an expression recursively, so a long chain has to pass through signals.
    """
    if links % most_links:
        return chain
    so_far = Signal(chain.shape())
    m.d.comb += so_far.eq(chain)
    return so_far


def pieces(value: ValueLike, width: int) -> list[Value]:
    """`value` cut every `width` bits. The last piece may be shorter."""
    bits = Value.cast(value)
    return [bits[start : start + width] for start in range(0, len(bits), width)]


def resize(value: Value, bits: int) -> Value:
    if len(value) >= bits:
        return value[:bits]
    sign = value[-1] if value.shape().signed else C(0, 1)
    return Cat(value, sign.replicate(bits - len(value)))


def choose(index: Value, options: Sequence[Value]) -> Value:
    """`options[index]`, as a tree of two-way multiplexers."""
    for bit in resize(index, (len(options) - 1).bit_length()):
        pairs = (options[k : k + 2] for k in range(0, len(options), 2))
        options = [Mux(bit, pair[-1], pair[0]) for pair in pairs]
    return options[0]


def delayed(m: Module, value: ValueLike, name: str, cycles: int = 1) -> Any:
    """`value` behind registers that have no reset."""
    for _ in range(cycles):
        register = Signal.like(value, name=name, reset_less=True)
        m.d.sync += register.eq(value)
        value = register
    return value


def delayed_flag(m: Module, flag: Value, name: str, cycles: int = 1) -> Value:
    """`flag` behind registers that a reset clears."""
    history = Signal(cycles, name=name)
    m.d.sync += history.eq(Cat(flag, history))
    return history[-1]
