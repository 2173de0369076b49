"""Puts the operations of many sites in one order."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike, ValueLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.memory.stages import Stages

_CHOSEN_AT_ONCE = 4  # among more sources, the turn is settled a cycle ahead
_MERGED_AT_ONCE = 8  # more sources pass a register on their way out


class Arbiter(wiring.Component):
    """A round robin that passes an item a cycle, in the order in which they were `granted`.

    A source keeps its bit of `wanted` high until then. `o.ready` should be a register. `o` may
    change while it waits, so a register has to take it.
    """

    wanted: Signal
    items: list[Any]
    granted: Signal
    o: stream.Interface

    def __init__(self, shape: ShapeLike, sources: int) -> None:
        super().__init__(
            {
                "wanted": In(sources),
                "items": In(shape).array(sources),
                "granted": Out(sources),
                "o": Out(stream.Signature(shape)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        count = len(self.wanted)
        latest = Signal(count, init=1)
        following = Signal(count)
        m.d.comb += following.eq(_following(self.wanted, latest))
        with m.If(self.o.ready & self.wanted.any()):
            m.d.sync += latest.eq(following)
        turn = following if count <= _CHOSEN_AT_ONCE else latest
        m.d.comb += self.granted.eq(Mux(self.o.ready, turn & self.wanted, 0))

        stages = Stages(m, (turn & self.wanted).any(), self.o.ready)
        if count <= _MERGED_AT_ONCE:
            item = select(turn, self.items)
        else:
            groups = [slice(k, k + _MERGED_AT_ONCE) for k in range(0, count, _MERGED_AT_ONCE)]
            parts = {f"group_{k}": _gate(turn[g], self.items[g]) for k, g in enumerate(groups)}
            item = reduce(operator.or_, stages.step(**parts))
        m.d.comb += [self.o.valid.eq(stages.valid), Value.cast(self.o.payload).eq(item)]
        return m


def select(one_hot: Value, options: Sequence[ValueLike]) -> Value:
    """The option whose bit is set. With no bit set, it is arbitrary."""
    return Value.cast(options[0]) if len(options) == 1 else _gate(one_hot, options)


def _gate(one_hot: Value, options: Sequence[ValueLike]) -> Value:
    return reduce(operator.or_, (Mux(one_hot[k], option, 0) for k, option in enumerate(options)))


def _following(wanted: Value, latest: Value) -> Value:
    """The first bit of `wanted` after the one bit of `latest`, going round."""
    count = len(wanted)
    if count > _MERGED_AT_ONCE:
        # A borrow runs from the start to the first bit that is set.
        start = latest.rotate_left(1)
        onward = Cat(wanted, C(0, 1)) - start
        wrapped = Mux(onward[count], (wanted - 1)[:count], onward[:count])
        return wanted & ~wrapped
    bits = []
    for k in range(count):
        reached: Value = C(0)
        for other in (*range(k, count), *range(k)):
            reached = latest[other] | (reached & ~wanted[other])
        bits.append(wanted[k] & reached)
    return Cat(bits)
