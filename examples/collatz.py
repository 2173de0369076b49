"""A loop whose length only the data knows. An iteration needs the result of the one before it, so
the pipeline fills the wait with iterations of other work-items. With `simd`, a sub-group stays in
the loop as long as its slowest lane.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32


@hg.kernel
def collatz(starts: Global[i32], steps: Global[i32]) -> None:
    i = get_global_id(0)
    n = starts[i]
    count = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    steps[i] = count
