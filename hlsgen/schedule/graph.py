"""The token program as a graph: what each operation waits for."""

from __future__ import annotations

import heapq
from collections import defaultdict

from hlsgen.ir import Op, Region, Value
from hlsgen.passes.reach import reachable
from hlsgen.passes.recurrences import inputs_of
from hlsgen.schedule import token_ops as t


def by_second(edges: list[t.Edge]) -> dict[Op, list[t.Edge]]:
    incoming: dict[Op, list[t.Edge]] = defaultdict(list)
    for edge in edges:
        incoming[edge.second].append(edge)
    return incoming


def sort_region(region: Region, incoming: dict[Op, list[t.Edge]]) -> None:
    """Puts every operation after those that it waits for, inner regions too."""
    for op in region.ops:
        for inner in op.regions:
            sort_region(inner, incoming)
    position = {op: k for k, op in enumerate(region.ops)}
    definition = {result: op for op in region.ops for result in op.results}
    followers: dict[Op, list[Op]] = defaultdict(list)
    missing: dict[Op, int] = {}
    for op in region.ops:
        leaders = {definition[value] for value in inputs_of(op) if value in definition}
        leaders.update(edge.first for edge in incoming.get(op, ()))
        missing[op] = len(leaders)
        for leader in leaders:
            followers[leader].append(op)
    ready, ordered = [k for op, k in position.items() if not missing[op]], []
    while ready:
        ordered.append(op := region.ops[heapq.heappop(ready)])
        for follower in followers[op]:
            missing[follower] -= 1
            if not missing[follower]:
                heapq.heappush(ready, position[follower])
    assert len(ordered) == len(region.ops), "the token program has a cycle"
    region.ops = ordered


def prune(body: Region, edges: list[t.Edge]) -> list[t.Edge]:
    """Removes the operations that nothing needs, and gives the edges that remain."""
    needs: dict[object, list[object]] = defaultdict(list)
    effects: list[object] = []
    for op in body.walk():
        for result in op.results:
            needs[result].append(op)
        needs[op] += [*op.args, op.mask]
        if op.code in t.REGIONS:
            yields = op.regions[0].yields
            own = len(yields) - len(op.results)
            needs[op] += yields[:own]
            for result, value in zip(op.results, yields[own:], strict=True):
                needs[result].append(value)
        if op.code is t.TAKE:
            needs[op].append(op.attr)
        elif op.code is t.PUT:
            needs[op.attr].append(op)
        elif _has_effect(op):
            effects.append(op)
    live = reachable(effects, needs)
    _keep(body, live)
    return [edge for edge in edges if edge.first in live and edge.second in live]


def _has_effect(op: Op) -> bool:
    if op.code is t.RESPONSE:
        port = op.attr
        return bool(port.kind != "store" or port.ordered or port.shared)
    # A RAM_ADDRESS always stays, and needs the stage of its RAM_DATA.
    return not op.results or op.code in (*t.REGIONS, t.DEPART, t.RAM_DATA)


def _keep(region: Region, live: set[object]) -> None:
    region.ops = [op for op in region.ops if op in live]
    for op in region.ops:
        for inner in op.regions:
            _keep(inner, live)
            own = len(inner.yields) - len(op.results)
            pairs = zip(op.results, inner.yields[own:], strict=True)
            kept: list[tuple[Value, Value]] = [pair for pair in pairs if pair[0] in live]
            op.results, inner.yields[own:] = [pair[0] for pair in kept], [pair[1] for pair in kept]
