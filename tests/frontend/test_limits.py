"""A refusal is quick if little was lowered before it, so these count statements, not seconds."""

import sys

import numpy as np
import pytest

import hlsgen as hg
from hlsgen.frontend.limits import MAX_OPERATIONS
from hlsgen.frontend.repetition import LoopBuilder

TABLES = "HUGE, ROWS = np.broadcast_to(np.int32(0), 10**9), [[0] * 1100] * 1100\n"


def nest(depth, header, inner):
    return "".join(f"{' ' * d}{header.format(d)}\n" for d in range(depth)) + " " * depth + inner


def helpers(count, body):
    """Each runs `body`, in which `{0}` is the one before it."""
    later = (f"def h{k}(x):\n {body.format(f'h{k - 1}')}\n" for k in range(2, count + 1))
    return "def h1(x):\n return x + 1\n" + "".join(later)


@pytest.fixture
def kernel(module):
    def define(body, above=""):
        body = "".join(f" {line}\n" for line in body.splitlines())
        return module(f"{TABLES}{above}@hg.task\ndef k(a: Global[i32], n: i32):\n{body}")["k"]

    return define


TOO_MANY = "more than 100,000 operations"
TOO_WIDE = "more than 65,536 bits"
PAST = {
    "wide unrolls": (TOO_MANY, nest(3, "for i{} in hg.unroll(range(1000)):", "a[0] += 1")),
    "deep unrolls": (TOO_MANY, nest(17, "for i{} in hg.unroll(range(2)):", "a[0] += 1")),
    "factors": (TOO_MANY, nest(3, "for i{} in hg.unroll(range(n), 100):", "a[0] += 1")),
    "factor": ("cannot unroll by", "for i in hg.unroll(range(n), 10**9): pass"),
    "doubling helpers": (TOO_MANY, "a[0] = h30(n)", helpers(30, "return {0}({0}(x))")),
    "deep helpers": ("more than 32 deep", "a[0] = h33(n)", helpers(33, "return {0}(x)")),
    "branches": ("more than 64 deep", nest(65, "if n > {}:", "a[0] = 1")),
    "expression": ("more than 500 deep", f"a[0] = {'-' * 501}n"),
    "shift": (TOO_WIDE, "a[0] = 1 << 10**10"),
    "shifts": (TOO_WIDE, "x = 1\nfor i in hg.unroll(range(9999)): x <<= 60000"),
    "factorial": (TOO_WIDE, "a[0] = math.factorial(10**8) % 7"),
    "round": (TOO_WIDE, "a[0] = round(5, -10**9)"),
    "comb": (TOO_WIDE, "a[0] = math.comb(10**8, 10**7) % 7"),
    "size": ("does not fit in 64 bits", "t = hg.private_array(i32, -10**5000)"),
    "tuple": ("at most 100,000 elements", "t = (n,)\nfor i in hg.unroll(range(40)): t += t"),
    "sum": ("at most 100,000 elements", "a[0] = sum(HUGE)"),
    "array as a ROM": ("at most 1,048,576", "a[0] = HUGE[n]"),
    "lists as a ROM": ("at most 1,048,576", "a[0] = ROWS[n][n]"),
    "on-chip total": ("64 MiB", "for i in hg.unroll(range(9)): t = hg.private_array(i64, 2**20)"),
}


@pytest.mark.parametrize("case", PAST.values(), ids=PAST)
def test_kernel_past_a_limit_is_refused_early(kernel, monkeypatch, case):
    def count_statement(cx):
        counted(cx)
        assert cx.statements < MAX_OPERATIONS // 8

    counted, (message, *source) = LoopBuilder.count_statement, case
    monkeypatch.setattr(LoopBuilder, "count_statement", count_statement)
    with pytest.raises(hg.CompileError, match=message):
        _ = kernel(*source).program


IN_LOOP_AND_BRANCH = "for i in range(x):\n  if x > 0:\n   x = {0}(x)\n return x"
WITHIN = {
    "helpers and branches": (2, "a[0] = h32(n)", helpers(32, IN_LOOP_AND_BRANCH)),
    "polynomial": (191, f"a[0] = {'1 + n * (' * 190}1{')' * 190}"),
    "long assert": (1, f"assert {' + '.join(['n'] * 900)} == 900\na[0] = n"),
    "few of many copies": (
        400,
        "for i in hg.unroll(range(400)):\n if i == 0:\n  for j in hg.unroll(range(400)): a[0] += n",
    ),
    "iterations that shrink": (
        4095,
        "for i in hg.unroll(range(16)):\n for j in hg.unroll(range(2048 >> i)): a[0] += n",
    ),
    "constant break": (
        3000,
        "for i in hg.unroll(range(100_000)):\n if i == 3000:\n  a[0] = i\n  break",
    ),
    "one large call of many": (
        2048 + 31,
        "add(a, 2048)\n" + "add(a, 1)\n" * 31,
        "def add(a, count):\n for i in hg.unroll(range(count)): a[0] += 1\n",
    ),
    "small result of many factors": (10**9 % 7, "a[0] = math.comb(10**9, 10**9 - 1) % 7"),
}


@pytest.mark.parametrize("case", WITHIN.values(), ids=WITHIN)
def test_kernel_within_the_limits_runs(kernel, case):
    (expected, *source), a, usual = case, np.int32([0]), sys.getrecursionlimit()
    hg.emulate(kernel(*source), a, 1)
    assert a[0] == expected
    assert sys.getrecursionlimit() == usual


@hg.kernel
def look_up(table: hg.Global[hg.i32], out: hg.Global[hg.i32]):
    scratch = hg.private_array(hg.i32, 2**20, fill=0)
    out[0] = table[0, 0] + scratch[hg.get_local_id(0)]


@pytest.mark.parametrize(
    ("shape", "global_size", "local_size", "message"),
    [
        ((10**5, 10**5), 1, 1, "`table` does not fit"),
        ((1, 1), (2**30, 2**30), (1, 1), "emulator runs 1,099,511,627,776 at most"),
        ((1, 1), 2**16, 2**16, "smaller `local_size`"),
    ],
)
def test_emulator_refuses_a_launch_past_its_limits(shape, global_size, local_size, message):
    table, out = np.broadcast_to(np.int32(1), shape), np.int32([5])
    with pytest.raises(hg.LaunchError, match=message):
        hg.emulate(look_up, table, out, global_size=global_size, local_size=local_size)
    assert out[0] == 5
