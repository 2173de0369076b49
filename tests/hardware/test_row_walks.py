"""Work-items that take turns in a loop, each walking along a row of its own."""

import pytest

from hlsgen import Global, get_global_id, i16, i32, u8

from .checking import check, ints, ragged, zeros


def test_each_bus_word_of_a_row_is_fetched_once():
    def hash_rows(a: Global[i32], b: Global[i32], out: Global[i32]):
        i, h = get_global_id(0), 1
        for k in range(a.shape[1]):
            h = h * h + a[i, k] - b[i, k]
        out[i] = h

    a, b = ints((96, 32)), ints((96, 32), seed=1)
    _, cycles = check(hash_rows, a, b, zeros(96), global_size=96, latency=8)
    assert cycles < 1.3 * a.size  # with a beat for each element, it would be twice the size


@pytest.mark.parametrize(("simd", "bus_width"), [(1, 128), (2, 64), (4, 512)])
def test_rows_may_start_anywhere_go_down_and_skip_elements(simd, bus_width):
    def walk(starts: Global[i32], x: Global[u8], y: Global[i16], out: Global[i32]):
        i, h = get_global_id(0), 1
        for k in range(starts[i], starts[i + 1]):
            h = h * h + i32(x[3 * k + 1]) & 0xFFFF
            if k % 5 != 2:
                h ^= i32(y[len(y) - 1 - k])
        out[i] = h

    starts = ragged(21, longest=14)
    x, y = ints(3 * starts[-1] - 1, dtype="u1"), ints(starts[-1], -99, dtype="i2")
    options = {"simd": simd, "bus_width": bus_width, "stall": 0.2, "latency": 3}
    design, _ = check(walk, starts, x, y, zeros(21), global_size=21, **options)
    assert any(port.block > 1 for port in design.plan.notes.ports.values())


def test_a_row_that_its_walk_changes_is_read_again():
    def scramble(a: Global[u8], b: Global[u8], ahead: i32):
        i, h = get_global_id(0), 1
        for k in range(a.shape[1] - ahead):
            h = h * h + i32(a[i, k]) + i32(b[i, k]) & 0xFF
            a[i, k + ahead] = h

    a, b = ints((3, 8), dtype="u1"), ints((3, 8), seed=1, dtype="u1")
    check(scramble, a, b, 1, global_size=3, bus_width=32, latency=4)
