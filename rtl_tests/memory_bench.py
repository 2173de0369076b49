"""Drives a `MemoryPort`: its units as the pipeline does, and its bus as a slave may."""

import logging
import random
from collections import defaultdict, deque
from dataclasses import dataclass, field

from amaranth import Module
from bench import Exposing, pause_at_random, start
from cocotb.triggers import RisingEdge
from cocotbext.axi import AxiBus, AxiRam

from hlsgen.hw.memory import MemoryPort

REGION = 1 << 15  # the bytes that each unit has to itself


class Harness(Exposing):
    """A port with the signals of its units brought out, as `u0_request_valid`."""

    def __init__(self, accesses, bus_width):
        self.port = MemoryPort(accesses, bus_width, max(1, (len(accesses) - 1).bit_length()))
        ports = {name: (self.port, name) for name in self.port.signature.members}
        for k, unit in enumerate(self.port.units):
            for name in unit.signature.members:
                if name in ("base", "request", "response", "confirmed"):
                    ports[f"u{k}_{name}"] = unit, name
        super().__init__(ports)

    def elaborate(self, platform):
        m = Module()
        m.submodules.port = self.port
        return m


@dataclass
class Request:
    indices: list  # of every element
    mask: list
    data: list = field(default_factory=list)


def pack(values, width):
    return sum((int(value) % (1 << width)) << (k * width) for k, value in enumerate(values))


class Unit:
    """Sends requests, and checks the answers against `expected`, a memory in plain Python."""

    def __init__(self, dut, number, access, base, expected):
        self.access, self.base, self.expected = access, base, expected
        self.todo, self.waiting = deque(), deque()
        self.answers = not access.is_store or access.ordered
        answer = "confirmed" if access.is_store else "response"
        self.valid, self.ready, self.payload = (
            getattr(dut, f"u{number}_request_{name}") for name in ("valid", "ready", "payload")
        )
        self.answer_valid = getattr(dut, f"u{number}_{answer}_valid")
        self.answer_ready = getattr(dut, f"u{number}_{answer}_ready")
        self.answer = None if access.is_store else getattr(dut, f"u{number}_response_payload")
        getattr(dut, f"u{number}_base").value = base
        self.offered = self.taking = False
        self.listens = True
        self.on_answer = lambda request: None

    def places(self, request):
        """The number and the bytes of each active element."""
        size = self.access.element_bytes
        for k, (index, active) in enumerate(zip(request.indices, request.mask, strict=True)):
            if active:
                address = (self.base + index * size) % (1 << 32)
                yield k, slice(address, address + size)

    def drive(self, rng, pause):
        self.valid.value = self.offered = bool(self.todo) and rng.random() >= pause
        self.answer_ready.value = self.taking = self.listens and rng.random() >= pause
        if not self.offered:
            self.payload.value = rng.getrandbits(len(self.payload))
            return
        request, access = self.todo[0], self.access
        indices = request.indices[:1] if access.contiguous else request.indices
        rest = pack(request.mask, 1) | pack(request.data, 8 * access.element_bytes) << access.count
        self.payload.value = pack(indices, 32) | rest << (32 * len(indices))

    def sample(self):
        size = self.access.element_bytes
        if self.answer_valid.value and self.taking:
            request, values = self.waiting.popleft()
            if self.answer is not None:
                got = int(self.answer.value).to_bytes(self.access.count * size, "little")
                assert {k: got[k * size : (k + 1) * size] for k in values} == values, request
            self.on_answer(request)
        if self.offered and self.ready.value:
            request = self.todo.popleft()
            if self.access.is_store:
                for k, place in self.places(request):
                    self.expected[place] = request.data[k].to_bytes(size, "little")
            if self.answers:
                values = {k: bytes(self.expected[place]) for k, place in self.places(request)}
                self.waiting.append((request, values))


class Monitor:
    """Checks the master's side of the protocol, and notes each burst as (id, address, beats)."""

    def __init__(self, dut):
        self.dut = dut
        self.word_bytes = len(dut.m_axi_wdata) // 8
        self.bursts = {"ar": [], "aw": []}
        self.unanswered = 0
        self.stalled = {}
        self.channels = {
            channel: [getattr(dut, f"m_axi_{channel}{name}") for name in ("valid", "ready", *names)]
            for channel, names in (
                ("ar", ("id", "addr", "len")),
                ("aw", ("id", "addr", "len")),
                ("w", ("data", "strb", "last")),
            )
        }

    def sample(self):
        """Returns the payload of each channel that made a transfer."""
        dut, transfers = self.dut, {}
        for channel, (valid, ready, *fields) in self.channels.items():
            payload = [int(signal.value) for signal in fields] if valid.value else None
            assert self.stalled.pop(channel, payload) == payload, f"{channel} changed as it waited"
            if payload:
                (transfers if ready.value else self.stalled)[channel] = payload
        for channel in self.bursts.keys() & transfers.keys():
            number, address, length = transfers[channel]
            assert address % 4096 + (length + 1) * self.word_bytes <= 4096
            self.bursts[channel].append((number, address, length + 1))
            self.unanswered += 1
        assert not (dut.quiet.value and (self.unanswered or self.stalled))
        self.unanswered -= bool(dut.m_axi_rvalid.value and dut.m_axi_rlast.value)
        self.unanswered -= bool(dut.m_axi_bvalid.value)
        return transfers


class Slave:
    """Memory with a fixed latency. If it pauses, it also reorders and interleaves between ids, and
    takes an address for a write only once data for it has been offered."""

    def __init__(self, dut, memory, latency, pause):
        self.dut, self.memory, self.latency, self.pause = dut, memory, latency, pause
        self.size = len(dut.m_axi_wdata) // 8
        self.rng = random.Random(1)
        self.reads, self.writes = defaultdict(deque), defaultdict(deque)
        self.addresses, self.beats = deque(), deque()
        self.response = 0
        names = ("rvalid", "bvalid", "arready", "awready", "wready")
        self.handshakes = [getattr(dut, f"m_axi_{name}") for name in names]

    def step(self, now, transfers):
        dut, size = self.dut, self.size
        if "ar" in transfers:
            number, address, length = transfers["ar"]
            for beat in range(length + 1):
                word = int.from_bytes(self.memory[address + beat * size :][:size], "little")
                self.reads[number].append((now + self.latency, word, beat == length))
        if "aw" in transfers:
            self.addresses.append(transfers["aw"])
        if "w" in transfers:
            self.beats.append(transfers["w"])
        if self.addresses and len(self.beats) > self.addresses[0][2]:
            number, address, length = self.addresses.popleft()
            beats = [self.beats.popleft() for _ in range(length + 1)]
            assert [last for *_, last in beats] == [0] * length + [1]
            self.writes[number].append((now + self.latency, address, beats))

        read, write = self._due(self.reads, now), self._due(self.writes, now)
        dut.m_axi_rvalid.value, dut.m_axi_bvalid.value = bool(read), bool(write)
        dut.m_axi_rresp.value = dut.m_axi_bresp.value = self.response
        if read:
            dut.m_axi_rid.value, dut.m_axi_rdata.value, dut.m_axi_rlast.value = read
        if write:
            dut.m_axi_bid.value, address, beats = write
            for beat, (word, strobes, _) in enumerate(beats):
                for k, byte in enumerate(word.to_bytes(size, "little")):
                    if strobes >> k & 1:
                        self.memory[address + beat * size + k] = byte
        has_data = not self.pause or bool(self.beats or dut.m_axi_wvalid.value)
        dut.m_axi_arready.value, dut.m_axi_wready.value = self._awake(), self._awake()
        dut.m_axi_awready.value = has_data and self._awake()

    def _awake(self):
        return self.rng.random() >= self.pause

    def _due(self, queues, now):
        due = sorted((q[0][0], number) for number, q in queues.items() if q and q[0][0] <= now + 1)
        if due and self._awake():
            _, number = self.rng.choice(due) if self.pause else due[0]
            return number, *queues[number].popleft()[1:]


class Bench:
    """Unit `k` has its array at `bases[k]`."""

    def __init__(self, dut, accesses, bases, latency, pause):
        self.dut, self.pause, self.now = dut, pause, 0
        self.rng = random.Random(2)
        self.expected = bytearray(self.rng.randbytes(REGION * len(accesses)))
        self.memory = memoryview(bytearray(self.expected))
        self.units = [Unit(dut, k, a, bases[k], self.expected) for k, a in enumerate(accesses)]
        self.monitor = Monitor(dut)
        self.slave = Slave(dut, self.memory, latency, pause)

    async def start(self):
        dut = self.dut
        inputs = [dut.abort, *(s for u in self.units for s in (u.valid, u.payload, u.answer_ready))]
        await start(dut, *inputs, *self.slave.handshakes)

    def use_library_ram(self):
        """Hands the bus, which must be quiet, to cocotbext-axi."""
        dut, self.slave = self.dut, None
        logging.getLogger("cocotb.dut.m_axi").setLevel(logging.WARNING)
        ram = AxiRam(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, mem=self.memory)
        pause_at_random(ram, lambda: self.rng.random() < self.pause)

    async def tick(self, cycles=1):
        for _ in range(cycles):
            for unit in self.units:
                unit.drive(self.rng, self.pause)
            await RisingEdge(self.dut.clk)
            self.now += 1
            for unit in self.units:
                unit.sample()
            transfers = self.monitor.sample()
            if self.slave:
                self.slave.step(self.now, transfers)

    async def finish(self):
        """Runs until every request is answered and memory is right. Returns the cycles it took."""
        began = self.now
        while any(unit.todo or unit.waiting for unit in self.units):
            await self._tick_before(began + 5000)
        if any(unit.access.is_store for unit in self.units):
            await self.tick(2)
            while not self.dut.flushed.value:
                await self._tick_before(began + 5000)
        assert self.memory == self.expected
        return self.now - began

    async def _tick_before(self, deadline):
        left = [(len(unit.todo), len(unit.waiting)) for unit in self.units]
        assert self.now < deadline, f"the port hangs, with {left} requests unsent and unanswered"
        await self.tick()

    def words(self, number):
        """The addresses of the beats of unit `number`, in order."""
        is_store = self.units[number].access.is_store
        identity = sum(unit.access.is_store == is_store for unit in self.units[:number])
        return [
            address + beat * self.monitor.word_bytes
            for sender, address, beats in self.monitor.bursts["aw" if is_store else "ar"]
            if sender == identity
            for beat in range(beats)
        ]
