"""The quick form. A failure prints a shrunk kernel with its launch."""

import functools
import re

import pytest

from hlsgen.ir import opcodes

from .generator import FEATURES, generate
from .shrink import shrink
from .stages import after_passes, check, in_verilog, on_emulator, report


def assert_right(seeds, stage, features=FEATURES):
    run = functools.partial(check, stage=stage)
    for seed in seeds:
        case = generate(seed, features)
        if failure := run(case):
            pytest.fail(f"seed {seed}\n{report(*shrink(case, failure, run, 20))}", pytrace=False)


def test_the_emulator_agrees_with_plain_python():
    assert_right(range(100), on_emulator)


def test_the_passes_keep_every_result():
    assert_right(range(100, 160), after_passes)


@pytest.mark.parametrize("seed", range(200, 204))
def test_the_verilog_agrees_with_plain_python(seed):
    assert_right([seed], in_verilog, FEATURES.keys() - {"wide", "divide"})  # slow to build


def test_a_seed_always_gives_the_same_kernel():
    assert generate(7).source == generate(7).source != generate(8).source


@pytest.mark.parametrize(
    "feature, pattern",
    [
        ("while", r"\bwhile\b"),
        ("for", r"\bfor\b"),
        ("divide", r"//|%"),
        ("wide", r"[iu]64[(\]]"),
        ("tasks", "hg.task"),
        ("private", "private_array"),
        ("local", "local_array"),
        ("unroll", "unroll"),
        ("break", "break"),
    ],
)
def test_a_feature_can_be_switched_off(feature, pattern):
    def appears(features):
        return any(re.search(pattern, generate(seed, features).source) for seed in range(25))

    assert appears(FEATURES)
    assert not appears(FEATURES.keys() - {feature})


def test_a_planted_fault_is_found_and_shrunk():
    def xor_as_or(kernel, args, case):
        for op in kernel.program.body.walk():
            op.code = opcodes.OR if op.code is opcodes.XOR else op.code
        on_emulator(kernel, args, case)

    run = functools.partial(check, stage=xor_as_or)
    case = next(case for case in map(generate, range(50)) if run(case))
    small, failure = shrink(case, run(case), run)
    assert failure.kind == "wrong result"
    assert "^" in small.source
    assert len(small.source.splitlines()) < min(18, len(case.source.splitlines()))
