"""A unit for every port of every pipeline, and the bus that they share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth import Value as Wire
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from hlsgen.hw.atomic import GlobalAtomics, LocalAtomics
from hlsgen.hw.axi import axi_signature
from hlsgen.hw.memory import MemoryPort
from hlsgen.hw.memory.bursts import BASE_ALIGNMENT
from hlsgen.hw.requests import Endpoint
from hlsgen.ir import Array, Op
from hlsgen.names import ascii_name, claim
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.access import Access
from hlsgen.schedule.accesses import ATOMIC_BANKS
from hlsgen.schedule.atomics import CACHE_LINES, AtomicSite, cache_accesses
from hlsgen.schedule.plan import Plan, Stage
from hlsgen.schedule.watching import Counter, Event

_ALIGNMENT_BITS = exact_log2(BASE_ALIGNMENT)


class MemorySystem(wiring.Component):
    """`endpoints[k]` has the streams of each port of `lines[k]`.

    `flush` says that no more requests will come, and `flushed` that memory has every store then.
    The rest is as in `MemoryPort`.
    """

    m_axi: Any
    abort: Signal
    flush: Signal
    flushed: Signal
    quiet: Signal
    error: Signal

    def __init__(self, plan: Plan, lines: list[list[Stage]], settings: Mapping[str, Wire]) -> None:
        interface = plan.interface
        super().__init__(
            {"m_axi": Out(axi_signature(interface.bus_width, interface.id_width))}
            | dict.fromkeys(("abort", "flush"), In(1))
            | dict.fromkeys(("flushed", "quiet", "error"), Out(1))
        )
        self._plan, self._settings, self._m = plan, settings, Module()
        self._names: set[str] = set()
        self.endpoints: list[dict[t.Port, Endpoint]] = [{} for _ in lines]
        plain: list[tuple[int, t.Port]] = []
        atomic: dict[Hashable, list[tuple[int, Op]]] = defaultdict(list)
        for line, stages in enumerate(lines):
            for op in (op for stage in stages for op in stage.ops):
                if op.code is t.REQUEST and not op.attr.shared:
                    plain.append((line, op.attr))
                elif op.code is t.RESPONSE and op.attr.shared:
                    # Each compute unit has its own local array, and all share a global one.
                    atomic[op.attr.array, line if op.attr.size else None].append((line, op))
        memories = [self._atomic_memory(sites) for sites in atomic.values()]
        self._caches = [(array, it) for array, it in memories if isinstance(it, GlobalAtomics)]

        accesses = [(port.array, self._access(port)) for _, port in plain]
        for array, _ in self._caches:
            for access in cache_accesses(self._name(array), array.element):
                accesses.append((array, replace(access, name=claim(access.name, self._names))))
        self._port = MemoryPort(
            [access for _, access in accesses],
            interface.bus_width,
            interface.id_width,
            plan.address_bits,
        )
        for (array, _), unit in zip(accesses, self._port.units, strict=True):
            base = settings[f"arg_{array.name}"]
            self._m.d.comb += unit.base.eq(base[_ALIGNMENT_BITS:].shift_left(_ALIGNMENT_BITS))
        units: list[Any] = self._port.units
        self._units: dict[t.Port | Array, list[Any]] = defaultdict(list)
        for (line, port), unit in zip(plain, units, strict=False):
            self._units[port].append(unit)
            answer = (
                unit.response if port.kind == "load" else unit.confirmed if port.ordered else None
            )
            self.endpoints[line][port] = Endpoint(unit.request, answer)
        for k, (array, cache) in enumerate(self._caches):
            load, store = self._units[array] = units[len(plain) + 2 * k : len(plain) + 2 * k + 2]
            wiring.connect(self._m, cache.load.request, load.request)
            wiring.connect(self._m, cache.load.response, load.response)
            wiring.connect(self._m, cache.store.request, store.request)
            wiring.connect(self._m, cache.store.confirmed, store.confirmed)

    def event(self, counter: Counter) -> Wire:
        """What the bus adds to one of the profiler's counters in this cycle."""
        bus = self.m_axi
        if counter.event is Event.READING:
            event = bus.rvalid | (bus.arvalid & ~bus.arready)
        elif counter.event is Event.WRITING:
            event = bus.wvalid | (bus.awvalid & ~bus.awready)
        else:
            port = counter.gates[0].attr
            units = self._units[port.array if port.shared else port]
            event = Cat(unit.beats.valid & unit.beats.ready for unit in units)
        return Wire.cast(event)

    def _name(self, array: Array) -> str:
        return claim(ascii_name(array.name), self._names)

    def _access(self, port: t.Port) -> Access:
        return Access(
            name=self._name(port.array),
            is_store=port.kind == "store",
            element_bytes=port.element_bytes,
            count=port.count,
            contiguous=port.stride is not None,
            alignment=port.alignment if port.stride is not None else 1,
            step=port.step,
            ordered=port.ordered,
        )

    def _atomic_memory(self, users: list[tuple[int, Op]]) -> tuple[Array, Any]:
        plan, port = self._plan, users[0][1].attr
        sites = [
            AtomicSite(op.attr.kind, op.attr.lanes, any(plan.widths[x].stored for x in op.results))
            for _, op in users
        ]
        memory: Any
        if port.size:
            memory = LocalAtomics(
                sites, port.array.element, port.size, min(port.copies, ATOMIC_BANKS)
            )
        else:
            memory = GlobalAtomics(sites, port.array.element, CACHE_LINES[plan.options.family])
        self._m.submodules[f"atomic_{self._name(port.array)}"] = memory
        for (line, op), site in zip(users, memory.sites, strict=True):
            self.endpoints[line][op.attr] = Endpoint(site.request, site.response)
        return port.array, memory

    def elaborate(self, platform: object) -> Module:
        m, port = self._m, self._port
        m.submodules.port = port
        wiring.connect(m, port.m_axi, wiring.flipped(self.m_axi))
        m.d.comb += [
            port.abort.eq(self.abort),
            self.quiet.eq(port.quiet),
            self.error.eq(port.error),
        ]
        m.d.comb += [cache.flush.eq(self.flush) for _, cache in self._caches]
        emptied = Signal()
        m.d.sync += emptied.eq(Cat(self.flush, *(cache.flushed for _, cache in self._caches)).all())
        m.d.comb += self.flushed.eq(emptied & port.flushed)
        return m
