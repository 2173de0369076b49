"""Lowers each load, store and atomic to the memory that serves it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from hlsgen.ir import BOOL, TRUE, Array, Const, Op, Program, Space, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, count_barriers, has_barrier, indices_of
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.linear import Linear
from hlsgen.passes.mask_branches import in_bounds
from hlsgen.passes.split_arrays import is_own
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.access import TOKENS_IN_FLIGHT
from hlsgen.schedule.banks import banked_access, read_ram
from hlsgen.schedule.blocks import Block
from hlsgen.schedule.directions import WIDEST_STRIDE
from hlsgen.schedule.dispatch import Dispatch
from hlsgen.schedule.sites import Site
from hlsgen.schedule.store_banks import Banks, access_banks, choose_banks
from hlsgen.schedule.tokens import TokenBuilder, padded_size, power_of_two

ATOMIC_BANKS = 4
_ROM_IN_LOGIC = 64  # entries
_ROM_IN_RECURRENCE = 256  # block RAM would double the interval
_BLOCK_RAM_ROWS = {"ecp5": 512, "ice40": 256}
_COPY_BITS = {"ecp5": 1 << 17, "ice40": 1 << 14}  # what spare copies of one array may take up


@dataclass(frozen=True)
class Copies:
    """An on-chip array has a copy for each group, or each token, in flight."""

    count: int
    rows: int  # of each copy, in each bank
    current: Value


class Accesses:
    def __init__(
        self, b: TokenBuilder, program: Program, dispatch: Dispatch, aliasing: Aliasing
    ) -> None:
        self._b, self._program, self._dispatch = b, program, dispatch
        self._ops = list(program.body.walk())
        self.atomic = {array_of(op) for op in self._ops if op.code is oc.ATOMIC}
        self.copies: dict[Array, Copies] = {}
        self.clashing: dict[Array, list[Op]] = {}  # the accesses whose lanes may meet in a bank
        self.blocks: dict[Op, Block] = {}
        self.banks: dict[Array, Banks] = defaultdict(Banks)
        if b.simd == 1:  # lanes have banks of another kind
            chosen = choose_banks(program, aliasing, b.options.family)
            self.banks.update((x, banks) for x, banks in chosen.items() if x not in self.atomic)
        self._rams: dict[tuple[Array, bool, int], t.Ram] = {}

    def begin_kernel(self) -> None:
        b = self._b
        turns: dict[tuple[bool, int], Value] = {}
        for op in self._ops:
            array = array_of(op) if op.code in ACCESSES else None
            if array and array.space in (Space.LOCAL, Space.PRIVATE) and array not in self.copies:
                shared = not is_own(array, self._program)
                rows = padded_size(array)
                rows = max(rows // b.simd, 1) if shared and array not in self.atomic else rows
                count = 1 if self._program.is_task else self._copy_count(array, rows, shared)
                if (shared, count) not in turns:
                    counted = self._dispatch.group_last if shared else TRUE
                    turns[shared, count] = b.tally(f"{array.name}_copy", counted)
                turn = turns[shared, count]
                self.copies[array] = Copies(count, rows, b.apply(oc.AND, turn, count - 1))

    def _copy_count(self, array: Array, rows: int, shared: bool) -> int:
        options, group = self._b.options, self._dispatch.group_tokens
        affordable = (
            power_of_two(_COPY_BITS[options.family] // (rows * array.element.bits) + 1) // 2
        )
        if not shared:
            least = power_of_two(2 * group) if has_barrier(self._program) else 2
            return max(min(affordable // 4, TOKENS_IN_FLIGHT), least)
        # A group lives for its own length at each barrier and once more, plus the pipeline's.
        body = self._program.body
        barriers = count_barriers(body)
        in_loop = any(count_barriers(region) for op in body.ops for region in op.regions)
        usual = group if options.local_size else min(group, 64 // options.simd)
        needed = power_of_two(barriers + 1 + -(-(96 if in_loop else 16) // usual))
        free = min(_BLOCK_RAM_ROWS[options.family] // rows, 32)
        return max(min(needed, affordable), free, 2)

    def lower(self, op: Op, args: list[Value], own_mask: Value, active: Value) -> Site | Value:
        """Gives only the value for a ROM, which needs no ordering."""
        b, array = self._b, array_of(op)
        indices, data = args[: len(indices_of(op))], args[len(indices_of(op)) :]
        form, mask = self._flatten(array, indices), b.all(own_mask, active)
        index = b.sum(form)
        if array.space is Space.CONSTANT:
            return self._read_rom(array, index, op)
        eager = b.all(own_mask, b.frames[-1].started) if b.frames and b.frames[-1].source else mask
        if op in self.blocks:
            *ops, value = self.blocks[op].load(index, mask)
        elif array.space is Space.GLOBAL or array in self.atomic:
            if op.code is oc.LOAD and eager is not mask and not b.options.bounds_check:
                eager = b.all(eager, in_bounds(b, array, indices))  # its index may be anything
            ops = [*self._request(op, form, eager if op.code is oc.LOAD else mask, data)]
            value = ops[-1].result if op.results else data[0]
        else:
            ops, value = self._on_chip(op, form, mask, data)
        return Site(op, tuple(b.frames), ops, index, mask, eager, value)

    def _on_chip(
        self, op: Op, form: Linear, mask: Value, data: list[Value]
    ) -> tuple[list[Op], Value]:
        b, array = self._b, array_of(op)
        copies, banks = self.copies[array], self.banks[array]
        rows = copies.rows // banks.count
        rams = [self._ram(array, copies.count * rows, b.simd > 1, k) for k in range(banks.count)]
        if b.simd > 1 and not is_own(array, self._program):
            issue, value = banked_access(b, rams[0], rows, copies.current, form, mask, data)
            if issue.code is t.REPEAT:
                self.clashing.setdefault(array, []).append(op)
            return [issue], value
        bank, row = banks.locate(b, form, copies.rows)
        return access_banks(b, rams, bank, b.in_copy(row, rows, copies.current), mask, data)

    def _flatten(self, array: Array, indices: list[Value]) -> Linear:
        b, form = self._b, Linear()
        for dimension, index in enumerate(indices):
            if dimension:
                form = self._scale(form, b.extent(array, dimension))
            form += b.linear(index)
        return form

    def _scale(self, form: Linear, extent: Value) -> Linear:
        b = self._b
        if isinstance(extent, Const):
            return form * extent.raw
        # Rows above and below one another share a multiplier.
        base, stride = b.split_lanes(form) or (form, 0)
        product = b.linear(b.multiply(b.sum(Linear(base.terms)), extent))
        if stride:
            # Each lane's own multiple of the extent is fixed for the launch, and only adders.
            bits = (
                b.cast(b.apply(oc.AND, b.lane, 1 << k), BOOL)
                for k in range(b.simd.bit_length() - 1)
            )
            parts = [b.select(bit, b.apply(oc.SHL, extent, k), 0) for k, bit in enumerate(bits)]
            product += b.linear(b.combine(oc.ADD, parts)) * stride
        return product + Linear({extent: 1}) * form.offset

    def _ram(self, array: Array, depth: int, per_lane: bool, bank: int = 0) -> t.Ram:
        ram = t.Ram(array, max(depth, 2), per_lane, banked=self.banks[array].count > 1)
        return self._rams.setdefault((array, per_lane, bank), ram)

    def _read_rom(self, array: Array, index: Value, op: Op) -> Value:
        b, depth = self._b, padded_size(array)
        index = b.apply(oc.AND, index, depth - 1)
        if depth <= (_ROM_IN_RECURRENCE if op in b.in_recurrence else _ROM_IN_LOGIC):
            value = b.share(t.LOOKUP, [index], array.element, array)
        else:
            _, value = read_ram(b, self._ram(array, depth, index in b.varying), index)
        b.facts.assume_element(value, array)
        return value

    def _request(self, op: Op, form: Linear, mask: Value, data: list[Value]) -> tuple[Op, Op]:
        b, array = self._b, array_of(op)
        kind = op.attr[1] if op.code is oc.ATOMIC else op.code.name
        port = t.Port(array, kind, op.span, b.simd, shared=array in self.atomic)
        split = b.split_lanes(form)
        if split and not split[1] and kind == "load":
            port.lanes, mask = 1, b.any_lane(mask)
        if split and not port.shared and (port.lanes == 1 or 0 < abs(split[1]) <= WIDEST_STRIDE):
            base, port.stride = split
            port.offsets = [max(-port.stride * (port.lanes - 1), 0)]
            form = base + Linear({}, -port.offsets[0])
            port.step = self._step(form)
        index = b.sum(form)
        port.alignment = 1 << min(b.facts.zeros(index), 6)
        if array in self.copies:
            port.copies = self.copies[array].count
            port.size = port.copies * self.copies[array].rows
            index = self._in_atomic_bank(index, self.copies[array])
        return b.request(port, [index, mask, *data], len(op.results))

    def _in_atomic_bank(self, index: Value, copies: Copies) -> Value:
        """Successive copies go to different banks, which the top bits choose."""
        b, banks = self._b, min(copies.count, ATOMIC_BANKS)
        within = b.apply(oc.SHR, copies.current, banks.bit_length() - 1)
        place = b.in_copy(within, copies.count // banks, b.apply(oc.AND, copies.current, banks - 1))
        return b.in_copy(index, copies.rows, place)

    def _step(self, form: Linear) -> int | None:
        frame = self._b.frames[-1] if self._b.frames else None
        if not frame or not isinstance(frame.step, Const):
            return None
        moving = form.only(lambda value: self._b.depth(value) == len(self._b.frames)).terms
        if moving.keys() - {frame.counter}:
            return None
        return sum(moving.values()) * frame.step.raw
