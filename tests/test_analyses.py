"""What the passes believe about conditions, ranges and distances is true."""

import itertools
import operator
import random

import pytest

import hlsgen as hg
from hlsgen import Global, i32
from hlsgen.ir import BOOL, I8, U8, Op, Value
from hlsgen.ir import opcodes as oc
from hlsgen.passes import prepare
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.builder import Builder
from hlsgen.passes.facts import Facts


def test_conditions_exclude_each_other_where_one_denies_a_part_of_the_other():
    b = Builder(None)
    p, q, r, s = (Value(BOOL) for _ in range(4))
    denial = b.negate(b.all(p, q))
    for others in ([], [r], [r, s, Value(BOOL)]):
        for first, second in itertools.permutations([b.all(denial, *others), b.all(p, q)]):
            assert b.facts.excludes(first, second)
        assert not b.facts.excludes(b.all(denial, *others), p)
        assert not b.facts.excludes(b.all(denial, *others), q)


def ranged(facts, type, low, high, zeros=0):
    """A value that `facts` knows so much about, and the numbers that it can be."""
    value = Value(type)
    facts.assume(value, (low, high), zeros)
    return value, [x for x in range(low, high + 1) if x % 2**zeros == 0]


def assert_facts_hold(facts, value, numbers):
    low, high = facts.bounds(value)
    assert all(low <= x <= high and x % 2 ** facts.zeros(value) == 0 for x in numbers)


def test_a_counter_stays_within_its_known_range():
    ends = [(-9, -4), (-2, 3), (0, 0), (4, 8)]
    steps = [(-4, -1), (-2, 2), (1, 1), (2, 4)]
    for *bounds, zeros in itertools.product(ends, ends, steps, [0, 1]):
        facts, counter = Facts(), Value(I8)
        values, numbers = zip(*(ranged(facts, I8, *each, zeros) for each in bounds), strict=True)
        facts.assume_counter(counter, *values)
        ranges = (range(*each) for each in itertools.product(*numbers) if each[2])
        assert_facts_hold(facts, counter, itertools.chain(*ranges))


IN_PYTHON = {
    oc.ADD: operator.add,
    oc.SUB: operator.sub,
    oc.MUL: operator.mul,
    oc.NEG: operator.neg,
    oc.ABS: abs,
    oc.MIN: min,
    oc.MAX: max,
    oc.FLOORDIV: lambda x, y: y and x // y,
    oc.MOD: lambda x, y: y and x % y,
    oc.AND: operator.and_,
    oc.OR: operator.or_,
    oc.XOR: operator.xor,
    oc.NOT: operator.invert,
    oc.SHL: lambda x, y: x << (y & 255),
    oc.SHR: lambda x, y: x >> (y & 255),
    oc.POPCOUNT: lambda x: (x & 255).bit_count(),
    oc.CLZ: lambda x: 8 - (x & 255).bit_length(),
}


@pytest.mark.parametrize("code", IN_PYTHON, ids=str)
def test_a_result_stays_within_its_known_range(code):
    rng = random.Random(0)
    for type in [I8, U8] * 150:
        facts, operands = Facts(), []
        for _ in range(code.arity):
            centre = rng.choice([0, 0, 8, -16, type.min, type.max])
            ends = (min(max(centre + rng.randint(-9, 9), type.min), type.max) for _ in range(2))
            operands.append(ranged(facts, type, *sorted(ends), zeros=rng.choice([0, 0, 1, 2])))
        values, numbers = zip(*operands, strict=True)
        facts.learn(op := Op(code, list(values), [Value(type)], None))
        results = itertools.starmap(IN_PYTHON[code], itertools.product(*numbers))
        assert_facts_hold(facts, op.result, map(type.wrap, results))


def distance_found(counters, pace, other_pace, gap, blur):
    start, stop, step = counters.start, counters.stop, counters.step

    @hg.task
    def move(a: Global[i32], x: Global[i32]):
        for i in range(start, stop, step):
            a[99 + pace * i + gap + (x[i + 50] & blur)] = a[99 + other_pace * i] + 1

    program = prepare(move.program, move.options)
    (loop,) = (op for op in program.body.walk() if op.code is oc.FOR)
    load, store = (op for op in loop.regions[0].ops if op.attr is program.params[0])
    return Aliasing(Facts.of(program)).distance(loop, store, load)


@pytest.mark.parametrize("step", [1, 2, -1, -3])
def test_no_two_iterations_meet_sooner_than_their_distance_says(step):
    counters = range(0, 12 * step, step)
    for pace, other_pace, gap, blur in itertools.product([1, -2], [1, -2], range(-5, 6), [0, 3]):
        if pace != other_pace and gap:
            continue
        found = distance_found(counters, pace, other_pace, gap, blur)
        distances = {
            (j - i) // step
            for i, j in itertools.combinations(counters, 2)
            if 0 <= other_pace * j - pace * i - gap <= blur
        }
        assert not distances or (found and found.least <= min(distances))
        assert not (found and found.exact) or (distances == {found.least} and not blur)
