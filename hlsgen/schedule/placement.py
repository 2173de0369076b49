"""Gives each node a position on a line, by linear programming.

In order of importance: recurrences are short, the line is short, and few bits are carried along it.
Every constraint bounds a difference of two positions, so the optimum is whole numbers.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import highspy
import numpy as np

START, END = "start", "end"


@dataclass
class Problem:
    """`nodes` lie from START to END."""

    nodes: Sequence[Hashable]
    # The second is at least so far after the first. The distance may be negative.
    gaps: dict[tuple[Hashable, Hashable], int] = field(default_factory=dict)
    # A value: where it is made, where it is used, and its bits.
    values: list[tuple[Hashable, list[Hashable], int]] = field(default_factory=list)
    # The start and end of a recurrence, the length that costs nothing, and its importance.
    recurrences: list[tuple[Hashable, Hashable, int, int]] = field(default_factory=list)
    fixed_length: int | None = None

    def require(self, first: Hashable, second: Hashable, distance: int = 0) -> None:
        self.gaps[first, second] = max(distance, self.gaps.get((first, second), distance))

    def solve(self) -> dict[Hashable, int]:
        """The positions, with END's."""
        if not self.fixed_length and all(distance <= 0 for distance in self.gaps.values()):
            return dict.fromkeys([*self.nodes, START, END], 0)
        column = {node: k for k, node in enumerate([START, END, *self.nodes])}
        costs: dict[int, float] = defaultdict(float)
        # Each row: (columns, factors) >= bound.
        rows = [
            ((column[b], column[a]), (1, -1), d) for (a, b), d in self.gaps.items() if a is not b
        ]
        # Only forward gaps count: nodes that are tied together do not hold each other before END.
        led = {a for (a, b), gap in self.gaps.items() if gap >= 0 and column[a] < column[b]}
        rows += [((1, column[node]), (1, -1), 0) for node in self.nodes if node not in led]
        count = len(column)
        for source, users, bits in self.values:
            if len(users) == 1 or END in users:
                death = column[END if END in users else users[0]]
            else:
                death, count = count, count + 1
                rows += [((death, column[user]), (1, -1), 0) for user in users]
            costs[death] += bits
            costs[column[source]] -= bits
        stage_cost = 1 + sum(bits for _, _, bits in self.values)
        costs[column[END]] += stage_cost
        triples = []
        for first, last, free, importance in self.recurrences:
            # The cost grows faster than the length, so coupled recurrences share it evenly.
            for extra in (0, 1, 3):
                triples.append(((count, column[last], column[first]), (1, -1, 1), -free - extra))
                costs[count], count = 16 * importance * stage_cost, count + 1
        solution = _minimize(count, costs, [*rows, *triples], self.fixed_length)
        return {node: round(solution[k]) for node, k in column.items()}


def _minimize(
    count: int,
    costs: dict[int, float],
    rows: Iterable[tuple[Sequence[int], Sequence[int], int]],
    length: int | None,
) -> Sequence[float]:
    columns, factors, bounds = zip(*rows, strict=True)
    lower, upper = np.zeros(count), np.full(count, highspy.kHighsInf)
    upper[0] = 0
    if length is not None:
        lower[1] = upper[1] = length
    lp = highspy.HighsLp()
    lp.num_col_, lp.num_row_ = count, len(bounds)
    # A slight pull to the start makes the optimum unique, so every machine finds the same one.
    lp.col_cost_ = np.array([costs.get(k, 0) + 0.25 / count for k in range(count)]) * count
    lp.col_lower_, lp.col_upper_ = lower, upper
    lp.row_lower_, lp.row_upper_ = np.array(bounds, float), np.full(len(bounds), highspy.kHighsInf)
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_ = np.cumsum([0, *map(len, columns)]).tolist()
    lp.a_matrix_.index_ = [k for row in columns for k in row]
    lp.a_matrix_.value_ = [float(k) for row in factors for k in row]
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    for option, setting in (("output_flag", False), ("solver", "simplex"), ("threads", 1)):
        solver.setOptionValue(option, setting)
    solver.passModel(lp)
    solver.run()
    assert solver.getModelStatus() == highspy.HighsModelStatus.kOptimal, solver.getModelStatus()
    return list(solver.getSolution().col_value)
