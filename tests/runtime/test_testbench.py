"""The memory model's timing, and proof that each check of the monitor can fail."""

import numpy as np
import pytest

from hlsgen.errors import KernelFault, Timeout
from hlsgen.runtime import BusViolation, Simulator
from hlsgen.runtime.simulator import PATIENCE
from tests.runtime.copier import BEATS, BURST_BYTES, Flaw, copy, random_bytes

each_simulator = pytest.mark.parametrize("name", ["verilator", "icarus"])


@each_simulator
@pytest.mark.parametrize("latency", [1, 2, 32, 700])
def test_a_copy_takes_two_latencies_and_a_cycle_a_beat(name, latency):
    before = random_bytes(8192)
    after, cycles, fault = copy(Simulator(name, latency=latency), before, target=4096, bursts=200)
    np.testing.assert_array_equal(after[4096:][:3200], before[:3200])
    np.testing.assert_array_equal(after[7296:], before[7296:])
    assert (cycles, fault) == (2 * latency + 200 * BEATS + 1, 0)


@each_simulator
@pytest.mark.parametrize(("lateness", "sees_the_write"), [(-1, False), (0, True)])
def test_a_read_sees_a_write_from_latency_cycles_after_its_last_beat(
    name, lateness, sees_the_write
):
    # The second burst reads what the first one writes.
    before, latency = random_bytes(64), 10
    last_beat = latency + BEATS - 1
    delay = last_beat + latency + lateness
    device = Simulator(name, latency=latency)
    after, _, _ = copy(device, before, target=BURST_BYTES, bursts=2, delay=delay)
    np.testing.assert_array_equal(after[32:48], before[:16] if sees_the_write else before[16:32])


def test_stalls_follow_the_seed_alike_in_both_simulators():
    before = random_bytes(4096)

    def cycles(name, seed):
        device = Simulator(name, stall=0.3, seed=seed)
        after, count, _ = copy(device, before, target=2048, bursts=128)
        np.testing.assert_array_equal(after[2048:], before[:2048])
        return count

    counts = [cycles("verilator", seed) for seed in (0, 1, 2, 0)]
    assert counts[0] == counts[3] == cycles("icarus", 0)
    assert len(set(counts)) > 1
    assert min(counts) > 128 * BEATS / 0.7


@each_simulator
@pytest.mark.parametrize("side", ["source", "target"])
@pytest.mark.parametrize("address", [256, 0xFFFF_F000])
def test_an_access_outside_the_memory_is_a_bus_error(name, side, address):
    assert copy(Simulator(name), random_bytes(256), bursts=1, **{side: address})[2] == 1


@each_simulator
def test_one_byte_written_past_an_output_is_a_fault(name):
    copy(Simulator(name), random_bytes(256), [range(64, 80)], target=64, bursts=1)
    with pytest.raises(KernelFault, match="outside its output arrays"):
        copy(Simulator(name), random_bytes(256), [range(64, 79)], target=64, bursts=1)


@each_simulator
@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"flaw": Flaw.DROPS_VALID}, "AR channel changed"),
        ({"flaw": Flaw.CHANGES_ADDRESS}, "AR channel changed"),
        ({"flaw": Flaw.CHANGES_DATA}, "the W channel changed"),
        ({"flaw": Flaw.EARLY_WLAST}, "wlast"),
        ({"flaw": Flaw.NO_WLAST}, "wlast"),
        ({"flaw": Flaw.FIXED_BURST}, "INCR"),
        ({"flaw": Flaw.EARLY_DONE}, "before the bus was quiet"),
        ({"source": 4096 - 12}, "4 KiB"),
        ({"target": 4096 - 12}, "4 KiB"),
    ],
)
def test_the_monitor_names_a_broken_rule(name, settings, complaint):
    with pytest.raises(BusViolation, match=complaint):
        copy(Simulator(name, stall=0.5), random_bytes(8192), bursts=16, **settings)


def test_the_monitor_finds_an_unknown_bit_in_icarus():
    with pytest.raises(BusViolation, match="W channel has an unknown bit"):
        copy(Simulator("icarus"), random_bytes(64), bursts=1, flaw=Flaw.UNKNOWN_DATA)


@each_simulator
@pytest.mark.parametrize("flaw", [Flaw.ARVALID_WAITS, Flaw.WVALID_WAITS_FOR_AWREADY])
def test_a_valid_that_waits_for_ready_is_stuck_under_stalls(name, flaw):
    with pytest.raises(Timeout, match="nothing has moved"):
        copy(Simulator(name, stall=0.1), random_bytes(1024), bursts=16, flaw=flaw)


@pytest.mark.parametrize(
    ("memory", "think"),
    [({}, 3 * PATIENCE), ({"latency": 3 * PATIENCE}, 0), ({"stall": 0.9999}, 0)],
)
def test_a_silent_bus_is_not_taken_for_a_hang(memory, think):
    device = Simulator("verilator", **memory)
    _, cycles, fault = copy(device, random_bytes(64), target=16, bursts=1, think=think)
    assert cycles > 3 * PATIENCE
    assert fault == 0
