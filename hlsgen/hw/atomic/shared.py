"""What the local and the global memory have in common: sites in front of updaters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from hlsgen.hw.atomic.alu import Alu
from hlsgen.hw.atomic.arbiter import Arbiter, select
from hlsgen.hw.atomic.site import Site, site_signature
from hlsgen.hw.atomic.updater import Updater
from hlsgen.ir import Type
from hlsgen.schedule.atomics import AtomicSite


class AtomicMemory(wiring.Component):
    """`sites[k]` has a `request` stream and a `response` stream, with one response a request.

    A response says that every later request, of any site, sees the update. Active lanes are served
    in order, one a cycle. Sites take turns, and one whose responses wait holds up no other.
    `request.ready` and all of `response` are registers.
    """

    def __init__(
        self,
        sites: Sequence[AtomicSite],
        element: Type,
        index_bits: int,
        members: Mapping[str, wiring.Member],
    ) -> None:
        self._descriptions = sites
        self._element = element
        self._alu = Alu(element, (site.kind for site in sites))
        self._readers = sum(site.returns for site in sites)
        ports = {
            f"site{k}": Out(site_signature(site, element.bits, index_bits))
            for k, site in enumerate(sites)
        }
        super().__init__({**ports, **members})
        self.sites: list[Any] = [getattr(self, name) for name in ports]

    def _serve_sites(
        self, m: Module, banks: Sequence[Updater], address_bits: int, in_flight: int
    ) -> list[stream.Interface]:
        """Returns the operations for each bank, and sends the banks' results to their sites.

        The caller passes the operations on in order, with the same delay for all banks.
        """
        fields = {"address": address_bits, "command": self._alu.layout}
        layout = data.StructLayout(
            fields | {"reader": range(self._readers + 1), "reads": 1, "writes": 1}
        )
        arbiters = [Arbiter(layout, len(self.sites)) for _ in banks]
        for b, arbiter in enumerate(arbiters):
            m.submodules[f"arbiter_{b}"] = arbiter

        reader = 0
        for k, (description, port) in enumerate(zip(self._descriptions, self.sites, strict=True)):
            m.submodules[f"site_{k}"] = site = Site(
                description,
                port.signature,
                element_bits=self._element.bits,
                bank_bits=exact_log2(len(banks)),
                address_bits=address_bits,
                in_flight=in_flight,
            )
            wiring.connect(m, wiring.flipped(port.request), site.request)
            wiring.connect(m, site.response, wiring.flipped(port.response))

            kind, lane = description.kind, site.lane
            operation: Any = Signal(layout, name=f"operation_{k}")
            command = self._alu.encode(kind, lane.data, lane.expected)
            m.d.comb += [operation.command[name].eq(value) for name, value in command.items()]
            m.d.comb += [
                operation.address.eq(lane.address),
                operation.reads.eq(description.returns or kind not in ("store", "xchg")),
                operation.writes.eq(kind != "load"),
                site.granted.eq(Cat(arbiter.granted[k] for arbiter in arbiters).any()),
            ]
            for b, arbiter in enumerate(arbiters):
                m.d.comb += [arbiter.wanted[k].eq(site.wanted[b]), arbiter.items[k].eq(operation)]

            if description.returns:
                answers = Cat(bank.readers[reader] for bank in banks)
                reader += 1
                m.d.comb += [operation.reader.eq(reader), site.results.valid.eq(answers.any())]
                m.d.comb += site.results.payload.eq(select(answers, [b.found for b in banks]))
        return [arbiter.o for arbiter in arbiters]
