"""Tasks that keep state on chip, and take a sample a cycle."""

from __future__ import annotations

import zlib

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.case import STREAM, Case, Inputs, Workload
from benchmarks.floor import sweep
from examples.crc32 import crc32, crc32_table
from examples.fir import TAPS, fir
from examples.sobel import sobel


def _fir(inputs: Inputs) -> Workload:
    samples = inputs.integers(inputs.size(STREAM), bound=2**15).astype(np.int16)
    out = np.zeros(len(samples), np.int32)
    expected = np.convolve(samples, TAPS)[: len(samples)]
    return Workload((samples, out), out, expected, len(samples), [sweep(samples)], [sweep(out)])


def _sobel(inputs: Inputs) -> Workload:
    side = inputs.size(128, least=4, rank=2)
    image = inputs.bytes(side, side + 1) // 3  # so that most edges do not saturate
    weights = np.outer((1, 2, 1), (-1, 0, 1))
    windows = sliding_window_view(image, (3, 3))
    across, down = (np.abs(np.tensordot(windows, each)) for each in (weights, weights.T))
    expected = np.minimum(across + down, 255)
    out = np.zeros(expected.shape, np.uint8)
    return Workload((image, out), out, expected, image.size, [sweep(image)], [sweep(out)])


def _crc32(inputs: Inputs) -> Workload:
    data, out = inputs.bytes(inputs.size(STREAM)), np.zeros(1, np.uint32)
    expected = np.array([zlib.crc32(data.tobytes())])
    return Workload((data, out), out, expected, len(data), [sweep(data)], [sweep(out)])


KIND = "filters"
CASES = (
    Case("fir", KIND, fir, _fir, 1.02),
    Case("sobel", KIND, sobel, _sobel, 1.02),
    Case("crc32", KIND, crc32, _crc32, 1.02),
    Case("crc32_table", KIND, crc32_table, _crc32, 1.02),
)
