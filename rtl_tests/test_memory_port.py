"""Load units and store units move the right bytes, in the fewest beats, at the bus's rate."""

import random
from itertools import groupby

import cocotb
import pytest
from bench import parameters, run
from memory_bench import REGION, Bench, Harness, Request

from hlsgen.schedule.access import Access

LATENCY = 32


def load(size, count=1, **more):
    return {"is_store": False, "element_bytes": size, "count": count, **more}


def store(size, count=1, **more):
    return load(size, count, **more) | {"is_store": True}


def simulate(test, folder, bus_width, shapes, **more):
    accesses = [Access(f"a{k}", **shape) for k, shape in enumerate(shapes)]
    run(Harness(accesses, bus_width), test, folder, accesses=accesses, **more)


async def started(dut, latency=LATENCY, pause=0.0, shared=False):
    accesses = parameters()["accesses"]
    # Just short of a page's end, so that streams have to cross it.
    bases = [4096 - 192 + (0 if shared else k * REGION) for k in range(len(accesses))]
    bench = Bench(dut, accesses, bases, latency, pause)
    await bench.start()
    return bench


def request(rng, access, indices, mask=None):
    data = [rng.getrandbits(8 * access.element_bytes) for _ in indices] if access.is_store else []
    return Request(list(indices), mask or [True] * access.count, data)


def mixed_requests(rng, access, total):
    """Streams, repeats and jumps under full, sparse and empty masks. Masked indices are garbage."""
    count, alignment = access.count, access.alignment
    limit = (REGION - 4096) // access.element_bytes
    requests = []
    while len(requests) < total:
        at = rng.choice([-count + 1, 0, rng.randrange(limit), rng.randrange(64)])
        step = rng.choice([access.step or count] * 3 + [0, 1, count, -count, rng.randrange(99)])
        density, stride = rng.choice([1, 1, 1, 0.5, 0.1]), rng.choice([0, 0.5, 1, 1, -1, 2, 37])
        for _ in range(rng.choice([1, 2, 5, 30])):
            offsets = [k if access.contiguous else int(k * stride) for k in range(count)]
            indices = [at // alignment * alignment + offset for offset in offsets]
            mask = [0 <= index < limit and rng.random() < density for index in indices]
            if not access.contiguous:
                pairs = zip(indices, mask, strict=True)
                indices = [
                    i if on or rng.random() < 0.5 else rng.getrandbits(32) for i, on in pairs
                ]
            requests.append(request(rng, access, indices, mask))
            if rng.random() < 0.1:
                garbage = rng.choice([at + step, rng.getrandbits(32)]) // alignment * alignment
                requests.append(request(rng, access, [garbage] * count, [False] * count))
            at += step
    return requests[:total]


def touched_words(unit, requests, word_bytes):
    """The words that the active elements need, in program order, without repeats in a row."""
    places = (place for each in requests for _, place in unit.places(each))
    words = (a - a % word_bytes for p in places for a in range(p.start, p.stop, word_bytes))
    return [word for word, _ in groupby(words)]


@cocotb.test()
async def mixed_bench(dut):
    """First on a slave that reorders, then on cocotbext-axi's RAM with more back-pressure."""
    bench = await started(dut, latency=9, pause=0.1)
    rng = random.Random(parameters()["seed"])
    plans = [[] for _ in bench.units]

    async def exercise():
        for unit, plan in zip(bench.units, plans, strict=True):
            access = unit.access
            words = -(-access.count * access.element_bytes // bench.monitor.word_bytes)
            total = max(4, parameters()["size"] // (words if access.contiguous else access.count))
            unit.todo.extend(mixed_requests(rng, access, total))
            plan.extend(unit.todo)
        await bench.finish()

    await exercise()
    await bench.tick(2)
    bench.pause = 0.4
    bench.use_library_ram()
    await exercise()
    for number, (unit, plan) in enumerate(zip(bench.units, plans, strict=True)):
        needed, moved = touched_words(unit, plan, bench.monitor.word_bytes), bench.words(number)
        assert set(moved) == set(needed)
        if not unit.access.is_store and not unit.access.ordered:
            assert len(moved) <= len(needed)


def both(*shape, **more):
    return [load(*shape, **more), store(*shape, **more)]


def scattered(*shape, **more):
    return both(*shape, contiguous=False, **more)


SHAPES = {
    "single": (32, both(4, step=1) + both(1, step=1) + both(8)),
    "single on a wide bus": (512, both(1, step=1) + scattered(8)),
    "aligned": (128, both(4, 4, alignment=4) + both(2, 3, alignment=4) + both(4, 8, alignment=8)),
    "straddling": (128, both(4, 4, step=4) + both(1, 6, step=4) + both(2, 4, alignment=2)),
    "straddling a wide bus": (512, both(1, 64, step=64) + both(1, 6, step=4)),
    "overlapping": (64, both(4, 9, step=1) + both(2, 6, step=-4) + both(4, 3, step=2)),
    "downward": (64, both(1, 5, step=-6, alignment=2) + both(2, 11, step=-11, ordered=True)),
    "wider than the bus": (32, both(4, 64, step=64) + both(1, 70) + both(8, 3)),
    "scattered": (128, scattered(4, 4) + scattered(1, 19)),
    "scattered on a narrow bus": (32, scattered(8, 3) + scattered(4, 2)),
    "ordered": (64, both(4, ordered=True) + both(2, 7, ordered=True)),
    "ordered and scattered": (64, scattered(2, 5, ordered=True)),
}


@pytest.mark.parametrize("name", SHAPES)
def test_any_requests_move_just_their_own_bytes(name, tmp_path):
    simulate(mixed_bench, tmp_path, *SHAPES[name], size=120, seed=3)


def test_many_units_share_the_port(tmp_path):
    simulate(mixed_bench, tmp_path, 32, [load(4), store(4, ordered=True)] * 17, size=4, seed=3)


PATTERNS = {
    "stream": lambda access, n, k: n * access.step + k,
    "unaligned": lambda access, n, k: n * access.step + k + 3,
    "downward": lambda access, n, k: 1001 + n * access.step + k,
    "random": lambda access, n, k: (n * access.count + k) * 1237 % 4001,
    "halved": lambda access, n, k: (n * access.count + k) // 2,
    "next": lambda access, n, k: min(n * access.count + k + 1, 1000),
}


@cocotb.test()
async def rate_bench(dut):
    settings = parameters()
    bench = await started(dut, settings["latency"])
    rng, pattern, total = random.Random(4), PATTERNS[settings["pattern"]], settings["total"]
    needed = []
    for unit in bench.units:
        access = unit.access
        for n in range(total):
            unit.todo.append(
                request(rng, access, [pattern(access, n, k) for k in range(access.count)])
            )
        words = touched_words(unit, unit.todo, bench.monitor.word_bytes)
        needed.append(sorted(words if settings["pattern"] == "random" else set(words)))
    cycles = await bench.finish()
    assert [sorted(bench.words(number)) for number in range(len(needed))] == needed

    beats = {False: 0, True: 0}
    for unit, words in zip(bench.units, needed, strict=True):
        beats[unit.access.is_store] += len(words)
    assert cycles <= max(total, *beats.values()) + settings["latency"] + 42
    if settings["pattern"] not in ("random", "downward"):
        # A load's burst waits 16 cycles for more words, so a slow stream has short ones.
        bursts = sum(map(len, bench.monitor.bursts.values()))
        assert bursts <= len(needed) * 3 + max(sum(beats.values()), total * len(needed)) // 12


RATES = {
    "vector add": (32, [load(4, step=1), *both(4, step=1)], "stream"),
    "bytes on a wide bus": (512, both(1, step=1), "stream"),
    "whole wide words": (512, both(1, 64, step=64, alignment=64), "stream"),
    "unaligned words": (128, both(4, 4, step=4), "unaligned"),
    "unaligned halves": (256, [load(4, 5, step=4), store(4, 4, step=4)], "unaligned"),
    "downward": (128, both(4, 4, step=-4), "downward"),
    "blur": (512, [load(1, 6, step=4)] * 3 + [store(1, 4, step=4)], "unaligned"),
    "window wider than the bus": (64, [load(4, 9, step=1)], "stream"),
    "several words": (32, both(4, 6, step=6), "stream"),
    "several unaligned words": (64, both(2, 8, step=8), "unaligned"),
    "gather and scatter": (128, both(4), "random"),
    "gathers and scatters": (32, both(4) * 5, "random"),
    "scattered lanes": (64, scattered(4, 5), "random"),
    "lanes that share words": (128, scattered(4, 4), "halved"),
    "clamped lanes": (128, [load(4, 4, contiguous=False)], "next"),
}


@pytest.mark.parametrize("name", RATES)
def test_rate_is_a_request_or_a_beat_a_cycle(name, tmp_path):
    bus_width, units, pattern = RATES[name]
    total = 200 if len(units) < 5 else 50
    simulate(rate_bench, tmp_path, bus_width, units, pattern=pattern, total=total, latency=LATENCY)


@pytest.mark.parametrize("size", [1, 4])
def test_streams_hide_a_latency_of_100(size, tmp_path):
    units = both(size, 4, step=4, alignment=4)
    simulate(rate_bench, tmp_path, 512, units, pattern="stream", total=400, latency=100)


@cocotb.test()
async def lone_bench(dut):
    bench = await started(dut)
    (unit,) = bench.units
    for index in (5, 900, 901, 902, 40):
        unit.todo.append(request(bench.rng, unit.access, [index]))
        began = bench.now
        while unit.todo or unit.waiting:
            await bench.tick()
            assert bench.now - began <= LATENCY + 11


@pytest.mark.parametrize("unit", [load(4), store(4, ordered=True)], ids=["load", "store"])
def test_a_lone_request_is_not_kept_waiting(unit, tmp_path):
    simulate(lone_bench, tmp_path, 32, [unit])


@cocotb.test()
async def ordered_bench(dut):
    """Each confirmed store is read back, while the load keeps touching the words around it."""
    bench = await started(dut, latency=6, pause=0.1, shared=True)
    loader, storer = bench.units
    rng, count = bench.rng, loader.access.count

    def read_back(stored):
        loader.todo.append(request(rng, loader.access, stored.indices, stored.mask))

    storer.on_answer = read_back
    for n in range(60):
        indices = range(n * count + 1, (n + 1) * count + 1)
        storer.todo.append(request(rng, storer.access, indices, [n % 7 != 3] * count))
        await bench.tick(rng.choice([0, 0, 1, 3, 30]))
    await bench.finish()


@pytest.mark.parametrize(("count", "contiguous"), [(1, True), (3, True), (3, False)])
def test_an_ordered_load_sees_confirmed_stores(count, contiguous, tmp_path):
    simulate(ordered_bench, tmp_path, 128, both(1, count, contiguous=contiguous, ordered=True))


@cocotb.test()
async def blocked_bench(dut):
    bench = await started(dut)
    blocked, *free = bench.units
    for unit in bench.units:
        unit.todo.extend(request(bench.rng, unit.access, [n * 16]) for n in range(300))
    blocked.listens = False
    await bench.tick(700)
    assert blocked.todo
    assert not any(unit.todo or unit.waiting for unit in free)
    # Each answer now frees one place in queues that are full.
    for cycle in range(400):
        blocked.listens = cycle % 8 == 0
        await bench.tick()
    blocked.listens = True
    await bench.finish()


@pytest.mark.parametrize("unit", [load(4), load(1, step=1), store(4, ordered=True)])
def test_a_unit_whose_answers_wait_blocks_no_other_and_loses_none(unit, tmp_path):
    simulate(blocked_bench, tmp_path, 128, [unit, *both(4)])


@cocotb.test()
async def abort_bench(dut):
    bench = await started(dut, latency=9, pause=0.3)
    for unit in bench.units:
        unit.todo.extend(mixed_requests(bench.rng, unit.access, 200))
    await bench.tick(70)
    dut.abort.value = 1
    await bench.tick()
    monitor = bench.monitor
    begun = sum(map(len, monitor.bursts.values())) + len(monitor.stalled.keys() - {"w"})
    quiet = []
    for _ in range(300):
        await bench.tick()
        quiet.append(bool(dut.quiet.value))
    assert [level for level, _ in groupby(quiet)] == [False, True]
    assert sum(map(len, monitor.bursts.values())) == begun
    assert not bench.slave.beats


def test_abort_finishes_the_bursts_that_began_and_no_others(tmp_path):
    simulate(abort_bench, tmp_path, 32, both(4, step=1) * 2)


@cocotb.test()
async def late_abort_bench(dut):
    bench = await started(dut)
    (unit,) = bench.units
    unit.todo.append(request(bench.rng, unit.access, [0]))
    while unit.todo:
        await bench.tick()
    await bench.tick(3)
    dut.abort.value = 1
    await bench.tick(20)
    assert not bench.monitor.bursts["aw"]
    assert not dut.flushed.value


def test_abort_stops_a_store_made_four_cycles_before(tmp_path):
    simulate(late_abort_bench, tmp_path, 32, [store(4, ordered=True)])


@cocotb.test()
async def error_bench(dut):
    bench = await started(dut, latency=2)
    (unit,) = bench.units
    for index, (response, error) in enumerate([(0, 0), (parameters()["response"], 1), (0, 1)]):
        bench.slave.response = response
        unit.todo.append(request(bench.rng, unit.access, [index]))
        await bench.finish()
        assert dut.error.value == error


@pytest.mark.parametrize(("unit", "response"), [(load(4), 2), (store(4), 3)])
def test_an_error_response_is_remembered(unit, response, tmp_path):
    simulate(error_bench, tmp_path, 32, [unit], response=response)
