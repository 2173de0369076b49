"""Kernels to learn from. `python -m benchmarks` measures every one of them."""
