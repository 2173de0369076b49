"""What the scheduler decided, for the report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from hlsgen.ir import Op, Program
from hlsgen.ir.queries import ACCESSES, array_of
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.lowering import Lowering
from hlsgen.schedule.memories import Store, find_stores


@dataclass(frozen=True)
class Notes:
    """The keys of `loops`, `ports` and `paces`, and the members of `clashing`, are in `program`."""

    program: Program  # with masks for branches, and its arithmetic as the kernel wrote it
    dimensions: list[int]  # those of the range that are counted out, the fastest last
    built: list[Op]  # each REPEAT or RING that `Plan.loops` describes
    loops: dict[Op, Op]  # which of them each loop became
    ports: dict[Op, t.Port]  # of each access to global memory, or to an array under atomics
    paces: dict[Op, int]  # how far the index of a load that keeps a block moves in each lap
    clashing: set[Op]  # the accesses whose lanes may meet in a bank
    stores: list[Store]


def take_notes(prepared: Program, lowering: Lowering) -> Notes:
    """`prepared` is the program before its arithmetic was expanded."""
    by_key = dict(_keyed(prepared.body.walk()))
    source = {op: by_key[key] for key, op in _keyed(lowering.program.body.walk()) if key in by_key}
    clashing = (op for ops in lowering.accesses.clashing.values() for op in ops)
    return Notes(
        program=prepared,
        dimensions=lowering.dispatch.dimensions,
        built=list(lowering.built.values()),
        loops={source[op]: built for op, built in lowering.built.items() if op in source},
        ports={
            source[site.source]: lowering.merged.get(site.issue, site.issue).attr
            for sites in lowering.ordering.sites.values()
            for site in sites
            if site.port and site.source in source
        },
        paces={
            source[op]: lowering.loops.aliasing.pace(loop, op) or 0
            for loop in lowering.built
            for op in loop.regions[0].ops
            if op in lowering.accesses.blocks and op in source
        },
        clashing={source[op] for op in clashing if op in source},
        stores=find_stores(lowering.ordering.sites, lowering.accesses),
    )


def _keyed(ops: Iterable[Op]) -> Iterator[tuple[Hashable, Op]]:
    """Each access and loop, under a key that survives the expansion of arithmetic."""
    seen: Counter[Hashable] = Counter()
    for op in ops:
        if op.regions or op.code in ACCESSES:
            key = op.span, None if op.regions else (op.code, array_of(op))
            seen[key] += 1
            yield (key, seen[key]), op
