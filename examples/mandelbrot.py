"""An iteration here is a long chain of float operators, and its result decides whether there is
another. Many pixels share the loop, each at a different stage, so an iteration starts every cycle.
"""

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, i32


@hg.kernel
def mandelbrot(left: f32, top: f32, step: f32, limit: i32, counts: Global[i32]) -> None:
    column, row = get_global_id(0), get_global_id(1)
    real, imaginary = left + step * column, top + step * row
    x, y = 0.0, 0.0
    count = 0
    while count < limit and x * x + y * y <= 4.0:
        x, y = x * x - y * y + real, 2.0 * x * y + imaginary
        count += 1
    counts[row, column] = count
