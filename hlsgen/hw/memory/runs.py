"""Finds the neighbours in a scattered request that lie in one word."""

from __future__ import annotations

from itertools import pairwise

from amaranth import Cat, Value


def joins_previous(words: list[Value], mask: Value) -> Value:
    """For each element but the first: it and the one before are active, and in one word."""
    return Cat(left == right for left, right in pairwise(words)) & mask[1:] & mask[:-1]
