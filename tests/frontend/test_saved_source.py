"""A file means the same however an editor saved it."""

import runpy

import numpy as np
import pytest

import hlsgen as hg

SOURCE = '''import hlsgen as hg
from hlsgen import Global, i32
é, double = (lambda x: x + 1), (lambda x: x * 2)  # déjà vu

class Boîte:
    if True:
        @staticmethod
        def make(größe):
            @hg.task
            def noyau(a: Global[i32]):
                """A text
that is not indented.
"""
                a[0] = größe + \\
    double(é(a[0]))
                a[1] = größe + a[9]
            return noyau
kernel = Boîte.make(3)
'''
SAVED = {
    "CRLF": SOURCE.replace("\n", "\r\n").encode(),
    "CR": SOURCE.replace("\n", "\r").encode(),
    "BOM": SOURCE.encode("utf-8-sig"),
    "tabs": SOURCE.replace("    ", "\t").encode(),
    "latin-1": f"# coding: latin-1\n{SOURCE}".encode("latin-1"),
    "form feeds": SOURCE.replace("\n\n", "\n\f\n").replace("vu", "\f\u2028\x85vu").encode(),
    "no final newline": SOURCE.rstrip().encode(),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_result_line_and_caret_are_right(tmp_path, saved):
    path = tmp_path / "mes noyaux répétés.py"
    path.write_bytes(saved)
    kernel, a = runpy.run_path(str(path))["kernel"], np.full(10, 20, np.int32)
    hg.emulate(kernel, a)
    assert a[:2].tolist() == [45, 23]
    with pytest.raises(hg.KernelFault) as caught:
        hg.emulate(kernel, a[:2])
    assert str(caught.value).startswith(f"{path}:{17 if saved.startswith(b'#') else 16}:")
    assert str(caught.value).endswith("    a[1] = größe + a[9]\n                   ^^^^")
