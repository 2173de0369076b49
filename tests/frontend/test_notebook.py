"""Kernels in a real Jupyter kernel, which talks over sockets in the test's own folder."""

import re
import sys
import tempfile

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from nbclient import NotebookClient

SCALE = """
@hg.kernel
def scale(a: Global[i32]):
    i = hg.get_global_id(0)
    x: hg.u8 = {factor} * offset(a[i])
    a[i] = x
run(scale)
"""
CELLS = {
    "imports": """
import numpy as np
import hlsgen as hg
from hlsgen import Global, i32, progress

def run(kernel):
    a = np.int32([1, 100])
    hg.emulate(kernel, a, global_size=2)
    print(a)
""",
    "helper": "def offset(x):\n    return x + 1",
    "defined": SCALE.format(factor=2),
    "edited": SCALE.format(factor=3),
    "annotation edited": SCALE.format(factor=3).replace("u8 ", "i16"),
    "timed helper": "%%time\n\ndef offset(x):\n    return x + 2",
    "timed": "%%time" + SCALE.format(factor=4),
    "timed again": "%%time" + SCALE.format(factor=5),
    "mistake": "@hg.task\ndef half(a: Global[i32]):\n    a[0] = a[1] / 2\nhalf.program",
    "simulated": """
progress.QUIET_SECONDS = 0
a = np.int32([1, 100])
design = hg.compile(scale, bus_width=32)
design.run(a, global_size=2, device=hg.Simulator("icarus"))
print(a, "module scale" in design.verilog)
""",
}


class ThisPython(AsyncKernelManager):
    kernel_spec = KernelSpec(
        argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        language="python",
    )


def outputs_of_cells(folder):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    manager = ThisPython(transport="ipc", ip=f"{folder}/socket")
    NotebookClient(notebook, km=manager, allow_errors=True, timeout=300).execute(cleanup_kc=True)
    return dict(zip(CELLS, (cell.outputs for cell in notebook.cells), strict=True))


def test_kernels_work_in_a_notebook(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # the path of a socket must be short
        monkeypatch.setenv("IPYTHONDIR", folder)
        outputs = outputs_of_cells(folder)

    (mistake,) = outputs.pop("mistake")
    assert mistake.ename == "CompileError"
    assert re.search(r":3:12: error: .*\n    a\[0\] = a\[1\] / 2\n {11}\^{8}\n", mistake.evalue)
    assert "frontend" not in "".join(mistake.traceback)
    everything = [output for cell in outputs.values() for output in cell]
    assert [output.evalue for output in everything if output.output_type == "error"] == []

    def printed(cell):
        streams = (x.text for x in outputs[cell] if x.get("name") == "stdout")
        return re.findall(r"-?\d+|True", "".join(streams).splitlines()[0])

    assert printed("defined") == ["4", "202"]
    assert printed("edited") == ["6", str(303 % 256)]
    assert printed("annotation edited") == ["6", "303"]
    assert printed("timed") == ["12", str(408 % 256)]
    assert printed("timed again") == ["15", str(510 % 256)]
    assert printed("simulated") == ["15", str(510 % 256), "True"]
    progress = "".join(x.text for x in outputs["simulated"] if x.get("name") == "stderr")
    assert "writing the Verilog of scale" in progress
    assert "Warning" not in progress
