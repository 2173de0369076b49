"""Smooth functions in fixed point: a polynomial for each of at most 64 segments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen.arith import reals
from hlsgen.arith.bits import low, shifted, signed
from hlsgen.arith.formats import Format
from hlsgen.lang.functions import unroll
from hlsgen.lang.types import i64

_MULTIPLIER_BITS = 18
_NARROW = 16  # up to this precision, half the segments and a degree less will do
_NEAR_ZERO = Decimal("1e-25")  # stands for 0, where a quotient has only a limit


@dataclass(frozen=True, eq=False)
class Table:
    index_bits: int
    offset_bits: int  # of the place inside a segment
    point: int  # the fraction bits of a result
    columns: tuple[NDArray[Any], ...]  # coefficients, from the highest power
    widths: tuple[int, ...]  # how much of the offset each column is worth multiplying by

    @property
    def position_bits(self) -> int:
        return self.index_bits + self.offset_bits


def evaluate(table: Table, x: i64, bits: int) -> i64:
    """The function, which is below 2, at the fraction in the low `bits` bits of `x`."""
    position = low(shifted(x, table.position_bits - bits), table.position_bits)
    index = position >> table.offset_bits
    offset = signed(position ^ 1 << table.offset_bits - 1, table.offset_bits)  # from the middle
    total = table.columns[0][index]
    for k in unroll(range(len(table.widths))):
        width = table.widths[k]
        total = table.columns[k + 1][index] + (
            total * (offset >> table.offset_bits - width) >> width
        )
    return low(total, table.point + 1)


@dataclass(frozen=True)
class Curve:
    """A function on [0, 1). Its table is exact where each segment starts."""

    function: Callable[[Decimal], Decimal]
    index_bits: int
    degree: int
    guard_bits: int = 3  # beyond the format's precision
    offset_bits: int = _MULTIPLIER_BITS

    def __call__(self, fmt: Format) -> Table:
        narrow, point = fmt.precision <= _NARROW, fmt.precision + self.guard_bits
        index_bits, degree = self.index_bits - narrow, self.degree - narrow
        offset_bits = min(self.offset_bits, point - index_bits)
        with localcontext(reals.CONTEXT):
            rows = [self._fit(k, 1 << index_bits, degree, point) for k in range(1 << index_bits)]
        *columns, starts = np.array(rows, np.int64).T
        widths = [min(int(abs(column).max()).bit_length() + 1, offset_bits) for column in columns]
        at_start = 0
        for column in columns:
            at_start = -(at_start + column) >> 1
        return Table(index_bits, offset_bits, point, (*columns, starts - at_start), tuple(widths))

    def _fit(self, segment: int, segments: int, degree: int, point: int) -> list[int]:
        """The coefficients about the middle, but last the value at the start."""
        # Chebyshev's nodes, stretched until the first is the start.
        cosines = [
            reals.sin(reals.HALF_PI * (degree - 2 * k) / (degree + 1)) for k in range(degree + 1)
        ]
        nodes = [(cosines[0] - c) / (cosines[0] + 1) for c in cosines]
        values = [
            self.function((segment + t) / segments + _NEAR_ZERO) * (1 << point) for t in nodes
        ]
        differences = []
        for order in range(1, degree + 2):
            differences.append(values[0])
            pairs = zip(values, values[1:], nodes, nodes[order:], strict=False)
            values = [(right - left) / (end - start) for left, right, start, end in pairs]
        powers: list[Decimal] = []
        for node, difference in zip(nodes[::-1], differences[::-1], strict=True):
            root = node - Decimal("0.5")
            powers = [
                a - root * b
                for a, b in zip([*powers, difference], [Decimal(0), *powers], strict=True)
            ]
        # Each power of the offset halves a coefficient's weight, so it needs a bit less.
        steps = [1 << power for power in range(degree, 0, -1)]
        return [
            *(round(c / step) * step for c, step in zip(powers, steps, strict=False)),
            round(differences[0]),
        ]


def upper_product(a: i64, a_bits: int, b: i64, b_bits: int, bits: int) -> i64:
    """The top `bits` bits, at most 3 too small. The two low parts are never multiplied."""
    limb = _MULTIPLIER_BITS if bits > 30 else 16  # the latter suits every chip
    i, j, dropped = max(a_bits - limb, 0), max(b_bits - limb, 0), a_bits + b_bits - bits
    across = shifted((a >> i) * low(b, j), i - dropped) + shifted(low(a, i) * (b >> j), j - dropped)
    return low(shifted((a >> i) * (b >> j), i + j - dropped) + across, bits)
