"""Gives an on-chip array a write port for each of the stores that one iteration makes.

The array is cut into banks, each a RAM with a port of its own. Stores that meet in a bank still
take turns, so the choice of banks decides only the speed.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from hlsgen.ir import I32, Array, Const, Op, Program, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import array_of
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.facts import Facts
from hlsgen.passes.linear import Linear
from hlsgen.passes.recurrences import inputs_of
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.banks import read_ram
from hlsgen.schedule.tokens import TokenBuilder, padded_size, power_of_two

_MOST_BANKS, _MOST_FOLDED = 16, 4
_MOST_RAMS = 32  # a load whose bank is known only at run time reads them all
_LEAST_ROWS = {"ecp5": 1, "ice40": 256}  # iCE40 has no RAM smaller than a block, and few of those


@dataclass(frozen=True)
class Banks:
    """The bank of an element is the digit of its index that begins at bit `shift`.

    If `folded`, it is the XOR of all the digits, so that indices which differ in any one digit, as
    in an FFT, never meet.
    """

    count: int = 1
    shift: int = 0
    folded: bool = False

    @property
    def bits(self) -> int:
        return self.count.bit_length() - 1

    def deciding(self, form: Linear, facts: Facts) -> Linear:
        """`form` without the terms that cannot change its bank."""
        if self.folded:
            return form
        period = self.count << self.shift
        terms = form.only(lambda x: bool((form.terms[x] << facts.zeros(x)) % period))
        return Linear(terms.terms, form.offset)

    def locate(self, b: TokenBuilder, form: Linear, size: int) -> tuple[Value, Value]:
        """The bank of an element, and its row there. `size` is a power of two."""
        if self.count == 1:
            return const(I32, 0), b.sum(form)
        index = b.apply(oc.AND, b.sum(form), size - 1)
        if self.folded:
            places = range(0, size.bit_length() - 1, self.bits)
            bank = b.combine(oc.XOR, [b.apply(oc.SHR, index, place) for place in places])
        else:
            bank = b.apply(oc.SHR, b.sum(self.deciding(form, b.facts)), self.shift)
        above = b.apply(oc.SHR, index, self.shift + self.bits)
        return b.apply(oc.AND, bank, self.count - 1), b.in_copy(index, 1 << self.shift, above)


def together(stores: Iterable[Op], facts: Facts) -> list[Op]:
    """Some of `stores`, of which no two exclude each other."""
    chosen: list[Op] = []
    for store in stores:
        if not any(facts.excludes(store.mask, other.mask) for other in chosen[-_MOST_BANKS:]):
            chosen.append(store)
    return chosen


def choose_banks(program: Program, aliasing: Aliasing, family: str) -> dict[Array, Banks]:
    """Stores that data decides on are taken to be rare, and share ports."""
    ops = list(program.body.walk())
    from_data: set[Value] = set()
    for op in ops:
        reads = op.code in (oc.LOAD, oc.ATOMIC) or bool(op.regions)
        if reads or (op.code is not oc.WITHIN and not from_data.isdisjoint(inputs_of(op))):
            from_data.update(op.results)
    loads: dict[Array, list[Linear]] = defaultdict(list)
    for op in ops:
        if op.code is oc.LOAD and op.attr.space in (Space.LOCAL, Space.PRIVATE):
            loads[op.attr].append(_flat(op, aliasing))
    busiest: dict[Array, list[Op]] = defaultdict(list)
    bodies = [region for op in ops for region in op.regions]
    for region in bodies if program.is_task else [program.body, *bodies]:
        stores: dict[Array, list[Op]] = defaultdict(list)
        for op in region.ops:
            if op.code is oc.STORE and op.attr in loads and op.mask not in from_data:
                stores[op.attr].append(op)
        for array, own in stores.items():
            busiest[array] = max(busiest[array], together(own, aliasing.facts), key=len)
    chosen = {}
    for array, own in busiest.items():
        forms = [_flat(op, aliasing) for op in own]
        size = padded_size(array)
        chosen[array] = _best(forms, loads[array], size, _LEAST_ROWS[family], aliasing.facts)
    return chosen


def _flat(access: Op, aliasing: Aliasing) -> Linear:
    flat = Linear()
    for form, extent in zip(aliasing.forms(access), array_of(access).shape or (), strict=True):
        flat = flat * extent + form
    return flat


def _best(
    stores: list[Linear], loads: list[Linear], size: int, least_rows: int, facts: Facts
) -> Banks:
    count = min(power_of_two(len(stores)), _MOST_BANKS, max(size // least_rows, 1))
    gaps = [form - stores[0] for form in stores]
    step = min((gap.offset & -gap.offset for gap in gaps if gap.offset), default=1)
    banks = Banks(count, step.bit_length() - 1)
    if any(gap.terms for gap in gaps) or count * step > size:
        banks = Banks(min(count, _MOST_FOLDED), folded=True)
    while banks.count > 1:
        everywhere = sum(bool(banks.deciding(form, facts).terms) for form in loads)
        if everywhere * banks.count <= _MOST_RAMS:
            break
        banks = replace(banks, count=banks.count // 2)
    return banks


def access_banks(
    b: TokenBuilder, rams: list[t.Ram], bank: Value, row: Value, mask: Value, data: list[Value]
) -> tuple[list[Op], Value]:
    """A load, or a store if there is `data`. Gives its operations, in order, and the value."""
    reached = {bank.raw: rams[bank.raw]} if isinstance(bank, Const) else dict(enumerate(rams))
    if data:
        masks = {ram: b.all(mask, b.apply(oc.EQ, bank, k)) for k, ram in reached.items()}
        ops = [b.emit(t.RAM_WRITE, [row, *data], (), ram, own) for ram, own in masks.items()]
        value = data[0]
    else:
        reads = [read_ram(b, ram, row) for ram in reached.values()]
        ops, value = [op for op, _ in reads], b.choose(bank, [word for _, word in reads])
        if len(reads) > 1:
            # Forwarding may replace the value, so no use of it may be simplified to a bank's word.
            value = b.emit(t.COPY, [value], [value.type]).result
    for first, second in itertools.pairwise(ops):
        b.after(first, second)
    return ops, value
