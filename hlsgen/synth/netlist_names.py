"""Gives each net of a mapped design one name that a reader of a timing path will know."""

from __future__ import annotations

import collections
import re
from typing import Any

_MADE_UP = re.compile(r"\$|(^|\.)_\d+_$")


def name_nets(module: dict[str, Any]) -> None:
    """A net keeps its best name in the source, or is named for the nearest signal that it feeds."""
    names = _source_names(module)
    feeders = _feeders(module)
    pending = collections.deque(names.items())
    while pending:
        bit, name = pending.popleft()
        for feeder in feeders.get(bit, ()):
            if feeder not in names:
                names[feeder] = f"(towards {name})${feeder}"
                pending.append((feeder, name))
    module["netnames"] = {name: {"hide_name": 0, "bits": [bit]} for bit, name in names.items()}


def readable(net: str) -> str:
    """`net` without the suffixes that keep names apart."""
    return net.partition("$")[0] or "(a carry chain)"


def _source_names(module: dict[str, Any]) -> dict[int, str]:
    def obscurity(name: str) -> tuple[bool, bool, int]:
        return name not in module["ports"], "__" in name or "port_" in name, len(name)

    names: dict[int, str] = {}
    for name in sorted(module["netnames"], key=obscurity):
        if not _MADE_UP.search(name):
            bits = module["netnames"][name]["bits"]
            for index, bit in enumerate(bits):
                if isinstance(bit, int):
                    names.setdefault(bit, f"{name}[{index}]" if len(bits) > 1 else name)
    return names


def _feeders(module: dict[str, Any]) -> dict[int, list[int]]:
    """For each net, the inputs of the cell that drives it."""
    feeders: dict[int, list[int]] = {}
    for cell in module["cells"].values():
        pins: dict[str, list[int]] = collections.defaultdict(list)
        for pin, bits in cell["connections"].items():
            pins[cell["port_directions"][pin]] += [bit for bit in bits if isinstance(bit, int)]
        feeders |= dict.fromkeys(pins["output"], pins["input"])
    return feeders
