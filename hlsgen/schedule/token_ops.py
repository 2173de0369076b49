"""The operations that exist only in hardware, and the things that they share.

A token is one sub-group, or one loop iteration of it. An operation acts as a token leaves its
stage, if its mask is true. A *gate* may hold the token in that stage until it can act.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from hlsgen.errors import Span
from hlsgen.ir import U32, Array, Op, Opcode, Type, Value

SETTING = Opcode("setting")  # attr: the name of a register that the host writes
COPY = Opcode("copy")
LOOKUP = Opcode("lookup")  # args: an index. attr: a ROM, built from logic

LANE = Opcode("lane")  # the lane's number
LANE_BIT = Opcode("lane_bit")  # args: a word; gives each lane its bit
ANY = Opcode("any")  # args: a bool; whether it is true in any lane
PICK = Opcode("pick")  # args: a value. attr: a lane; gives that lane's value to all
SHUFFLE = Opcode("shuffle")  # args: a value and a lane; gives that lane's value

# Sends each token through its region once for each iteration, in order. The region's arguments are
# the counter, `first` and `last`; the results are what the last iteration yields.
# args: none, to go on until a STOP; or entered, extent, stride, start, step. The counter begins at
# `start`, and there are `extent // stride + 1` iterations, or only one where not `entered`.
# attr: None, or the ACQUIRE in its first stage that bounds how far it runs ahead of the STOP.
REPEAT = Opcode("repeat")
# Asks a REPEAT to make its next iteration the last. args: `last`. attr: the REPEAT.
STOP = Opcode("stop")
# Interleaves tokens, and gives them back in order. args: the initial values. The region yields
# whether to go round again, the next values, then the results. attr: a Ring.
RING = Opcode("ring")
# A gate. Hands the token to a compute unit, which is a copy of the region.
SPREAD = Opcode("spread")

TAKE = Opcode("take")  # a gate: waits for the last PUT, and gives its value. attr: a State
PUT = Opcode("put")  # args: the value. attr: a State
# A gate: waits until no more than its operand of tokens are between here and the RELEASE. The masks
# of both say which tokens count.
ACQUIRE = Opcode("acquire")  # attr: a Channel
RELEASE = Opcode("release")
# Compares an index with those that the last tokens published; the top bit of the first result is
# the latest. args: the index, the one to publish under the mask, whether to forget the past, and
# whether this token counts as one.
MATCH = Opcode("match")  # attr: how many tokens it remembers

REQUEST = Opcode("request")  # a gate. attr: a Port, which says what the operands are
RESPONSE = Opcode("response")  # a gate: waits for the data, or until the store is visible

RAM_ADDRESS = Opcode("ram_address")  # args: an index. attr: a Ram
RAM_DATA = Opcode("ram_data")  # one stage later. attr: the RAM_ADDRESS
RAM_WRITE = Opcode("ram_write")  # a gate if the port is shared. args: index, value. attr: a Ram

# A barrier. ARRIVE, masked by the group's last token, lets that group through DEPART, a gate.
ARRIVE = Opcode("arrive")  # args: a bool for the whole group. attr: a Barrier
DEPART = Opcode("depart")  # args: whether the token is its group's last; gives that bool

FAULT = Opcode("fault")  # attr: the number that the run ends with

REGIONS = (REPEAT, RING, SPREAD)
GATES = (REQUEST, RESPONSE, ACQUIRE, ARRIVE, DEPART, SPREAD)  # whatever the schedule
DATA_OPS = (COPY, LOOKUP, TAKE, PUT, MATCH, RAM_ADDRESS, RAM_DATA, RAM_WRITE)
RING_SLACK = 2  # slots that stay empty, so that a full ring differs from an empty one
COUNT = U32  # the type of an ACQUIRE's operand
RUNNING = "running"  # the name of the State that says whether a loop has not exited yet


@dataclass(eq=False)
class State:
    """A register that carries a value from one token to the next. It starts as 0 if `reset`."""

    name: str
    type: Type
    varying: bool
    reset: bool = False


@dataclass(eq=False)
class Channel:
    """Counts the tokens between an ACQUIRE and a RELEASE."""

    reason: str  # for the report; empty if it does not set a loop's interval
    most: int
    culprit: Op | None  # the kernel's own operation that makes tokens wait; None for its groups


@dataclass(eq=False)
class Ring:
    slots: int
    # For a loop that holds a barrier: marks a group's last token. Groups then go round whole.
    group_last: Value | None = None
    new_first: bool = False  # it fills all its slots, not only one lap


@dataclass(eq=False)
class Barrier:
    """Joins an ARRIVE to its DEPART."""


@dataclass(eq=False)
class Ram:
    array: Array
    depth: int
    per_lane: bool  # each lane has its own, or is a bank
    banked: bool = False  # one of several, so that the array's stores can share a cycle


@dataclass(eq=False)
class Port:
    """A load unit, a store unit, or a site of an array under atomics.

    It serves one or more neighbouring accesses, its members. The REQUEST's operands are the index,
    then for each member its mask and its values. Member `m` in lane `l` is element
    `offsets[m] + l * stride` from that index; with no stride, each lane has its own index.
    """

    array: Array
    kind: str  # "load", "store" or an atomic's
    span: Span
    lanes: int
    stride: int | None = None
    offsets: list[int] = field(default_factory=lambda: [0])
    alignment: int = 1
    step: int | None = None  # of the index, from token to token
    ordered: bool = False
    shared: bool = False  # the array is under atomics
    size: int = 0  # of a local array, with all its copies
    copies: int = 1
    block: int = 1  # above 1, an index counts blocks of so many elements, each a result

    @property
    def element_bytes(self) -> int:
        return self.block * self.array.element.bytes

    @property
    def count(self) -> int:
        if self.stride is None:
            return self.lanes
        return max(self.offsets) + max(self.stride * (self.lanes - 1), 0) + 1


@dataclass(frozen=True)
class Edge:
    """`second` comes at least `stages` after `first`, in the same region."""

    first: Op
    second: Op
    stages: int = 0
    buffered: int = 0  # so many tokens must be able to wait in between
