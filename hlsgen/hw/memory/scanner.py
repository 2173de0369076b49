"""Walks over the parts of a request that need a bus word."""

from __future__ import annotations

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hlsgen.hw.fifo import Fifo
from hlsgen.hw.memory.stages import offer
from hlsgen.hw.signals import pieces, wire

_RADIX = 4  # a choice among four is one LUT deep


class Scanner(wiring.Component):
    """Emits each `wanted` item of a request, lowest first and one a cycle, with its `position`.

    A request that wants nothing emits one output that is not `active`, at position 0. `common`
    goes with every output. The choice is a tree with a stage for each level, so it spends no cycle
    on the items that it skips. `i.ready` is a register, and `o.ready` should be one.
    """

    i: stream.Interface
    o: stream.Interface
    busy: Signal

    def __init__(self, count: int, item_bits: int, common: ShapeLike) -> None:
        self._item_bits = item_bits
        request = {"wanted": count, "items": count * item_bits, "common": common}
        pick = {"active": 1, "first": 1, "last": 1, "position": range(count)}
        pick |= {"item": item_bits, "common": common}
        super().__init__(
            {
                "i": In(stream.Signature(data.StructLayout(request))),
                "o": Out(stream.Signature(data.StructLayout(pick))),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.requests = requests = Fifo(self.i.payload.shape(), 2)
        wiring.connect(m, wiring.flipped(self.i), requests.i)
        request = requests.o.payload

        # For each level, which of its groups want anything. The last level is the items.
        tree = [request.wanted]
        while len(tree[0]) > _RADIX:
            groups = Cat(group.any() for group in pieces(tree[0], _RADIX))
            tree.insert(0, wire(m, groups, "groups"))

        valid, ready = requests.o.valid, requests.o.ready
        items, common = request["items"], Value.cast(request.common)
        position: Value = C(0, 0)
        first: Value = C(1)
        last: Value = C(1)
        valids = [valid]
        while tree:
            below_ready = Signal(name="below_ready") if len(tree) > 1 else self.o.ready
            todo = Signal(len(tree[0]))
            held = Signal()
            starts = Signal()
            later = todo & Cat(0, *(todo[:k].any() for k in range(1, len(todo))))
            final = wire(m, ~later.any(), "final")
            carried = [items, common, position, last, *tree[1:]]
            registers = [Signal(len(value), reset_less=True, name="carried") for value in carried]
            m.d.comb += ready.eq(below_ready & final)
            with m.If(below_ready):
                m.d.sync += todo.eq(Mux(final & valid, tree[0], later))
                m.d.sync += [starts.eq(final & first), held.eq(valid | ~final)]
            with m.If(ready):
                m.d.sync += [new.eq(old) for new, old in zip(registers, carried, strict=True)]

            items, common, position, last, *tree = registers
            digit = wire(m, _lowest(todo), "digit")
            items = _choose(items, digit, self._item_bits * _RADIX ** len(tree))
            tree = [_choose(bits, digit, _RADIX ** (k + 1)) for k, bits in enumerate(tree)]
            position, first, last = Cat(digit, position), starts, last & final
            valid, ready = held, below_ready
            valids.append(valid)

        offer(m, self.o, valid, active=todo.any(), first=first, last=last, position=position)
        m.d.comb += [self.o.payload.item.eq(items), self.o.payload.common.eq(common)]
        m.d.comb += self.busy.eq(Cat(valids).any())
        return m


def _lowest(bits: Value) -> Value:
    """The number of the lowest set bit, or 0."""
    number: Value = C(0, 2)
    for k in reversed(range(len(bits))):
        number = Mux(bits[k], C(k, 2), number)
    return number


def _choose(value: Value, digit: Value, width: int) -> Value:
    return value.word_select(digit, width) if width else value
