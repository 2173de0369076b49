"""Random float arithmetic. A kernel gets only a few operators, since each is large."""

import numpy as np

from .expressions import number
from .floats import F16, F32, F64, FLOATS
from .integers import BOOL, IntType
from .statements import Statements
from .syntax import cast, expr, stmt


class FloatStatements(Statements):
    float_operators = 0  # that may still be built

    def float_type(self):
        return self.choose((5, F16), (5, F32), (0.4, F64))

    def raw(self, type):
        if type not in FLOATS:
            return super().raw(type)
        limits, sign = np.finfo(type.dtype), self.random.choice([1, 1, -1])
        edges = [0.0, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal]
        anything = type.from_bits(self.random.getrandbits(type.bits)).value
        tiny = type.from_bits(self.random.getrandbits(limits.nmant + 1)).value
        value = self.choose(
            (10, self.random.uniform(0, 8)),
            (3, self.random.randint(0, 9) / 2),
            (1, 1 + self.random.randint(-3, 3) * float(limits.eps)),
            (1, self.random.choice(edges)), (1, anything), (1, tiny),
        )  # fmt: skip
        return type(-value if sign < 0 else value).value

    def simple(self, scope):
        if scope.floats and self.chance(0.4 if self.float_operators > 0 else 0.08):
            return self.float_statement(scope)
        return super().simple(scope)

    def float_statement(self, scope):
        return self.choose(
            (3, self.assign_float),
            (6 if scope.loops else 1, self.accumulate, self.float_operators > 0),
            (3, self.accumulation_loop, "for", scope.budget >= 2, self.may_accumulate(scope)),
            (1.5, self.compare_floats),
            (1, self.truncate, self.float_operators > 0),
        )(scope)

    def may_accumulate(self, scope):
        return self.float_operators > 0 and not scope.loops

    def real(self, scope, depth=2):
        """An expression of any float type."""
        if depth <= 0 or self.float_operators <= 0:
            return self.float_leaf(scope)
        kind = self.choose(
            (2, "leaf"), (7, "binary"), (0.7, "root"), (1.5, "extreme"), (1, "sign"),
            (1, "resize"), (1, "integer"), (1, "choice", "branches"),
        )  # fmt: skip
        self.float_operators -= kind not in ("leaf", "sign", "choice")
        if kind == "integer":
            return cast(scope.floats[0].type, self.integer(scope, 1))
        left = self.real(scope, depth - 1)
        if kind == "leaf":
            return left
        if kind == "resize":
            return cast(self.float_type(), left)
        if kind in ("root", "sign"):
            signs = self.random.choice(["-{}", "abs({})"])
            return expr(left.type, "math.sqrt({})" if kind == "root" else signs, left)
        if kind == "choice":
            otherwise = cast(left.type, self.float_leaf(scope))
            return expr(left.type, "{} if {} else {}", left, self.condition(scope, 1), otherwise)
        template = self.choose((3, "{} + {}"), (2, "{} - {}"), (3, "{} * {}"), (1, "{} / {}"))
        if kind == "extreme":
            template = self.random.choice(["min({}, {})", "max({}, {})"])
        right = self.float_partner(scope, depth - 1)
        type = max(left.type, right.type or left.type, key=lambda type: type.bits)
        return expr(type, template, *((right, left) if self.chance(0.3) else (left, right)))

    def float_partner(self, scope, depth):
        if self.chance(0.25):
            return number(self.random.choice([0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3, 0.1, -7.25, 1e-4]))
        return self.real(scope, depth)

    def float_leaf(self, scope):
        variable = self.random.choice(scope.floats)
        kind = self.choose((3, "variable"), (4, "load", self.sites > 0), (1, "bits", "bits"))
        if kind == "load":
            return self.element(self.reals, scope, 1)
        if kind == "bits":
            bits = cast(IntType(False, variable.type.bits), self.integer(scope, 1))
            return expr(variable.type, f"hg.bitcast({{}}, {variable.type})", bits)
        return variable

    def assign_float(self, scope):
        return [stmt(f"{self.random.choice(scope.floats)} = {{}}", self.real(scope))]

    def accumulate(self, scope):
        self.float_operators -= 1
        operator = self.choose((6, "+="), (1, "-="), (1, "*="))
        variable = self.random.choice(scope.floats)
        statement = stmt(f"{variable} {operator} {{}}", self.real(scope, 1))
        if "branches" in self.features and self.chance(0.35):
            test = self.float_test(scope) if self.chance(0.4) else self.condition(scope, 1)
            statement = stmt("if {}", test, body=[statement])
        return [statement]

    def accumulation_loop(self, scope):
        return self.for_loop(scope, 1, lambda inner, _: self.accumulate(inner))

    def float_test(self, scope):
        relation = self.random.choice(["<", "<=", ">", ">=", "!=", "=="])
        return expr(
            BOOL, f"{{}} {relation} {{}}", self.real(scope, 1), self.float_partner(scope, 0)
        )

    def compare_floats(self, scope):
        return self.keep(scope, self.float_test(scope))

    def truncate(self, scope):
        self.float_operators -= 1
        return self.keep(scope, cast(self.type(), self.real(scope, 1)))
