"""The quick form. A failure prints a shrunk kernel with its launch."""

import functools
import re

import pytest

from hlsgen.ir import opcodes

from .generator import FEATURES, generate, launches
from .integers import Invalid
from .oracle import expected_results
from .shrink import shrink
from .stages import (
    after_passes,
    check,
    first_failure,
    in_verilog,
    on_emulator,
    report,
    when_scheduled,
)


def assert_right(seeds, stage, features=FEATURES, always=(), times=1):
    run = functools.partial(check, stage=stage)
    for seed in seeds:
        if found := first_failure(launches(generate(seed, features, always), times), run):
            pytest.fail(f"seed {seed}\n{report(*shrink(*found, run, 20))}", pytrace=False)


@pytest.mark.parametrize("always", ["large", "barriers", "sub_groups", "atomics", "floats"])
def test_the_emulator_agrees_with_plain_python(always):
    assert_right(range(40), on_emulator, always=[always])


def test_the_passes_keep_every_result():
    assert_right(range(100, 140), after_passes, always=["large"])


def test_every_kernel_can_be_scheduled():
    assert_right(range(300, 340), when_scheduled)


@pytest.mark.parametrize(
    "seed, always",
    list(enumerate(["for", "for", "floats", "atomics", "sub_groups", *["barriers"] * 5], 200)),
)
def test_the_verilog_agrees_with_plain_python(seed, always):
    assert_right([seed], in_verilog, FEATURES.keys() - {"large"}, [always], times=3)


def test_the_oracle_refuses_a_kernel_that_has_lost_its_barriers():
    def races(case):
        vars(case)["source"] = case.source.replace("hg.barrier()", "pass")
        try:
            expected_results(case)
        except Invalid as error:
            return "race" in str(error)
        return False

    features = FEATURES.keys() - {"faults", "local"}
    assert sum(races(generate(seed, features, ["barriers"])) for seed in range(30)) >= 5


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
        ("groups", "get_local_id|barrier|sub_group"),
        ("barriers", "barrier"),
        ("sub_groups", "sub_group"),
        ("atomics", "atomic"),
        ("floats", r": f\d"),
    ],
)
def test_a_feature_can_be_switched_off(feature, pattern):
    def appears(features):
        return any(re.search(pattern, generate(seed, features).source) for seed in range(60))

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
