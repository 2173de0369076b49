"""Local memory at `simd` above 1: element `i` lives in the bank of lane `i % simd`."""

from __future__ import annotations

from hlsgen.ir import BOOL, I32, TRUE, U64, Op, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.integer_arithmetic import population
from hlsgen.passes.linear import Linear
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.tokens import TokenBuilder


def read_ram(b: TokenBuilder, ram: t.Ram, row: Value) -> tuple[Op, Value]:
    address = b.emit(t.RAM_ADDRESS, [row], (), ram)
    data = b.emit(t.RAM_DATA, (), [ram.array.element], address)
    b.after(address, data, stages=1)
    return address, b.vary(data.result, ram.per_lane)


def banked_access(
    b: TokenBuilder,
    ram: t.Ram,
    rows: int,
    copy: Value,
    form: Linear,
    mask: Value,
    data: list[Value],
) -> tuple[Op, Value]:
    """A load, or a store if there is `data`. Gives the operation to order by, and the value."""

    def row_of(index: Value) -> Value:
        return b.in_copy(b.apply(oc.SHR, index, b.simd.bit_length() - 1), rows, copy)

    split = b.split_lanes(form)
    if split and not split[1] and not data:
        address, banks = read_ram(b, ram, row_of(b.sum(form)))
        return address, b.shuffle(banks, b.sum(form))
    if not split or not split[1] % 2:
        return _taking_turns(b, ram, row_of(b.sum(form)), b.sum(form), mask, data)

    # An odd stride gives each lane a bank of its own.
    base, stride = b.sum(split[0]), const(I32, split[1])
    inverse = const(I32, pow(split[1], -1, b.simd))
    client = b.apply(oc.AND, b.multiply(b.apply(oc.SUB, b.lane, base), inverse), b.simd - 1)
    aligned = b.facts.zeros(base) >= b.facts.zeros(const(I32, b.simd))
    row = row_of(
        base if aligned and split[1] == 1 else b.apply(oc.ADD, base, b.multiply(client, stride))
    )
    if not data:
        address, banks = read_ram(b, ram, row)
        return address, b.shuffle(_rotate(b, banks, base), b.multiply(b.lane, stride))
    enable, value = (
        _rotate(b, b.shuffle(x, b.multiply(b.lane, inverse)), b.apply(oc.NEG, base))
        for x in (mask, data[0])
    )
    return b.emit(t.RAM_WRITE, [row, value], (), ram, enable), data[0]


def _rotate(b: TokenBuilder, value: Value, amount: Value) -> Value:
    """Gives each lane the value from `amount` lanes higher."""
    for level in range(b.facts.zeros(amount), b.simd.bit_length() - 1):
        turned = b.shuffle(value, b.apply(oc.ADD, b.lane, 1 << level))
        value = b.select(
            b.cast(b.apply(oc.AND, b.apply(oc.SHR, amount, level), 1), BOOL), turned, value
        )
    return value


def _taking_turns(
    b: TokenBuilder, ram: t.Ram, row: Value, index: Value, mask: Value, data: list[Value]
) -> tuple[Op, Value]:
    """Lanes may clash, so each bank serves its lanes one after another."""
    bank = b.apply(oc.AND, index, b.simd - 1)
    clients: Value = const(U64, 0)
    for lane in range(b.simd):
        wants = b.all(b.pick(mask, lane), b.apply(oc.EQ, b.pick(bank, lane), b.lane))
        clients = b.apply(oc.OR, clients, b.apply(oc.SHL, b.cast(wants, U64), lane))
    turns = b.cast(b.across_lanes(oc.MAX, population(b, clients)), I32)
    with b.repeat(TRUE, const(I32, 0), turns, const(I32, 1)) as frame:
        left = b.take(t.State("clients", U64, varying=True))
        b.facts.assume(left, b.facts.bounds(clients))
        waiting = b.select(frame.first, clients, left)
        rest = b.apply(oc.AND, waiting, b.apply(oc.SUB, waiting, 1))
        b.put(left, rest)
        client = _position(b, b.apply(oc.XOR, waiting, rest))
        if data:
            operands = [b.shuffle(row, client), b.shuffle(data[0], client)]
            b.emit(t.RAM_WRITE, operands, (), ram, b.cast(waiting, BOOL))
            return frame.op, data[0]
        _, banks = read_ram(b, ram, b.shuffle(row, client))
        held = b.take(t.State(ram.array.name, ram.array.element, varying=True))
        served = b.apply(oc.EQ, b.shuffle(client, bank), b.lane)
        b.put(held, value := b.select(served, b.shuffle(banks, bank), held))
        return frame.op, b.export(value)


def _position(b: TokenBuilder, one_hot: Value) -> Value:
    position: Value = const(I32, 0)
    for level in range(b.simd.bit_length() - 1):
        pattern = sum(1 << lane for lane in range(b.simd) if lane >> level & 1)
        bit = b.cast(b.cast(b.apply(oc.AND, one_hot, pattern), BOOL), I32)
        position = b.apply(oc.OR, position, b.apply(oc.SHL, bit, level))
    return position
