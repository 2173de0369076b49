"""Each integer row of the table of numbers, in the emulator and in hardware."""

import itertools

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, get_global_id, i8, i16, i32, i64, u8, u16, u32, u64


def edges(type):
    info = np.iinfo(type.dtype)
    near = (0, 1, 2, 3, 7, 31, 32, 33, 64, 100, -1, -2, -7, info.min, info.max, info.max // 3)
    return sorted({x for x in near if info.min <= x <= info.max})


def wrap(value, type):
    info = np.iinfo(type.dtype)
    return (int(value) - info.min) % (1 << info.bits) + info.min


def assert_agree(operations, left, right, expected):
    """`operations(x, y)` in a kernel must give `expected(x, y)` for all pairs of edge values."""
    pairs = list(itertools.product(edges(left), edges(right)))
    wanted = np.array([[wrap(v, i64) for v in expected(x, y)] for x, y in pairs])
    count = wanted.shape[1]

    @hg.kernel
    def apply(a: Global[left], b: Global[right], out: Global[i64]):
        i = get_global_id(0)
        results = operations(a[i], b[i])
        for k in hg.unroll(range(count)):
            out[i, k] = results[k]

    a, b = np.array([x for x, _ in pairs], left.dtype), np.array([y for _, y in pairs], right.dtype)
    emulated, simulated = np.zeros_like(wanted), np.zeros_like(wanted)
    hg.emulate(apply, a, b, emulated, global_size=len(a))
    np.testing.assert_array_equal(emulated, wanted)
    design = hg.compile(apply, bus_width=512)
    design.run(a, b, simulated, global_size=len(a), device=hg.Simulator("icarus"))
    np.testing.assert_array_equal(simulated, wanted)


pytestmark = pytest.mark.filterwarnings("ignore:signed overflow", "ignore:division by zero")


@pytest.mark.parametrize(
    "left, right, common, widened",
    [
        (u8, u8, i32, i32),
        (i32, i32, i32, i32),
        (u32, u8, u32, u32),
        (i32, u32, i64, i32),
        (u64, u64, u64, u64),
        (i64, i8, i64, i64),
    ],
)
def test_operators_work_in_the_common_type(left, right, common, widened):
    def operations(x, y):
        return x + y, x - y, x * y, x // y, x % y, x << y, x >> y, x < y, x == y, min(x, y), x & y

    def expected(x, y):
        inside = 0 <= y < np.iinfo(widened.dtype).bits
        arithmetic = x + y, x - y, x * y, y and x // y, y and x % y
        shifts = wrap(x << y, widened) if inside else 0, x >> y if inside else -(x < 0)
        return *(wrap(v, common) for v in arithmetic), *shifts, x < y, x == y, min(x, y), x & y

    assert_agree(operations, left, right, expected)


@pytest.mark.parametrize("type", [i16, i32, u32, i64])
def test_constants_that_become_shifts_and_multiplies(type):
    def operations(x, _):
        return x // 7, x % 7, x // 16, x % 16, x // 1000, x * 10, x * 255, x * 1_234_567, -x, abs(x)

    def expected(x, y):
        return [wrap(v, i32 if type is i16 else type) for v in operations(x, y)]

    assert_agree(operations, type, u8, expected)


def test_bools_casts_and_mixed_comparisons():
    def operations(x, y):
        narrow: u8 = x
        return (
            (x > 0) + (y > 0),
            (x > 0) ^ (y > 1),
            x < y,
            narrow,
            i64(u8(x)) - 1,
            i64(u16(i8(x))),
            i64(u32(x)),
            x // -3,
            x % -3,
            x + 4_000_000_000,
            hg.popcount(x),
            hg.clz(x),
            hg.clz(y),
            hg.bitcast(x, u32),
        )

    def expected(x, y):
        bits = x % 2**32
        return (
            *((x > 0) + (y > 0), (x > 0) ^ (y > 1), x < y, x % 256, x % 256 - 1),
            *(wrap(x, i8) % 65536, bits, x // -3, x % -3, x + 4_000_000_000),
            *(bits.bit_count(), 32 - bits.bit_length(), 64 - y.bit_length(), bits),
        )

    assert_agree(operations, i32, u64, expected)
