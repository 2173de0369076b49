"""Kernels with no loop, and tasks with one."""

from __future__ import annotations

import dataclasses

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.case import STREAM, Case, Inputs, Workload
from benchmarks.floor import Array, access, sweep, tokens, work_items
from examples.blur import blur
from examples.brighten import brighten
from examples.difference import difference
from examples.gather import gather
from examples.relu import relu, relu_task
from examples.threshold import threshold
from examples.vector_add import vector_add


def elementwise(
    args: tuple[object, ...], expected: Array, reads: list[Array], simd: int
) -> Workload:
    """A work-item for each element of an output, which follows `args`."""
    out = np.zeros_like(expected)
    count = tokens(np.ones(out.shape, int), simd)
    return Workload((*args, out), out, expected, count, reads, [sweep(out)], out.shape[::-1])


def _vector_add(inputs: Inputs) -> Workload:
    a, b = inputs.integers(2, inputs.size(STREAM * inputs.simd), bound=2**30)
    return elementwise((a, b), a + b, [sweep(a), sweep(b)], inputs.simd)


def _relu(inputs: Inputs) -> Workload:
    x = inputs.integers(inputs.size(STREAM), bound=2**31)
    return elementwise((x,), np.maximum(x, 0), [sweep(x)], inputs.simd)


def _relu_task(inputs: Inputs) -> Workload:
    return dataclasses.replace(_relu(inputs), global_size=None)


def _threshold(inputs: Inputs) -> Workload:
    pixels = inputs.bytes(inputs.size(STREAM * inputs.simd))
    expected = np.where(pixels > 100, 255, 0).astype(np.uint8)
    return elementwise((pixels, 100), expected, [sweep(pixels)], inputs.simd)


def _difference(inputs: Inputs) -> Workload:
    i = np.arange(inputs.size(STREAM * inputs.simd))
    a = inputs.integers(len(i) + 1, bound=2**30)
    return elementwise((a,), np.diff(a), [access(a, i + 1), access(a, i)], inputs.simd)


def blurring(image: Array, simd: int) -> Workload:
    expected = (sliding_window_view(image, (3, 3)).sum(axis=(2, 3)) // 9).astype(np.uint8)
    y, x = np.indices(expected.shape)
    reads = [access(image, y + dy, x + dx) for dy in range(3) for dx in range(3)]
    return elementwise((image,), expected, reads, simd)


def _blur(inputs: Inputs) -> Workload:
    side = inputs.size(258, least=4, rank=2)
    return blurring(inputs.bytes(side, side | 1), inputs.simd)


def _gather(inputs: Inputs) -> Workload:
    table = inputs.integers(inputs.size(4096), bound=2**31)
    index = inputs.random.integers(0, len(table), inputs.size(STREAM), np.int32)
    reads = [sweep(index), access(table, index)]
    return elementwise((table, index), table[index], reads, inputs.simd)


def _brighten(inputs: Inputs) -> Workload:
    tile, batch = inputs.size(64, least=2), inputs.size(8, least=2)
    global_size, local_size = (batch, 4 * tile, 4 * tile), (1, tile, tile)
    images, offsets = inputs.integers(*global_size), inputs.integers(batch)
    out = np.zeros_like(images)
    image, x, y = work_items(global_size, local_size)
    return Workload(
        (images, offsets, out),
        out,
        images + offsets[:, None, None],
        images.size,
        [access(images, image, y, x), access(offsets, image)],
        [access(out, image, y, x)],
        global_size,
        local_size,
    )


KIND = "streams"
VECTOR_ADD = Case("vector_add", KIND, vector_add, _vector_add, 1.01)
BLUR = Case("blur", KIND, blur, _blur, 1.08, {"simd": 4, "bus_width": 512})
CASES = (
    VECTOR_ADD,
    Case("vector_add_simd8", KIND, vector_add, _vector_add, 1.03, {"simd": 8, "bus_width": 512}),
    Case("relu", KIND, relu, _relu, 1.01),
    Case("relu_task", KIND, relu_task, _relu_task, 1.01),
    Case("threshold", KIND, threshold, _threshold, 1.03, {"simd": 64, "bus_width": 512}),
    Case("difference", KIND, difference, _difference, 1.03, {"simd": 4, "bus_width": 256}),
    BLUR,
    Case("gather", KIND, gather, _gather, 1.05),
    Case("brighten_3d", KIND, brighten, _brighten, 1.01),
)
