"""SHA-256 of many messages of one padded block each."""

import math

import numpy as np

import hlsgen as hg
from hlsgen import Global, get_global_id, u32

PRIMES = [n for n in range(2, 312) if all(n % d for d in range(2, n))]
K = np.array([int(math.cbrt(p) % 1 * 2**32) for p in PRIMES], np.uint32)
H = np.array([int(math.sqrt(p) % 1 * 2**32) for p in PRIMES[:8]], np.uint32)


def rotr(x, n):
    return x >> n | x << 32 - n


@hg.kernel
def sha256(blocks: Global[u32], digests: Global[u32]) -> None:
    message = get_global_id(0)
    w = hg.private_array(u32, 64)
    for t in range(16):
        w[t] = blocks[message, t]
    for t in range(16, 64):
        s0 = rotr(w[t - 15], 7) ^ rotr(w[t - 15], 18) ^ w[t - 15] >> 3
        s1 = rotr(w[t - 2], 17) ^ rotr(w[t - 2], 19) ^ w[t - 2] >> 10
        w[t] = w[t - 16] + s0 + w[t - 7] + s1
    a, b, c, d, e, f, g, h = H[0], H[1], H[2], H[3], H[4], H[5], H[6], H[7]
    for t in range(64):
        t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + (e & f ^ ~e & g) + K[t] + w[t]
        t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + (a & b ^ a & c ^ b & c)
        a, b, c, d, e, f, g, h = t1 + t2, a, b, c, d + t1, e, f, g
    state = a, b, c, d, e, f, g, h
    for k in hg.unroll(range(8)):
        digests[message, k] = H[k] + state[k]
