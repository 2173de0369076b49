"""What `hg.compile` returns, and the files that it writes."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from amaranth.back import rtlil

import hlsgen as hg
from hlsgen import Global, get_global_id, i32
from hlsgen.synth import synthesize
from hlsgen.tools import find_tool, run_tool


@hg.kernel(simd=2)
def double(input: Global[i32], größe: Global[i32], clk: i32):
    i = get_global_id(0)
    größe[i] = input[i] * 2 + clk


def test_write_saves_the_verilog_the_map_and_the_header(tmp_path):
    design = hg.compile(double, bus_width=64)
    verilog, described, header = design.write(tmp_path / "new földer")
    assert [p.name for p in (verilog, described, header)] == ["double.v", "double.json", "double.h"]
    assert verilog.read_text() == design.verilog
    described = json.loads(described.read_text())
    assert described["bus_width"] == 64
    assert {"arg_input", "arg_größe", "arg_clk", "shape_größe_0"} < described["registers"].keys()
    run_tool("cc", ["cc", "-fsyntax-only", "-Wall", "-Werror", "-x", "c", header])


def test_two_designs_pass_the_tools_side_by_side(tmp_path):
    files = [hg.compile(double, name=name).write(tmp_path)[0] for name in ("core", "core_lane")]
    for top in "core", "core_lane":
        run_tool("verilator", [find_tool("verilator"), "--lint-only", "--top-module", top, *files])
    run_tool("iverilog", [find_tool("iverilog"), "-g2005", *files], folder=tmp_path)


@pytest.mark.parametrize("name", ["module", "größe", "dut", "memory"])
def test_any_identifier_can_name_a_design(name):
    a, out = np.arange(5, dtype=np.int32), np.zeros(5, np.int32)
    hg.compile(double, name=name).run(a, out, 1, global_size=5, device=hg.Simulator("icarus"))
    np.testing.assert_array_equal(out, a * 2 + 1)


def test_the_verilog_is_the_same_from_any_folder_and_hash_seed(tmp_path):
    source = (
        "import hlsgen as hg\n"
        "@hg.kernel(simd=2)\n"
        "def scale(a: hg.Global[hg.i32], out: hg.Global[hg.i32]):\n"
        "    i = hg.get_global_id(0)\n"
        "    out[i] = a[i] * a[i + 1] if a[i] > 0 else 7\n"
        "print(hg.compile(scale).verilog)\n"
    )
    texts = set()
    for seed in "12":
        (tmp_path / seed).mkdir()
        (script := tmp_path / seed / "kernel.py").write_text(source)
        env = os.environ | {"PYTHONHASHSEED": seed}
        texts.add(subprocess.check_output([sys.executable, script], env=env, text=True))
    assert len(texts) == 1


def test_the_component_has_the_ports_and_elaborates():
    component = hg.compile(double).component
    assert set(component.signature.members) == {"s_axil", "m_axi", "irq"}
    assert "m_axi__arlen" in rtlil.convert(component)


def test_a_plain_function_is_refused_with_a_way_out():
    with pytest.raises(hg.CompileError, match=r"@hlsgen\.kernel"):
        hg.compile(lambda: None)


def test_a_bad_setting_of_synthesis_is_named_before_any_tool_runs():
    with pytest.raises(hg.CompileError, match="`seed` must be a whole number"):
        hg.compile(double).synthesize(seed=1.5)
    with pytest.raises(hg.CompileError, match="`target` must be ecp5 or ice40"):
        synthesize("", "top", target="icebreaker")
