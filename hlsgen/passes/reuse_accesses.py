"""Within a region, drops repeated loads and checks, and stores that are overwritten."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from hlsgen.ir import FALSE, Array, Const, Op, Program, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, written_arrays
from hlsgen.passes.aliasing import Aliasing
from hlsgen.passes.rewriter import Loop, Rewriter


def reuse_accesses(program: Program) -> Program:
    return _Reuser(program).run()


@dataclass
class _Known:
    """What an element holds wherever `mask` is true."""

    access: Op
    value: Value
    mask: Value


@dataclass
class _Scope:
    contents: dict[Array, dict[Hashable, _Known]] = field(default_factory=lambda: defaultdict(dict))
    # Stores that nothing has looked at yet.
    unseen: dict[Array, dict[Hashable, Op]] = field(default_factory=lambda: defaultdict(dict))
    checked: dict[Value, list[Value]] = field(default_factory=lambda: defaultdict(list))


class _Reuser(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._aliasing = Aliasing(self.b.facts)
        self._written = written_arrays(program)
        self._scope = _Scope()

    def visit(self, op: Op) -> Sequence[Value]:
        if op.code in (oc.LOAD, oc.STORE):
            results = [Value(result.type) for result in op.results]
            access = Op(
                op.code, self.news(op.args), results, op.span, op.attr, [], self.mask_of(op)
            )
            place = tuple(
                (frozenset(form.terms.items()), form.offset)
                for form in self._aliasing.forms(access)
            )
            return [self._load(access, place)] if results else self._store(access, place)
        if op.code is oc.CHECK:
            masks, mask = self._scope.checked[self.new(op.args[0])], self.mask_of(op)
            if any(self.b.facts.implies(mask, earlier) for earlier in masks):
                return ()
            masks.append(mask)
        for inner in (op, *(inner for region in op.regions for inner in region.walk())):
            if inner.code is oc.BARRIER:
                for array in self._written:
                    self._forget(array)
            elif inner.code in ACCESSES and array_of(inner) in self._written:
                self._forget(array_of(inner))
        return super().visit(op)

    @contextmanager
    def loop(self, like: Op, range: Sequence[Value], initial: Sequence[Value]) -> Iterator[Loop]:
        outer, self._scope = self._scope, _Scope()
        with super().loop(like, range, initial) as new:
            yield new
        self._scope = outer

    def _forget(self, array: Array) -> None:
        self._scope.contents[array].clear()
        self._scope.unseen[array].clear()

    def _load(self, load: Op, place: Hashable) -> Value:
        b, array = self.b, load.attr
        if array.space is Space.CONSTANT and all(isinstance(x, Const) for x in load.args):
            index = tuple(x.raw for x in load.args if isinstance(x, Const))
            inside = all(0 <= i < size for i, size in zip(index, array.shape, strict=True))
            return const(array.element, array.contents[index] if inside else 0)
        known = self._scope.contents[array].get(place)
        if known and b.facts.implies(load.mask, known.mask):
            return known.value
        if not known or not b.facts.excludes(load.mask, known.mask):
            self._scope.contents[array][place] = _Known(load, load.result, load.mask)
        self._observe(load)
        return b.append(load).result

    def _store(self, store: Op, place: Hashable) -> Sequence[Value]:
        b, array = self.b, store.attr
        if store.mask == FALSE:
            return ()
        contents, unseen = self._scope.contents[array], self._scope.unseen[array]
        if earlier := unseen.pop(place, None):
            if not b.facts.implies(earlier.mask, store.mask):
                store.args[-1] = b.select(store.mask, store.args[-1], earlier.args[-1])
                store.mask = b.any(earlier.mask, store.mask)
            earlier.mask = FALSE
        self._observe(store)
        known, value, mask = contents.pop(place, None), store.args[-1], store.mask
        if known and not b.facts.implies(known.mask, mask):
            value, mask = b.select(mask, value, known.value), b.any(known.mask, mask)
        overlap = self._aliasing.may_overlap
        for other in [key for key, it in contents.items() if overlap(it.access, store)]:
            del contents[other]
        contents[place] = _Known(store, value, mask)
        unseen[place] = b.append(store)
        return ()

    def _observe(self, access: Op) -> None:
        """Pins the earlier stores that may not move past `access`."""
        unseen, overlap = self._scope.unseen[access.attr], self._aliasing.may_overlap
        for place in [key for key, store in unseen.items() if overlap(store, access)]:
            del unseen[place]
