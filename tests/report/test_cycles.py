"""Predictions against simulations, on kernels and sizes that the benchmarks do not have."""

import numpy as np
import pytest

import hlsgen as hg
from examples.collatz import collatz
from examples.insertion_sort import insertion_sort
from examples.matmul import matmul
from examples.reverse import reverse
from examples.sha256 import sha256
from examples.tree_sum import tree_sum
from examples.vector_add import vector_add
from hlsgen import Global, get_global_id, get_local_id, i32, i64
from hlsgen.launch import check_launch
from hlsgen.report import Memory, predict_cycles
from tests.hardware.checking import ints, zeros

from .kernels import rows


@hg.kernel
def strided(a: Global[i64], out: Global[i32]):
    out[get_global_id(0)] = a[9 * get_global_id(0)]


@hg.kernel(simd=4, local_size=64)
def clashing(out: Global[i32]):
    shared = hg.local_array(i32, 256)
    item = get_local_id(0)
    shared[4 * item] = item
    hg.barrier()
    out[get_global_id(0)] = shared[4 * (63 - item)]


@hg.task
def triangle(a: Global[i32], out: Global[i32]):
    for row in range(len(out)):
        total = 0
        for k in range(row):
            total += a[k]
        out[row] = total


LAUNCHES = {
    "rows in a ring": (rows, {}, (zeros(2048).reshape(128, 16),) * 2 + (zeros(128),), 128, None),
    "strided": (
        strided,
        {"simd": 2, "bus_width": 32},
        (zeros(5400, np.int64), zeros(600)),
        600,
        None,
    ),
    "clashing": (clashing, {}, (zeros(1280),), 1280, None),
    "triangle": (triangle, {}, (ints(50), zeros(50)), None, None),
    "tiny groups": (reverse, {}, (ints(600), zeros(600)), 600, 1),
    "a barrier in a loop": (tree_sum, {}, (ints(512), zeros(8)), 512, 64),
    "few work-items in a ring": (collatz, {}, (ints(5, 20, 30), zeros(5)), 5, None),
}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("strided", "memory"),
        ("clashing", "banks"),
        ("triangle", "compute"),
        ("rows in a ring", "compute"),
        ("tiny groups", "groups"),
        ("a barrier in a loop", "compute"),
        ("few work-items in a ring", "ring"),
    ],
)
def test_the_prediction_is_within_a_tenth_and_names_the_limit(name, kind):
    kernel, options, args, global_size, local_size = LAUNCHES[name]
    design, sizes = (
        hg.compile(kernel, **options),
        {"global_size": global_size, "local_size": local_size},
    )
    predicted = design.predict(*args, **sizes)
    run = design.run(*args, **sizes, device=hg.Simulator("icarus"))
    assert predicted.cycles == pytest.approx(run.cycles, rel=0.1)
    assert predicted.limit.kind == kind


@pytest.mark.parametrize("memory", [Memory(latency=600), Memory(latency=4, bytes_per_cycle=4)])
def test_the_prediction_follows_the_memory(memory):
    design, args = hg.compile(vector_add, bus_width=64), (ints(800), ints(800), zeros(800))
    launch = check_launch(design.plan.program, design.options, args, 800)
    device = hg.Simulator("icarus", latency=memory.latency, bytes_per_cycle=memory.bytes_per_cycle)
    run = design.run(*args, global_size=800, device=device)
    assert predict_cycles(design.plan, launch, memory).cycles == pytest.approx(run.cycles, rel=0.1)


def test_an_sdram_gives_a_stream_most_of_its_pins_and_a_gather_far_less():
    @hg.kernel(target="ulx3s-85f")
    def gather(table: Global[i32], index: Global[i32], out: Global[i32]):
        out[get_global_id(0)] = table[index[get_global_id(0)]]

    n, design = 50_000, hg.compile(gather)
    stream, scattered = (
        design.predict(zeros(n), index, zeros(n), global_size=n).cycles
        for index in (np.arange(n, dtype=np.int32), ints(n, 0, n))
    )
    assert stream == pytest.approx(12 * n / 2 / 0.88, rel=0.01)
    assert scattered > 1.5 * stream


def test_a_huge_launch_is_predicted_from_a_sample():
    n = 20_000
    square = np.broadcast_to(np.int32(0), (n, n))
    out = np.empty((n, n), np.int32)  # never touched, so it takes no memory
    predicted = hg.compile(matmul).predict(square, square, out, global_size=(n, n))
    assert predicted.cycles == pytest.approx(1.25 * n**3, rel=0.02)  # beats: 1 for `b`, 1/4 for `a`


def test_trip_counts_come_from_the_inputs():
    design, n = hg.compile(collatz), 4000
    quick, slow = (
        design.predict(np.full(n, start, np.int32), zeros(n), global_size=n).cycles
        for start in (1 << 10, 27)
    )
    assert (quick, slow) == pytest.approx((10 * n, 111 * n), rel=0.02)


def test_control_that_depends_on_what_the_kernel_writes_is_unknown():
    a = ints(100)
    predicted = hg.compile(insertion_sort).predict(a)
    assert predicted.cycles is None
    assert "unknown" in str(predicted) and "`a`" in str(predicted)
    np.testing.assert_array_equal(a, ints(100))


def test_a_loop_without_end_is_unknown():
    @hg.task
    def spin(n: i32, out: Global[i32]):
        while n != 1:
            n += 2
        out[0] = n

    predicted = hg.compile(spin).predict(0, zeros(1))
    assert predicted.cycles is None and "too long" in predicted.doubt


def test_loops_that_must_take_turns_add_up_and_their_port_is_not_blamed():
    @hg.task
    def passes(a: Global[i32]):
        table = hg.local_array(i32, 256)
        for _ in range(3):
            for i in range(256):
                table[i] = a[i]
            for i in range(256):
                table[i] += 1
            for i in range(256):
                a[i] = table[255 - i]

    design, a = hg.compile(passes), ints(256)
    predicted = design.predict(a)
    run = design.run(a, device=hg.Simulator("icarus"))
    assert predicted.cycles == pytest.approx(run.cycles, rel=0.1)
    assert predicted.limit.kind == "compute" and "2 other loops" in predicted.limit.reason


def test_a_write_port_that_overlapping_loops_fill_is_named():
    blocks, digests = (zeros((2000, words), np.uint32) for words in (16, 8))
    assert hg.compile(sha256).predict(blocks, digests, global_size=2000).limit.kind == "port"


def test_a_ring_that_ends_half_empty_says_so():
    design = hg.compile(rows)
    few, many = (
        design.predict(zeros((n, 500)), zeros((n, 500)), zeros(n), global_size=n).limit.reason
        for n in (100, 4000)
    )
    assert "the last work-items" in few and "the last work-items" not in many


def test_an_empty_launch_takes_almost_no_time():
    predicted = hg.compile(matmul).predict(*[zeros((0, 3))] * 3, global_size=(3, 0))
    assert predicted.cycles < 100
    assert predicted.limit.reason == "the launch has no work-items"
