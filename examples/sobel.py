"""A Sobel edge filter that reads each pixel once. The two rows above wait in line buffers, which
are block RAM because their index varies, and the 3x3 window is registers because its indices do
not. The output is two pixels smaller each way.
"""

import hlsgen as hg
from hlsgen import Global, u8

MAX_WIDTH = 1024


@hg.task
def sobel(image: Global[u8], out: Global[u8]) -> None:
    upper = hg.local_array(u8, MAX_WIDTH)
    middle = hg.local_array(u8, MAX_WIDTH)
    w = hg.private_array(u8, (3, 3), fill=0)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            for row in hg.unroll(range(3)):
                w[row, 0], w[row, 1] = w[row, 1], w[row, 2]
            w[0, 2], w[1, 2], w[2, 2] = upper[x], middle[x], image[y, x]
            upper[x], middle[x] = w[1, 2], w[2, 2]
            if y >= 2 and x >= 2:
                across = w[0, 2] + 2 * w[1, 2] + w[2, 2] - (w[0, 0] + 2 * w[1, 0] + w[2, 0])
                down = w[2, 0] + 2 * w[2, 1] + w[2, 2] - (w[0, 0] + 2 * w[0, 1] + w[0, 2])
                out[y - 2, x - 2] = min(abs(across) + abs(down), 255)
