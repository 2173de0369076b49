"""The operators in simulated Verilog, many to a design. `sweep.py` does the rest."""

import math

import numpy as np

import hlsgen as hg
from hlsgen import Global, f32, get_global_id

from . import exact, sweep
from .harness import check, in_verilog
from .operands import triples


def test_f32_operators_have_numpy_s_bits():
    sweep.exact_operators(in_verilog, np.float32, 10_000)


def test_every_f16_value_gives_the_emulator_s_bits():
    sweep.functions(in_verilog, np.float16, 4000)


def test_f64_arithmetic_and_remainders_have_numpy_s_bits():
    operators = exact.ARITHMETIC | {"fmod": exact.REMAINDERS["fmod"]}
    check(in_verilog, operators, triples(np.float64, 300))


def test_slow_operators_give_a_result_every_cycle():
    @hg.kernel
    def chain(x: Global[f32], y: Global[f32], out: Global[f32]):
        i = get_global_id(0)
        out[i] = math.exp(math.sqrt(x[i] / y[i] % 7.0))

    x, y = np.random.default_rng(0).uniform(0.01, 9, (2, 20_000)).astype(np.float32)
    out = np.zeros_like(x)
    assert in_verilog(chain, x, y, out, global_size=len(x)).cycles < 1.02 * len(x)
    np.testing.assert_allclose(out, np.exp(np.sqrt(x / y % 7).astype(float)), rtol=3e-7)
