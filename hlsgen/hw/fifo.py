"""A first-in, first-out queue whose ports all come from registers."""

from __future__ import annotations

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.schedule.depths import LUT_RAM_DEPTH

# For each width, the bits that feed back in a shift register of the longest period.
_TAPS = {
    2: (1, 0), 3: (2, 1), 4: (3, 2), 5: (4, 2), 6: (5, 4), 7: (6, 5), 8: (7, 5, 4, 3), 9: (8, 4),
    10: (9, 6), 11: (10, 8), 12: (11, 5, 3, 0), 13: (12, 3, 2, 0), 14: (13, 4, 2, 0),
    15: (14, 13), 16: (15, 14, 12, 3), 17: (16, 13),
}  # fmt: skip


def _successor(pointer: Value) -> Value:
    """Visits every value but all ones, for one LUT where a counter takes one for each bit."""
    if len(pointer) not in _TAPS:  # beside so deep a RAM, a counter costs nothing
        return (pointer + 1)[:-1]
    return Cat(~Cat(pointer[tap] for tap in _TAPS[len(pointer)]).xor(), pointer[:-1])


class Fifo(wiring.Component):
    """Holds at least `depth` items, and passes one a cycle.

    An item comes out 1 cycle after it went in at a depth up to 2, 2 cycles after up to
    `LUT_RAM_DEPTH`, and 3 cycles after beyond that. A power of two wastes no RAM.
    `i.ready`, `o.valid` and `o.payload` are registers. `empty` is high when nothing is inside.
    `ready_next` is high only if `i.ready` will be high in the next cycle.
    """

    i: stream.Interface
    o: stream.Interface
    empty: Signal
    ready_next: Signal

    def __init__(self, shape: ShapeLike, depth: int) -> None:
        self._width = Shape.cast(shape).width
        self._depth = depth
        port = stream.Signature(shape)
        super().__init__({"i": In(port), "o": Out(port), "empty": Out(1), "ready_next": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        advance = self.o.ready | ~self.o.valid
        build = self._skid_buffer if self._depth <= 2 else self._ring
        m.d.comb += Value.cast(self.o.payload).eq(build(m, advance))
        return m

    def _skid_buffer(self, m: Module, advance: Value) -> Value:
        room = Signal(init=1)
        spare = Signal(self._width, reset_less=True)
        head = Signal(self._width, reset_less=True)
        with m.If(room):
            m.d.sync += spare.eq(self.i.payload)
        with m.If(advance):
            m.d.sync += head.eq(Mux(room, self.i.payload, spare))
        m.d.sync += self.o.valid.eq(~advance | ~room | self.i.valid)
        m.d.comb += self.ready_next.eq(advance | (room & ~self.i.valid))
        m.d.sync += room.eq(self.ready_next)
        m.d.comb += [self.i.ready.eq(room), self.empty.eq(~self.o.valid)]
        return head

    def _ring(self, m: Module, advance: Value) -> Value:
        # Block RAM is slow to give its word, so a register follows it.
        deep = self._depth > LUT_RAM_DEPTH and self._width > 0
        bits = (self._depth - 1 - deep).bit_length()
        write_at = Signal(bits)
        read_at = Signal(bits)
        room = Signal(init=1)
        stored = Signal()  # the RAM holds an item
        fetched = Signal()  # its read port does
        fetch = (advance | ~fetched) if deep else advance
        push, pop = self.i.valid & room, stored & fetch

        with m.If(push):
            m.d.sync += write_at.eq(_successor(write_at))
        with m.If(pop):
            m.d.sync += read_at.eq(_successor(read_at))
        m.d.sync += stored.eq(push | (stored & ~(fetch & (_successor(read_at) == write_at))))
        m.d.comb += self.ready_next.eq(room & (_successor(write_at) != read_at))
        m.d.sync += room.eq(pop | self.ready_next | (room & ~self.i.valid))
        with m.If(fetch):
            m.d.sync += fetched.eq(stored)
        m.d.sync += self.o.valid.eq(~advance | (fetched if deep else stored))
        m.d.comb += [self.i.ready.eq(room), self.empty.eq(~(stored | fetched | self.o.valid))]

        head = Signal(self._width, reset_less=True)
        if self._width:
            # A word that is read as it is written is never used, so synthesis need not guard it.
            attrs = {"no_rw_check": "1"} | ({"ram_style": "block"} if deep else {})
            ram: memory.Memory = memory.Memory(
                shape=self._width, depth=1 << bits, init=[], attrs=attrs
            )
            m.submodules.ram = ram
            writer, reader = ram.write_port(), ram.read_port()
            # The free slot is written whatever `i.valid` says, which keeps that late signal away.
            m.d.comb += [writer.addr.eq(write_at), writer.data.eq(self.i.payload)]
            m.d.comb += [writer.en.eq(room), reader.addr.eq(read_at), reader.en.eq(fetch)]
            if not deep:
                return Value.cast(reader.data)
            with m.If(advance):
                m.d.sync += head.eq(reader.data)
        return head
