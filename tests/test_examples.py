"""Every example gives NumPy's result, in the emulator and in hardware."""

import dataclasses
import importlib
import pkgutil

import numpy as np
import pytest

import examples
import hlsgen as hg
from benchmarks import floor
from benchmarks.cases import CASES, applications
from benchmarks.cases.work_groups import COOPERATIVE

TINY = 0.002

# With the defaults, each kernel meets every width, and both one compute unit and several.
WIDENED = [
    dataclasses.replace(
        case,
        name=f"{case.name}_simd{simd}_units{units}",
        options={"simd": simd, "compute_units": units},
    )
    for case in COOPERATIVE
    for simd, units in [(1, 3), (4, 3), (16, 1)]
]

OTHERS = [case for case in applications.LARGE if case not in CASES]


@pytest.mark.parametrize("case", [*CASES, *WIDENED, *OTHERS], ids=lambda case: case.name)
def test_emulator_gives_the_expected_result(case):
    workload = case.workload(TINY)
    with pytest.raises(AssertionError):
        workload.check()
    hg.emulate(case.kernel, *workload.args, **workload.sizes, **case.options)
    workload.check()


@pytest.mark.parametrize("case", [*CASES, *WIDENED], ids=lambda case: case.name)
def test_hardware_gives_the_expected_result_under_stalls(case):
    workload = case.workload(TINY)
    device = hg.Simulator("icarus", latency=4, stall=0.2, seed=1)
    case.compile().run(*workload.args, **workload.sizes, device=device, max_cycles=20_000)
    workload.check()


def test_every_example_has_a_case():
    names = [module.name for module in pkgutil.iter_modules(examples.__path__)]
    modules = [importlib.import_module(f"examples.{name}") for name in names]
    kernels = {value for m in modules for value in vars(m).values() if isinstance(value, hg.Kernel)}
    assert kernels == {case.kernel for case in CASES}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_floor_is_long_enough_to_measure(case):
    assert case.workload().floor(case.all_options) >= 16_000


def test_floor_counts_a_beat_when_an_access_changes_its_word():
    a = np.zeros(16, np.int32)
    back_and_forth = floor.access(a, [0, 3, 4, 0, 0, 15])
    assert floor.beats([back_and_forth], 128) == 4
    assert floor.beats([back_and_forth, floor.sweep(a)], 512) == 2


def test_floor_counts_longest_lanes_partial_sub_groups_and_empty_rows():
    assert floor.tokens([[1, 5, 2], [0, 0, 3]], simd=2) == 5 + 2 + 1 + 3


def test_floor_orders_work_items_group_by_group():
    x, y = floor.work_items((4, 2), (2, 2))
    assert (x.tolist(), y.tolist()) == ([0, 1, 0, 1, 2, 3, 2, 3], [0, 0, 1, 1, 0, 0, 1, 1])
