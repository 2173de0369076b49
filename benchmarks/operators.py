"""Each float operator's latency and area, on ECP5 at 100 MHz, from Yosys alone."""

from __future__ import annotations

import json
import math
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import hlsgen as hg
from hlsgen import Global, f16, f32, f64, get_global_id, i32
from hlsgen.cache import cached
from hlsgen.synth.chips import CHIPS
from hlsgen.synth.programs import find_program

OPERATORS: dict[str, Callable[..., Any]] = {
    "add": lambda a, b: a + b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "sqrt": lambda x: math.sqrt(x),
    "fma": lambda a, b, c: hg.fma(a, b, c),
    "halve": lambda x: x * 0.5,
    "compare": lambda a, b: a < b,
    "max": lambda a, b: max(a, b),
    "floor": lambda x: math.floor(x),
    "round": lambda x: round(x),
    "fmod": lambda a, b: math.fmod(a, b),
    "to_i32": lambda x: i32(x),
    "from_i32": lambda x: f32(hg.bitcast(x, i32)),
    "to_f16": lambda x: f16(x),
    "exp": lambda x: math.exp(x),
    "exp2": lambda x: math.exp2(x),
    "log": lambda x: math.log(x),
    "log2": lambda x: math.log2(x),
    "log10": lambda x: math.log10(x),
    "pow": lambda a, b: a**b,
    "sin": lambda x: math.sin(x),
    "cos": lambda x: math.cos(x),
    "tan": lambda x: math.tan(x),
    "tanh": lambda x: math.tanh(x),
    "atan": lambda x: math.atan(x),
    "atan2": lambda a, b: math.atan2(a, b),
    "erf": lambda x: math.erf(x),
}
_BASIC = ("add", "multiply", "divide", "sqrt")
_ROWS = (
    *((name, f32, False) for name in OPERATORS),
    *((name, f32, True) for name in _BASIC),
    *((name, type, False) for type in (f16, f64) for name in _BASIC),
)
_RESULTS = {"compare": bool, "to_i32": i32, "to_f16": f16}


def measure(names: Iterable[str] = OPERATORS) -> list[dict[str, Any]]:
    """A row for each operator. Its latency is the number of stages that hold a part of it."""
    wanted = set(names)
    return [_measure(*row) for row in _ROWS if row[0] in wanted]


def _measure(name: str, T: Any, relaxed: bool) -> dict[str, Any]:
    function, Result = OPERATORS[name], _RESULTS.get(name, T)
    arity = function.__code__.co_argcount

    # With two lanes, the datapath of one is a module by itself.
    @hg.kernel(simd=2, bounds_check=False, fp_relaxed=relaxed)
    def operator(a: Global[T], b: Global[T], c: Global[T], out: Global[Result]) -> None:
        i = get_global_id(0)
        out[i] = function(*(a[i], b[i], c[i])[:arity])

    design, line = hg.compile(operator), function.__code__.co_firstlineno
    latency = sum(any(op.span.line == line for op in stage.ops) for stage in design.plan.main)
    cells = _cells(design.verilog, "operator__lane")
    return {
        "operator": name,
        "type": str(T) + ", `fp_relaxed`" * relaxed,
        "latency": latency,
        "LUTs": cells["LUT4"] + 2 * cells["CCU2C"],  # as nextpnr counts them
        "flip-flops": cells["TRELLIS_FF"],
        "DSPs": cells["MULT18X18D"],
    }


def _cells(verilog: str, top: str) -> Counter[str]:
    yosys = find_program("yosys")
    script = (
        f"read_verilog design.v; {CHIPS['ecp5'].synthesis} -top {top} -run :check;"
        " tee -o cells.json stat -json"
    )

    def build(entry: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="hlsgen-") as scratch:
            Path(scratch, "design.v").write_text(verilog, "utf-8")
            yosys.run(Path(scratch), "-q", "-p", script)
            (entry / "cells.json").write_bytes(Path(scratch, "cells.json").read_bytes())

    found = cached("cells", [verilog, script, yosys.version], build) / "cells.json"
    return Counter(json.loads(found.read_bytes())["design"]["num_cells_by_type"])


if __name__ == "__main__":
    for row in measure(sys.argv[1:] or OPERATORS):
        print(", ".join(f"{column} {value}" for column, value in row.items()))
