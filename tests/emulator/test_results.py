import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, i32, i64, u8, u32
from hlsgen.emulator.machine import BATCH_ITEMS


@hg.kernel
def add_position(source: Global[i32], out: Global[i32]):
    x, y = get_global_id(0), get_global_id(1)
    out[y, x] += source[y, x] + 100 * y + x


LAYOUTS = {
    "plain": lambda a: a.copy(),
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": lambda a: np.ndarray(a.shape, a.dtype, bytearray(b"\0" + a.tobytes()), 1),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("shape", [(3, 5), (0, 4)])
def test_arrays_of_any_layout_are_updated_in_place(layout, shape):
    values = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    out = layout(values * 7)
    hg.emulate(add_position, layout(values), out, global_size=shape[::-1])
    y, x = np.indices(shape)
    np.testing.assert_array_equal(out, values * 8 + 100 * y + x)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_task_takes_arrays_of_any_layout(layout):
    @hg.task
    def running_sum(a: Global[i32]):
        for y in range(1, len(a)):
            for x in range(a.shape[1]):
                a[y, x] += a[y - 1, x]

    values = np.arange(12, dtype=np.int32).reshape(4, 3)
    a = layout(values)
    hg.emulate(running_sum, a)
    np.testing.assert_array_equal(a, values.cumsum(axis=0))


def test_a_launch_of_several_batches_is_whole():
    source = np.zeros((BATCH_ITEMS // 100, 301), np.int32)
    out = source.copy()
    hg.emulate(add_position, source, out, global_size=source.shape[::-1])
    y, x = np.indices(source.shape)
    np.testing.assert_array_equal(out, 100 * y + x)


def test_divergent_loops_give_each_work_item_its_own_result():
    @hg.kernel
    def collatz(steps: Global[i32], peaks: Global[i64]):
        i = get_global_id(0)
        n = i64(i + 1)
        steps[i] = 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps[i] += 1
            peaks[i] = max(peaks[i], n)

    def orbit(n):
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            yield n

    steps, peaks = np.ones(500, np.int32), np.zeros(500, np.int64)
    hg.emulate(collatz, steps, peaks, global_size=500)
    orbits = [list(orbit(n)) for n in range(1, 501)]
    assert steps.tolist() == list(map(len, orbits))
    assert peaks.tolist() == [max(values, default=0) for values in orbits]


def test_a_counter_never_wraps():
    @hg.kernel
    def count(bounds: Global[i64], out: Global[i64]):
        i = get_global_id(0)
        for k in range(bounds[i, 0], bounds[i, 1], bounds[i, 2]):
            out[i, 0] += 1
            out[i, 1] = k

    low, high = -(2**63), 2**63 - 1
    ranges = [range(low, high, high), range(high, low, low), range(high - 3, high, 2)]
    ranges = [*ranges, range(5, 5), range(0, 9, -1), range(low + 2, low, -1)] * 8
    out = np.zeros((len(ranges), 2), np.int64)
    bounds = np.array([(r.start, r.stop, r.step) for r in ranges])
    hg.emulate(count, bounds, out, global_size=len(ranges))
    assert out.tolist() == [[len(r), r[-1] if r else 0] for r in ranges]


def test_each_work_item_has_its_own_private_array():
    @hg.kernel
    def sort_rows(a: Global[u8]):
        row = get_global_id(0)
        counts = hg.private_array(i32, 256, fill=0)
        for k in range(a.shape[1]):
            counts[a[row, k]] += 1
        position = 0
        for value in range(256):
            for _ in range(counts[value]):
                a[row, position] = value
                position += 1

    a = np.random.default_rng(0).integers(0, 256, (40, 9), np.uint8)
    expected = np.sort(a)
    hg.emulate(sort_rows, a, global_size=40)
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize("rows", [1, 50])
def test_floats_round_at_every_step(rows):
    @hg.kernel
    def weighted_sum(a: Global[f32], scale: f32, out: Global[f32]):
        total = 0.0
        for k in range(a.shape[1]):
            total += scale * a[get_global_id(0), k]
        out[get_global_id(0)] = total

    a = np.random.default_rng(1).normal(size=(rows, 30)).astype(np.float32)
    out = np.zeros(rows, np.float32)
    hg.emulate(weighted_sum, a, 0.1, out, global_size=rows)
    np.testing.assert_array_equal(out, (np.float32(0.1) * a).cumsum(axis=1)[:, -1])


def test_a_copy_keeps_the_bits_of_a_nan():
    @hg.task
    def copy(a: Global[f32], out: Global[f32], bits: Global[u32]):
        for k in range(len(a)):
            out[k] = a[k]
            bits[k] = hg.bitcast(a[k], u32)

    patterns = np.array([0x7F800001, 0xFFC12345], np.uint32)
    out, bits = np.zeros(2, np.float32), np.zeros(2, np.uint32)
    hg.emulate(copy, patterns.view(np.float32), out, bits)
    assert out.view(np.uint32).tolist() == bits.tolist() == patterns.tolist()


def test_a_task_may_nest_deeper_than_python_compiles():
    def wrap(inner):
        def outer(n):
            total = 0
            for k in range(n):
                if k >= 0:
                    total += inner(n) + 1
            return total

        return outer

    def nest(n):
        return n

    for _ in range(22):
        nest = wrap(nest)

    @hg.task
    def deep(n: i32, out: Global[i32]):
        out[0] = nest(n)

    out = np.zeros(1, np.int32)
    hg.emulate(deep, 1, out)
    assert out[0] == nest(1) == 23


@pytest.mark.parametrize("batch", [4, BATCH_ITEMS])
def test_prints_come_in_work_item_order(batch, capsys, monkeypatch):
    @hg.kernel
    def greet():
        x, y = get_global_id(0), get_global_id(1)
        print("start", x, y)
        hg.barrier()
        for k in range(x):
            print(k, f32(0.1), x > 1)

    monkeypatch.setattr("hlsgen.emulator.machine.BATCH_ITEMS", batch)
    hg.emulate(greet, global_size=(4, 4), local_size=(2, 2))
    expected = [
        line
        for y, x in np.ndindex(4, 4)
        for line in [f"start {x} {y}", *(f"{k} 0.1 {x > 1}" for k in range(x))]
    ]
    assert capsys.readouterr().out.splitlines() == expected


def test_a_plain_function_is_refused():
    with pytest.raises(hg.LaunchError, match="decorate"):
        hg.emulate(lambda: None)
