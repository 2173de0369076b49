"""Has a peer compile one form of a kernel, and simulates its Verilog in Icarus."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np

from benchmarks.floor import Array
from benchmarks.records import ROOT
from hlsgen.errors import ToolError
from hlsgen.tools import failure, run_tool

HERE = Path(__file__).parent
POLYPHONY, VERILOGGEN = "Polyphony", "Veriloggen"
WIDE = 16  # elements a cycle, in the widened forms


@dataclass(frozen=True)
class Form:
    """One way to write a kernel for a peer."""

    peer: str
    function: str  # in the peer's file of forms
    words: str  # for the page
    widened: bool = False  # it owes its speed to more ports or wider RAMs, so it sets no target

    @property
    def name(self) -> str:
        return f"{self.peer} {self.function}"


@dataclass(frozen=True)
class Netlist:
    verilog: str
    module: str
    ports: str  # its connections, apart from `clk` and `rst`
    memories: Mapping[str, str]  # the path of each array, within the module
    lanes: int = 1  # elements in a memory's word, unless it holds just one


class Outcome(TypedDict):
    cycles: int
    wrong: int  # words of the result


def run_python(peer: str, *arguments: str, folder: Path | None = None) -> str:
    """The peers have an environment of their own, as Polyphony needs Python 3.12."""
    python = Path(os.environ.get("PEERS_PYTHON") or ROOT / ".venv-peers/bin/python").absolute()
    if not python.exists():
        raise ToolError(f"there is no {python}; `make bench` makes it, or set PEERS_PYTHON")
    beside = {"PYTHONPATH": str(folder)} if folder else {}  # a form imports its sizes
    return run_tool(peer, [python, "-W", "ignore", *arguments], folder=folder, env=beside)


def _polyphony(form: Form, folder: Path) -> Netlist:
    name = form.function
    call = f"from polyphony import testbench\n@testbench\ndef test():\n    {name}()\n"
    (folder / "forms.py").write_text((HERE / "polyphony_forms.py").read_text() + call)
    output = run_python(form.peer, "-m", "polyphony.compiler", "forms.py", folder=folder)
    if not (file := folder / f"{name}.v").exists():  # it refuses a kernel with status 0
        raise failure(form.peer, output)
    verilog = file.read_text()
    ports = f".{name}_ready(1'b1), .{name}_accept(1'b0), .{name}_valid(done)"
    lists = re.findall(r"reg .*\] (([a-z]+)\d*) \[0:", verilog)
    return Netlist(verilog, name, ports, {array: register for register, array in lists})


def _veriloggen(form: Form, folder: Path) -> Netlist:
    shutil.copy(HERE / "veriloggen_forms.py", folder / "forms.py")
    verilog = run_python(form.peer, "forms.py", form.function, folder=folder)
    memories = {name: f"inst_{name}.mem" for name in re.findall(r"\binst_(\w+)", verilog)}
    return Netlist(verilog, "peer", ".done(done)", memories, WIDE if form.widened else 1)


def build(form: Form, sizes: Mapping[str, int]) -> Netlist:
    with tempfile.TemporaryDirectory() as scratch:
        constants = {**sizes, "WIDE": WIDE}
        Path(scratch, "sizes.py").write_text("".join(f"{k} = {n}\n" for k, n in constants.items()))
        return (_polyphony if form.peer == POLYPHONY else _veriloggen)(form, Path(scratch))


def _hex_words(array: Array, lanes: int) -> list[str]:
    """As `$readmemh` takes them, with the first element of a word in its low bits."""
    words = array.reshape(-1, min(lanes, array.size))[:, ::-1]
    return [word.tobytes().hex() for word in words.astype(array.dtype.newbyteorder(">"))]


def simulate(netlist: Netlist, inputs: Mapping[str, Array], expected: Array, limit: int) -> Outcome:
    """The design's array `out`, of `i32`, starts as zeros and must end as `expected`."""
    wanted = _hex_words(expected.astype(np.int32), netlist.lanes)
    files, loads = {"peer.v": netlist.verilog}, []
    for name, array in {**inputs, "out": np.zeros(expected.size, np.int32)}.items():
        words = _hex_words(array, netlist.lanes)
        files[f"{name}.hex"] = "\n".join(words)
        loads.append(
            f'$readmemh("{name}.hex", peer.{netlist.memories[name]}, 0, {len(words) - 1});'
        )
    files |= {
        "instance.vh": f"{netlist.module} peer(.clk(clk), .rst(rst), {netlist.ports});",
        "load.vh": "\n".join(loads),
        "save.vh": f'$writememh("out.hex", peer.{netlist.memories["out"]}, 0, {len(wanted) - 1});',
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in files.items():
            (folder / name).write_text(text + "\n")
        sources = (HERE / "bench.v", "peer.v")
        run_tool("iverilog", ["iverilog", f"-Pbench.LIMIT={limit}", *sources], folder=folder)
        output = run_tool("vvp", ["vvp", "a.out"], folder=folder)
        result = re.findall(r"^\w+", (folder / "out.hex").read_text(), re.MULTILINE)
    if not (finished := re.search(r"^cycles (\d+)", output, re.MULTILINE)):
        raise ToolError(f"`{netlist.module}` did not finish in {limit:,} cycles")
    wrong = sum(word != right for word, right in zip(result, wanted, strict=True))
    return {"cycles": int(finished[1]), "wrong": wrong}
