"""Drives the sites of a memory under atomics, and follows it in plain Python."""

import random
from collections import Counter, deque
from dataclasses import dataclass

from amaranth import Module
from amaranth.lib import wiring
from bench import Exposing, start
from cocotb.triggers import RisingEdge
from memory_bench import Monitor, Slave, pack

from hlsgen.hw.atomic import GlobalAtomics
from hlsgen.hw.memory import MemoryPort
from hlsgen.schedule.atomics import cache_accesses

BASE = 4096 - 192
LATENCY = 32
PATIENCE = 2000  # cycles with no response: more than a flush takes

UPDATES = {
    "load": lambda old, value, expected: old,
    "store": lambda old, value, expected: value,
    "add": lambda old, value, expected: old + value,
    "sub": lambda old, value, expected: old - value,
    "min": lambda old, value, expected: min(old, value),
    "max": lambda old, value, expected: max(old, value),
    "and": lambda old, value, expected: old & value,
    "or": lambda old, value, expected: old | value,
    "xor": lambda old, value, expected: old ^ value,
    "xchg": lambda old, value, expected: value,
    "cmpxchg": lambda old, value, expected: value if old == expected else old,
}


class Cached(Exposing):
    """A `GlobalAtomics` on a real memory port."""

    def __init__(self, sites, element, bus_width, lines):
        self.cache = GlobalAtomics(sites, element, lines)
        self.port = MemoryPort(cache_accesses("a", element), bus_width, 1)
        owners = {n: self.cache for n in self.cache.signature.members if n not in ("load", "store")}
        owners |= {"m_axi": self.port, "quiet": self.port}
        super().__init__({name: (owner, name) for name, owner in owners.items()})

    def elaborate(self, platform):
        m = Module()
        m.submodules.cache, m.submodules.port = cache, port = self.cache, self.port
        load, store = port.units
        m.d.comb += [load.base.eq(BASE), store.base.eq(BASE)]
        wiring.connect(m, cache.load.request, load.request)
        wiring.connect(m, cache.load.response, load.response)
        wiring.connect(m, cache.store.request, store.request)
        wiring.connect(m, cache.store.confirmed, store.confirmed)
        return m


@dataclass
class Request:
    lanes: list  # for each lane None, or (index, value, expected)
    found: list  # the old values, or None where they are not known
    indices: set


class Driver:
    """One site. `results` collects the old values of its active lanes."""

    def __init__(self, bench, number, site):
        self.bench, self.site = bench, site
        self.todo, self.waiting = deque(), deque()
        self.results = []
        self.held = Counter()  # the indices in its unanswered requests
        self.listens, self.offered, self.taking = True, False, False

        def port(name):
            return getattr(bench.dut, f"site{number}_{name}")

        self.valid, self.ready = port("request_valid"), port("request_ready")
        self.answer_valid, self.answer_ready = port("response_valid"), port("response_ready")
        self.payload = port("request_payload")
        self.answer = port("response_payload") if site.returns else None

    def send(self, lanes):
        """Queues a request, and applies it to the model."""
        model, found = self.bench.model, []
        for lane in lanes:
            found.append(old := model.get(lane[0]) if lane else None)
            if lane and (old is not None or self.site.kind == "store"):
                model[lane[0]] = self.bench.element.wrap(UPDATES[self.site.kind](old, *lane[1:]))
        indices = {lane[0] for lane in lanes if lane}
        self.held.update(indices)
        self.todo.append(Request(lanes, found, indices))

    def drive(self):
        bench, rng = self.bench, self.bench.rng
        self.valid.value = self.offered = bool(self.todo) and rng.random() >= bench.pause
        self.answer_ready.value = self.taking = self.listens and rng.random() >= bench.pause
        if not self.offered:
            self.payload.value = rng.getrandbits(len(self.payload))
            return
        lanes, bits = self.todo[0].lanes, bench.element.bits
        garbage = [rng.getrandbits(64)] * 3
        indices, values, expected = zip(*(lane or garbage for lane in lanes), strict=True)
        word = pack([*values, *expected * (self.site.kind == "cmpxchg")], bits)
        word = word << len(lanes) | pack(map(bool, lanes), 1)
        self.payload.value = word << len(lanes) * bench.index_bits | pack(indices, bench.index_bits)

    def sample(self):
        element = self.bench.element
        if self.answer_valid.value and self.taking:
            request = self.waiting.popleft()
            self.held.subtract(request.indices)
            self.bench.moved = self.bench.now
            word = int(self.answer.value) if self.site.returns else None
            for k, lane in enumerate(request.lanes):
                if lane and self.site.returns:
                    self.results.append(got := element.wrap(word >> k * element.bits))
                    assert request.found[k] in (None, got), (self.site, request, k, got)
        if self.offered and self.ready.value:
            self.waiting.append(self.todo.popleft())


class Bench:
    """`model` has the elements whose values are known. A cached array starts with all of them."""

    def __init__(self, dut, sites, element, size, pause=0.0):
        self.dut, self.element, self.size, self.pause = dut, element, size, pause
        self.rng, self.now, self.model = random.Random(5), 0, {}
        self.cached = hasattr(dut, "flush")
        self.index_bits = 32 if self.cached else size.bit_length() - 1
        self.sites = sites
        self.memory = bytearray(self.rng.randbytes(BASE + size * element.bytes + 128))

    async def start(self):
        await start(self.dut, *self._begin())

    async def reset(self):
        """Abandons whatever is under way."""
        for signal in self._begin():
            signal.value = 0
        self.dut.rst.value = 1
        await RisingEdge(self.dut.clk)
        self.dut.rst.value = 0

    def _begin(self):
        dut, size = self.dut, self.element.bytes
        self.drivers = [Driver(self, k, site) for k, site in enumerate(self.sites)]
        inputs = [s for d in self.drivers for s in (d.valid, d.payload, d.answer_ready)]
        self.model = {}
        if self.cached:
            self.initial = bytes(self.memory)
            self.monitor, self.slave = Monitor(dut), Slave(dut, self.memory, LATENCY, self.pause)
            for index in range(self.size):
                stored = self.memory[BASE + index * size :][:size]
                self.model[index] = self.element.wrap(int.from_bytes(stored, "little"))
            inputs += [dut.flush, *self.slave.handshakes]
        return inputs

    async def tick(self):
        for driver in self.drivers:
            driver.drive()
        await RisingEdge(self.dut.clk)
        self.now += 1
        for driver in self.drivers:
            driver.sample()
        if self.cached:
            self.slave.step(self.now, self.monitor.sample())

    async def until(self, condition):
        """Returns the cycles that it took."""
        began = self.moved = self.now
        while not condition():
            assert self.now < self.moved + PATIENCE, "the memory hangs"
            await self.tick()
        return self.now - began

    async def drain(self):
        listening = [driver for driver in self.drivers if driver.listens]
        return await self.until(lambda: not any(d.todo or d.waiting for d in listening))

    async def flush(self):
        """Checks every byte of memory. Returns the cycles that the flush took."""
        self.dut.flush.value = 1
        cycles = await self.until(lambda: self.dut.flushed.value)
        expected, size = bytearray(self.initial), self.element.bytes
        for index, value in self.model.items():
            at = BASE + index * size
            expected[at : at + size] = value.to_bytes(size, "little", signed=self.element.signed)
        assert self.memory == expected
        assert not self.monitor.unanswered
        return cycles
