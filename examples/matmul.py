"""A matrix product with a work-item for each element, for integers and for floats. Neighbouring
lanes share `a[row, k]` and read `b[k, column]` from one bus word. A float addition takes several
cycles, so that kernel alternates between work-items, and each sum keeps its written order.
"""

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, i32


@hg.kernel
def matmul(a: Global[i32], b: Global[i32], out: Global[i32]) -> None:
    column, row = get_global_id(0), get_global_id(1)
    total = 0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, column]
    out[row, column] = total


@hg.kernel
def matmul_f32(a: Global[f32], b: Global[f32], out: Global[f32]) -> None:
    column, row = get_global_id(0), get_global_id(1)
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, column]
    out[row, column] = total
