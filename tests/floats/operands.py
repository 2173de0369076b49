"""Seeded operands, aimed at where floating point goes wrong."""

import numpy as np


def unsigned(dtype):
    return np.dtype(f"u{np.dtype(dtype).itemsize}")


def every_f16():
    return np.arange(1 << 16, dtype=np.uint16).view(np.float16)


def edges(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny - info.smallest_subnormal, info.tiny, 0.5, 1]
    sizes += [1 - info.epsneg, 1 + info.eps, 1.5, 2, 2.5, 3, 1 / info.eps, info.max, np.inf, np.nan]
    sizes = np.array(sizes, dtype)
    return np.concatenate([sizes, -sizes])


def _patterns(random, bits, count):
    """Random bits, with runs of zeros and ones at either end, which make ties and carries."""
    full = np.uint64((1 << bits) - 1)
    x = random.integers(0, 1 << bits, count, np.uint64)
    for towards in (np.left_shift, np.right_shift):
        run = towards(full, random.integers(0, bits + 1, count, np.uint64)) & full
        x = np.choose(random.integers(0, 4, count), [x, x, x & run, x | full ^ run])
    return x


def floats(random, dtype, count, near=None):
    """`near` gives exponent fields to stay close to."""
    info = np.finfo(dtype)
    top, reach = (1 << info.nexp) - 1, info.nmant + 4
    if near is None:
        near = np.choose(
            random.integers(0, 6, count), [0, top, top // 2, *random.integers(0, top, (3, count))]
        )
    offset = random.integers(-reach, reach + 1, count) >> random.choice([0, 0, 4], count)
    exponent = np.clip(near + offset, 0, top - (random.random(count) < 0.95)).astype(np.uint64)
    sign = random.integers(0, 2, count, np.uint64) << info.bits - 1
    bits = sign | exponent << info.nmant | _patterns(random, info.nmant, count)
    return bits.astype(unsigned(dtype)).view(dtype)


def _exponent(x):
    info = np.finfo(x.dtype)
    return (x.view(unsigned(x.dtype)) >> info.nmant).astype(np.int64) & (1 << info.nexp) - 1


def _neighbours(random, x):
    steps = random.integers(-2, 3, len(x)).astype(unsigned(x.dtype))
    return (x.view(steps.dtype) + steps).view(x.dtype)


def triples(dtype, count, seed=0):
    """Every pair of edges, then sums that cancel, and products that underflow or overflow."""
    random, bias = np.random.default_rng(seed), np.finfo(dtype).maxexp - 1

    def mix(*choices):
        return np.choose(random.integers(0, len(choices), count), choices)

    a = floats(random, dtype, count)
    e = _exponent(a)
    limits = (e, e, bias - e, 3 * bias - e, e + bias, e - bias, None)
    b = mix(_neighbours(random, -a), *(floats(random, dtype, count, near) for near in limits))
    with np.errstate(all="ignore"):
        product = a * b
    c = mix(
        _neighbours(random, -product),
        floats(random, dtype, count, _exponent(product)),
        floats(random, dtype, count),
        random.choice(edges(dtype), count),
    )
    first, second = (grid.ravel() for grid in np.meshgrid(edges(dtype), edges(dtype)))
    third = random.choice(edges(dtype), len(first))
    return [np.concatenate(pair) for pair in ((first, a), (second, b), (third, c))]


def integers(dtype, count, seed=0):
    random, bits = np.random.default_rng(seed), np.iinfo(dtype).bits
    x = _patterns(random, bits, count).astype(dtype)
    return np.concatenate([x, np.array([0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)])
