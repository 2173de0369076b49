"""The first stage of an in-order loop, which sends its token on once for each iteration."""

from __future__ import annotations

from amaranth import Module, Mux, Signal
from amaranth import Value as Wire

from hlsgen.hw.counters import track
from hlsgen.hw.shared_path import SharedPath
from hlsgen.ir import Const, Op, Value


class LoopHead:
    """`last` is a register, so the stages before know early that they may move."""

    def __init__(self, m: Module, path: SharedPath, op: Op, stage: int) -> None:
        self._m, self._path, self._op, self._stage = m, path, op, stage
        self.last = Signal(name=f"s{stage}_last_iteration", reset_less=True)
        self._stopping = Signal(name=f"s{stage}_stopping")

    def count(self, valid: Wire, step: Wire) -> None:
        """`step` is high when the stage's token leaves, or when it has none and may take one."""
        m, path, op, stage = self._m, self._path, self._op, self._stage
        counter, first, last = op.regions[0].args
        again = valid & ~self.last
        is_first = Signal(name=f"s{stage}_first_iteration", reset_less=True)
        path.define(first, stage, is_first)
        path.define(last, stage, self.last)
        ends = again & self._stopping
        updates = [is_first.eq(~again)]
        if op.args:
            entered, extent, stride, start, delta = (path.read(x, stage - 1) for x in op.args)
            stride, delta = (
                self._held(wire, again, step, value)
                for wire, value in ((stride, op.args[2]), (delta, op.args[4]))
            )
            # Low bits that the stride lacks cannot change the count.
            size = op.args[2]
            skip = (size.raw & -size.raw).bit_length() - 1 if isinstance(size, Const) else 0
            left = Signal(
                max(len(extent), len(stride)) - skip, name=f"s{stage}_left", reset_less=True
            )
            rest = Mux(again, left, extent[skip:]) - stride[skip:].as_unsigned()
            ends |= rest[-1] | (~again & ~entered)
            updates.append(left.eq(rest))
            if path.bits([counter]):
                following = Mux(again, path.read(counter, stage) + delta, start)
                updates.append(path.signal(counter, stage).eq(path.narrow(counter, following)))
        with m.If(step):
            m.d.sync += [*updates, self.last.eq(ends)]

    def _held(self, wire: Wire, again: Wire, step: Wire, value: Value) -> Wire:
        """An operand, for as long as the loop runs."""
        if isinstance(value, Const) or value in self._path.plan.static:
            return wire
        held = Signal(wire.shape(), name=f"s{self._stage}_step", reset_less=True)
        with self._m.If(step & ~again):
            self._m.d.sync += held.eq(wire)
        return Mux(again, held, wire)

    def stop_when(
        self, emitted: Wire, passed: Wire, exits: Wire, was_last: Wire, tokens: int
    ) -> None:
        """Ends the loop after `exits`, unless the head has gone on to another token by then.

        `emitted` and `passed` are high as a token leaves the head, and the stage of the other two.
        """
        m = self._m
        # Loops that have ended at the head, but not yet at the exit test, less one.
        ended = Signal(range(-1, tokens + 2), init=-1, name=f"s{self._stage}_ended")
        track(m, ended, emitted & self.last, passed & was_last)
        exited = Signal(name=f"s{self._stage}_exited")
        with m.If(passed):
            m.d.sync += exited.eq(~was_last & (exits | exited))
        m.d.comb += self._stopping.eq(exited & ended[-1])
