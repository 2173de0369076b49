"""What the passes believe about conditions, ranges and distances is true."""

import itertools
import operator
import random
import runpy
from collections import defaultdict
from types import FunctionType, SimpleNamespace

import pytest

import hlsgen as hg
from hlsgen import Global, i32
from hlsgen.ir import BOOL, I8, U8, Op, Value
from hlsgen.ir import opcodes as oc
from hlsgen.passes import prepare
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.builder import Builder
from hlsgen.passes.drop_dead_code import drop_dead_code
from hlsgen.passes.facts import Facts
from hlsgen.passes.mask_branches import mask_branches
from hlsgen.passes.rewriter import LOOPS
from hlsgen.passes.shorten_exits import shorten_exits
from hlsgen.passes.unroll_loops import unroll_loops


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


def random_nest(rng):
    """The source of some loops that store, over triangles, cursors and strides.

    A store's value holds its line and the iteration of each loop around it, two digits for each.
    """
    type = rng.choice(["i32", "i32", "i32", "u32", "i64"])
    lines = [
        "import hlsgen as hg",
        "from hlsgen import Global, i32, i64, u32",
        f"def nest(a: Global[i32], x: Global[i32], k: {type}, stride: {type}):",
        rng.choice(["    k = (k & 15) + 16"] * 3 + ["    pass"]),  # known to be positive, or not
    ]

    def add(depth, *texts):
        lines.extend("    " * (depth + 1) + text for text in texts)

    def store(likely, names, depth):
        name, other = rng.choice([*names, *[likely] * 8]), rng.choice(names)
        index = rng.choice([name] * 9 + [f"2 * {name}", f"60 - {name}", f"2 * {name} - {other}"])
        trips = "".join(f" + trip{level} * {100 ** (level + 1)}" for level in range(depth))
        add(depth, f"a[{index} + {rng.choice([50, 50, 50, 51, 52])}] = {len(lines) + 1}{trips}")

    def loop(names, depth):
        i, cursor, trip = f"counter{len(lines)}", f"cursor{len(lines)}", f"trip{depth}"
        sign, anchor = rng.choice([1, 1, -1]), rng.choice([*names, "20", "21"])
        near, far = f"{anchor} + {rng.randint(0, 2)} - 1", f"{anchor} {'-+'[sign > 0]} 6"
        start, stop = (near, far) if rng.random() < 0.8 else (far, near)
        sign *= 1 if start is near else -1
        step = rng.choice([sign, sign, 2 * sign, 3 * sign] + ["stride"] * (sign > 0))
        innermost, counted = depth or rng.random() < 0.5, rng.random() < 0.8
        add(depth, f"{trip} = 0", f"{cursor} = {type}({start} + {rng.randint(0, 2)} - 1)")
        if counted:
            factor = rng.choice([1, 1, 2, 3]) if innermost else 1
            counters = f"range({start}, {stop}, {step})"
            counters = f"hg.unroll({counters}, {factor})" if factor > 1 else counters
            add(depth, f"for {i} in {counters}:")
        else:
            add(depth, f"{i} = {type}({start})", f"while {i} {'><'[sign > 0]} {stop}:")
        inside, (first, last) = [*names, cursor, i], rng.sample([cursor, i], 2)
        store(first, inside, depth + 1)
        for _ in range(0 if innermost else rng.randint(1, 2)):
            loop([*names, i], depth + 1)
        add(depth + 1, f"if x[{trip}] > 0: {cursor} += {rng.choice([1, 2])}")
        store(last, inside, depth + 1)
        add(depth + 1, f"{trip} += 1")
        if not counted:
            add(depth + 1, f"{i} {'-+'[sign > 0]}= {str(step).lstrip('-')}")

    for _ in range(rng.randint(1, 2)):
        loop(["k"], 0)
    store("k", ["k"], 0)
    return "\n".join(lines)


def stores_by_line(region, around=()):
    for op in region.ops:
        if op.code is oc.STORE:
            yield op.span.line, (op, around)
        elif op.code in LOOPS:
            yield from stores_by_line(op.regions[0], (*around, op))


def real_conflicts(function, program, *args):
    """Two stores to one element in plain Python, and the loop and iterations between, if any."""
    copies, touches = defaultdict(list), defaultdict(list)
    for line, store in stores_by_line(program.body):
        copies[line].append(store)

    class Recorder:
        def __setitem__(self, index, value):
            own, copy, iterations = copies[value % 100], 0, {}
            around = own[0][1]
            for level, loop in enumerate(around, start=1):
                trip = value // 100**level % 100
                iterations[loop], copy = divmod(trip, len(own) if loop is around[-1] else 1)
            touches[index].append((own[copy][0], iterations))

    in_python = {"i32": int, "u32": int, "i64": int, "hg": SimpleNamespace(unroll=lambda x, _: x)}
    FunctionType(function.__code__, in_python)(Recorder(), *args)
    for own in touches.values():
        for (older, before), (younger, after) in itertools.combinations(own, 2):
            gaps = ((loop, after[loop] - before[loop]) for loop in before if loop in after)
            yield older, younger, *next((gap for gap in gaps if gap[1]), (None, 0))


@pytest.mark.parametrize("seed", range(4))
def test_every_real_conflict_in_a_loop_nest_is_admitted(seed, tmp_path):
    rng = random.Random(seed)
    for number in range(40):
        source = random_nest(rng)
        (path := tmp_path / f"nest{number}.py").write_text(source)
        function = runpy.run_path(str(path))["nest"]
        kernel = hg.task(function)
        program = mask_branches(kernel.program, kernel.options)
        for rewrite in (unroll_loops, drop_dead_code, shorten_exits):
            program = rewrite(program)
        aliasing = Aliasing(Facts.of(program))
        stores = [op for op in program.body.walk() if op.code is oc.STORE]
        outermost = (op for op in program.body.ops if op.code in LOOPS)
        classes = aliasing.classes(stores, set().union(*map(aliasing.inner_values, outermost)))
        conflicts = set()
        for k, stride, chance in [(20, 1, 1), (21, 2, 0.6), (24, 3, 1)]:
            x = [rng.random() < chance for _ in range(20)]
            conflicts.update(real_conflicts(function, program, x, k, stride))
        for older, younger, loop, gap in conflicts:
            case = f"lines {older.span.line} and {younger.span.line}, {gap} apart:\n{source}"
            assert classes[older] == classes[younger], case
            if loop:
                found = aliasing.distance(loop, older, younger)
                assert found, case
                assert gap == found.least if found.exact else gap >= found.least, case
                within = aliasing.classes([older, younger], aliasing.inner_values(loop))
                assert within[older] == within[younger], case
            else:
                assert aliasing.may_overlap(older, younger), case
