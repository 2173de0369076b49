"""How each on-chip array, and each array under atomics, was built."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from hlsgen.errors import Span
from hlsgen.ir import Array
from hlsgen.schedule.accesses import Accesses
from hlsgen.schedule.sites import Site


@dataclass(frozen=True)
class Store:
    array: Array
    copies: int  # one for each group, or each token, in flight
    atomic: bool  # then all its accesses take turns at one memory
    write_ports: int  # each in a bank of its own
    readers: list[Span]
    writers: list[Span]


def find_stores(sites: Mapping[Array, list[Site]], accesses: Accesses) -> list[Store]:
    return [
        Store(
            array,
            copies=accesses.copies[array].count if array in accesses.copies else 1,
            atomic=array in accesses.atomic,
            write_ports=accesses.banks[array].count,
            readers=[site.source.span for site in own if not site.writes],
            writers=[site.source.span for site in own if site.writes],
        )
        for array, own in sites.items()
        if array in accesses.copies or array in accesses.atomic
    ]
