"""A sparse matrix in compressed rows, times a vector. `fp_relaxed` lets the sum take a product
every cycle, even though it starts again for each row. The price is that the last bits may differ
from those of a sum in order.
"""

import hlsgen as hg
from hlsgen import Global, f32, i32


@hg.task(fp_relaxed=True)
def spmv(
    starts: Global[i32], columns: Global[i32], values: Global[f32], x: Global[f32], y: Global[f32]
) -> None:
    for row in range(len(y)):
        total = 0.0
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        y[row] = total
