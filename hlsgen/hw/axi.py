"""The AXI4 and AXI4-Lite ports, seen from the master."""

from __future__ import annotations

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

ADDRESS_WIDTH = 32
BURST_INCR = 0b01
PAGE_BYTES = 4096  # no burst crosses a multiple of this


def axi_lite_signature() -> wiring.Signature:
    """AXI4-Lite with 32 bits of address and of data."""
    return _signature({"addr": ADDRESS_WIDTH, "prot": 3}, 32, {}, {})


def axi_signature(bus_width: int, id_width: int) -> wiring.Signature:
    """Full AXI4, without the optional qos, region and user signals."""
    address = {"id": id_width, "addr": ADDRESS_WIDTH, "len": 8, "size": 3, "burst": 2}
    address |= {"lock": 1, "cache": 4, "prot": 3}
    return _signature(address, bus_width, {"id": id_width}, {"last": 1})


def _signature(
    address: dict[str, int], bus_width: int, identity: dict[str, int], last: dict[str, int]
) -> wiring.Signature:
    channels = (
        ("aw", Out, In, address),
        ("w", Out, In, {"data": bus_width, "strb": bus_width // 8, **last}),
        ("b", In, Out, {**identity, "resp": 2}),
        ("ar", Out, In, address),
        ("r", In, Out, {**identity, "data": bus_width, "resp": 2, **last}),
    )
    members: dict[str, wiring.Member] = {}
    for channel, forward, backward, fields in channels:
        members |= {channel + field: forward(width) for field, width in fields.items()}
        members |= {channel + "valid": forward(1), channel + "ready": backward(1)}
    return wiring.Signature(members)
