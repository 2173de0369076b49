"""Gives each node a position on a line, by linear programming.

In order of importance: recurrences are short, the line is short, and few bits are carried along it.
Every constraint bounds a difference of two positions, so the optimum is whole numbers.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import highspy
import numpy as np

START, END = "start", "end"
_START, _END = 0, 1  # their columns

Gap = tuple[int, int, int]  # two columns, and how far the second is after the first, at least
Row = tuple[Sequence[int], Sequence[int], int]  # columns times factors, and their least sum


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
        gaps = [(column[a], column[b], d) for (a, b), d in self.gaps.items() if a is not b]
        # Only forward gaps count: nodes that are tied together do not hold each other before END.
        led = {a for a, b, gap in gaps if gap >= 0 and a < b}
        gaps += [(k, _END, 0) for k in range(2, len(column)) if k not in led]
        gaps.append((_START, _END, self.fixed_length or 0))
        count = len(column)
        for source, users, bits in self.values:
            if len(users) == 1 or END in users:
                death = column[END if END in users else users[0]]
            else:
                death, count = count, count + 1
                gaps += [(column[user], death, 0) for user in users]
            costs[death] += bits
            costs[column[source]] -= bits
        stage_cost = 1 + sum(bits for _, _, bits in self.values)
        costs[_END] += stage_cost
        excesses: list[Row] = []
        for first, last, free, importance in self.recurrences:
            # The cost grows faster than the length, so coupled recurrences share it evenly.
            for extra in (0, 1, 3):
                excesses.append(((count, column[last], column[first]), (1, -1, 1), -free - extra))
                costs[count], count = 16 * importance * stage_cost, count + 1
        solution = _within_windows(count, costs, gaps, excesses, self.fixed_length is not None)
        return {node: round(solution[k]) for node, k in column.items()}


def _within_windows(
    count: int, costs: dict[int, float], gaps: list[Gap], excesses: list[Row], fixed: bool
) -> Sequence[float]:
    """A length leaves each column a few positions, which keeps a long line quick to solve.

    Only a recurrence can be worth more than the least length. An optimum that leaves some of the
    length unused is the best of all, as the problem is convex.
    """
    earliest = _longest_paths(count, gaps)
    last = count - 1
    reverse = _longest_paths(count, [(last - b, last - a, gap) for a, b, gap in gaps])
    spare = 2 if excesses and not fixed else 0
    while True:
        length = earliest[_END] + spare
        latest = [0, *(length - after for after in reversed(reverse[:last]))]
        rows: list[Row] = [
            ((b, a), (1, -1), gap) for a, b, gap in gaps if earliest[b] - latest[a] < gap
        ]
        solution = _minimize(costs, rows + excesses, earliest, latest)
        if not spare or round(solution[_END]) < length:
            return solution
        spare *= 8


def _longest_paths(count: int, gaps: Iterable[Gap]) -> list[int]:
    """The least position of each column. Most gaps lead to a higher column."""
    following: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    most = 0
    for first, second, gap in gaps:
        following[first].append((second, gap))
        most += max(gap, 0)
    position, pending, waiting = [0] * count, list(range(count)), [True] * count
    while pending:
        first = heapq.heappop(pending)
        waiting[first] = False
        assert position[first] <= most, "the gaps contradict each other"
        for second, gap in following[first]:
            if position[second] < position[first] + gap:
                position[second] = position[first] + gap
                if not waiting[second]:
                    waiting[second] = True
                    heapq.heappush(pending, second)
    return position


def _minimize(
    costs: dict[int, float], rows: list[Row], lower: list[int], upper: list[int]
) -> Sequence[float]:
    if not rows:
        return [high if costs.get(k, 0) < 0 else lower[k] for k, high in enumerate(upper)]
    columns, factors, bounds = zip(*rows, strict=True)
    lp, count = highspy.HighsLp(), len(lower)
    lp.num_col_, lp.num_row_ = count, len(bounds)
    # A slight pull to the start makes the optimum unique, so every machine finds the same one.
    lp.col_cost_ = np.array([costs.get(k, 0) + 0.25 / count for k in range(count)]) * count
    lp.col_lower_, lp.col_upper_ = np.array(lower, float), np.array(upper, float)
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
