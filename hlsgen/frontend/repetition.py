"""Loops of any language: unrolled in full, or regions whose carried variables widen."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from hlsgen.errors import CompileError, Span
from hlsgen.frontend import forms, promotion
from hlsgen.frontend.builder import Builder
from hlsgen.frontend.flow import NEXT, RESULT, RETURN, Exit, Flow, Variables, jump, sequence
from hlsgen.frontend.forms import Form
from hlsgen.frontend.limits import MAX_OPERATIONS, LimitError
from hlsgen.frontend.ranges import Counter
from hlsgen.frontend.values import Literals, Untyped
from hlsgen.ir import BOOL, FALSE, TRUE, Region, Value, const, opcodes

# Copies may differ in size, so a kernel is refused ahead of the count only on strong evidence.
_SAMPLE_OPERATIONS = MAX_OPERATIONS // 10
_SAMPLE_ITERATIONS = 16


@dataclass
class Widening:
    """The search for the forms at the heads of one nest of loops."""

    heads: dict[Hashable, dict[str, Form]] = field(default_factory=dict)
    changed: bool = False
    unsettled: bool = False  # some variable is computed around a loop, and has met no type yet
    settle: bool = False  # such variables now stand alone
    error: CompileError | None = None  # the first of this round; wider types may cure it


class LoopBuilder(Builder):
    def __init__(self, span: Span) -> None:
        super().__init__(span)
        self.statements = 0
        self.copies = {"unrolling": 1, "calls": 1}  # of the current statement, if none is left out
        self.path: tuple[Hashable, ...] = ()  # the calls and unrolled iterations that led here
        self.widening: Widening | None = None

    def count_statement(self) -> None:
        self.statements += 1
        is_large = max(self.statements, self.operations) >= _SAMPLE_OPERATIONS
        if is_large and max(self.statements, *self.copies.values()) > MAX_OPERATIONS:
            raise self.too_large()

    @contextmanager
    def repeated(self, by: Literal["unrolling", "calls"], count: int) -> Iterator[None]:
        """For code that has `count` copies."""
        outer = self.copies[by]
        self.copies[by] = outer * count
        try:
            yield
        finally:
            self.copies[by] = outer


def unrolled(
    cx: LoopBuilder,
    node: Hashable,
    indices: range,
    iteration: Callable[[int, Variables], Flow],
    entry: Variables,
) -> Flow:
    if indices[MAX_OPERATIONS:]:
        raise cx.too_large()
    path, before = cx.path, cx.operations

    def steps() -> Iterator[Callable[[Variables], Flow]]:
        for done, index in enumerate(indices):
            spent = cx.operations - before
            is_fair = done >= _SAMPLE_ITERATIONS and spent >= _SAMPLE_OPERATIONS
            if is_fair and spent * len(indices) > MAX_OPERATIONS * done:
                raise cx.too_large()
            cx.path = (*path, node, index)
            yield functools.partial(iteration, index)

    try:
        with cx.repeated("unrolling", len(indices)):
            return sequence(cx, steps(), jump(NEXT, entry))
    finally:
        cx.path = path


@dataclass
class _Carried:
    """The values that one loop operation carries."""

    initial: list[Value] = field(default_factory=list)
    args: list[Value] = field(default_factory=list)
    next: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)

    def add(self, initial: list[Value], args: list[Value], next: list[Value]) -> Iterator[Value]:
        results = [Value(arg.type, arg.name) for arg in args]
        self.initial += initial
        self.args += args
        self.next += next
        self.results += results
        return iter(results)


class Loop:
    """A FOR or WHILE operation. An iteration may change only the variables in `assigned`."""

    def __init__(
        self,
        cx: LoopBuilder,
        node: Hashable,
        entry: Variables,
        assigned: Sequence[str],
        counter: Counter | None,
    ) -> None:
        self.cx = cx
        self.entry = entry
        self.counter = counter
        self.key = (cx.path, node)
        self.assigned = assigned

    def lower(self, iteration: Callable[[Variables], Flow]) -> Flow:
        cx = self.cx
        if cx.widening:
            return self._attempt(cx.widening, iteration)
        # Each round lowers every loop of the nest once, so the time does not multiply with depth.
        cx.widening = search = Widening()
        ops, counts = len(cx.region.ops), (cx.operations, cx.statements)
        try:
            while True:
                flow = self._attempt(search, iteration)
                if not search.changed and not search.unsettled:
                    break
                search.settle = not search.changed
                search.changed, search.unsettled, search.error = False, False, None
                del cx.region.ops[ops:]
                cx.operations, cx.statements = counts
        except LimitError as error:
            raise search.error or error from None
        finally:
            cx.widening = None
        if search.error:
            raise search.error
        return flow

    def _attempt(self, search: Widening, iteration: Callable[[Variables], Flow]) -> Flow:
        cx, entry = self.cx, self.entry
        known = search.heads.setdefault(self.key, {})
        head: dict[str, Form] = {}
        for name in self.assigned:
            if name in entry:
                form = forms.form_of(entry[name])
                head[name] = forms.join(known.get(name, form), form)
        args = {n: [Value(t, n) for t in forms.carrier_types(form)] for n, form in head.items()}
        variables = entry | {
            name: forms.assemble(form, iter(args[name]), forms.last_computed(entry[name]))
            for name, form in head.items()
        }
        self.region, self.carried = Region(), _Carried()
        started = cx.operations
        with cx.inside(self.region):
            self.flow = iteration(variables)
        again = self.flow.get(NEXT)
        for name, form in head.items():
            if again and name in again.variables:
                known[name] = _widened(search, form, again.variables[name], started)
                search.changed |= known[name] != form
        flow = self._exits(
            {
                name: self._carry(name, head.get(name), args.get(name, []))
                for name in [*self.assigned, RESULT]
            }
        )
        counter = self.counter
        self.region.args = [*([counter.value] if counter else []), *self.carried.args]
        self.region.yields = [again.taken if again else FALSE, *self.carried.next]
        cx.append(
            opcodes.FOR if counter else opcodes.WHILE,
            [*(counter.bounds if counter else []), *self.carried.initial],
            self.carried.results,
            counter.factor if counter else None,
            [self.region],
        )
        return self._with_end(flow)

    def _carry(self, name: str, head: Form | None, args: list[Value]) -> Any:
        """Carries a variable to the next iteration and out of the loop. Gives its last value."""
        cx = self.cx
        paths = {label: exit for label, exit in self.flow.items() if name in exit.variables}
        leaving = [exit for label, exit in paths.items() if label is not NEXT or self.counter]
        skipped = name in self.entry and self.counter is not None and not self.counter.surely_runs
        last = [exit.variables[name] for exit in leaving] + ([self.entry[name]] if skipped else [])
        after = functools.reduce(forms.join, map(forms.form_of, last)) if last else head
        computed_at = forms.last_computed(*last)
        if head is not None:
            initial = forms.carriers(cx, self.entry[name], head)
            again = [paths[NEXT]] if NEXT in paths else []
            if again and forms.join(head, forms.form_of(again[0].variables[name])) != head:
                again = []  # the head is too narrow, and this round will be thrown away
            shared = after == head
            sources = [*again, *leaving] if shared else again
            results = self.carried.add(initial, args, self._pick(name, sources, head) or args)
            if shared:
                return forms.assemble(head, results, computed_at)
        if after is None:
            return None
        args = [Value(type, name) for type in forms.carrier_types(after)]
        initial = [const(arg.type, 0) for arg in args]
        if skipped:
            initial = forms.carriers(cx, self.entry[name], after)
        results = self.carried.add(initial, args, self._pick(name, leaving, after) or args)
        return forms.assemble(after, results, computed_at)

    def _pick(self, name: str, exits: Sequence[Exit], form: Form) -> list[Value]:
        """The variable at the end of an iteration, on whichever of `exits` was taken."""
        cx = self.cx
        if not exits:
            return []
        first = exits[0].variables[name]
        with cx.inside(self.region):
            picked = forms.carriers(cx, first, form)
            for exit in exits[1:]:
                if exit.variables[name] is not first:
                    taken = forms.carriers(cx, exit.variables[name], form)
                    picked = [cx.select(exit.taken, *p) for p in zip(taken, picked, strict=True)]
        return picked

    def _exits(self, last: Variables) -> Flow:
        """The flow after the loop. The flag of a counted loop's own end is still to be made."""
        kept = {name: value for name, value in self.entry.items() if name not in last}
        flow = {}
        for label, exit in self.flow.items():
            if label is not NEXT:
                (taken,) = self.carried.add([FALSE], [Value(BOOL)], [exit.taken])
                variables = {name: last[name] for name in last if name in exit.variables}
                flow[label] = Exit(taken, variables if label is RETURN else kept | variables)
        ends = [self.flow[NEXT].variables] if NEXT in self.flow else []
        if not self.counter:
            ends = [] if flow else [self.entry]  # what follows an endless loop is still checked
        elif not self.counter.surely_runs:
            ends.append(self.entry)
        if ends:
            variables = {name: last[name] for name in last if all(name in end for end in ends)}
            flow[NEXT] = Exit(TRUE, kept | variables)
        return flow

    def _with_end(self, flow: Flow) -> Flow:
        cx = self.cx
        if len(flow) == 1:
            return {label: Exit(TRUE, exit.variables) for label, exit in flow.items()}
        if NEXT in flow:
            flags = (exit.taken for label, exit in flow.items() if label is not NEXT)
            jumped = functools.reduce(lambda x, y: cx.emit(opcodes.OR, [x, y], BOOL), flags)
            flow[NEXT] = Exit(cx.negate(jumped), flow[NEXT].variables)
        return flow


def _widened(search: Widening, form: Form, value: Any, started: int) -> Form:
    """The form at a loop's head, once `value` has come around."""
    if isinstance(form, tuple) and isinstance(value, tuple) and len(form) == len(value):
        return tuple(_widened(search, *pair, started) for pair in zip(form, value, strict=True))
    if isinstance(form, Literals) and isinstance(value, Untyped) and value.computed_at > started:
        # A counter, as in `n += 1`. Another variable may yet bring it a type, so it waits for them.
        search.unsettled = True
        return (search.settle and promotion.type_alone(form)) or form
    return forms.join(form, forms.form_of(value))
