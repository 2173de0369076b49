"""The two ends of a loop that interleaves its tokens."""

from __future__ import annotations

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.counters import track
from hlsgen.hw.fifo import Fifo
from hlsgen.schedule.token_ops import RING_SLACK


class Ring(wiring.Component):
    """Starts a lap in every cycle, and lets tokens leave in the order in which they entered.

    A token on its way round goes before a new one, except within a group: a token that is not
    `last` is followed by one from the same place. With `new_first` there are no groups, and a new
    token goes first once it has waited a cycle. A token enters only a free slot, so `lap` needs no
    `ready`. A ticket is the slot, and above it whether this is the token's first lap.
    """

    enter: stream.Interface
    start: stream.Interface
    lap: Any
    leave: stream.Interface

    def __init__(
        self, slots: int, token: int, result: int, bypass: int, *, new_first: bool = False
    ) -> None:
        self.slots, self._result, self._bypass = slots, result, bypass
        self._new_first = new_first
        self._circling = data.StructLayout(
            {"token": token, "last": 1, "ticket": slots.bit_length()}
        )
        arriving = data.StructLayout({"token": token, "last": 1, "bypass": bypass})
        lapping = data.StructLayout({"next": self._circling, "again": 1, "result": result})
        super().__init__(
            {
                "enter": In(stream.Signature(arriving)),
                "start": Out(stream.Signature(self._circling)),
                "lap": In(wiring.Signature({"valid": Out(1), "payload": Out(lapping)})),
                "leave": Out(stream.Signature(result + bypass)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.waiting = waiting = Fifo(self._circling, self.slots)
        m.submodules.starting = starting = Fifo(self._circling, 2)
        m.submodules.bypass = bypass = Fifo(self._bypass, self.slots)
        m.submodules.finished = finished = Fifo(self._result, 8)
        lap, new = self.lap.payload, self.enter.payload

        # Negative while there is room.
        taken = Signal(range(-self.slots, 1), init=RING_SLACK - self.slots)
        next_slot = Signal(range(self.slots))
        within_new, within_old = Signal(), Signal()
        old = ~within_new & (within_old | waiting.o.valid)
        entered = self.enter.valid & self.enter.ready
        track(m, taken, entered, self.leave.valid & self.leave.ready)
        m.d.comb += [
            self.enter.ready.eq(starting.i.ready & taken[-1] & ~old),
            waiting.o.ready.eq(starting.i.ready & ~within_new),
            starting.i.valid.eq(Mux(old, waiting.o.valid, self.enter.valid & taken[-1])),
            starting.i.payload.eq(
                Mux(old, waiting.o.payload, Cat(new.token, new.last, next_slot, 1))
            ),
            bypass.i.valid.eq(entered),
            bypass.i.payload.eq(new.bypass),
            waiting.i.valid.eq(self.lap.valid & lap.again),
            waiting.i.payload.eq(lap.next.as_value()[:-1]),
        ]
        with m.If(entered):
            m.d.sync += [next_slot.eq(next_slot + 1), within_new.eq(~new.last)]
        if self._new_first:
            m.d.sync += within_new.eq(self.enter.valid & taken[-1])
        with m.If(waiting.o.valid & waiting.o.ready):
            m.d.sync += within_old.eq(~waiting.o.payload.last)
        wiring.connect(m, starting.o, wiring.flipped(self.start))

        self._retire(m, finished.i)
        m.d.comb += [
            self.leave.valid.eq(finished.o.valid),
            self.leave.payload.eq(Cat(finished.o.payload, bypass.o.payload)),
            finished.o.ready.eq(self.leave.ready),
            bypass.o.ready.eq(self.leave.ready & finished.o.valid),
        ]
        return m

    def _retire(self, m: Module, finished: stream.Interface) -> None:
        """Every lap is noted in its slot. The slots are read in order, each until it is done."""
        lap = self.lap.payload
        laps: Any = memory.Memory(
            shape=1 + self._result, depth=self.slots, init=[], attrs={"no_rw_check": "1"}
        )
        m.submodules.laps = laps
        writer, reader = laps.write_port(), laps.read_port()
        noted, oldest, probe = (
            Signal(range(self.slots), name=name) for name in ("noted", "oldest", "probe")
        )
        first_lap = Signal()
        m.d.sync += [
            writer.en.eq(self.lap.valid),
            first_lap.eq(lap.next.ticket[-1]),
            (slot := Signal.like(probe, reset_less=True)).eq(lap.next.ticket),
            (note := Signal.like(writer.data, reset_less=True)).eq(Cat(~lap.again, lap.result)),
        ]
        m.d.comb += [writer.addr.eq(slot), writer.data.eq(note), reader.addr.eq(probe)]
        with m.If(writer.en & first_lap):
            m.d.sync += noted.eq(noted + 1)

        reading, collided, seen, done = Signal(), Signal(), Signal(), Signal()
        result = Signal(self._result, reset_less=True)
        retry = seen & ~(done & finished.ready)
        m.d.sync += [
            probe.eq(Mux(retry, oldest, Mux(probe == noted, probe, probe + 1))),
            reading.eq(~retry & (probe != noted)),
            collided.eq(writer.en & (slot == probe)),
            seen.eq(~retry & reading),
            done.eq(reading & ~collided & reader.data[0]),
            result.eq(reader.data[1:]),
        ]
        m.d.comb += [finished.valid.eq(seen & done), finished.payload.eq(result)]
        with m.If(finished.valid & finished.ready):
            m.d.sync += oldest.eq(oldest + 1)
