"""Ends a netlist's ports in flip-flops: a bare module has more ports than the chip has pins.

This happens after synthesis, so the flip-flops cannot merge with the design or simplify it.
"""

from __future__ import annotations

import itertools
from typing import Any


def register_ports(module: dict[str, Any], target: str) -> int:
    """Leaves `clk` as the only port of a Yosys JSON module. Returns the logic cells added."""
    ports, cells = module["ports"], module["cells"]
    used = {bit for cell in cells.values() for net in cell["connections"].values() for bit in net}
    nets = used.union(*(port["bits"] for port in ports.values()))
    fresh = itertools.count(max((bit for bit in nets if isinstance(bit, int)), default=1) + 1)
    clock = ports.pop("clk", None) or {"direction": "input", "bits": [next(fresh)]}
    module["ports"] = {"clk": clock}

    outputs = _bits(ports, "output")
    # An input's flip-flop feeds itself, which leaves it as free to move as a neighbour's would be.
    ends = [(name, bit, bit) for bit, name in _bits(ports, "input").items() if bit in used]
    ends += [(name, bit, next(fresh)) for bit, name in outputs.items() if bit in used]
    for name, source, result in ends:
        if target == "ice40":
            # A LUT of its own keeps the flip-flop out of the design's logic cells.
            passed = next(fresh)
            cells[f"{name}$lut"] = _cell(
                "SB_LUT4", {"LUT_INIT": "1" * 8 + "0" * 8}, I3=source, O=passed
            )
            cells[f"{name}$port"] = _cell("SB_DFF", {}, C=clock["bits"][0], D=passed, Q=result)
        else:
            cells[f"{name}$port"] = _cell(
                "TRELLIS_FF", {"CEMUX": "1 "}, CLK=clock["bits"][0], DI=source, Q=result
            )
    return len(ends) if target == "ice40" else 0


def _bits(ports: dict[str, Any], direction: str) -> dict[int, str]:
    """The name of each net on these ports; constants are left out."""
    return {
        bit: f"{name}[{index}]"
        for name, port in ports.items()
        if port["direction"] == direction
        for index, bit in enumerate(port["bits"])
        if isinstance(bit, int)
    }


def _cell(kind: str, parameters: dict[str, str], **pins: int) -> dict[str, Any]:
    return {
        "type": kind,
        "parameters": parameters,
        "attributes": {},
        "port_directions": {pin: "output" if pin in ("O", "Q") else "input" for pin in pins},
        "connections": {pin: [bit] for pin, bit in pins.items()},
    }
