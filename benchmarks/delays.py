"""Measures a family's delay model: `python -m benchmarks.delays ecp5`.

Each probe is one operation between registers, placed and routed alone. Differences between probes
give the fields of `Family`, printed beside what the scheduler allows in a crowded chip. A new
family needs its entry in `hlsgen/synth/chips.py`, and its LUT below.
"""

from __future__ import annotations

import argparse
import math

from hlsgen.schedule.delays import FAMILIES
from hlsgen.synth import synthesize
from hlsgen.synth.chips import CHIPS

_UNREACHABLE_MHZ = 500  # so that the placer never stops early

# Synthesis would flatten a chain of plain logic, so it is made of the family's own cells.
_LUT = {
    "ecp5": "LUT4 #(.INIT(16'h6996)) {name} (.Z({0}), .A({1}), .B({2}), .C({3}), .D({4}));",
    "ice40": "SB_LUT4 #(.LUT_INIT(16'h6996)) {name}"
    "(.O({0}), .I0({1}), .I1({2}), .I2({3}), .I3({4}));",
}


def _lut_chain(target: str, length: int) -> str:
    links = "".join(
        _LUT[target].format(
            f"link[{k + 1}]", f"link[{k}]", f"a[{k}]", f"b[{k}]", "b[63]", name=f"lut_{k}"
        )
        for k in range(length)
    )
    return f"""
        wire [{length}:0] link;
        assign link[0] = a[63]; {links}
        always @(posedge clk) y <= link[{length}];"""


# The logic of each probe, from the registers `a` and `b` to the register `y`.
_PROBES = {
    "add_16": "always @(posedge clk) y[15:0] <= a[15:0] + b[15:0];",
    "add_64": "always @(posedge clk) y <= a + b;",
    "multiply": "always @(posedge clk) y[31:0] <= a[15:0] * b[15:0];",
    "ram": """
        (* no_rw_check, ram_style = "block" *) reg [15:0] words [0:255];
        reg [15:0] word;
        always @(posedge clk) begin
            words[a[7:0]] <= b[15:0];
            word <= words[a[15:8]];
            y[15:0] <= word;
        end""",
}


def _period(target: str, logic: str) -> float:
    """In nanoseconds. A register on each side keeps the ports' wires out of the path."""
    verilog = f"""
        module probe(input clk, input [63:0] first, input [63:0] second, output reg [63:0] out);
            reg [63:0] a, b, y = 0;
            always @(posedge clk) {{a, b, out}} <= {{first, second, y}};
            {logic}
        endmodule"""
    return 1000 / synthesize(verilog, "probe", target=target, clock_mhz=_UNREACHABLE_MHZ).fmax_mhz


def fit(target: str) -> dict[str, float]:
    probes = _PROBES | {f"luts_{length}": _lut_chain(target, length) for length in (2, 8)}
    period = {probe: _period(target, logic) for probe, logic in probes.items()}
    lut = (period["luts_8"] - period["luts_2"]) / 6
    register = period["luts_2"] - 2 * lut
    carry_bit = (period["add_64"] - period["add_16"]) / 48
    return {
        "register": register,
        "lut": lut,
        "carry": period["add_16"] - register - 16 * carry_bit,
        "carry_bit": carry_bit,
        "multiplier": period["multiply"] - register,
        "ram": period["ram"] - register,
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.delays", description=__doc__)
    parser.add_argument("target", choices=CHIPS)
    target = parser.parse_args().target
    family = FAMILIES.get(target)
    print(f"{'ns':12}{'measured':>10}{'in use':>10}")
    for field, measured in fit(target).items():
        used = getattr(family, field) * family.crowding if family else math.nan
        print(f"{field:12}{measured:10.2f}{used:10.2f}")


if __name__ == "__main__":
    main()
