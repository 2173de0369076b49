import pytest

from hlsgen.errors import CompileError, ToolError
from hlsgen.synth import synthesize
from hlsgen.synth.programs import Program

each_target = pytest.mark.parametrize("target", ["ecp5", "ice40"])

# More ports than either chip has pins, one LUT for each bit, and no register of its own.
WIDE = "module wide(input [199:0] a, b, output [199:0] y); assign y = a ^ b; endmodule"
DEEP = """module deep(input clk, input [31:0] a, b, c, output [31:0] total);
    assign total = ((a + b ^ c) + a ^ b) + c;
endmodule"""
BLOCKS = """module blocks(input clk, input [15:0] a, b,
                          output reg [31:0] product, output reg [7:0] q);
    (* no_rw_check *) reg [7:0] ram [0:511];
    always @(posedge clk) begin
        product <= a * b;
        ram[a[8:0]] <= b[7:0];
        q <= ram[b[8:0]];
    end
endmodule"""


@each_target
def test_ports_are_kept_but_their_flip_flops_are_not_counted(target):
    built = synthesize(WIDE, "wide", target=target)
    assert 200 <= built.luts <= 202  # nextpnr adds a cell for each constant
    assert (built.ffs, built.dsps, built.brams) == (0, 0, 0)


def test_a_path_from_port_to_port_is_timed():
    built = synthesize(DEEP, "deep", clock_mhz=200)
    assert 50 < built.fmax_mhz < 160
    assert "total" in built.critical_path
    assert "misses 200 MHz" in str(built)


@each_target
def test_multipliers_and_rams_are_counted(target):
    built = synthesize(BLOCKS, "blocks", target=target)
    assert (built.dsps, built.brams) == (1, 1)


def test_a_second_synthesis_runs_no_tool(monkeypatch):
    first = synthesize(WIDE, "wide")
    monkeypatch.delattr(Program, "run")
    assert synthesize(WIDE, "wide") == first


def test_a_design_that_does_not_fit_names_the_resource():
    products = " ^ ".join(f"a[{16 * n}+:16] * b" for n in range(9))
    text = f"""module big(input [143:0] a, input [15:0] b, output [31:0] y);
        assign y = {products};
    endmodule"""
    with pytest.raises(ToolError, match="does not fit the iCE40 UP5K: it needs 9 DSPs of 8"):
        synthesize(text, "big", target="ice40")


def test_a_failing_or_missing_tool_is_named(monkeypatch):
    with pytest.raises(ToolError, match=r"(?s)yosys failed.*syntax error"):
        synthesize("module broken(;", "broken")
    monkeypatch.setenv("NEXTPNR_ECP5", "no such program")
    with pytest.raises(ToolError, match="NEXTPNR_ECP5 is set to 'no such program'"):
        synthesize(WIDE, "wide")


def test_the_top_name_cannot_be_a_script():
    with pytest.raises(CompileError, match="identifier"):
        synthesize(WIDE, "wide; stat")
