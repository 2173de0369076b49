"""The state of one lowering, and what one attempt at it teaches the next."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NoReturn

from hlsgen.errors import Span
from hlsgen.frontend.flow import NEXT, RESULT, Flow, Label, Variables, branch, close, jump
from hlsgen.frontend.opencl.datatypes import Pointer
from hlsgen.frontend.opencl.tree import Function, Hint, Node, Variable
from hlsgen.frontend.repetition import LoopBuilder
from hlsgen.ir import Array, Op, Opcode, Region, Type, Value

if TYPE_CHECKING:
    from hlsgen.frontend.opencl.objects import Storage


class Relearn(Exception):
    """The fastest form of something has proved impossible. Lowering starts over, and knows it."""


@dataclass
class Lessons:
    # A pointer's target is a number, so that paths can join it. 0 is for a null pointer.
    targets: dict[object, int] = field(default_factory=dict)
    stored: set[tuple[Pointer, int]] = field(default_factory=set)  # targets of pointers in memory
    cells: dict[Variable, Type] = field(default_factory=dict)  # the element type of its array
    in_memory: set[Variable] = field(default_factory=set)  # it cannot be held in registers
    whole: set[Variable] = field(default_factory=set)  # its members cannot be kept apart
    members: dict[Variable, dict[int, Variable]] = field(default_factory=dict)  # by their offsets
    flat: set[Variable] = field(default_factory=set)  # its array must have one dimension
    atomic: set[Variable] = field(default_factory=set)  # atomics update it
    ordered: set[Variable] = field(default_factory=set)  # an atomic depends on its cells' sign
    uncounted: set[Node] = field(default_factory=set)  # loops whose bound may change
    rolled: set[Node] = field(default_factory=set)  # loops that cannot be unrolled in full


def learn(lesson: set[Any], subject: object) -> NoReturn:
    lesson.add(subject)
    raise Relearn


@dataclass
class Frame:
    """One inlined call, or the kernel itself."""

    function: Function
    call: Span | None = None
    end: Label = field(default_factory=Label)


class Context(LoopBuilder, ABC):
    UNROLL_BY_FACTOR = "#pragma unroll 8"
    TABLE = "`__constant` table"

    def __init__(self, kernel: Function, is_task: bool, lessons: Lessons) -> None:
        super().__init__(kernel.span)
        self.is_task = is_task
        self.lessons = lessons
        self.variables: Variables = {}  # by the keys of each `Registers`
        self.frames = [Frame(kernel)]
        self.breaks: list[Label] = []
        self.continues: list[Label] = []
        self.objects: dict[int, Storage] = {}  # those that are alive, by `Lessons.targets`
        self.declared: list[int] = []  # in the blocks that are open
        self.reads: set[str] = set()  # see `counting.py`
        self.definitions: dict[Value, Op] = {}
        self.low_words: dict[Value, Value] = {}  # see `numbers.py`
        # For each signed `(p + 1) % n`: `p`, and the result if `p` is not negative.
        self.ring_steps: dict[Value, tuple[Value, Value]] = {}
        self.bounds_read_past_barriers: list[tuple[Node, set[Array]]] = []
        self.ignored_hints: list[Hint] = []
        self.work_dim: Value | None = None
        self.is_outdated = False  # by a lesson, so that lowering must start over once it ends

    def note(self, lesson: set[Any], subject: object) -> None:
        """Like `learn`, where this attempt can go on, so that one restart serves many lessons."""
        self.is_outdated |= subject not in lesson
        lesson.add(subject)

    def span_of(self, node: Node | Variable) -> Span:
        call = self.frames[-1].call
        return replace(node.span, caller=call) if call else node.span

    def append(
        self,
        code: Opcode,
        args: Sequence[Value],
        results: Sequence[Value] = (),
        attr: Any = None,
        regions: Sequence[Region] = (),
    ) -> None:
        super().append(code, args, results, attr, regions)
        self.definitions.update(dict.fromkeys(results, self.region.ops[-1]))

    def either(self, condition: Value, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
        """`yes() if condition else no()`, where only the chosen side runs and assigns."""

        def side(compute: Callable[[], Any]) -> Callable[[Variables], Flow]:
            def lower(variables: Variables) -> Flow:
                self.variables = variables
                result = compute()
                return jump(NEXT, self.variables | {RESULT: result})

            return lower

        outcome = branch(self, condition, side(yes), side(no), self.variables)
        self.variables = close(self, outcome)[NEXT].variables
        return self.variables.pop(RESULT)

    @abstractmethod
    def evaluate(self, node: Node) -> Any:
        """An `ir.Value`; for a pointer, a `Place`; for anything else, a tuple of its leaves."""

    @abstractmethod
    def run(self, body: Sequence[Node], variables: Variables) -> Flow:
        """Lowers statements. They may change `variables` in place."""
