"""Keeps expressions shallow: Amaranth walks them recursively, and once for each use."""

from __future__ import annotations

from amaranth import Module, Signal, Value

_MOST_LINKS = 16


def shallow(m: Module, chain: Value, links: int) -> Value:
    """A value that grows by one operation at a time, and has had `links` of them so far."""
    if links % _MOST_LINKS:
        return chain
    so_far = Signal(chain.shape())
    m.d.comb += so_far.eq(chain)
    return so_far
