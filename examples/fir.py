"""A low-pass FIR filter. Once the inner loops are unrolled, every index of `window` is a constant,
so it becomes a shift register, and each tap becomes a multiply by a constant. It takes a sample a
cycle.
"""

import hlsgen as hg
from hlsgen import Global, i16, i32

TAPS = (-3, 0, 19, 32, 19, 0, -3)


@hg.task
def fir(samples: Global[i16], out: Global[i32]) -> None:
    window = hg.private_array(i16, len(TAPS), fill=0)
    for i in range(len(samples)):
        for k in hg.unroll(range(len(TAPS) - 1, 0, -1)):
            window[k] = window[k - 1]
        window[0] = samples[i]
        total = 0
        for k in hg.unroll(range(len(TAPS))):
            total += TAPS[k] * window[k]
        out[i] = total
