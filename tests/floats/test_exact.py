"""The exactly rounded operators have NumPy's bits."""

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, u8
from hlsgen.ir import opcodes as oc
from hlsgen.passes import optimize

from . import exact
from .harness import TYPES, after_passes, check, in_verilog
from .operands import every_f16, integers, triples

every_format = pytest.mark.parametrize("dtype", exact.FLOATS)


def singles(dtype):
    return [every_f16()] if dtype is np.float16 else triples(dtype, 30_000)[:1]


@every_format
def test_operators_of_two_arguments(dtype):
    check(after_passes, exact.BINARY, triples(dtype, 100_000))


@every_format
def test_remainders_and_floor_division(dtype):
    check(after_passes, exact.REMAINDERS, triples(dtype, 10_000))


@every_format
def test_fma_rounds_once(dtype):
    check(after_passes, exact.FUSED, triples(dtype, 20_000))


@every_format
def test_functions_of_one_argument_and_casts(dtype):
    check(after_passes, exact.UNARY | exact.CASTS, singles(dtype))


@pytest.mark.parametrize("dtype", exact.INTEGERS)
def test_integers_round_to_the_nearest_float(dtype):
    check(after_passes, exact.TO_FLOATS, [integers(dtype, 20_000)])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_constant_operands_give_the_same_bits(dtype):
    info = np.finfo(dtype)
    extremes = float(info.smallest_subnormal), 2.0 ** (info.maxexp - 1), 2.0**info.nmant
    for k in (0.0, -0.0, -1.0, 0.5, 2.0, -8.0, 3.0, 0.1, np.inf, *extremes):
        check(after_passes, exact.with_constant(k), triples(dtype, 4000)[:1])


def test_halving_builds_no_multiplier():
    def multipliers(k):
        @hg.kernel
        def scale(x: Global[f32]):
            x[get_global_id(0)] *= k

        return sum(op.code is oc.MUL for op in optimize(scale.program, scale.options).body.walk())

    assert multipliers(0.5) == multipliers(3.0) == 0 < multipliers(0.1)


def test_narrow_integers_and_bools_convert():
    @hg.kernel
    def convert(x: Global[u8], out: Global[f32]):
        i = get_global_id(0)
        out[i, 0], out[i, 1], out[i, 2] = x[i] - 200, x[i] > 7, -(x[i] & 1)

    x, out = np.arange(256, dtype=np.uint8), np.zeros((256, 3), np.float32)
    after_passes(convert, x, out, global_size=256)
    wide = x.astype(int)
    np.testing.assert_array_equal(out.T, [wide - 200, wide > 7, -(wide & 1)])


@every_format
@pytest.mark.parametrize("simd", [1, 8])
def test_sub_groups_combine_their_active_lanes_in_order(dtype, simd):
    check_sub_groups(after_passes, dtype, simd)


def test_sub_groups_in_hardware():
    check_sub_groups(in_verilog, np.float16, 4)


def check_sub_groups(stage, dtype, simd):
    T = TYPES[dtype]

    @hg.kernel(simd=simd)
    def lanes(x: Global[T], active: Global[bool], out: Global[T]):
        i = get_global_id(0)
        if active[i]:
            out[0, i] = hg.sub_group_reduce_add(x[i])
            out[1, i] = hg.sub_group_scan_inclusive_add(x[i])
            out[2, i] = hg.sub_group_reduce_min(x[i])
            out[3, i] = hg.sub_group_reduce_max(x[i])

    random, group = np.random.default_rng(0), 11
    x = (random.standard_normal(30 * group) * 10.0 ** random.integers(-2, 3, 330)).astype(dtype)
    x[:group] = -0.0
    active, out = random.random(len(x)) < 0.7, np.zeros((4, len(x)), dtype)
    expected = out.copy()
    for start in range(0, len(x), group):
        for first in range(start, start + group, simd):
            at = [i for i in range(first, min(first + simd, start + group)) if active[i]]
            for k, i in enumerate(at):
                sums = np.add.accumulate(x[at])
                expected[:, i] = sums[-1], sums[k], x[at].min(), x[at].max()
    stage(lanes, x, active, out, global_size=len(x), local_size=group)
    assert out.tobytes() == expected.tobytes()
