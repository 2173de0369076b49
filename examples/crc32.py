"""The CRC-32 of zlib, a byte at a time, in two ways. `shift_out` is a plain function: the first
task inlines it eight times, which leaves a network of XOR gates, and Python itself calls it to fill
the table, which the second task reads as a ROM.
"""

import numpy as np

import hlsgen as hg
from hlsgen import Global, u8, u32

POLYNOMIAL = 0xEDB88320


def shift_out(crc: int) -> int:
    return (crc >> 1) ^ (POLYNOMIAL if crc & 1 else 0)


def table_entry(crc: int) -> int:
    for _ in range(8):
        crc = shift_out(crc)
    return crc


TABLE = np.array([table_entry(byte) for byte in range(256)], np.uint32)


@hg.task
def crc32(data: Global[u8], out: Global[u32]) -> None:
    crc: u32 = 0xFFFFFFFF
    for i in range(len(data)):
        crc ^= data[i]
        for _ in hg.unroll(range(8)):
            crc = shift_out(crc)
    out[0] = ~crc


@hg.task
def crc32_table(data: Global[u8], out: Global[u32]) -> None:
    crc: u32 = 0xFFFFFFFF
    for i in range(len(data)):
        crc = (crc >> 8) ^ TABLE[(crc ^ data[i]) & 0xFF]
    out[0] = ~crc
