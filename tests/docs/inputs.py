"""What the pages on the tools for tuning take for granted."""

import numpy as np

import hlsgen as hg
from examples.vector_add import vector_add


def give_vector_add(page, size):
    a, b, out = (np.arange(size, dtype=np.int32) for _ in range(3))
    np.save("a.npy", a)
    np.save("b.npy", b)
    page.names.update(hg=hg, vector_add=vector_add, a=a, b=b, out=out)
