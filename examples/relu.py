"""One job written both ways. A kernel says what one work-item does, and the launch says how many
there are. A task is an ordinary loop, pipelined. Both take an element a cycle, but only the kernel
can be widened with `simd`.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32


@hg.kernel
def relu(x: Global[i32], out: Global[i32]) -> None:
    i = get_global_id(0)
    out[i] = max(x[i], 0)


@hg.task
def relu_task(x: Global[i32], out: Global[i32]) -> None:
    for i in range(len(x)):
        out[i] = max(x[i], 0)
