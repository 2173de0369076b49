"""Small kernels of the kinds that the random test has shown to be delicate."""

from hlsgen import Global, get_global_id, i32

from .checking import check, ints, zeros

SQUARES = tuple(k * k for k in range(128))


def test_a_ram_is_read_between_a_load_and_the_loop_that_uses_it():
    def spread(a: Global[i32], out: Global[i32], n: i32):
        i = get_global_id(0)
        square = SQUARES[a[i] & 127]
        for k in range(n):
            out[i, k] = square + k

    check(spread, ints(5), zeros((5, 3)), 3, global_size=5, bus_width=32)
