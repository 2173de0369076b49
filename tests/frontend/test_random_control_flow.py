"""Seeded nests of branches, loops and jumps, whose variables often hold only Python numbers."""

import random

import numpy as np
import pytest

import hlsgen as hg
from hlsgen.ir.verify import verify


def expression(rng):
    x, y = rng.choices("xyz", k=2)
    digit = rng.randrange(4)
    return rng.choice([f"{digit}", x, f"({x} + {digit}) % 7", f"({x} + {y}) % 5", f"a[{x}]"])


def block(rng, depth, in_loop):
    lines = []
    for _ in range(rng.randint(1, 3)):
        if depth == 0 or rng.random() < 0.4:
            lines.append(f"{rng.choice('xyz')} = {expression(rng)}")
            continue
        head = rng.choice(
            [f"if {expression(rng)} > {expression(rng)}:"] * 4
            + [f"for {rng.choice('xi')} in range({expression(rng)}):"]
            + ["for y in hg.unroll(range(2)):", "while spend(a) and z != 2:"]
        )
        lines += [head, *block(rng, depth - 1, in_loop or not head.startswith("if"))]
        if rng.random() < 0.4:
            lines += ["else:", *block(rng, depth - 1, in_loop)]
    if depth < 3 and rng.random() < 0.35:
        lines.append(rng.choice(["return z, x, y"] + ["break", "continue"] * 2 * in_loop))
    return [f"    {line}" for line in lines]


@pytest.mark.parametrize("seed", range(250, 310))
def test_jumps_mean_the_same_as_in_plain_python(module, seed):
    body = "\n".join(block(random.Random(seed), 3, False))
    plain = module(
        "def spend(a):\n    a[7] -= 1\n    return a[7] > 0\n"
        f"def walk(a):\n    x, y, z = 0, 1, a[0]\n{body}\n    return x, y, z\n"
        "def k(a: Global[i32]):\n    a[0], a[1], a[2] = walk(a)\n"
    )["k"]
    kernel = hg.task(plain)
    verify(kernel.program)
    for a in np.random.default_rng(seed).integers(0, 7, (5, 8), dtype=np.int32):
        expected = a.tolist()
        plain(expected)
        hg.emulate(kernel, a)
        assert a.tolist() == expected
