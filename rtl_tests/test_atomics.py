"""The memories behind atomics apply every update once, in order, at one a cycle."""

import cocotb
import pytest
from atomic_bench import Bench, Cached
from bench import parameters, run

from hlsgen.hw.atomic import LocalAtomics
from hlsgen.ir.opcodes import ATOMIC_KINDS
from hlsgen.ir.types import I8, I16, I32, I64, U8, U32, U64
from hlsgen.schedule.atomics import AtomicSite

STORE, LOAD = AtomicSite("store", 1, False), AtomicSite("load", 1, True)
ADD, FETCH_ADD = AtomicSite("add", 1, False), AtomicSite("add", 1, True)
EVERY_KIND = [STORE, LOAD, *(AtomicSite(kind, 1, True) for kind in ATOMIC_KINDS)]
WIDE = [
    STORE,
    AtomicSite("cmpxchg", 3, True),
    AtomicSite("sub", 4, False),
    AtomicSite("load", 16, True),
]


def local(test, folder, sites, element, size, banks=1, **more):
    memory = LocalAtomics(sites, element, size, banks)
    run(memory, test, folder, sites=sites, element=element, size=size, banks=banks, **more)


def cached(test, folder, sites, element, size, lines, bus_width=128, **more):
    memory = Cached(sites, element, bus_width, lines)
    run(memory, test, folder, sites=sites, element=element, size=size, banks=1, **more)


async def started(dut, pause=0.0):
    given = parameters()
    bench = Bench(dut, given["sites"], given["element"], given["size"], pause)
    await bench.start()
    await clear(bench)
    return bench


async def clear(bench):
    """Gives a local array its first values, through site 0."""
    if not bench.cached:
        for index in range(bench.size):
            bench.drivers[0].send([(index, 0, 0)])
        await bench.drain()


def random_lanes(bench, driver, recent):
    """Keeps off the elements that another site has not been answered for, so the order is known."""
    rng, element = bench.rng, bench.element
    span = bench.size // parameters()["banks"]
    first = rng.choice([*recent[-2:], rng.randrange(bench.size)]) // span * span
    density, lanes = rng.choice([0, 0.2, 0.7, 1, 1, 1]), []
    for _ in range(driver.site.count):
        index = first + rng.choice([*recent[-4:], *rng.choices(range(span), k=3)]) % span
        taken = any(other.held[index] for other in bench.drivers if other is not driver)
        if taken or rng.random() >= density:
            lanes.append(None)
            continue
        old = bench.model[index]
        near = [old, old ^ 1 << rng.randrange(element.bits), rng.getrandbits(element.bits)]
        value = rng.choice([*near, -1, element.min, element.max, rng.getrandbits(element.bits)])
        lanes.append((index, element.wrap(value), element.wrap(rng.choice(near))))
        recent.append(index)
    return lanes


async def mix(bench, cycles):
    rng, recent = bench.rng, [0]
    for cycle in range(cycles):
        if cycle % 60 == 0:
            busy = rng.sample(bench.drivers, rng.choice([1, 2, len(bench.drivers)]))
            bench.pause = rng.choice([0, 0, 0.3, 0.7])
            if bench.cached:
                bench.slave.pause = rng.choice([0, 0.3, 0.9])
        for driver in busy:
            if not driver.todo and len(driver.waiting) < rng.choice([1, 40]):
                driver.send(random_lanes(bench, driver, recent))
        await bench.tick()


@cocotb.test()
async def mixed_bench(dut):
    bench = await started(dut)
    await mix(bench, 150)
    await bench.reset()
    await clear(bench)
    await mix(bench, parameters()["cycles"])
    bench.pause = 0
    if bench.cached:
        bench.slave.pause = 0.3
    await bench.drain()
    assert sum(len(driver.results) for driver in bench.drivers) > 30
    if bench.cached:
        await bench.flush()


@pytest.mark.parametrize(
    ("sites", "element", "size", "banks"),
    [
        (EVERY_KIND, I64, 16, 2),
        (EVERY_KIND[:7], I8, 16, 4),
        (WIDE, U32, 32, 4),
        ([STORE, AtomicSite("max", 64, True)], U8, 16, 1),
        ([STORE, LOAD, AtomicSite("min", 2, True)], I16, 2, 2),
    ],
)
def test_local_updates_land_in_order_under_back_pressure(tmp_path, sites, element, size, banks):
    local(mixed_bench, tmp_path, sites, element, size, banks, cycles=500)


@pytest.mark.parametrize(
    ("sites", "element", "size", "lines", "bus_width"),
    [
        (EVERY_KIND, U64, 45, 16, 32),
        (WIDE, U8, 301, 64, 128),
        ([STORE, LOAD, FETCH_ADD], I32, 13, 4, 64),
    ],
)
def test_a_small_cache_loses_no_update_and_writes_nothing_else(
    tmp_path, sites, element, size, lines, bus_width
):
    cached(mixed_bench, tmp_path, sites, element, size, lines, bus_width, cycles=1000)


@cocotb.test()
async def refetch_bench(dut):
    bench = await started(dut)
    store, load = bench.drivers
    # Elements 0, 5, 10 and 15 share a line, so each access evicts the one before.
    for value, between in enumerate(((load, store), (store, store), (store, store, store))):
        for driver, index in ((store, 0), *zip(between, (5, 10, 15), strict=False), (load, 0)):
            driver.send([(index, 100 * value + index, 0)])
            for _ in range(3):
                await bench.tick()
        await bench.drain()
        assert load.results[-1] == 100 * value
    await bench.flush()


def test_an_element_is_not_fetched_before_its_write_back_is_confirmed(tmp_path):
    cached(refetch_bench, tmp_path, [STORE, LOAD], I32, 16, 4)


@cocotb.test()
async def blocked_writes_bench(dut):
    bench = await started(dut)
    for index in range(bench.size):
        bench.drivers[0].send([(index * 7 % bench.size, index, 0)])
    bench.slave.pause = 1
    for _ in range(bench.size):
        await bench.tick()
    assert bench.drivers[0].todo
    bench.slave.pause = 0.2
    await bench.drain()
    await bench.flush()


def test_a_stalled_bus_fills_the_queues_and_loses_nothing(tmp_path):
    cached(blocked_writes_bench, tmp_path, [STORE], I32, 600, 16)


@cocotb.test()
async def contention_bench(dut):
    bench = await started(dut)
    first = bench.model.pop(3)
    _, deaf, idle, *rivals = bench.drivers
    deaf.listens = False
    for _ in range(300):
        deaf.send([(2, 1, 0)])
        idle.send([None])
    for driver in rivals:
        for _ in range(600 // len(rivals)):
            driver.send([(3, 1, 0)])
    await bench.until(lambda: not rivals[0].todo)
    assert max(len(driver.todo) for driver in rivals) <= 1
    await bench.drain()
    assert deaf.todo
    assert bench.now <= 600 + (100 if bench.cached else 40)
    assert sorted(value - first for d in rivals for value in d.results) == list(range(600))
    deaf.listens = True
    await bench.drain()


def test_sites_take_turns_and_neither_a_deaf_nor_a_masked_one_holds_them_up(tmp_path):
    local(contention_bench, tmp_path, [STORE, *[FETCH_ADD] * 8], I32, 4)


def test_fifty_sites_share_a_cached_element(tmp_path):
    cached(contention_bench, tmp_path, [STORE, *[FETCH_ADD] * 52], I16, 4, 4)


@cocotb.test()
async def local_rate_bench(dut):
    bench = await started(dut)
    store, add, load, wide = bench.drivers
    for period in (1, 2, 3, 4, 5):
        for k in range(100):
            add.send([(k % period, k, 0)])
        assert await bench.drain() <= 100 + 11

    for group in range(12):
        for k in range(16):
            for ahead, driver in enumerate((load, add, store)):
                driver.send([((group + ahead) % 4 * 16 + k, k, 0)])
    bench.model.clear()
    for driver in (add, load):
        for request in driver.todo:
            request.found = [None]
    assert await bench.drain() <= 12 * 16 + 11

    masks = [bench.rng.getrandbits(16) & bench.rng.getrandbits(16) | 1 << k % 16 for k in range(50)]
    for mask in masks:
        wide.send([(k, 1, 0) if mask >> k & 1 else None for k in range(16)])
    assert await bench.drain() <= sum(mask.bit_count() for mask in masks) + 15


def test_each_local_bank_serves_an_active_lane_a_cycle(tmp_path):
    sites = [STORE, FETCH_ADD, LOAD, AtomicSite("add", 16, True)]
    local(local_rate_bench, tmp_path, sites, I32, 64, 4)


@cocotb.test()
async def cached_rate_bench(dut):
    bench = await started(dut)
    add, fetch_add, load = range(3)
    rng, samples = bench.rng, parameters()["samples"]
    for site, indices, limit in (
        (add, rng.choices(range(256), k=samples), samples + 2 * 256 + 200),
        (fetch_add, range(samples), samples + 512 + 200),
        (add, rng.choices(range(bench.size), k=samples), 1.7 * samples + 2 * 512 + 250),
    ):
        for index in indices:
            bench.drivers[site].send([(index, 1, 0)])
        assert await bench.drain() + await bench.flush() <= limit
        await bench.reset()

    for index in range(50):
        bench.drivers[load].send([(index, 0, 0)])
    await bench.drain()
    await bench.flush()
    assert not bench.monitor.bursts["aw"]


def test_misses_overlap_and_only_changed_elements_are_written_back(tmp_path):
    cached(cached_rate_bench, tmp_path, [ADD, FETCH_ADD, LOAD], I32, 1 << 15, 512, samples=800)
