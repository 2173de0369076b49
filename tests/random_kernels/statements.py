"""Random statements: assignments, memory updates, branches and loops that end."""

import dataclasses
import itertools
import math

import numpy as np

from .expressions import Array, Bounded, Expressions, number
from .integers import BOOL, I32, U64, widened
from .syntax import cast, expr, stmt


def target(value):
    return dataclasses.replace(value, type=None)


class Statements(Expressions):
    """Each method gives a list of statements, and adds what they define to the scope."""

    def __init__(self, random, features, always):
        super().__init__(random, features, always)
        self.serials = itertools.count()

    def fresh(self, prefix):
        return f"{prefix}{next(self.serials)}"

    def block(self, scope, size):
        """About `size` simple statements, with control around some of them."""
        statements = []
        while size > 0:
            share = self.random.randint(1, size)
            may_loop = scope.budget >= 2 and (not scope.loops or "nests" in self.features)
            compound = self.choose(
                (6, None),
                (2.5, self.branch, "branches"),
                (4.5 if size > 1 else 1, self.for_loop, "for", may_loop),
                (1.5 if size > 1 else 0.4, self.while_loop, "while", may_loop),
            )
            statements += compound(scope, share) if compound else self.simple(scope)
            size -= share if compound else 1
        return statements

    def simple(self, scope):
        outputs = [array for array in self.affordable(scope.arrays) if array.writable]
        updatable = [array for array in self.readable(scope) if array.writable]
        pairs = self.callable(scope, 2)
        return self.choose(
            (1, self.define),
            (0.7, self.declare),
            (5, self.assign, scope.variables),
            (0.5, self.swap, len(scope.variables) > 1),
            (1.5, self.unpack, pairs, len(scope.variables) > 1),
            (4, lambda scope: self.store(scope, self.recent(outputs)), outputs),
            (5, lambda scope: self.update(scope, self.recent(updatable)), updatable),
            (0.3, self.on_chip_array, "private", scope.budget >= 8),
            (0.3, lambda scope: [stmt("assert {}", self.condition(scope))], self.may_fault),
            (0.4, lambda scope: self.jump(scope, self.exit(scope)), "return"),
            (1.2, lambda scope: self.jump(scope, stmt("break")), "break", scope.loops),
            (1.2, lambda scope: self.jump(scope, stmt("continue")), "continue", scope.loops),
        )(scope)

    def define(self, scope):
        value = self.condition(scope) if self.chance(0.25) else self.integer(scope)
        name = self.fresh("t")
        scope.values.append(expr(value.type, name))
        return [stmt(f"{name} = {{}}", value)]

    def keep(self, scope, value, type=None):
        """Names a value and mixes it into a variable, so that it reaches the results."""
        kept = expr(type or value.type, self.fresh("t"))
        variable = self.random.choice([v for v in scope.variables if v.type != BOOL])
        scope.values.append(kept)
        mixed = stmt(f"{variable} = {variable} * 3 + {{}}", cast(variable.type, kept))
        return [stmt(f"{kept} = {{}}", value), mixed]

    def declare(self, scope):
        type = BOOL if scope.variables and self.chance(0.1) else self.type()
        value = self.condition(scope, 1) if type == BOOL else self.integer(scope, 1)
        variable = expr(type, self.fresh("v"))
        scope.values.append(variable)
        scope.variables.append(variable)
        return [stmt(f"{variable}: {type} = {{}}", value)]

    def augmented(self, place, scope, depth):
        operator = self.choose((6, "+="), (2, "-="), (2, "^="), (0.5, "|="), (1, "*=", "multiply"))
        return [stmt(f"{{}} {operator} {{}}", target(place), self.partner(place, scope, depth)[0])]

    def assign(self, scope):
        variable = self.random.choice(scope.variables)
        if variable.type == BOOL:
            value = self.condition(scope)
        elif self.chance(0.5):
            return self.augmented(variable, scope, 2)
        else:
            value = self.binary(scope, 2, variable) if self.chance(0.6) else self.integer(scope)
        return [stmt(f"{variable} = {{}}", value)]

    def swap(self, scope):
        a, b = self.random.sample(scope.variables, 2)
        return [stmt(f"{a}, {b} = {{}}, {{}}", cast(a.type, b), cast(b.type, a))]

    def unpack(self, scope):
        a, b = self.random.sample(scope.variables, 2)
        return [stmt(f"{a}, {b} = {{}}", self.call(scope, 1, results=2))]

    def store(self, scope, array):
        return [stmt("{} = {}", target(self.element(array, scope, 1)), self.integer(scope))]

    def update(self, scope, array):
        """Reads and writes one array."""
        place = self.element(array, scope, 1)
        if self.chance(0.4):
            return self.augmented(place, scope, 1)
        source = self.element(array, scope, 1)
        if self.chance(0.15):
            return [stmt("{}, {} = {}, {}", target(place), target(source), source, place)]
        value = source if self.chance(0.15) else self.binary(scope, 1, source)
        return [stmt("{} = {}", target(place), value)]

    def on_chip_array(self, scope, kind="private"):
        name, type = self.fresh(kind[0]), self.type()
        shape = (self.random.choice([2, 3, 4, 5, 8, 12]),)
        if "ranks" in self.features and self.chance(0.25):
            shape = (self.random.randint(1, 3), self.random.randint(2, 4))
        array = Array(name, type, shape, writable=True, in_registers=self.chance(0.25))
        creation = f"{name} = hg.{kind}_array({type}, {shape if len(shape) > 1 else shape[0]}"
        if kind == "private" and self.chance(0.6):
            statements = [stmt(f"{creation}, fill={self.raw(type)})")]
        else:
            start = self.leaf(scope)

            def initialise(place, position):
                return stmt("{} = {} + {}", target(place), cast(I32, start), position)

            statements = [stmt(f"{creation})"), *self.sweep(array, initialise)]
        scope.arrays.append(array)
        return statements

    def sweep(self, array, visit):
        """The statement `visit(element, its position)` for each element of an on-chip array."""
        if array.in_registers or not {"for", "nests"} <= self.features:
            places = enumerate(np.ndindex(array.extents))
            return [visit(array.element(*map(number, at)), number(k)) for k, at in places]
        counters = [expr(I32, self.fresh("k")) for _ in array.extents]
        position = " + ".join(
            f"{counter} * {math.prod(array.extents[d + 1 :])}".removesuffix(" * 1")
            for d, counter in enumerate(counters)
        )
        statement = visit(array.element(*counters), expr(I32, position))
        for counter, extent in reversed(list(zip(counters, array.extents, strict=True))):
            statement = stmt(f"for {counter} in range({extent})", body=[statement])
        return [statement]

    def exit(self, scope):
        values = [self.typed(type, scope) for type in scope.returns]
        return stmt(f"return {', '.join(['{}'] * len(values))}", *values)

    def jump(self, scope, statement):
        condition = self.condition(scope, 1)
        if statement.template.startswith("return"):  # rarely, or it hides all that follows
            condition = expr(BOOL, "{} and {}", condition, self.condition(scope, 0))
        before = self.simple(scope.inner()) if self.chance(0.3) else []
        return [stmt("if {}", condition, body=[*before, statement])]

    def branch(self, scope, size, fill=None):
        fill = fill or self.block
        condition = self.condition(scope)
        other = self.random.randint(0, size - 1) if size > 1 else int(self.chance(0.3))
        then = fill(scope.inner(), max(size - other, 1))
        return [stmt("if {}", condition, body=then, orelse=fill(scope.inner(), other))]

    def trips(self, scope):
        longest = self.choose((6, 5), (3, 9), (1, 40))
        return self.random.randint(2, min(scope.budget, longest))

    def loop_scope(self, scope, trips):
        return scope.inner(budget=scope.budget // trips, loops=scope.loops + 1)

    def limit(self, scope, most):
        """A loop's bound, from 0 to `most`."""
        known = [c for c in scope.counters if c.low >= 0 and c.high <= most]
        kind = self.choose((3, "constant"), (3, "known", known), (3, "data"))
        if kind == "constant":
            value = most if self.chance(0.9) else self.random.randint(0, most)
            return Bounded(number(value), value, value)
        return self.recent(known) if kind == "known" else self.bounded(scope, most + 1)

    def for_loop(self, scope, size, fill=None):
        trips = self.trips(scope)
        full = "unroll" in self.features and self.chance(0.12 if self.large else 0.06)
        if full:
            trips = min(trips, 4 if self.large else 2)
            start, stop = Bounded(number(0), 0, 0), Bounded(number(trips), trips, trips)
        else:
            start = self.limit(scope, self.choose((5, 0), (2, 1), (2, 2)) * (trips > 2))
            start = start if start.high else Bounded(number(0), 0, 0)
            stop = self.limit(scope, trips)
        bounds, high = self.stepped(scope, start, stop, constant=full)
        type = I32
        if stop.value.type and len(bounds) < 3 and self.chance(0.3):
            bound_type = self.type()
            bounds = [cast(bound_type, bound) if bound.type else bound for bound in bounds]
            type = widened(bound_type)
        loop = f"range({', '.join(['{}'] * len(bounds))})"
        if full:
            loop = f"hg.unroll({loop})"
        elif "unroll" in self.features and self.chance(0.12 if self.large else 0.06):
            loop = f"hg.unroll({loop}, {self.random.randint(2, 4 if self.large else 3)})"
        name = self.fresh("k")
        counter = expr(type, name)
        inner = self.loop_scope(scope, trips)
        inner.values.append(counter)
        inner.counters += [Bounded(cast(I32, counter), 0, max(high, 0))] * 2
        body = (fill or self.block)(inner, size)
        return [stmt(f"for {name} in {loop}", *bounds, body=body)]

    def stepped(self, scope, start, stop, *, constant):
        """The arguments of a `range` between two bounds, and the counter's largest value."""
        kind = self.choose(
            (6, "plain"), (1, "up", "steps"), (1.5, "down", "steps"),
            (0.6, "either", "steps", not constant),
        )  # fmt: skip
        low, high = start.value, stop.value
        if kind == "plain":
            return [low, high] if start.high else [high], stop.high - 1
        step = self.random.choice([1, 1, 2, 3])
        if kind == "either":
            step = expr(I32, "2 * {} - 3", self.bounded(scope, 4).value)
            ends = self.random.sample([low, high], 2)
            return [*ends, step], max(start.high, stop.high)
        if not constant and self.chance(0.4):
            step = expr(I32, "{} + 1", self.bounded(scope, 2).value)
        if kind == "up":
            return [low, high, step if not isinstance(step, int) else number(step)], stop.high - 1
        step = number(-step) if isinstance(step, int) else expr(I32, "-{}", step)
        return [*(expr(end.type, "{} - 1", end) for end in (high, low)), step], stop.high - 1

    def while_loop(self, scope, size, fill=None):
        trips = self.trips(scope)
        type = self.type()
        counter = expr(type, self.fresh("w"))
        inner = self.loop_scope(scope, trips)
        inner.values.append(counter)
        kind = self.choose((4, "count"), (2, "halve", "shift"), (2, "forever", "break"))
        if kind == "halve":
            mask = min(2**trips - 1, 127)
            start = expr(None, f"{{}} & {mask}", self.integer(scope, 1))
            step, test = stmt(f"{counter} >>= 1"), expr(BOOL, "{} != 0", counter)
        else:
            stop = self.limit(scope, trips)
            stop_value = cast(U64, stop.value) if type == U64 else stop.value
            start, step = number(0), stmt(f"{counter} += 1")
            test = expr(BOOL, "{} < {}", counter, stop_value)
            inner.counters += [Bounded(cast(I32, counter), 0, stop.high)] * 2
        if self.chance(0.4):
            test = expr(BOOL, "{} and {}", test, self.condition(inner, 1))
        body = (fill or self.block)(inner, size)
        skips = any("continue" in line for statement in body for line in statement.lines())
        body = [step, *body] if skips or self.chance(0.3) else [*body, step]
        declaration = stmt(f"{counter}: {type} = {{}}", start)
        scope.values.append(counter)
        if kind == "forever":
            leave = stmt("if not {}", test, body=[stmt("break")])
            return [declaration, stmt("while True", body=[leave, *body])]
        return [declaration, stmt("while {}", test, body=body)]
