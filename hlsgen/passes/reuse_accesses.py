"""Within a region, drops repeated loads and checks, and stores that are overwritten."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from hlsgen.ir import FALSE, Array, Const, Op, Program, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.ir.queries import ACCESSES, array_of, written_arrays
from hlsgen.passes.aliasing import Aliasing, Place
from hlsgen.passes.rewriter import Loop, Rewriter


def reuse_accesses(program: Program) -> Program:
    return _Reuser(program).run()


@dataclass
class _Known:
    """What an element holds wherever `mask` is true."""

    access: Op
    value: Value
    mask: Value


class _Table:
    """Elements of one array. Those whose indices differ only by offsets are never compared."""

    def __init__(self) -> None:
        self._families: dict[Hashable, dict[Hashable, _Known]] = defaultdict(dict)

    def get(self, place: Place) -> _Known | None:
        return self._families.get(place[0], {}).get(place[1])

    def put(self, place: Place, known: _Known) -> None:
        self._families[place[0]][place[1]] = known

    def drop_overlapping(self, access: Op, place: Place, aliasing: Aliasing) -> None:
        for terms, family in list(self._families.items()):
            if terms == place[0]:
                family.pop(place[1], None)
                continue
            for offsets, known in list(family.items()):
                if aliasing.may_overlap(known.access, access):
                    del family[offsets]
            if not family:
                del self._families[terms]


@dataclass
class _Scope:
    contents: dict[Array, _Table] = field(default_factory=lambda: defaultdict(_Table))
    # Stores that nothing has looked at yet.
    unseen: dict[Array, _Table] = field(default_factory=lambda: defaultdict(_Table))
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
            place = self._aliasing.place(access)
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
        self._scope.contents.pop(array, None)
        self._scope.unseen.pop(array, None)

    def _load(self, load: Op, place: Place) -> Value:
        b, array = self.b, load.attr
        if array.space is Space.CONSTANT and all(isinstance(x, Const) for x in load.args):
            index = tuple(x.raw for x in load.args if isinstance(x, Const))
            inside = all(0 <= i < size for i, size in zip(index, array.shape, strict=True))
            return const(array.element, array.contents[index] if inside else 0)
        known = self._scope.contents[array].get(place)
        if known and self._covers(known.mask, load.mask):
            return known.value
        if not known or not b.facts.excludes(load.mask, known.mask):
            self._scope.contents[array].put(place, _Known(load, load.result, load.mask))
        self._scope.unseen[array].drop_overlapping(load, place, self._aliasing)
        return b.append(load).result

    def _covers(self, known: Value, wanted: Value) -> bool:
        """Whether `wanted` implies `known`. Copy k of an unrolled loop runs where `k < left`."""
        facts = self.b.facts
        given = facts.conjuncts(wanted)

        def lower_limits(terms: frozenset[Value]) -> list[tuple[int, Value]]:
            compared = filter(None, (facts.operands(term, oc.LT) for term in terms))
            return [(k.raw, x) for k, x in compared if isinstance(k, Const) and x.type.is_integer]

        missing = facts.conjuncts(known) - given
        needed = lower_limits(missing)
        return len(needed) == len(missing) and all(
            any(x is y and most >= least for most, y in lower_limits(given)) for least, x in needed
        )

    def _store(self, store: Op, place: Place) -> Sequence[Value]:
        b, array = self.b, store.attr
        if store.mask == FALSE:
            return ()
        contents, unseen = self._scope.contents[array], self._scope.unseen[array]
        if overwritten := unseen.get(place):
            earlier = overwritten.access
            if not b.facts.implies(earlier.mask, store.mask):
                store.args[-1] = b.select(store.mask, store.args[-1], earlier.args[-1])
                store.mask = b.any(earlier.mask, store.mask)
            earlier.mask = FALSE
        known, value, mask = contents.get(place), store.args[-1], store.mask
        if known and not b.facts.implies(known.mask, mask):
            value, mask = b.select(mask, value, known.value), b.any(known.mask, mask)
        for table in (contents, unseen):
            table.drop_overlapping(store, place, self._aliasing)
            table.put(place, _Known(store, value, mask))
        b.append(store)
        return ()
