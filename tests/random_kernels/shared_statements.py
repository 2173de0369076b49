"""Random atomics and sub-group functions."""

from .expressions import number
from .float_statements import FloatStatements
from .integers import BOOL, I32
from .syntax import expr, stmt

COMMUTING = (("add", "sub"), ("add",), ("min",), ("max",), ("and",), ("or",), ("xor",))
_ALL_KINDS = ("add", "add", "sub", "min", "max", "and", "or", "xor", "xchg", "cmpxchg")
_QUESTIONS = (
    "get_sub_group_size", "get_max_sub_group_size", "get_sub_group_id", "get_num_sub_groups",
    "get_sub_group_local_id",
)  # fmt: skip


class SharedStatements(FloatStatements):
    tickets = None  # an array that is only ever counted up by one

    def simple(self, scope):
        own = [array for array in self.affordable(scope.arrays) if array.atomic and array.writable]
        tallies = self.affordable(scope.tallies)
        return self.choose(
            (6, super().simple),
            (2, lambda scope: self.own_atomic(scope, self.random.choice(own)), own),
            (3, lambda scope: self.tally(scope, self.random.choice(tallies)), tallies),
            (2, self.across_lanes, scope.lanes),
        )(scope)

    def atomic(self, kind, array, place, *operands):
        index = ", ".join(["{}"] * len(place.parts))
        index = expr(None, index, *place.parts)
        template = f"hg.atomic_{kind}({array.name}, ({{}}){', {}' * len(operands)})"
        return expr(None, template, index, *operands)

    def own_atomic(self, scope, array):
        """On an element that no other work-item uses, so its old value is known."""
        kind, place = self.random.choice(_ALL_KINDS), self.element(array, scope, 1)
        operands = [self.typed(array.type, scope, 1)]
        if kind == "cmpxchg":
            operands.insert(0, place if self.chance(0.5) else self.constant(array.type))
        call = self.atomic(kind, array, place, *operands)
        return self.keep(scope, call, array.type) if self.chance(0.7) else [stmt("{}", call)]

    def tally(self, scope, array):
        """On an element that others update too, in ways that commute."""
        kind = self.random.choice(array.commuting)
        if self.tickets and array.name == "tally" and self.chance(0.6):
            # Whoever draws which ticket, the same ones are drawn.
            counter = self.element(self.tickets, scope, 1)
            value = self.atomic("add", self.tickets, counter, number(1))
            place = array.element(*[number(0)] * len(array.extents))
        else:
            place, value = self.element(array, scope, 1), self.typed(array.type, scope, 1)
        return [stmt("{}", self.atomic(kind, array, place, value))]

    def across_lanes(self, scope):
        name = self.choose(
            (3, "reduce_add"), (1, "reduce_min"), (1, "reduce_max"), (2, "scan_inclusive_add"),
            (1.5, "broadcast"), (2, "shuffle"), (1, "any"), (1, "all"), (2, None),
        )  # fmt: skip
        if name is None:
            return self.keep(scope, expr(I32, f"hg.{self.random.choice(_QUESTIONS)}()"))
        args = [self.condition(scope, 1) if name in ("any", "all") else self.integer(scope, 1)]
        if name == "broadcast":
            args.append(number(self.random.randrange(scope.lanes)))
        elif name == "shuffle":
            args.append(self.index(scope, scope.lanes, 1))
        call, type = f"hg.sub_group_{name}({', '.join(['{}'] * len(args))})", args[0].type
        return self.keep(scope, expr(type, call if type == BOOL else f"{type}({call})", *args))
