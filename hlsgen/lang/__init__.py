"""What a kernel imports: types, built-in functions, and the `Kernel` that it becomes."""

from hlsgen.lang.kernel import Kernel

__all__ = ["Kernel"]
