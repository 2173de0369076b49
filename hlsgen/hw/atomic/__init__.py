"""The memories that serve every access to an array that is under atomics."""

from hlsgen.hw.atomic.cache import GlobalAtomics
from hlsgen.hw.atomic.local import LocalAtomics

__all__ = ["GlobalAtomics", "LocalAtomics"]
