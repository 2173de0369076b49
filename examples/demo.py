"""Blurs a picture in the simulated Verilog of `examples/blur.py`. `make demo` runs it."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import hlsgen as hg
from benchmarks.cases.streams import blurring
from examples.blur import blur

FOLDER = Path("build", "demo")
HEIGHT, WIDTH = 514, 771


def julia_set() -> NDArray[np.uint8]:
    """A fractal, as its spirals have detail down to single pixels for the blur to soften."""
    y, x = np.indices((HEIGHT, WIDTH))
    z = ((x - WIDTH / 2) + 1j * (y - HEIGHT / 2)) * (3.2 / WIDTH)
    glow = np.zeros(z.shape)
    for _ in range(200):
        near = np.abs(z) < 8
        z[near] = z[near] ** 2 + (-0.7269 + 0.1889j)
        glow[near] += np.exp(-np.abs(z[near]))
    shade: NDArray[np.uint8] = (255 * np.sqrt(glow / glow.max())).astype(np.uint8)
    return shade


def main() -> None:
    design = hg.compile(blur, simd=4, bus_width=512)
    print(design.report)
    verilog, *_ = design.write(FOLDER)

    image = julia_set()
    out = np.zeros((HEIGHT - 2, WIDTH - 2), np.uint8)
    run = design.run(image, out, global_size=out.shape[::-1])

    reference = blurring(image, design.options.simd)  # NumPy's result, and the floor
    np.testing.assert_array_equal(out, reference.expected)
    floor = reference.floor(design.options)
    print(f"blurred {WIDTH}x{HEIGHT} pixels in simulation; every one equals NumPy's")
    print(f"{run.cycles:,} cycles, {run.cycles / floor:.3f} times the floor of {floor:,}")

    before, after = FOLDER / "original.png", FOLDER / "blurred.png"
    Image.fromarray(image).save(before)
    Image.fromarray(out).save(after)
    print(f"saved {before}, {after} and {verilog}")


if __name__ == "__main__":
    try:
        main()
    except hg.Error as error:
        sys.exit(str(error))
