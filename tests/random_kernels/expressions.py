"""Random well-typed expressions, and indices that stay in range."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from .integers import BOOL, I32, INTEGERS, U32, U64, IntType, Invalid, common_type, widened
from .syntax import Expr, cast, expr


@dataclass(frozen=True)
class Bounded:
    """An i32 whose range in this launch is known."""

    value: Expr
    low: int
    high: int


@dataclass(frozen=True)
class Array:
    name: str
    type: IntType
    extents: tuple  # of the part that one work-item may use
    writable: bool = False
    is_global: bool = False
    in_registers: bool = False  # takes constant indices only
    # From indices within a work-item's own part to indices of the array.
    place: Callable | None = None
    atomic: bool = False  # atomics may be used on it
    commuting: tuple = ()  # the only atomics that may touch it, if work-items share its elements

    def element(self, *indices):
        indices = self.place(*indices) if self.place else indices
        return expr(self.type, f"{self.name}[{', '.join(['{}'] * len(indices))}]", *indices)


@dataclass(frozen=True)
class Helper:
    name: str
    array: Array
    params: tuple
    results: tuple
    sites: int


@dataclass
class Scope:
    """What the code at one place can see, and may do."""

    budget: int  # loop iterations
    values: list = field(default_factory=list)
    variables: list = field(default_factory=list)  # annotated, so any integer may be assigned
    counters: list = field(default_factory=list)  # of Bounded
    arrays: list = field(default_factory=list)
    helpers: list = field(default_factory=list)
    floats: list = field(default_factory=list)  # annotated variables
    tallies: list = field(default_factory=list)  # arrays with `commuting` atomics
    views: tuple = ()  # of the arrays that a group shares
    lanes: int = 0  # if sub-group functions may be used
    loops: int = 0
    returns: tuple = ()

    def inner(self, **changes):
        lists = {name: list(value) for name, value in vars(self).items() if type(value) is list}
        return replace(self, **(lists | changes))


def number(value):
    return expr(None, str(value))


class Expressions:
    def __init__(self, random, features, always):
        self.random = random
        self.features = features
        self.always = always
        self.large = self.draw("large", 0.03)
        # The time to build and simulate a kernel goes mostly into these two.
        self.sites = 40 if self.large else random.randint(3, 5)  # global accesses still allowed
        self.dividers = 10 if self.large else int(self.chance(0.4))
        wide = self.draw("wide", 1 if self.large else 0.25)
        sizes = {32, *[8, 16] * ("narrow" in features), *[64] * wide}
        self.types = [I32, I32, *(type for type in INTEGERS if type.bits in sizes)]
        self.may_fault = self.draw("faults", 0.06)

    def draw(self, feature, probability):
        """Whether this kernel has a feature that only some have."""
        return feature in self.features and (self.chance(probability) or feature in self.always)

    def chance(self, probability):
        return self.random.random() < probability

    def choose(self, *choices):
        """One of (weight, choice, the features or conditions that it needs ...)."""
        allowed = [
            (weight, choice)
            for weight, choice, *needs in choices
            if all(need in self.features if isinstance(need, str) else need for need in needs)
        ]
        weights, options = zip(*allowed, strict=True)
        return self.random.choices(options, weights)[0]

    def recent(self, things):
        """One of `things`, with a liking for the last few."""
        return self.random.choice(things[-3:] if self.chance(0.6) else things)

    def type(self):
        return self.random.choice(self.types)

    def raw(self, type):
        """A value of `type`: small, near an edge, or anything."""
        power = 2 ** self.random.randrange(type.bits) + self.random.choice([-1, 0, 0, 1])
        edge = self.random.choice([type.min, type.max, -1, power, -power])
        anything = self.random.randint(type.min, type.max)
        small = self.random.randint(-2 * type.signed, 9)
        return int(type(self.choose((4, small), (2, edge), (3, anything))))

    def constant(self, type):
        return cast(type, number(self.raw(type)))

    def integer(self, scope, depth=3):
        if depth <= 0:
            return self.leaf(scope)
        make = self.choose(
            (3, lambda scope, _: self.leaf(scope)),
            (5, self.load, scope.arrays),
            (9, self.binary),
            (2, self.shift, "shift"),
            (1.5, self.unary),
            (0.7, self.bit_function, "bits"),
            (2, lambda scope, depth: cast(self.type(), self.integer(scope, depth))),
            (0.5, lambda scope, depth: cast(self.type(), self.condition(scope, depth))),
            (1.5, self.conditional, "branches"),
            (1, self.guarded_load, "branches", self.open_arrays(scope)),
            (2, self.call, self.callable(scope, 1)),
        )
        return make(scope, depth - 1)

    def typed(self, type, scope, depth=2):
        if type == BOOL:
            return self.condition(scope, depth)
        return cast(type, self.integer(scope, depth))

    def leaf(self, scope):
        values = [value for value in scope.values if value.type != BOOL]
        if not values or self.chance(0.08):
            return self.constant(self.type())
        return self.recent(values)

    def binary(self, scope, depth, left=None):
        template = self.choose(
            (5, "{} + {}"), (3, "{} - {}"), (2, "{} * {}", "multiply"),
            (0.6, "{} // {}", "divide", self.dividers > 0),
            (0.6, "{} % {}", "divide", self.dividers > 0),
            (1, "{} & {}"), (1, "{} | {}"), (3, "{} ^ {}"),
            (0.7, "min({}, {})"), (0.7, "max({}, {})"),
        )  # fmt: skip
        self.dividers -= template in ("{} // {}", "{} % {}")
        left = left or self.integer(scope, depth)
        right, type = self.partner(left, scope, depth)
        return expr(type, template, *((right, left) if self.chance(0.25) else (left, right)))

    def partner(self, left, scope, depth):
        """An operand that may meet `left`, and the type of their result."""
        while True:
            if self.chance(0.3):
                kind = self.raw(self.type())
                right = number(kind)
            else:
                right = (
                    self.condition(scope, 0) if self.chance(0.05) else self.integer(scope, depth)
                )
                kind = right.type
            try:
                type = common_type(left.type, kind)
                if type in self.types:
                    return right, type
            except Invalid:
                pass
            if right.type:
                return cast(left.type, right), widened(left.type)

    def shift(self, scope, depth):
        value = self.integer(scope, depth)
        type = widened(value.type)
        count = self.choose(
            (4, number(self.random.randrange(9))),
            (1, number(self.random.randrange(type.bits + 2))),
            (3, self.bounded(scope, self.random.choice([4, 8, 64]), depth).value),
            (1, self.integer(scope, depth)),
        )
        return expr(type, self.random.choice(["{} << {}", "{} >> {}"]), value, count)

    def unary(self, scope, depth):
        value = self.integer(scope, depth)
        return expr(widened(value.type), self.random.choice(["-{}", "~{}", "abs({})"]), value)

    def bit_function(self, scope, depth):
        value = self.integer(scope, depth)
        other = IntType(not value.type.signed, value.type.bits)
        template = self.random.choice(["hg.popcount({})", "hg.clz({})", None])
        if template:
            return expr(value.type, f"{value.type}({template})", value)
        return expr(other, f"hg.bitcast({{}}, {other})", value)

    def conditional(self, scope, depth):
        then = self.integer(scope, depth)
        otherwise = self.typed(then.type, scope, depth)
        return expr(then.type, "{} if {} else {}", then, self.condition(scope, depth), otherwise)

    def callable(self, scope, results):
        helpers = (helper for helper in scope.helpers if helper.sites <= max(self.sites, 0))
        return [helper for helper in helpers if len(helper.results) == results]

    def call(self, scope, depth, results=1):
        helper = self.random.choice(self.callable(scope, results))
        self.sites -= helper.sites
        args = [self.typed(type, scope, depth) for type in helper.params]
        template = f"{helper.name}({helper.array.name}{', {}' * len(args)})"
        return expr(helper.results[0] if results == 1 else None, template, *args)

    def condition(self, scope, depth=2):
        flags = [value for value in scope.values if value.type == BOOL]
        relation = self.random.choice(["<", "<=", ">", ">=", "<", ">", "!=", "=="])
        kind = self.choose(
            (4, "compare"), (3, "bit"), (3, "counter", scope.counters), (1, "flag", flags),
            (3, "logic", depth > 0), (0.5, "not", depth > 0), (0.5, "chain", depth > 0),
        )  # fmt: skip
        if kind == "flag":
            return self.recent(flags)
        if kind == "not":
            return expr(BOOL, "not {}", self.condition(scope, depth - 1))
        if kind == "logic":
            joiner = self.random.choice(["and", "or", "and", "or", "&", "|", "^"])
            sides = (self.condition(scope, depth - 1) for _ in range(2))
            return expr(BOOL, f"{{}} {joiner} {{}}", *sides)
        if kind == "counter":
            counter = self.recent(scope.counters)
            limit = number(self.random.randint(counter.low, counter.high))
            return expr(BOOL, f"{{}} {relation} {{}}", counter.value, limit)
        if kind == "bit":
            mask = self.random.choice([1, 2, 3, 5])
            test = self.random.choice(["==", "!="])
            return expr(BOOL, f"{{}} & {mask} {test} 0", self.integer(scope, depth))
        operands = [self.integer(scope, depth) for _ in range(2 if kind == "compare" else 3)]
        if self.chance(0.3):
            operands[1] = number(self.raw(self.type()))
        return expr(BOOL, f" {relation} ".join(["{}"] * len(operands)), *operands)

    def confined(self, value, extent, limit=None):
        """`value` brought into `range(extent)`. `limit` is another way to spell the extent."""
        limit = limit if limit and value.type != U64 else extent
        power = 2 ** (extent.bit_length() - 1)
        template = self.choose(
            (3, f"{{}} & {power - 1}"),
            (2, f"min(max({{}}, 0), {limit} - 1)"),
            (1, f"{{}} % {extent}", "divide", self.large or value.type.bits < 64),
            (0.3, f"{{}} % {limit}", "divide", self.large),
        )
        by_length = str(limit) in template and limit != extent
        return expr(common_type(value.type, I32 if by_length else 0), template, value)

    def bounded(self, scope, extent, depth=1):
        return Bounded(cast(I32, self.confined(self.integer(scope, depth), extent)), 0, extent - 1)

    def affine(self, scope):
        """A sum of multiples of counters."""
        terms = [
            (self.choose((6, 1), (1, -1), (1, 2), (0.5, 3)), self.recent(scope.counters))
            for _ in range(self.choose((3, 1), (2, 2)))
        ]
        template = " + ".join({1: "{}", -1: "-{}"}.get(k, f"{k} * {{}}") for k, _ in terms)
        low, high = (sum(end(k * c.low, k * c.high) for k, c in terms) for end in (min, max))
        return Bounded(expr(I32, template, *(counter.value for _, counter in terms)), low, high)

    def index(self, scope, extent, depth, limit=None):
        kind = self.choose((1.5, "constant"), (7, "affine", scope.counters), (3, "data", "gather"))
        if kind == "constant" or (extent == 1 and self.chance(0.9)):
            return number(self.random.randrange(extent))
        if kind == "data":
            return self.confined(self.integer(scope, depth), extent, limit)
        sum = self.affine(scope)
        slack = extent - 1 - (sum.high - sum.low)
        if slack < 0:
            return self.confined(self.offset(sum.value, self.random.randint(-2, 2)), extent, limit)
        return self.offset(sum.value, self.random.randint(0, min(slack, 4)) - sum.low)

    def offset(self, value, amount):
        return expr(I32, f"{{}} {'-+'[amount > 0]} {abs(amount)}", value) if amount else value

    def element(self, array, scope, depth):
        self.sites -= array.is_global
        indices = []
        for dimension, extent in enumerate(array.extents):
            limit = f"{array.name}.shape[{dimension}]" if dimension else f"len({array.name})"
            measured = array.is_global and not array.place and self.chance(0.5)
            if array.in_registers:
                indices.append(number(self.random.randrange(extent)))
                continue
            index = self.index(scope, extent, depth, limit if measured else None)
            if self.may_fault and scope.counters and not array.place and self.chance(0.15):
                index = self.affine(scope).value
            indices.append(cast(I32, index) if array.place and index.type else index)
        return array.element(*indices)

    def affordable(self, arrays, spare=0):
        return [array for array in arrays if self.sites + spare > 0 or not array.is_global]

    def readable(self, scope):
        """Loads leave the last site to a store."""
        arrays = self.affordable(scope.arrays, spare=-1)
        if "dependences" in self.features:
            return arrays
        return [array for array in arrays if not (array.writable and array.is_global)]

    def load(self, scope, depth):
        arrays = self.readable(scope)
        if not arrays:
            return self.leaf(scope)
        return self.element(self.random.choice(arrays), scope, depth)

    def open_arrays(self, scope):
        """Those that one index of any value may be tried on."""
        arrays = self.readable(scope)
        return [a for a in arrays if len(a.extents) == 1 and not (a.place or a.in_registers)]

    def guarded_load(self, scope, depth):
        """A load that would fault on the side that Python skips."""
        array = self.random.choice(self.open_arrays(scope))
        self.sites -= array.is_global
        index = self.recent(scope.counters).value if scope.counters else self.typed(U32, scope, 0)
        index = expr(None, f"{{}} + {self.random.randint(-3, 3)}", index)
        template = f"{array.name}[{{0}}] if 0 <= {{0}} < {array.extents[0]} else {{1}}"
        return expr(array.type, template, index, self.typed(array.type, scope, depth))
