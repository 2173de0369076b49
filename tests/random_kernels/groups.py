"""Random barriers, and the arrays that work-items hand to each other across them.

Between two barriers a shared array is used in one way, its *view*: each work-item has elements of
its own, or all only read, or all update it with atomics that commute. So nothing races. A branch
or a loop that holds a barrier ends in the views that it began with.
"""

import math
from dataclasses import dataclass, replace

from .expressions import Array, number
from .integers import I32
from .shared_statements import COMMUTING, SharedStatements
from .statements import target
from .syntax import expr, stmt


@dataclass(frozen=True)
class Shared:
    array: Array  # all of a group's part
    slots: int  # elements for each work-item
    origin: str = "{}"  # from an index in the group's part to the array's


class GroupStatements(SharedStatements):
    """`lid` is a work-item's place in its group, and `turn` counts the barriers passed.

    `uniform` is the scope of what is equal in all the work-items of a group.
    """

    def view(self, shared):
        array = shared.array
        if array.atomic and self.chance(0.4):
            return [replace(self.whole(shared), commuting=self.random.choice(COMMUTING))]
        kind = self.choose((4, "own"), (3, "read"), (3, "halves", shared.slots == 2))
        if kind == "halves":  # one is read while the other is written
            size = self.group_size
            read = self.part(shared, size, f"{{}} + (turn & 1) * {size}")
            written = self.part(shared, 1, f"{{}} + {self.owner()} + (~turn & 1) * {size}")
            return [read, replace(written, writable=True)]
        return [self.own(shared) if kind == "own" else self.whole(shared)]

    def part(self, shared, extent, *templates):
        templates = (*templates[:-1], shared.origin.format(f"({templates[-1]})"))

        def place(index):
            return [expr(None, text, *[index] * text.count("{}")) for text in templates]

        return replace(shared.array, extents=(extent,), place=place)

    def whole(self, shared):
        array = shared.array
        return self.part(shared, *array.extents, "{}") if array.is_global else array

    def own(self, shared):
        size, slots = self.group_size, shared.slots
        if len(shared.array.extents) == 2:
            rows, columns = shared.array.extents
            templates = self.choose(
                (2, ("row", "lx + {}")), (1, (f"{rows - 1} - row", "lx + {}")),
                (1, ("row", f"{columns - 1} - lx + {{}}")),
                (4, ("lx", "row + {}"), rows == columns),
            )  # fmt: skip
        else:
            owner = self.owner()
            templates = [
                self.random.choice([f"{owner} + {{}} * {size}", f"{owner} * {slots} + {{}}"])
            ]
        return replace(self.part(shared, slots, *templates), writable=True)

    def owner(self):
        """A permutation of the places in a group."""
        size = self.group_size
        odd = self.random.choice([k for k in (3, 5, 7, 11) if math.gcd(k, size) == 1])
        power = size & size - 1 == 0
        wrap = f"& {size - 1}" if power else f"% {size}"
        return self.choose(
            (5, "lid"),
            (3, f"({size - 1} - lid)"),
            (1, f"((lid * {odd} + 1) {wrap})", power or "divide"),
            (2, f"((lid + turn) {wrap})", power or "divide"),
            (1, f"(lid + 1 if lid < {size - 1} else 0)", "branches"),
            (1, f"(lid ^ (group + d) {wrap})", power),
            (1.5, "ORDER[lid]", "gather", "roms"),
        )  # fmt: skip

    def adopt(self, scope, views):
        names = {shared.array.name for shared in self.shared}
        scope.views = tuple(views)
        scope.arrays = [a for a in scope.arrays if a.name not in names]
        scope.arrays += [view for view in views if not view.commuting]
        scope.tallies = [a for a in scope.tallies if a.name not in names]
        scope.tallies += [view for view in views if view.commuting]

    def start_sharing(self, scope):
        """Gives every element of the local arrays a value, before anybody can return."""
        statements, views = [stmt("turn: i32 = 0")], []
        for shared in self.shared:
            array, own = shared.array, self.own(shared)
            views.append(own)
            if not array.is_global:
                shape = ", ".join(map(str, array.extents))
                statements.append(stmt(f"{array.name} = hg.local_array({array.type}, ({shape}))"))
                for slot in range(shared.slots):
                    value = expr(I32, f"i32({{}}) + me * {2 * slot + 3}", self.leaf(scope))
                    statements.append(stmt("{} = {}", target(own.element(number(slot))), value))
        self.adopt(scope, views)
        return statements

    def barrier(self, scope, views=None):
        """With writes before it and reads behind it, so that it matters."""
        statements = []
        for view in self.affordable(scope.views, spare=3):
            if view.commuting:
                statements += self.tally(scope, view)
            elif view.writable and view.atomic and self.chance(0.6):
                statements += self.own_atomic(scope, view)
            elif view.writable and self.chance(0.9):
                statements += (self.update if self.chance(0.4) else self.store)(scope, view)
        statements += [stmt("hg.barrier()"), stmt("turn += 1")]
        if views is None:
            views = [view for shared in self.shared for view in self.view(shared)]
        self.adopt(scope, views)
        for view in self.affordable(views, spare=3):
            if not view.commuting and self.chance(0.9):
                statements += self.keep(scope, self.element(view, scope, 1))
        return statements

    def group_block(self, scope, uniform, size, loop_views=None):
        """About `size` barriers. `loop_views` are those that the loop around it began with."""
        statements = []
        while size > 0:
            share = self.random.randint(1, size)
            uniform.budget = scope.budget
            may_loop = scope.budget >= 2 and (not uniform.loops or "nests" in self.features)
            compound = self.choose(
                (5 + 3 * uniform.loops, None),
                (1.5, self.branch, "branches"),
                (4, self.for_loop, "for", may_loop),
                (1.5, self.while_loop, "while", may_loop),
            )
            statements += self.block(scope, self.choose((4, 0), (3, 1), (1, 2)))
            if "return" in self.features and self.chance(0.12):
                statements += self.jump(scope, stmt("return"))
            if compound:
                statements += compound(uniform, share, self.filler(scope, uniform, loop_views))
            else:
                same = uniform.loops and self.chance(0.4)
                statements += self.barrier(scope, scope.views if same else None)
                if self.chance(0.08):
                    # With a full one on each side, no two work-items wait at different barriers.
                    statements += [*self.partial_barrier(scope), stmt("hg.barrier()")]
            if scope.views is loop_views and self.chance(0.25):
                jump = self.choose((1, "pass"), (4, "break", "break"), (4, "continue", "continue"))
                statements.append(stmt("if {}", self.condition(uniform, 1), body=[stmt(jump)]))
            size -= share if compound else 1
        return statements

    def filler(self, scope, uniform, loop_views):
        """Makes the body of a branch or loop that the whole group takes together."""
        values, counters = len(uniform.values), len(uniform.counters)

        def fill(inner_uniform, size):
            inner = scope.inner(budget=inner_uniform.budget)
            inner.values += inner_uniform.values[values:]
            inner.counters += inner_uniform.counters[counters:]
            views = scope.views if inner_uniform.loops > uniform.loops else loop_views
            body = self.group_block(inner, inner_uniform, size, views)
            return body if inner.views is scope.views else body + self.barrier(inner, scope.views)

        return fill

    def partial_barrier(self, scope):
        """One that only some work-items reach. It hands nothing over."""

        def fill(inner):
            return [*self.simple(inner), stmt("hg.barrier()")]

        if "for" in self.features and scope.budget >= 2 and self.chance(0.5):
            bound = self.bounded(scope, min(scope.budget, 4)).value
            inner = scope.inner(budget=1)
            return [stmt(f"for {self.fresh('k')} in range({{}})", bound, body=fill(inner))]
        return [stmt("if {}", self.condition(scope, 1), body=fill(scope.inner()))]
