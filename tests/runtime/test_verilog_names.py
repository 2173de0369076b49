import pytest
from amaranth.hdl import Module, Signal
from amaranth.lib import fifo, wiring
from amaranth.lib.wiring import In, Out

import hlsgen as hg
from hlsgen import Global, i32
from hlsgen.hw.verilog import convert
from hlsgen.names import RESERVED, module_name
from hlsgen.tools import find_tool, run_tool

AWKWARD = [
    *sorted(RESERVED),
    "größe",
    "gru00f6u00dfe",
    "数",
    "clk",
    "rst",
    "_",
    "_0_",
    "_wake",
    "a.b",
]


class Chain(wiring.Component):
    """A register for each awkward name, and a block whose inputs never change."""

    i: In(8)
    o: Out(8)
    steady: Out(8)

    def elaborate(self, platform):
        m = Module()
        m.submodules.input = queue = fifo.SyncFIFO(width=8, depth=2)
        value = self.i
        for name in AWKWARD:
            register = Signal(8, name=name)
            m.d.sync += register.eq(value + 1)
            value = register
        m.d.comb += [queue.w_data.eq(value), queue.w_en.eq(1), self.o.eq(queue.r_data)]
        with m.If(value == 0):
            m.d.comb += self.steady.eq(42)
        return m


@pytest.mark.parametrize("name", ["vector_add", "_x1", "Input", "clk"])
def test_a_legal_name_is_kept(name):
    assert module_name(name) == name


def test_two_designs_with_awkward_names_pass_both_simulators_side_by_side(tmp_path):
    first, second = module_name("module"), module_name("größe")
    text = convert(Chain(), first) + convert(Chain(), second)
    assert text.isascii()
    assert "\\" not in text
    top = f"""module top(input clk, output [7:0] a, b, c, d);
      {first} one(.clk(clk), .rst(1'b0), .i(8'd0), .o(a), .steady(b));
      {second} two(.clk(clk), .rst(1'b0), .i(8'd0), .o(c), .steady(d));
      initial #1 $display("%0d %0d", b, d);
    endmodule"""
    (tmp_path / "top.v").write_text(text + top)
    run_tool(
        "verilator", [find_tool("verilator"), "--lint-only", "--timing", "top.v"], folder=tmp_path
    )
    for standard in "-g2005", "-g2012":
        run_tool("iverilog", [find_tool("iverilog"), standard, "top.v"], folder=tmp_path)
        assert run_tool("vvp", [find_tool("vvp"), "a.out"], folder=tmp_path) == "42 42\n"


def test_a_value_loaded_on_chip_keeps_its_name():
    @hg.task
    def pairs(a: Global[i32]):
        kept = hg.local_array(i32, 64)
        single = hg.local_array(i32, 64)
        for i in range(32):
            kept[2 * i], kept[2 * i + 1], single[i] = i, -i, a[i]
        from_banks, from_one = kept[a[0]], single[a[1]]
        a[2] = from_banks * from_one

    verilog = hg.compile(pairs).verilog
    assert "_from_banks" in verilog and "_from_one" in verilog
