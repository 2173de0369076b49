"""The emulator's time as a multiple of NumPy's and of plain Python's, side by side."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, i32, u8

ELEMENTS = 1_000_000
TASK_ELEMENTS = 100_000
ROUNDS = 7


@hg.kernel
def saxpy(a: f32, x: Global[f32], y: Global[f32]) -> None:
    i = get_global_id(0)
    y[i] = a * x[i] + y[i]


def histogram(samples: Global[u8], bins: Global[i32]) -> None:
    for i in range(len(samples)):
        bins[samples[i]] += 1


def _ratio(emulated: Callable[[Any], None], reference: Callable[[Any], None], start: Any) -> float:
    """Compares the best times. Each function updates a copy of `start`, and both must agree."""
    best = [np.inf, np.inf]
    for _ in range(ROUNDS):
        results = [start.copy(), start.copy()]
        for side, function in enumerate((emulated, reference)):
            began = time.perf_counter()
            function(results[side])
            best[side] = min(best[side], time.perf_counter() - began)
        np.testing.assert_array_equal(*results)
    return best[0] / best[1]


def measure() -> dict[str, float]:
    """`saxpy` against NumPy (the target is 30), and `task` against plain Python (5)."""
    random = np.random.default_rng(0)
    a = np.float32(2.5)
    x, y = random.standard_normal((2, ELEMENTS), np.float32)
    samples: Any = random.integers(0, 256, TASK_ELEMENTS, np.uint8)
    task = hg.task(histogram)

    def numpy_saxpy(y: Any) -> None:
        y += a * x

    return {
        "saxpy": _ratio(lambda y: hg.emulate(saxpy, a, x, y, global_size=ELEMENTS), numpy_saxpy, y),
        "task": _ratio(
            lambda bins: hg.emulate(task, samples, bins),
            lambda bins: histogram(samples, bins),
            np.zeros(256, np.int32),
        ),
    }


if __name__ == "__main__":
    for name, ratio in measure().items():
        print(f"{name}: {ratio:.1f}x")
