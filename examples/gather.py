"""One load gives the address of the next. Many requests are in flight at once, so the memory's
latency is paid once for the run, not once for each element. An index outside `table` raises
`hg.KernelFault`, in hardware too.
"""

import hlsgen as hg
from hlsgen import Global, get_global_id, i32


@hg.kernel
def gather(table: Global[i32], index: Global[i32], out: Global[i32]) -> None:
    i = get_global_id(0)
    out[i] = table[index[i]]
