"""The state of one lowering, which the modules for statements and expressions share."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from hlsgen.errors import Span
from hlsgen.frontend.capture import Definition, Snapshot
from hlsgen.frontend.flow import Flow, Label, Variables
from hlsgen.frontend.repetition import LoopBuilder
from hlsgen.frontend.source import Located
from hlsgen.ir import Array, Type


@dataclass(eq=False)
class Frame:
    """One inlined call, or the kernel itself."""

    definition: Definition
    parent: Frame | None = None
    call: Span | None = None
    hidden: bool = False  # a routine of the compiler's: its operations belong to the user's call
    returns: Any = None  # its return annotation
    declared: dict[str, Type] = field(default_factory=dict)
    loops: list[tuple[Label, Label]] = field(default_factory=list)  # for `break` and `continue`
    in_rolled_loop: bool = False
    _spans: dict[Located, Span] = field(default_factory=dict)

    def span(self, node: Located) -> Span:
        if self.hidden and self.call:
            return self.call
        if node not in self._spans:
            self._spans[node] = self.definition.source.span(node, self.call)
        return self._spans[node]


class Context(LoopBuilder, ABC):
    def __init__(self, snapshot: Snapshot, frame: Frame) -> None:
        super().__init__(frame.span(frame.definition.source.node))
        self.snapshot = snapshot
        self.frame = frame
        self.variables: Variables = {}
        self.expression_depth = 0
        self.is_task = False
        self.is_kernel = False  # False for a function that is lowered by itself
        self.roms: dict[int, tuple[object, Array]] = {}
        self.unnamed_arrays: set[Array] = set()
        self.assumed_ranks: set[Array] = set()
        self.asked_dimensions: dict[Array, tuple[int, Span]] = {}

    @contextmanager
    def at(self, node: Located) -> Iterator[None]:
        outer, self.span = self.span, self.frame.span(node)
        try:
            yield
        finally:
            self.span = outer

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Any:
        """What an expression stands for: see `values.py`."""

    @abstractmethod
    def assign(self, target: ast.expr, value: Any) -> None: ...

    @abstractmethod
    def run(self, body: Sequence[ast.stmt], variables: Variables) -> Flow:
        """Lowers statements. They change `variables` in place."""

    @abstractmethod
    def call(self, function: Any, /, *args: Any, **keywords: Any) -> Any: ...
