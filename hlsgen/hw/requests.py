"""Joins a stage's operands and results to the streams of a memory unit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from amaranth import C, Cat, Module, Mux
from amaranth import Value as Wire

from hlsgen.hw.shared_path import SharedPath
from hlsgen.hw.signals import resize, shallow
from hlsgen.ir import Op
from hlsgen.schedule import token_ops as t

_MOST_USERS_AT_ONCE = 64  # as many as there can be lanes


@dataclass(frozen=True)
class Endpoint:
    request: Any
    response: Any  # None for a store that does not confirm


def _element(port: t.Port, member: int, lane: int) -> int:
    return lane if port.stride is None else port.offsets[member] + lane * port.stride


def connect_request(path: SharedPath, op: Op, stage: int, request: Any) -> None:
    port, payload = op.attr, request.payload
    index, *operands = op.args
    fields = {"load": (), "cmpxchg": ("expected", "data")}.get(port.kind, ("data",))
    # For each element: the mask and the values of each member's lane that falls on it.
    users: list[list[tuple[Wire, ...]]] = [[] for _ in range(port.count)]
    for member in range(len(port.offsets)):
        own = operands[member * (1 + len(fields)) : (member + 1) * (1 + len(fields))]
        lanes = zip(*(path.read_lanes(value, stage, port.lanes) for value in own), strict=True)
        for lane, wires in enumerate(lanes):
            users[_element(port, member, lane)].append(wires)
    indices = path.read_lanes(index, stage, len(payload.index))
    m = path.m
    m.d.comb += [
        payload.index.eq(Cat(resize(wire, len(payload.index[0])) for wire in indices)),
        payload.mask.eq(Cat(_merged(m, element, 0) for element in users)),
    ]
    for position, name in enumerate(fields, start=1):
        bits = len(payload[name][0])
        values = [resize(_merged(m, element, position), bits) for element in users]
        m.d.comb += payload[name].eq(Cat(values))


def _merged(m: Module, users: list[tuple[Wire, ...]], position: int) -> Wire:
    """An element's mask at position 0; at any other, the value of its last active user."""
    merged = users[0][position] if users else C(0)
    for links, user in enumerate(users[1:], start=1):
        merged = Mux(user[0], user[position], merged) if position else merged | user[0]
        merged = shallow(m, merged, links, _MOST_USERS_AT_ONCE)
    return merged


def connect_response(path: SharedPath, op: Op, stage: int, response: Any) -> None:
    port = op.attr
    for position, result in enumerate(op.results):
        if path.bits([result]):
            member, part = divmod(position, port.block)
            lanes = [response.payload[_element(port, member, lane)] for lane in range(port.lanes)]
            if port.block > 1:
                lanes = [block.word_select(part, 8 * result.type.bytes) for block in lanes]
            path.define_lanes(result, stage, lanes)
