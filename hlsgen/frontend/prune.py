"""Removes the flags, carried variables and carriers that nothing reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from hlsgen.ir import Op, Region, Value, opcodes

T = TypeVar("T")


def prune(body: Region) -> None:
    needs: dict[Value | Op, list[Value | Op]] = {}
    pending: list[Value | Op] = list(body.yields)
    _trace(body, None, needs, pending)
    live: set[Value | Op] = set()
    while pending:
        item = pending.pop()
        if item not in live:
            live.add(item)
            pending += needs.get(item, ())
    _sweep(body, live)


def _trace(
    region: Region,
    owner: Op | None,
    needs: dict[Value | Op, list[Value | Op]],
    effects: list[Value | Op],
) -> None:
    for op in region.ops:
        is_loop = op.code is opcodes.FOR or op.code is opcodes.WHILE
        fixed = len(op.args) - len(op.results) if is_loop else len(op.args)
        needs[op] = [*op.args[:fixed], *([owner] if owner else [])]
        if not op.code.pure and op.code is not opcodes.IF:
            effects.append(op)
        if is_loop:
            (body,) = op.regions
            needs[op].append(body.yields[0])
            args = body.args[len(body.args) - len(op.results) :]
            for arg, result, *sources in zip(
                args, op.results, op.args[fixed:], body.yields[1:], strict=True
            ):
                needs[arg], needs[result] = [result], list(sources)
        else:
            for index, result in enumerate(op.results):
                needs[result] = [op, *(inner.yields[index] for inner in op.regions)]
        for inner in op.regions:
            _trace(inner, op, needs, effects)


def _sweep(region: Region, live: set[Value | Op]) -> None:
    region.ops = [op for op in region.ops if op in live]
    for op in region.ops:
        if op.regions:
            kept = [result in live for result in op.results]
            op.results = _keep_last(op.results, kept)
            if op.code is not opcodes.IF:
                op.args = _keep_last(op.args, kept)
                op.regions[0].args = _keep_last(op.regions[0].args, kept)
            for inner in op.regions:
                inner.yields = _keep_last(inner.yields, kept)
                _sweep(inner, live)


def _keep_last(items: Sequence[T], kept: Sequence[bool]) -> list[T]:
    """`items`, with the last `len(kept)` of them filtered."""
    flags = [True] * (len(items) - len(kept)) + list(kept)
    return [item for item, keep in zip(items, flags, strict=True) if keep]
