"""The accesses of a kernel, as they were built."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hlsgen.ir import Array, Op, Value
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import array_of
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.tokens import Frame


@dataclass(eq=False)
class Site:
    source: Op
    path: Sequence[Frame]  # the loops around it
    ops: Sequence[Op]  # each comes after the one before
    index: Value
    mask: Value
    eager_mask: Value  # also true in iterations that run ahead of their loop's exit
    value: Value  # loaded or stored

    @property
    def issue(self) -> Op:
        return self.ops[0]

    @property
    def array(self) -> Array:
        return array_of(self.source)

    @property
    def writes(self) -> bool:
        return self.source.code is not oc.LOAD

    @property
    def port(self) -> t.Port | None:
        return self.issue.attr if self.issue.code is t.REQUEST else None

    def completion(self) -> Op:
        """The operation after which the access is over. Asking for it makes a store confirm."""
        if self.port and self.writes:
            self.port.ordered = True
        return self.ops[-1]

    def read_afresh(self) -> None:
        """Keeps a load from using a word that it fetched for an earlier token."""
        if self.port and not self.writes:
            self.port.ordered = True

    def may_need(self, older: Site) -> str:
        first, second = (
            f"the {site.source.code.name} on line {site.source.span.line}" for site in (self, older)
        )
        return f"{first} may need the element of `{self.array.name}` that {second} used before"


def lifted(op: Op, path: Sequence[Frame], depth: int) -> Op:
    """`op`, or the loop that holds it, among the operations `depth` loops deep."""
    return path[depth].op if len(path) > depth else op
