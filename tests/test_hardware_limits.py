"""What `hg.compile` refuses, and what keeps it quick below that."""

import pytest

import hlsgen as hg
from hlsgen import Global, f32, i32
from hlsgen.passes import limits
from hlsgen.passes.aliasing import Aliasing
from hlsgen.schedule.placement import END, START, Problem
from tests.hardware.checking import check, ints


def test_too_many_operations_are_refused(monkeypatch):
    @hg.task
    def polynomial(a: Global[f32]):
        y = x = a[0]
        for _ in hg.unroll(range(1000)):
            y = y * x + 1
        a[1] = y

    monkeypatch.setattr(limits, "MAX_EXPANDED_OPERATIONS", 5000)
    with pytest.raises(hg.CompileError, match=r"(?s)over 5,000 operations.*y \* x \+ 1"):
        hg.compile(polynomial)


def test_too_many_accesses_to_one_array_are_refused():
    @hg.task
    def fill(a: Global[i32], k: i32):
        for i in hg.unroll(range(limits.MAX_RIVALS)):
            a[i] = 0
        a[k] = 1

    with pytest.raises(hg.CompileError, match="`a` has over 4,096 accesses"):
        hg.compile(fill, bounds_check=False)


def test_too_many_conflicts_are_refused():
    @hg.task
    def scatter(a: Global[i32], k: i32):
        for i in hg.unroll(range(460)):
            a[k ^ i] = i

    with pytest.raises(hg.CompileError, match=r"over 100,000 pairs.*`a`"):
        hg.compile(scatter, bounds_check=False)


def test_the_copies_of_an_unrolled_loop_are_not_compared_in_pairs(monkeypatch):
    @hg.task
    def double(a: Global[i32]):
        for i in hg.unroll(range(len(a)), 60):
            a[i] *= 2

    asked, distance = [], Aliasing.distance
    monkeypatch.setattr(Aliasing, "distance", lambda *args: asked.append(1) or distance(*args))
    hg.compile(double)
    assert 60 <= len(asked) <= 10 * 60


@pytest.mark.parametrize(("start", "step", "gap"), [(0, 3, 6), (1, 6, 3), (2, 4, 5)])
def test_accesses_a_multiple_of_the_step_apart_keep_their_order(start, step, gap):
    def update(a: Global[i32]):
        for i in range(start, len(a) - 2 * gap, step):
            a[i + 2 * gap] += a[i]
            a[i + gap] += a[i + 1] ^ a[i + 2 * gap]

    check(update, ints(90))


def test_a_recurrence_is_worth_a_longer_line():
    """`take` could come first, but then it would wait 30 stages for `put`."""
    problem = Problem(["take", "slow", "put", "use"], recurrences=[("take", "put", 0, 16)])
    problem.require(START, "slow", 30)
    problem.require("slow", "put")
    problem.require("take", "put")
    problem.require("take", "use", 30)
    position = problem.solve()
    assert [position[x] for x in ("take", "put", END)] == [30, 30, 60]
