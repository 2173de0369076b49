"""The oracle's work-items: plain generators, which pause wherever they may meet others."""

import functools
import itertools
import math
import operator
from dataclasses import dataclass, field

from . import floats
from .integers import BOOL, I32


def _reduction(function):
    return lambda values, lane: functools.reduce(function, values.values())


def _scan(values, lane):
    return functools.reduce(operator.add, (x for k, x in values.items() if k <= lane))


def _shuffle(values, lane, source):
    return values.get(int(source), values[lane].type(0))


# Each takes the active lanes' values by lane, the caller's lane, and its other arguments.
ACROSS_LANES = {
    "sub_group_reduce_add": _reduction(operator.add),
    "sub_group_reduce_min": _reduction(floats.minimum),
    "sub_group_reduce_max": _reduction(floats.maximum),
    "sub_group_scan_inclusive_add": _scan,
    "sub_group_broadcast": _shuffle,
    "sub_group_shuffle": _shuffle,
    "sub_group_any": lambda values, lane: BOOL(any(values.values())),
    "sub_group_all": lambda values, lane: BOOL(all(values.values())),
}


@dataclass(eq=False)
class Group:
    phase: int = 0  # how many barriers the whole group has passed
    arrays: dict = field(default_factory=dict)


@dataclass(eq=False)
class Item:
    group: Group
    answers: dict  # to the `get_...` functions; a tuple has one for each dimension

    @property
    def lane(self):
        return self.answers["get_sub_group_local_id"]

    @property
    def sub_group(self):
        return self.answers["get_sub_group_id"]


def _padded(size):
    return (*(size or ()), 1, 1, 1)[:3]


def _places(size):
    """Dimension 0 varies fastest."""
    return [ids[::-1] for ids in itertools.product(*map(range, size[::-1]))]


def work_groups(case):
    """The work-items of each group. Without a local size, each is a group of its own."""
    size, local = _padded(case.global_size), _padded(case.local_size)
    counts = tuple(map(operator.floordiv, size, local))
    simd, along = case.options.get("simd", 1), 0
    if "local_size" in case.options:
        along = next((d for d, extent in enumerate(local) if extent > 1), 0)
    per_row = math.ceil(local[along] / simd)
    for group_ids in _places(counts):
        group, items = Group(), []
        for position, ids in enumerate(_places(local)):
            row, column = divmod(position, local[along])
            origin = map(operator.mul, group_ids, local)
            answers = {
                "get_global_id": tuple(map(operator.add, origin, ids)),
                "get_local_id": ids,
                "get_group_id": group_ids,
                "get_global_size": size,
                "get_local_size": local,
                "get_num_groups": counts,
                "get_sub_group_local_id": column % simd,
                "get_sub_group_id": row * per_row + column // simd,
                "get_sub_group_size": min(simd, local[along] - column // simd * simd),
                "get_max_sub_group_size": simd,
                "get_num_sub_groups": math.prod(local) // local[along] * per_row,
            }
            items.append(Item(group, answers))
        yield items


class Scheduler:
    """Runs a group, always resuming the work-items that are least far through the kernel.

    A work-item yields its position, the name of the function that it calls, and the arguments.
    """

    current = None

    def ask(self, question, dimension=None):
        answer = self.current.answers[question]
        return I32(answer if dimension is None else answer[dimension])

    def run(self, items, start):
        threads = {item: start() for item in items}
        replies, waiting = dict.fromkeys(items), {}
        while True:
            for self.current, reply in replies.items():
                try:
                    waiting[self.current] = threads[self.current].send(reply)
                except StopIteration:
                    waiting.pop(self.current, None)
            if not waiting:
                return
            position, name, _ = min(waiting.values(), key=operator.itemgetter(0))
            present = {item: args for item, (at, _, args) in waiting.items() if at == position}
            if name == "barrier" and len(present) == len(waiting):
                items[0].group.phase += 1
            replies = {item: _reply(name, item, present) for item in present}


def _reply(name, item, present):
    if name not in ACROSS_LANES:
        return None
    values = {x.lane: args[0] for x, args in present.items() if x.sub_group == item.sub_group}
    return ACROSS_LANES[name](values, item.lane, *present[item][1:])
