"""An on-chip array under atomics."""

from __future__ import annotations

from collections.abc import Sequence

from amaranth import Module
from amaranth.utils import exact_log2

from hlsgen.hw.atomic.shared import AtomicMemory
from hlsgen.hw.atomic.updater import Updater
from hlsgen.hw.memory.stages import offer
from hlsgen.hw.signals import delayed, delayed_flag
from hlsgen.ir import Type
from hlsgen.schedule.atomics import AtomicSite
from hlsgen.schedule.depths import LOCAL_IN_FLIGHT


class LocalAtomics(AtomicMemory):
    """`size` elements, a power of two, whose top index bits choose one of `banks`.

    Each bank serves a lane a cycle. An index has `log2(size)` bits.
    """

    def __init__(self, sites: Sequence[AtomicSite], element: Type, size: int, banks: int) -> None:
        self._banks = banks
        self._address_bits = exact_log2(size // banks)
        super().__init__(sites, element, exact_log2(size), {})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        banks = [Updater(self._alu, self._address_bits, self._readers) for _ in range(self._banks)]
        for b, operations in enumerate(
            self._serve_sites(m, banks, self._address_bits, LOCAL_IN_FLIGHT)
        ):
            m.submodules[f"bank_{b}"] = bank = banks[b]
            valid = delayed_flag(m, operations.valid, f"valid_{b}")
            op = delayed(m, operations.payload, f"granted_{b}")
            m.d.comb += operations.ready.eq(1)
            offer(m, bank.i, valid, address=op.address, command=op.command, reader=op.reader)
        return m
