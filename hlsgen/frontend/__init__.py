"""Python to IR, with diagnostics."""

from hlsgen.frontend.decorators import kernel, task
from hlsgen.frontend.lower import lower_function

__all__ = ["kernel", "lower_function", "task"]
