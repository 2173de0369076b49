"""A whole random case: parameters, ROMs, helpers, a body, and options for the hardware."""

import math
import random

import numpy as np

from .expressions import Array, Bounded, Helper, Scope, number
from .integers import BOOL, I32, I64, first_holding
from .statements import Statements, target
from .syntax import Case, cast, expr, stmt

FEATURES = {
    "kernels": "NDRange kernels",
    "tasks": "tasks",
    "dimensions": "ranges of 2 and 3 dimensions",
    "ranks": "arrays of rank 2 and 3",
    "narrow": "8-bit and 16-bit types",
    "wide": "64-bit types",
    "multiply": "`*` of any two values",
    "divide": "`//` and `%`",
    "shift": "`<<` and `>>`",
    "bits": "popcount, clz and bitcast",
    "branches": "`if` statements and expressions",
    "helpers": "inlined functions",
    "roms": "constant tuples and arrays",
    "gather": "indices that depend on data",
    "dependences": "loads from the global arrays that are written",
    "for": "`for` loops",
    "while": "`while` loops",
    "nests": "loops within loops",
    "steps": "negative and run-time steps",
    "break": "`break`",
    "continue": "`continue`",
    "return": "early `return`",
    "unroll": "`hg.unroll`",
    "private": "private arrays",
    "local": "local arrays, in tasks",
    "faults": "indices out of range and failed asserts",
}
_ITERATIONS = 160  # of the innermost loops, over all work-items


def generate(seed, features=FEATURES):
    return _Generator(random.Random(seed), set(features)).case()


class _Generator(Statements):
    def case(self):
        self.arguments = {}
        self.definitions = []
        self.size = self.choose((3, self.global_size(), "kernels"), (2, None, "tasks"))
        self.items = math.prod(self.size or ())
        scope = Scope(budget=max(_ITERATIONS // self.items, 4))
        self.parameters(scope)
        body = self.work_item_ids(scope) if self.size else []
        self.roms_and_helpers(scope)
        for _ in range(self.random.randint(1, 3)):
            body += self.declare(scope)
        for kind in ("private", "local")[: 1 if self.size else 2]:
            if kind in self.features and self.chance(0.3):
                body += self.on_chip_array(scope, kind)
        body += self.block(scope, self.random.randint(2, 8))
        body += self.observe(scope)
        memory = {
            "latency": self.random.choice([1, 2, 5, 13, 32]),
            "stall": self.random.choice([0.0, 0.1, 0.5]),
            "seed": self.random.randrange(1000),
        }
        definitions = tuple(self.definitions)
        return Case(tuple(body), definitions, self.arguments, self.size, self.options(), memory)

    def options(self):
        options = {
            "bus_width": self.random.choice([32, 64, 128, 256, 512]),
            "clock_mhz": self.random.choice([25, 50, 100, 100, 125]),
        }
        if self.size:
            options["simd"] = self.choose((4, 1), (3, 2), (3, 4), (1, 8), (0.2, 16))
            options["compute_units"] = self.choose((6, 1), (2, 2), (1, 3))
        return options

    def global_size(self):
        dimensions = self.choose((4, 1), (2, 2, "dimensions"), (1, 3, "dimensions"))
        extents = {1: [1, 2, 3, 5, 7, 8, 9, 13, 16, 17, 31, 33], 2: [1, 2, 3, 5, 6], 3: [1, 2, 3]}
        return tuple(self.random.choice(extents[dimensions]) for _ in range(dimensions))

    def data(self, type, shape):
        """Often only a few different values, so that data-dependent indices collide."""
        count = math.prod(shape)
        values = [self.raw(type) for _ in range(3 if self.chance(0.25) else count)]
        return np.array(self.random.choices(values, k=count), type.dtype).reshape(shape)

    def shape(self):
        rank = self.choose((5, 1), (2, 2, "ranks"), (1, 3, "ranks"))
        extents = {1: [3, 8, 11, 16, 21, 45, 70], 2: [2, 3, 5, 8, 11], 3: [1, 2, 3, 5]}
        return tuple(self.random.choice(extents[rank]) for _ in range(rank))

    def parameters(self, scope):
        for name in "abc"[: self.random.randint(1, 3)]:
            type, shape = self.type(), self.shape()
            self.arguments[name] = self.data(type, shape)
            scope.arrays.append(Array(name, type, shape, is_global=True))
        for name in ("out", "aux")[: self.choose((2, 1), (1, 2))]:
            extents = (self.random.choice([1, 1, 2, 3, 6]),) if self.size else self.shape()
            scope.arrays.append(self.output(name, self.type(), extents))
        for name in ("s", "flag")[: self.random.randint(0, 2)]:
            type = self.type() if name == "s" else BOOL
            self.arguments[name] = self.data(type, ())[()]
            scope.values.append(expr(type, name))
        for name, most in (("n", 9), ("d", 4)):
            value = self.random.randint(0, most)
            self.arguments[name] = np.int32(value)
            scope.counters.append(Bounded(expr(I32, name), value, value))

    def output(self, name, type, extents):
        shape, place = self.partition(*extents) if self.size else (extents, None)
        self.arguments[name] = self.data(type, shape)
        return Array(name, type, extents, writable=True, is_global=True, place=place)

    def partition(self, slots):
        """A shape, and a way to index it that gives each work-item `slots` of its own."""
        items, gap = self.items, self.random.choice([0, 0, 1, 3])
        ids = list("xyz"[: len(self.size)])
        layouts = [
            (3, ((items * slots + gap,), [f"me * {slots} + {{}} + {gap}"])),
            (3, ((items * slots + gap,), [f"{{}} * {items} + me + {gap}"])),
            (1, ((items * slots,), [f"{items * slots - 1} - me * {slots} - {{}}"])),
            (1, ((items * (slots + 2),), [f"me * {slots + 2} + {{}}"])),
            (1, ((items, slots + gap), ["me", "{}"]), "ranks"),
            (1, ((slots, items + gap), ["{}", "me"]), "ranks"),
            (3, ((slots, *self.size[::-1]), ["{}", *ids[::-1]]), "ranks", len(ids) < 3),
            (4, (self.size[::-1], ids[::-1]), "ranks", slots == 1),
            (1, (self.size, ids), "ranks", slots == 1),
        ]
        shape, templates = self.choose(*layouts)
        return shape, lambda slot: [expr(I32, t, *[slot] * t.count("{}")) for t in templates]

    def work_item_ids(self, scope):
        statements, linear = [], ""
        for dimension, extent in reversed(list(enumerate(self.size))):
            name = "xyz"[dimension]
            statements.append(stmt(f"{name} = get_global_id({dimension})"))
            linear = f"({linear}) * get_global_size({dimension}) + {name}" if linear else name
            scope.counters.append(Bounded(expr(I32, name), 0, extent - 1))
            scope.values.append(expr(I32, name))
        scope.counters.append(Bounded(expr(I32, "me"), 0, self.items - 1))
        return [*statements, stmt(f"me = {linear}")]

    def roms_and_helpers(self, scope):
        shared = [array for array in scope.arrays if not array.place]
        roms = [self.rom()] if "roms" in self.features and self.chance(0.35) else []
        scope.arrays[:0] = roms
        for _ in range(self.choose((4, 0), (2, 1, "helpers"), (1, 2, "helpers"))):
            array = self.random.choice(shared)
            callable_helpers = [helper for helper in scope.helpers if helper.array is array]
            inner = Scope(min(scope.budget, 3), arrays=[*roms, array], helpers=callable_helpers)
            scope.helpers.append(self.helper(array, inner))

    def rom(self):
        name, type = self.fresh("ROM"), self.type()
        contents = self.data(type, self.shape()[:2])
        text = f"np.array({contents.tolist()}, np.{type.dtype})"
        if contents.ndim == 1 and self.chance(0.5):
            text, type = str(tuple(contents.tolist())), first_holding(*contents.tolist())
        self.definitions.append(stmt(f"{name} = {text}"))
        return Array(name, type, contents.shape)

    def helper(self, array, scope):
        name = self.fresh("helper")
        params = [expr(self.type(), self.fresh("q")) for _ in range(self.random.randint(1, 2))]
        scope.values += params
        scope.returns = tuple(self.type() for _ in range(self.choose((3, 1), (1, 2))))
        body = self.declare(scope) + self.block(scope, self.random.randint(0, 2))
        header = f"def {name}({array.name}, {', '.join(map(str, params))})"
        self.definitions.append(stmt(header, body=[*body, self.exit(scope)]))
        return Helper(name, array, tuple(param.type for param in params), scope.returns)

    def observe(self, scope):
        """Writes out the variables and a digest of each on-chip array, so that they matter."""
        statements, values = [], list(scope.variables)
        for array in scope.arrays:
            if array.writable and not array.is_global:
                digest = expr(array.type, self.fresh("digest"))

                def absorb(place, _, digest=digest):
                    return stmt(f"{digest} = {digest} + {digest} + {digest} ^ {{}}", place)

                statements += [stmt(f"{digest}: {array.type} = 0"), *self.sweep(array, absorb)]
                values.append(digest)
        type = I64 if any(value.type.bits == 64 for value in values) else I32
        final = self.output("final", type, (len(values),))
        return statements + [
            stmt("{} = {}", target(final.element(number(slot))), cast(type, value))
            for slot, value in enumerate(values)
        ]
