"""A quantized 3x3 convolution layer with ReLU, on images of shape (height, width, channels)."""

import hlsgen as hg
from hlsgen import Global, get_global_id, i8, i32


@hg.kernel
def convolution(
    image: Global[i8], weights: Global[i8], bias: Global[i32], shift: i32, out: Global[i8]
) -> None:
    feature, x, y = get_global_id(0), get_global_id(1), get_global_id(2)
    total = bias[feature]
    for dy in range(3):
        for dx in range(3):
            for channel in range(image.shape[2]):
                total += image[y + dy, x + dx, channel] * weights[feature, dy, dx, channel]
    out[y, x, feature] = min(max(total >> shift, 0), 127)
