"""The banks, copies and ports of each on-chip array, and of each array under atomics."""

from __future__ import annotations

from dataclasses import dataclass

from hlsgen.ir import Space
from hlsgen.ir.queries import array_of
from hlsgen.report.places import Place, counted, listed, places
from hlsgen.schedule.memories import Store
from hlsgen.schedule.plan import Plan


@dataclass(frozen=True)
class OnChip:
    place: Place  # of the declaration, or for a global array of its first access
    array: str
    space: str  # "local", "private" or "global"
    atomic: bool
    banks: int  # of a private array, each lane has its own
    copies: int  # one for each group, or each token, in flight
    read_ports: int
    write_ports: int
    sharing: tuple[Place, ...]  # the lines that take turns at one port
    clashing: tuple[Place, ...]  # the lines whose lanes may meet in a bank

    def __str__(self) -> str:
        if self.atomic:
            kind = "a write-back cache" if self.space == "global" else "RAM"
            parts = [f"{kind} for atomics, one lane a cycle, shared by {listed(self.sharing)}"]
        else:
            spread = f" in {self.banks} banks" if self.space == "local" else " in each lane"
            parts = [
                f"RAM{spread * (self.banks > 1)}, with {counted(self.read_ports, 'read port')}"
            ]
        if self.copies > 1:
            parts.append(f"{self.copies} copies in flight")
        if self.write_ports > 1:
            parts.append(
                f"{self.write_ports} write ports, each for a part of it: "
                f"the stores on {listed(self.sharing)} take turns where they meet in one"
            )
        elif self.sharing and not self.atomic:
            parts.append(f"the stores on {listed(self.sharing)} share the write port")
        if self.clashing:
            parts.append(f"lanes that meet in a bank take turns on {listed(self.clashing)}")
        return f"`{self.array}`: {'; '.join(parts)}"


def describe_array(store: Store, plan: Plan) -> OnChip:
    array, program, users = store.array, plan.program, store.readers + store.writers
    sharing = users if store.atomic else store.writers if len(store.writers) > 1 else []
    declared = array.span if array.space is not Space.GLOBAL else None
    return OnChip(
        place=Place.of(declared, program) if declared else places(users, program)[0],
        array=array.name,
        space=array.space.value,
        atomic=store.atomic,
        banks=1 if store.atomic else plan.options.simd,
        copies=store.copies,
        read_ports=1 if store.atomic else len(store.readers),
        write_ports=store.write_ports if store.writers else 0,
        sharing=places(sharing, program),
        clashing=places((op.span for op in plan.notes.clashing if array_of(op) is array), program),
    )
