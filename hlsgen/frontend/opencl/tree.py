"""A file as clang understood it: plain data, with every type and conversion written out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from hlsgen.errors import CompileError, Span
from hlsgen.frontend.opencl.datatypes import VOID, CType
from hlsgen.ir import Space

Kind: TypeAlias = Literal[
    # Objects. What follows a colon is the node's `value`.
    "variable",  # : the Variable
    "temporary",  # its initialiser: a Variable that has no name in the source
    "member",  # a struct, union or vector: the offset
    "swizzle",  # a vector: the lanes, two or more
    "element",  # an array or vector, and an index
    "deref",  # a pointer
    # Values.
    "number",  # : a Python number
    "string",  # : the bytes, without the final 0
    "list",  # the parts of an initialiser: the offset of each
    "address",  # an object; that of an array is the address of its first element
    "offset",  # a pointer and an integer: 1 to add, or -1
    "cast",  # a value
    "bits",  # a value, as for `as_int`
    "unary",  # a value: the operator
    "binary",  # two values: the operator
    "logical",  # two values: "&&" or "||"
    "choice",  # a condition and two values
    "comma",  # statements, then the one whose value counts
    "assign",  # an object and a value: the operator without its `=`
    "step",  # an object: (1 or -1, whether the result is the old value)
    "call",  # the arguments: the Function
    "builtin",  # the arguments: the name
    # Statements. So is any of the above.
    "block",  # statements
    "declare",  # the initialiser, if there is one: the Variable
    "if",  # a condition and two statements
    "loop",  # the test, the step and the body: a LoopForm
    "switch",  # a value, then cases
    "case",  # statements: the ranges that enter here, each two nodes; None stands for `default`
    "break",
    "continue",
    "return",  # the value, if there is one
]
Hint: TypeAlias = tuple[Span, str]
_CONDITIONAL = ("if", "switch", "loop", "choice", "logical")


@dataclass(eq=False, slots=True)
class Node:
    kind: Kind
    span: Span
    type: CType = VOID
    kids: list[Node] = field(default_factory=list)
    value: Any = None
    volatile: bool = False

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.kids)

    @property
    def root(self) -> Variable | None:
        """The variable that this object is part of, unless a pointer leads to it."""
        node = self
        while node.kind in ("member", "swizzle", "element"):
            node = node.kids[0]
        return node.value if node.kind in ("variable", "temporary") else None


class LoopForm(NamedTuple):
    tests_first: bool  # False for `do`
    unroll: int | None = 1  # the factor, or None for in full


@dataclass(eq=False)
class Variable:
    name: str
    type: CType
    space: Space
    span: Span
    is_const: bool = False
    assigned: bool = False  # by name, after its initialiser
    escapes: bool = False  # its address is taken
    initializer: Node | None = None  # of one in `__constant` memory
    local_bytes: int | None = None  # from `local_mem_size`


@dataclass(eq=False)
class Function:
    name: str
    span: Span
    result: CType = VOID
    params: list[Variable] = field(default_factory=list)
    body: Node | None = None
    error: CompileError | None = None  # why it has no body
    attributes: dict[str, tuple[Span, list[int]]] = field(default_factory=dict)
    ignored_hints: list[Hint] = field(default_factory=list)

    def reachable(self) -> list[Function]:
        """This function, and all that it may call."""
        found = [self]
        for function in found:
            calls = (n.value for n in function.nodes() if n.kind == "call")
            found += [callee for callee in dict.fromkeys(calls) if callee not in found]
        return found

    @cached_property
    def repeated_calls(self) -> dict[Node, int]:
        """For each call outside any branch or loop, how many such calls its function gets."""
        calls, pending = [], [self.body] if self.body else []
        while pending:
            if (node := pending.pop()).kind not in _CONDITIONAL:
                calls += [node] * (node.kind == "call")
                pending += node.kids
        counts = Counter(call.value for call in calls)
        return {call: counts[call.value] for call in calls}

    def nodes(self) -> Iterator[Node]:
        return self.body.walk() if self.body else iter(())
