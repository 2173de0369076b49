import dataclasses
import operator

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, f32, f64, i64, ir, u32, u64
from hlsgen.frontend import lower_function
from hlsgen.ir import opcodes
from hlsgen.ir.verify import verify

HELPERS = """
TABLE = ((1, 2, 3), (4, 5, 6))
WEIGHTS = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
def find(a, wanted, missing=-1):
    for i in range(len(a)):
        for j in range(i):
            if a[i] + a[j] == wanted:
                return i, j
    return missing, 0
"""
BODIES = {
    "jumps": """
for i in range(n, -2, -1):
    if i % 3 == 0:
        continue
    elif a[i + 1] > 7:
        y = i
        break
    out[0] += i
else:
    y = -5
out[1] = y""",
    "while": """
k = 0
while k < n and a[k] != 4:
    k += 1
    if k == 6:
        return
else:
    out[1] = 1
while True:
    y = k * 2
    k += 3
    if y > 10:
        break
out[0] = y""",
    "helper": "out[0], out[1] = find(a, missing=-7, wanted=n + 8)",
    "unrolled": """
total = 0
for k in hg.unroll(range(6)):
    if a[k] == n:
        continue
    if a[k] > n + 5:
        break
    total += TABLE[k % 2][k // 2]
out[0], out[1] = total, k""",
    "roms": "out[0] = TABLE[n % 2][n % 3] + WEIGHTS[1, n % 3, a[n] % 4] + (n, 7)[n & 1]",
    "short circuits": "out[0] = (n < 3 and a[n * 4]) or (a[n + 9] if n < 2 else 2 <= n < 5)",
    "powers": "out[0], out[1] = (n - 4) ** 3 + 3**n + 2**n, math.gcd(n, 12) + (n in (1, 5))",
    "guards": "".join(
        f"if a[{k % 12}] + n == {300 - k}:\n  return\nout[0] += 1\n" for k in range(300)
    ),
    "elif": "if n < 0:\n  y = 0\n"
    + "".join(f"elif n * 30 == {k}:\n  y = {k * k}\n" for k in range(200))
    + "else:\n  y = -1\nout[0] = y",
    "deep nest": "y = 0\n"
    + "".join(f"{' ' * d}for i{d} in range(min(n, {1 + (d < 2)})):\n" for d in range(16))
    + f"{' ' * 16}y += a[i0]\nout[0] = y",
    "long sum": "out[0] = " + " + ".join(["n"] * 600),
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_task_means_the_same_as_plain_python(module, body):
    body = "\n".join(f"    {line}" for line in body.splitlines())
    source = f"{HELPERS}\ndef k(a: Global[i32], out: Global[i32], n: i32):\n{body}\n"
    plain = module(source)["k"]
    kernel = hg.task(plain)
    verify(kernel.program)
    a = np.random.default_rng(1).integers(0, 10, 12, dtype=np.int32)
    for n in range(10):
        out, expected = np.zeros(2, np.int32), [0, 0]
        plain(a.tolist(), expected, n)
        hg.emulate(kernel, a, out, n)
        assert out.tolist() == expected


@pytest.mark.parametrize("compare", ["lt", "le", "gt", "ge", "eq", "ne"])
def test_u64_compares_with_signed_as_mathematics_does(task, compare):
    symbol = dict(lt="<", le="<=", gt=">", ge=">=", eq="==", ne="!=")[compare]
    body = f"out[0], out[1] = x {symbol} y, x {symbol} -1"
    kernel, holds = task("x: u64, y: i64, out: Global[bool]", body), getattr(operator, compare)
    for x, y in [(2**64 - 1, -1), (0, -1), (5, 5), (2**63, 2**63 - 1), (1, 2)]:
        out = np.zeros(2, bool)
        hg.emulate(kernel, x, y, out)
        assert out.tolist() == [holds(x, y), holds(x, -1)]


def test_u64_range_counts_down_and_literals_keep_their_precision():
    @hg.task
    def k(start: u64, out: Global[f64]):
        for i in range(start, start - 5, -2):
            weight = 0.1 if i & 2 else 0.3
            out[start - i] = weight

    out = np.zeros(5)
    hg.emulate(k, 2**64 - 1, out)
    assert out.tolist() == [0.1, 0, 0.3, 0, 0.1]


ULPS = dict(asin=4, acos=4, expm1=3, log1p=2, sinh=4, cosh=4, asinh=4, acosh=4, atanh=5, cbrt=2)


@pytest.mark.parametrize("name", [*ULPS, "hypot", "minimum", "sign"])
def test_derived_function_is_within_opencl_bounds(name):
    function = getattr(np, name)
    arity = function.nin

    @hg.kernel
    def k(x: Global[f32], y: Global[f32], out: Global[f32]):
        i = hg.get_global_id(0)
        out[i] = function(x[i]) if arity == 1 else function(x[i], y[i])

    rng = np.random.default_rng(0)
    anything = rng.integers(0, 2**32, 4000, dtype=np.uint32).view(np.float32)
    special = [0, -0.0, 1, -1, 89, np.inf, -np.inf, np.nan]
    with np.errstate(all="ignore"):
        x = np.concatenate([anything, rng.normal(0, 2, 4000), special]).astype(np.float32)
        y, out = np.roll(x, 1), np.zeros_like(x)
        expected = function(*(v.astype(np.float64) for v in (x, y)[:arity])).astype(np.float32)
    hg.emulate(k, x, y, out, global_size=len(x))
    np.testing.assert_array_equal(np.isnan(out), np.isnan(expected))
    numbers = ~np.isnan(out)
    np.testing.assert_array_max_ulp(out[numbers], expected[numbers], ULPS.get(name, 2))


@pytest.mark.parametrize("first_line", ["", "from __future__ import annotations\n"])
def test_template_captures_types_and_constants_when_defined(module, first_line):
    source = """
        import types
        STEP, TABLE, settings = 1, np.array([5, 6], np.int32), types.SimpleNamespace(gain=2)
        def helper(x, options):
            return x * options.gain + STEP + TABLE[x & 1]
        def make(T, Sum, combine):
            def other():
                STEP = 7
            @hg.task
            def k(a: Global[T]):
                total: Sum = combine(helper(a[0], settings), STEP)
                a[0] = total
            return k
        first, second = make(i32, u8, lambda x, y: x + y), make(i16, i32, lambda x, y: x - y)
        STEP, TABLE[:], settings.gain = 100, 0, 0
    """
    names = module(source, first_line)
    wide, narrow = np.array([200], np.int32), np.array([200], np.int16)
    hg.emulate(names["first"], wide)
    hg.emulate(names["second"], narrow)
    assert (wide[0], narrow[0]) == (407 % 256, 405)


def test_print_formats_as_python_does(task, capsys):
    hg.emulate(task("n: i32", "print(f'{{{n:03d}}}', (n, 1.5), sep='|')"), 7)
    assert capsys.readouterr().out == "{007}|(7, 1.5)\n"


def test_rank_may_be_asked_before_the_first_access():
    @hg.task
    def k(a: Global[i64]):
        size, last = a.size, a.shape[-1]
        a[0, 0] = size * 100 + last

    a = np.zeros((2, 3), np.int64)
    hg.emulate(k, a)
    assert a[0, 0] == 603


def test_counted_loop_carries_only_what_it_must(task):
    body = "total = t = 0\nfor i in range(n):\n  t = a[i]\n  total += t\na[0] = total"
    loop, _ = task("a: Global[i32], n: i32", body).program.body.ops
    assert [arg.name for arg in loop.regions[0].args] == ["i", "total"]
    assert loop.regions[0].yields[0] == ir.TRUE


def test_function_is_lowered_with_constant_arguments():
    @dataclasses.dataclass(frozen=True)
    class Format:
        bits: int
        storage: object

    def split(x, format):
        width = ((1 << 100) >> (100 - format.bits)).bit_length()
        return format.storage(x) >> width, width

    region = lower_function(split, [ir.U8, Format(4, u32)])
    assert [op.code for op in region.ops] == [opcodes.CAST, opcodes.SHR]
    assert region.yields == [region.ops[1].result, ir.const(ir.I32, 5)]
