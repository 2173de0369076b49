"""A user's file, which `test_type_checking.py` gives to mypy and ruff."""

import math
from collections.abc import Callable
from typing import TypeVar, assert_type

import numpy as np

import hlsgen as hg
from hlsgen import Global, f16, f32, f64, get_global_id, i32, i64, u8, u32

T = TypeVar("T")
TAPS = (1, 2, 1)
WINDOW = np.hanning(8).astype(np.float32)


def extremes(a: hg.Array[i32], start: i32) -> tuple[i32, i32]:
    return min(a[start], a[start + 1]), max(a[start], a[start + 1])


@hg.kernel(simd=4, local_size=(8, 1))
def blur(image: Global[u8], out: Global[u8], gain: f32, invert: bool) -> None:
    y, x = get_global_id(1), get_global_id(0)
    height, width = image.shape
    total: u32 = 0
    for k in hg.unroll(range(3)):
        total += TAPS[k] * image[min(y, height - 1), (x + k) % width]
    level = u8(f32(total >> 2) * gain * WINDOW[x & 7] + 0.5)
    out[y, x] = 255 - level if invert else level


@hg.kernel
def count(keys: Global[i32], bins: Global[u32], seen: Global[bool]) -> None:
    tile = hg.local_array(i32, 65)
    mine = hg.private_array(f32, (2, 2), fill=0)
    lane, i = hg.get_local_id(0), get_global_id(0)
    tile[lane] = keys[i]
    hg.barrier()
    low, high = extremes(tile, lane)
    mine[0, 1] += high - low
    old = hg.atomic_add(bins, (low & 3, hg.popcount(high) + hg.clz(low)), 1)
    hg.atomic_cmpxchg(tile, 64, 0, i32(old))
    first = hg.sub_group_broadcast(hg.sub_group_reduce_add(low), 0)
    mean = hg.sub_group_scan_inclusive_add(mine[0, 1]) / hg.get_sub_group_size()
    seen[i] = hg.sub_group_any(keys[first & 7] > mean) and not seen[i]


@hg.task
def norm(x: Global[f16], out: Global[f64], bits: Global[i64]) -> None:
    total = 0.0
    for i in hg.unroll(range(len(x)), 4):
        total = hg.fma(x[i], f32(x[i]) ** 2, total)
    out[0] = math.sqrt(total) + math.exp(-abs(total)) * np.tanh(total) / x.size
    out[1] = out.dtype(math.floor(total))
    bits[0] = hg.bitcast(out[0], i64) ^ hg.bitcast(f32(1), u32)


def make_map(element: type[T], function: Callable[[T], T]) -> hg.Kernel:
    @hg.kernel
    def apply(a: Global[element]) -> None:  # type: ignore[valid-type]
        a[get_global_id(0)] = function(a[get_global_id(0)])

    return apply


double = make_map(f32, lambda x: 2 * x)


def main() -> None:
    image = np.zeros((4, 8), u8)
    hg.emulate(blur, image, image.copy(), 1.0, False, global_size=image.shape[::-1], simd=2)
    design, device = hg.compile(blur, profile=True), hg.Simulator("icarus", latency=8)
    out = device.array(image)
    run = design.run(image, out, 1.0, True, global_size=(8, 4), device=device)
    assert_type(run.cycles, int)
    assert_type(design.verilog, str)
    print(out.numpy().sum(), design.report.loops[0].ii, design.write("build"))
    print(run.profile and run.profile.bottleneck, design.synthesize().fmax_mhz)


@hg.task
def mistakes(a: Global[i32], x: Global[f32]) -> None:
    """Strict mypy reports an `ignore` that it does not need."""
    a[0] = x[0]  # type: ignore[assignment]
    a[x[0]] = 1  # type: ignore[index]
    hg.atomic_add(x, 0, 1)  # type: ignore[arg-type]
