"""A whole random case: parameters, ROMs, helpers, a body, and options for the hardware."""

import functools
import math
import operator
import random
from dataclasses import replace

import numpy as np

from .expressions import Array, Bounded, Helper, Scope, number
from .groups import GroupStatements, Shared
from .integers import BOOL, I32, I64, first_holding
from .shared_statements import COMMUTING
from .statements import target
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
    "local": "local arrays",
    "groups": "work-groups, with a size that is fixed or given at launch",
    "barriers": "barriers, and local and global arrays that are handed across them",
    "sub_groups": "sub-group functions",
    "atomics": "atomics on local and global arrays",
    "floats": "float arithmetic",
    "large": "many accesses and dividers, wide buses and many lanes: slow in Verilog",
    "faults": "indices out of range and failed asserts",
}
_CLOCKS = {"ecp5": [25, 50, 100, 100, 125], "ice40": [12, 24, 36]}
_ITERATIONS = 160  # of the innermost loops, over all work-items


def generate(seed, features=FEATURES, always=()):
    """`always` names features that this kernel must draw."""
    return _Generator(random.Random(seed), set(features), set(always)).case()


def launches(case, count):
    """The case, and then its kernel on shuffled arrays and other memories."""
    yield case
    for seed in range(1, count):
        shuffler = np.random.default_rng(seed)
        arguments = {
            name: shuffler.permuted(value) if value.ndim else value
            for name, value in case.arguments.items()
        }
        memory = _memory(random.Random(f"{case.memory} {seed}"))
        yield replace(case, arguments=arguments, memory=memory)


def _memory(random):
    return {
        "latency": random.choice([1, 2, 5, 13, 32]),
        "stall": random.choice([0.0, 0.1, 0.5]),
        "seed": random.randrange(1000),
    }


class _Generator(GroupStatements):
    def case(self):
        self.arguments = {}
        self.definitions = []
        self.choose_sizes()
        options = self.options()
        scope = Scope(budget=max(_ITERATIONS // self.items, 9 if self.local_size else 4))
        self.parameters(scope)
        self.roms_and_helpers(scope)
        inputs = [array for array in scope.arrays if not array.writable]
        uniform = scope.inner(arrays=inputs, helpers=[], tallies=[])
        body = self.work_item_ids(scope) if self.size else []
        body += self.group_ids(scope, uniform) if self.local_size else []
        body += self.variables(scope)
        if scope.tallies and self.chance(0.5):
            body += self.tally(scope, *scope.tallies)
        if self.local_size and self.draw("sub_groups", 0.3):
            scope.lanes = options["simd"] = max(options["simd"], self.random.choice([1, 2, 4, 4]))
        if self.local_size and self.draw("barriers", 0.85):
            body += self.with_barriers(scope, uniform)
        else:
            body += self.block(scope, self.random.randint(2, 8))
        body += self.across_lanes(scope) if scope.lanes else []
        body += self.observe(scope)
        parts = tuple(body), tuple(self.definitions), self.arguments
        memory = _memory(self.random)
        if self.chance(0.05):
            options["profile"] = True
        if not self.may_fault and self.chance(0.25):
            options["bounds_check"] = False
        return Case(*parts, self.size, options, memory, self.local_size)

    def choose_sizes(self):
        self.size = self.choose((3, self.global_size(), "kernels"), (1.2, None, "tasks"))
        self.local_size = None
        implied = self.always & {"barriers", "sub_groups"}
        if "kernels" in self.features and self.draw("groups", 1 if implied else 0.4):
            dimensions = self.choose((5, 1), (2, 2, "dimensions"), (1, 3, "dimensions"))
            extents = {1: [1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 12, 16], 2: [1, 2, 3, 4], 3: [1, 2, 3]}
            self.local_size = tuple(self.random.choices(extents[dimensions], k=dimensions))
            self.group_size = math.prod(self.local_size)
            counts = [1] * dimensions
            for _ in range(self.random.randint(1, 10)):
                if math.prod(counts) * self.group_size < 36:
                    counts[self.random.randrange(dimensions)] += 1
            self.size = tuple(map(operator.mul, counts, self.local_size))
        self.items = math.prod(self.size or ())

    def options(self):
        rare = 3 if self.large else 0.1
        family = self.choose((2, "ice40"), (1, "ecp5"))  # whose deeper RAMs are slower to write out
        options = {
            "bus_width": self.choose((6, 32), (3, 64), (1, 128), (rare, 256), (rare, 512)),
            "target": family,
            "clock_mhz": self.random.choice(_CLOCKS[family]),
        }
        if self.size:
            options["simd"] = self.choose((4, 1), (4, 2), (2, 4), (rare, 8), (rare / 4, 16))
            options["compute_units"] = self.choose((9, 1), (1 + rare, 2), (rare, 3))
        if self.local_size and self.chance(0.5):
            options["local_size"] = self.local_size
        elif self.local_size and self.chance(0.5 if self.large else 0.97):
            options["max_local_size"] = self.group_size + self.random.choice([0, 0, 1, 5])
        return options

    def variables(self, scope):
        statements = []
        for _ in range(self.random.randint(1, 3)):
            statements += self.declare(scope)
        for kind in ("private", "local")[: 1 if self.size else 2]:
            if self.draw(kind, 0.3):
                statements += self.on_chip_array(scope, kind)
        if self.draw("floats", 0.2):
            self.float_operators = self.random.randint(1, 8 if self.large else 3)
            self.sites += 1
            type, shape = self.float_type(), self.shape()
            self.arguments["reals"] = self.data(type, shape)
            self.reals = Array("reals", type, shape, is_global=True)
            for _ in range(self.choose((2, 1), (1, 2))):
                scope.floats.append(expr(type, self.fresh("real")))
                scalar = self.fresh("r")
                self.arguments[scalar] = self.data(type, ())[()]
                start = self.choose((2, scalar), (1, "0.0"))
                statements.append(stmt(f"{scope.floats[-1]}: {type} = {start}"))
            statements += self.float_statement(scope)
        return statements

    def with_barriers(self, scope, uniform):
        order = self.random.sample(range(self.group_size), self.group_size)
        self.definitions.append(stmt(f"ORDER = {tuple(order)}"))
        self.shared = [self.shared_array() for _ in range(self.choose((3, 1), (1, 2)))]
        if any(shared.array.is_global for shared in self.shared):
            self.sites = max(self.sites, 1)  # or nothing would be handed over
        statements = self.start_sharing(scope)
        statements += self.group_block(scope, uniform, self.choose((4, 1), (3, 2), (1, 3)))
        return statements + self.block(scope, self.random.randint(0, 1))

    def shared_array(self):
        type, slots = self.type(), self.choose((5, 1), (3, 2), (1, 3), (0.5, 4))
        extent, atomic = self.group_size * slots, self.atomics and self.chance(0.7)
        if "local" in self.features and self.chance(0.75):
            shape = (extent,)
            if "ranks" in self.features and len(self.local_size) > 1 and self.chance(0.5):
                shape, slots = (self.group_size // self.local_size[0], self.local_size[0]), 1
            return Shared(Array(self.fresh("l"), type, shape, atomic=atomic), slots)
        name, groups = self.fresh("g"), self.items // self.group_size
        self.arguments[name] = self.data(type, (groups * extent,))
        array = Array(name, type, (extent,), is_global=True, atomic=atomic)
        return Shared(array, slots, f"group * {extent} + {{}}")

    def group_ids(self, scope, uniform):
        """Numbers the groups, and a group's work-items and rows."""

        def linear(id, size, first=0):
            text = ""
            for d in reversed(range(first, len(self.local_size))):
                text = f"({text}) * hg.{size}({d}) + " * bool(text) + f"hg.{id}({d})"
            return text or "0"

        size, columns = self.group_size, self.local_size[0]
        ids = {
            "group": (linear("get_group_id", "get_num_groups"), self.items // size),
            "row": (linear("get_local_id", "get_local_size", 1), size // columns),
            "lx": ("hg.get_local_id(0)", columns),
            "lid": (linear("get_local_id", "get_local_size"), size),
        }
        for name, (_, count) in ids.items():
            for where in (scope, uniform, uniform)[: 3 if name == "group" else count > 1]:
                where.values.append(expr(I32, name))
                where.counters.append(Bounded(expr(I32, name), 0, count - 1))
        return [stmt(f"{name}: i32 = {text}") for name, (text, _) in ids.items()]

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
        self.atomics = self.draw("atomics", 0.25)
        for name in "abc"[: self.random.randint(1, 3)]:
            type, shape = self.type(), self.shape()
            self.arguments[name] = self.data(type, shape)
            scope.arrays.append(Array(name, type, shape, is_global=True))
        for name in ("out", "aux")[: self.choose((2, 1), (1, 2))]:
            extents = (self.random.choice([1, 1, 2, 3, 6]),) if self.size else self.shape()
            output = self.output(name, self.type(), extents)
            scope.arrays.append(replace(output, atomic=self.atomics and self.chance(0.3)))
        if self.atomics and self.chance(0.4 if self.local_size else 0.8):
            self.tallies(scope)
        for name in ("s", "flag")[: self.random.randint(0, 2)]:
            type = self.type() if name == "s" else BOOL
            self.arguments[name] = self.data(type, ())[()]
            scope.values.append(expr(type, name))
        for name, most in (("n", 9), ("d", 4)):
            value = self.random.randint(0, most)
            self.arguments[name] = np.int32(value)
            scope.counters.append(Bounded(expr(I32, name), value, value))

    def tallies(self, scope):
        type, shape, kinds = self.type(), self.shape(), self.random.choice(COMMUTING)
        self.arguments["tally"] = self.data(type, shape)
        scope.tallies.append(Array("tally", type, shape, is_global=True, commuting=kinds))
        if self.chance(0.3):
            self.arguments["tickets"] = self.data(type, (3,))
            self.tickets = Array("tickets", type, (3,), is_global=True)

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
        shared = [replace(a, atomic=False) for a in scope.arrays if not a.place]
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
        sites = self.sites
        body = self.declare(scope) + self.block(scope, self.random.randint(0, 2))
        header = f"def {name}({array.name}, {', '.join(map(str, params))})"
        self.definitions.append(stmt(header, body=[*body, self.exit(scope)]))
        used, self.sites = sites - self.sites, sites  # each call pays
        return Helper(name, array, tuple(param.type for param in params), scope.returns, used)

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
        values = [cast(type, value) for value in values]
        if not self.large:
            values = [functools.reduce(lambda a, b: expr(type, "{} * 3 + {}", a, b), values)]
        return statements + self.write_out("final", values) + self.write_out("sums", scope.floats)

    def write_out(self, name, values):
        array = values and self.output(name, values[0].type, (len(values),))
        return [
            stmt("{} = {}", target(array.element(number(slot))), value)
            for slot, value in enumerate(values)
        ]
