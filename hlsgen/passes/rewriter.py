"""The base of every pass: copies a program through a `Builder`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from hlsgen.ir import FALSE, TRUE, Op, Program, Region, Value
from hlsgen.ir import opcodes as oc
from hlsgen.passes.builder import Builder
from hlsgen.passes.facts import QUESTIONS

LOOPS = (oc.FOR, oc.WHILE)


@dataclass(frozen=True)
class Loop:
    """Names the parts of a FOR or a WHILE."""

    op: Op

    @property
    def body(self) -> Region:
        return self.op.regions[0]

    @property
    def counter(self) -> Value | None:
        return self.body.args[0] if self.op.code is oc.FOR else None

    @property
    def range(self) -> list[Value]:
        """Start, stop and step; empty for a WHILE."""
        return self.op.args[: 3 if self.counter else 0]

    @property
    def initial(self) -> list[Value]:
        return self.op.args[len(self.range) :]

    @property
    def carried(self) -> list[Value]:
        return self.body.args[1 if self.counter else 0 :]

    @property
    def more(self) -> Value:
        return self.body.yields[0]

    @property
    def following(self) -> list[Value]:
        """What the carried values are in the next iteration."""
        return self.body.yields[1:]

    def recurrent(self) -> Iterator[tuple[Value, Value, list[Value]]]:
        """Each carried value, the loop's result for it, and its initial and following values."""
        rows = zip(self.carried, self.op.results, self.initial, self.following, strict=True)
        return ((carried, result, sources) for carried, result, *sources in rows)

    def inner_values(self) -> set[Value]:
        """Every value that can change from one iteration to the next."""
        inner = set(self.body.args)
        for op in self.body.walk():
            inner.update(op.results, *(region.args for region in op.regions))
        return inner


class Rewriter:
    """Subclasses override `visit`. Copied operations get `self.mask` as well as their own."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.b = Builder(program.span)
        self.mask: Value = TRUE
        self._new: dict[Value, Value] = {}

    def run(self) -> Program:
        self.copy_ops(self.program.body.ops)
        return replace(self.program, body=self.b.regions[0])

    def new(self, old: Value) -> Value:
        return self._new.get(old, old)

    def news(self, old: Iterable[Value]) -> list[Value]:
        return [self._new.get(value, value) for value in old]

    def bind(self, old: Iterable[Value], new: Iterable[Value]) -> None:
        for before, after in zip(old, new, strict=True):
            self._new[before] = after
            if before.name and not after.name and after in self.b.facts.definition:
                after.name = before.name

    def mask_of(self, op: Op) -> Value:
        return self.b.all(self.mask, self.new(op.mask))

    @contextmanager
    def masked(self, mask: Value) -> Iterator[None]:
        outer, self.mask = self.mask, mask
        yield
        self.mask = outer

    def copy_ops(self, ops: Iterable[Op]) -> None:
        for op in ops:
            self.b.span = op.span
            self.bind(op.results, self.visit(op))

    def inline(self, region: Region, args: Sequence[Value] = ()) -> list[Value]:
        """Copies a region's operations to here, and gives what it yields."""
        self.bind(region.args, args)
        self.copy_ops(region.ops)
        return self.news(region.yields)

    def visit(self, op: Op) -> Sequence[Value]:
        """Emits what stands for `op`, and gives its results."""
        args = self.news(op.args)
        if op.code.pure:
            return [self.b.apply(op.code, *args, to=op.result.type if len(args) == 1 else None)]
        if op.code in QUESTIONS:
            return [self.b.share(op.code, (), op.result.type, op.attr)]
        if op.code in LOOPS:
            loop = Loop(op)
            if self.mask_of(op) == FALSE:
                return self.news(loop.initial)
            with self.loop(op, self.news(loop.range), self.news(loop.initial)) as new:
                new.body.yields = self.inline(loop.body, new.body.args)
            return new.op.results
        types = [result.type for result in op.results]
        return self.b.emit(op.code, args, types, op.attr, self.mask_of(op)).results

    @contextmanager
    def loop(self, like: Op, range: Sequence[Value], initial: Sequence[Value]) -> Iterator[Loop]:
        """Opens a loop in place of `like`: a FOR if it has a range. The caller sets the yields."""
        old = Loop(like)
        names = [value.name for value in old.carried] + [value.name for value in initial]
        carried = [Value(value.type, name) for value, name in zip(initial, names, strict=False)]
        counter = [Value(range[0].type, old.counter.name if old.counter else "")] if range else []
        results = [Value(value.type, value.name) for value in carried]
        code = oc.FOR if range else oc.WHILE
        op = Op(code, [*range, *initial], results, like.span, like.attr, [], self.mask_of(like))
        with self.b.inside(op, counter + carried), self.masked(TRUE):
            yield Loop(op)
