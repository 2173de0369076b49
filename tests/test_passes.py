"""Rewrites keep a kernel's result, and let its common spellings start an iteration every cycle."""

import numpy as np

import hlsgen as hg
from hlsgen import Global, u8, u32
from hlsgen.emulator import run_program
from hlsgen.launch import check_launch
from hlsgen.passes import optimize


def run_optimized(kernel, *args):
    program = optimize(kernel.program, kernel.options)
    launch = check_launch(program, kernel.options, args, None, None)
    run_program(program, kernel.options, launch, checks=False)


def intervals(kernel):
    return {loop.ii for loop in hg.compile(kernel).report.loops}


def test_crc_that_compares_its_top_bit_takes_a_byte_a_cycle():
    def update(crc, byte):
        crc ^= byte << 24
        for _ in hg.unroll(range(4)):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >= 1 << 31 else 0)) & 0xFFFFFFFF
            crc = (crc << 1 ^ (0x04C11DB7 if crc & 1 << 31 > 0 else 0)) & 0xFFFFFFFF
        return crc

    @hg.task
    def checksum(data: Global[u8], out: Global[u32]):
        crc = u32(0xFFFFFFFF)
        for i in range(len(data)):
            crc = update(crc, u32(data[i]))
        out[0] = crc

    out = np.zeros(1, np.uint32)
    run_optimized(checksum, np.frombuffer(b"123456789", np.uint8), out)
    assert out[0] == 0x0376E6E7  # the check value of CRC-32/MPEG-2
    assert intervals(checksum) == {1}
