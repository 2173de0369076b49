"""A benchmark as plain data."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import hlsgen as hg
from benchmarks.floor import Array, beats
from hlsgen.options import Options

STREAM = 16_384  # elements, so that the floor is at least 16,000 cycles


@dataclass(frozen=True)
class Workload:
    """The arguments of one launch, what it must leave in its output, and what it must touch."""

    args: tuple[Any, ...]
    output: Array  # one of `args`
    expected: Array
    tokens: int
    reads: Sequence[Array]  # each distinct access, as byte offsets in program order
    writes: Sequence[Array]
    global_size: int | tuple[int, ...] | None = None
    local_size: int | tuple[int, ...] | None = None
    tolerance: float = 0.0  # relative, where rounding is allowed to differ
    margin: float = 0.0  # absolute, where a result is a difference

    @property
    def sizes(self) -> dict[str, Any]:
        return {"global_size": self.global_size, "local_size": self.local_size}

    def check(self) -> None:
        if self.tolerance or self.margin:
            np.testing.assert_allclose(self.output, self.expected, self.tolerance, self.margin)
        else:
            np.testing.assert_array_equal(self.output, self.expected)

    def floor(self, options: Options) -> int:
        return max(
            math.ceil(self.tokens / options.compute_units),
            beats(self.reads, options.bus),
            beats(self.writes, options.bus),
        )


@dataclass(frozen=True)
class Inputs:
    """What a builder of workloads draws on."""

    random: np.random.Generator
    scale: float  # of the work: 1 for a measurement, less for a test
    simd: int

    def size(self, full: int, *, least: int = 1, rank: int = 1) -> int:
        """`full` at a scale of 1, for work that grows as the size to the power `rank`."""
        return max(least, round(full * math.pow(self.scale, 1 / rank)))

    def integers(self, *shape: int, bound: int = 1000) -> Array:
        return self.random.integers(-bound, bound, shape, np.int32)

    def bytes(self, *shape: int) -> Array:
        return self.random.integers(0, 256, shape, np.uint8)

    def floats(self, *shape: int, low: float = -1.0, high: float = 1.0) -> Array:
        return self.random.uniform(low, high, shape).astype(np.float32)

    def graph(self, nodes: int) -> tuple[Array, Array]:
        """Compressed rows with skewed degrees, about 4 on average. A fifth of them are empty."""
        degrees = np.minimum(np.ceil(self.random.lognormal(1.0, 1.0, nodes)), nodes)
        degrees[self.random.permutation(nodes)[: nodes // 5]] = 0
        starts = np.concatenate([[0], np.cumsum(degrees)]).astype(np.int32)
        return starts, self.random.integers(0, nodes, starts[-1], np.int32)


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    kernel: hg.Kernel
    build: Callable[[Inputs], Workload]
    target: float | None = None  # cycles over the floor, at most
    options: Mapping[str, Any] = field(default_factory=dict)
    target_ii: int | None = None
    simulated: bool = True
    placed: bool = True
    by_command: bool = False  # it is also run through `hlsgen run`
    scale: float = 1.0  # of the work that is measured

    @property
    def all_options(self) -> Options:
        return self.kernel.options.override(**self.options)

    def workload(self, scale: float = 1.0) -> Workload:
        return self.build(
            Inputs(np.random.default_rng(0), scale * self.scale, self.all_options.simd)
        )

    def compile(self) -> hg.Design:
        return hg.compile(self.kernel, **self.options)
