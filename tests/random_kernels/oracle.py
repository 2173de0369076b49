"""Runs a kernel's source as plain Python, over the numbers of `integers.py` and `floats.py`."""

import ast
import functools
import operator
from collections import defaultdict
from types import SimpleNamespace

import numpy as np

from . import floats, integers
from .floats import BY_DTYPE
from .integers import I32, Invalid
from .work_items import ACROSS_LANES, Scheduler, work_groups

MAX_ITERATIONS = 20_000
_ATOMICS = {
    "add": operator.add, "sub": operator.sub, "min": integers.minimum, "max": integers.maximum,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "xchg": lambda old, value: value,
    "cmpxchg": lambda old, expected, value: value if old == expected else old,
}  # fmt: skip
# Accesses of one class may land in any order. Those that are not listed race with everything.
_COMMUTING = {"sub": "add"} | {k: k for k in ("read", "add", "min", "max", "and", "or", "xor")}


class Fault(Exception):
    """An index is out of range, or an `assert` fails."""


@np.errstate(all="ignore")
def expected_results(case):
    """The arrays after the launch, by name. Raises `Fault` or `Invalid`."""
    launch, groups = _Launch(), list(work_groups(case))
    scope = launch.builtins(questions=groups[0][0].answers)
    exec(compile(_adapted(case.source), "<oracle>", "exec"), scope)
    arguments = {
        name: launch.rom(value) if value.ndim else BY_DTYPE[value.dtype.name](value)
        for name, value in case.used_arguments.items()
    }
    try:
        for items in groups:
            launch.run(items, lambda: scope["kernel"](**arguments))
    except AssertionError as error:
        raise Fault from error
    except NameError as error:
        raise Invalid(error) from error
    return {name: a.numpy() for name, a in arguments.items() if isinstance(a, _Array)}


def _statement(text):
    return ast.parse(text).body[0]


class _Adapter(ast.NodeTransformer):
    """Adds what Python lacks: annotations that convert, typed ROMs, a limit on loops, and a
    `yield` wherever work-items meet.
    """

    def visit_Module(self, node):
        node.body = [s for s in node.body if not isinstance(s, ast.Import | ast.ImportFrom)]
        for statement in node.body:
            if isinstance(statement, ast.Assign):
                statement.value = _statement(f"rom({ast.unparse(statement.value)})").value
            else:
                self.visit(statement)
        return node

    def visit_FunctionDef(self, node):
        if node.decorator_list:
            node.body.append(ast.Return(lineno=node.end_lineno + 1))
        node.decorator_list = []
        for argument in node.args.args:
            argument.annotation = None
        declarations = (n for n in ast.walk(node) if isinstance(n, ast.AnnAssign))
        self.declared = {n.target.id: n.annotation.id for n in declarations}
        self.loops = ""  # the line and the iteration count of each loop around this place
        return self.generic_visit(node)

    def meeting(self, node, name, args=()):
        arguments = ", ".join(map(ast.unparse, args))
        return _statement(f"yield ({self.loops}{node.lineno},), {name!r}, [{arguments}]")

    def visit_Call(self, node):
        name = getattr(node.func, "attr", None)
        if name == "barrier" or name in ACROSS_LANES:
            return self.meeting(node, name, node.args).value
        if name == "local_array":
            node.args.append(ast.Constant(node.lineno))
        return self.generic_visit(node)

    def visit_Return(self, node):
        return node if node.value else [self.meeting(node, "return"), node]

    def convert_after(self, node):
        self.generic_visit(node)
        stored = (n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store))
        names = [n.id for n in stored if isinstance(n, ast.Name) and n.id in self.declared]
        return [node, *(_statement(f"{n} = {self.declared[n]}({n})") for n in names)]

    visit_Assign = visit_AugAssign = visit_AnnAssign = convert_after

    def count_iterations(self, node):
        outer, count = self.loops, f"iteration{node.lineno}"
        self.loops += f"{node.lineno}, {count}, "
        self.generic_visit(node)
        self.loops = outer
        node.body.insert(0, _statement(f"{count} += tick()"))
        return [_statement(f"{count} = 0"), node]

    visit_For = visit_While = count_iterations


def _adapted(source):
    return ast.unparse(ast.fix_missing_locations(_Adapter().visit(ast.parse(source))))


class _Launch(Scheduler):
    iterations = 0

    def builtins(self, questions):
        asked = {name: functools.partial(self.ask, name) for name in questions}
        return {
            **{repr(type): type for type in BY_DTYPE.values()},
            **asked,
            "np": np,
            "math": SimpleNamespace(sqrt=floats.sqrt),
            "hg": SimpleNamespace(
                popcount=integers.popcount,
                clz=integers.clz,
                bitcast=floats.bitcast,
                unroll=lambda loop, factor=None: loop,
                private_array=self.on_chip,
                local_array=self.local_array,
                **{f"atomic_{kind}": functools.partial(_atomic, kind) for kind in _ATOMICS},
                **asked,
            ),
            "min": floats.minimum,
            "max": floats.maximum,
            "len": lambda array: array.shape[0],
            "range": _typed_range,
            "rom": self.rom,
            "tick": self.tick,
        }

    def tick(self):
        self.iterations += 1
        if self.iterations > MAX_ITERATIONS:
            raise Invalid("the loops do not end")
        return 1

    def rom(self, contents):
        if isinstance(contents, tuple):
            contents = np.array(contents, integers.first_holding(*contents).dtype)
        type = BY_DTYPE[contents.dtype.name]
        elements = {index: type(value) for index, value in np.ndenumerate(contents)}
        return _Array(self, type, contents.shape, elements)

    def on_chip(self, type, shape, fill=None):
        shape = shape if isinstance(shape, tuple) else (shape,)
        elements = {} if fill is None else dict.fromkeys(np.ndindex(shape), type(fill))
        return _Array(self, type, shape, elements)

    def local_array(self, type, shape, line):
        return self.current.group.arrays.setdefault(line, self.on_chip(type, shape))


def _typed_range(*bounds):
    typed = [bound.type for bound in bounds if isinstance(bound, integers.Int)]
    plain = [bound for bound in bounds if isinstance(bound, int)]
    first = typed[0] if typed else I32
    return map(functools.reduce(integers.common_type, typed + plain, first), _range(*bounds))


def _range(*bounds):
    if len(bounds) == 3 and not bounds[2]:
        raise Invalid("the step is 0")
    return range(*bounds)


def _atomic(kind, array, key, *operands):
    index = array.locate(key, kind)
    old = array.defined(index)
    array.elements[index] = array.type(_ATOMICS[kind](old, *map(array.type, operands)))
    return old


class _Array:
    def __init__(self, launch, type, shape, elements):
        self.launch = launch
        self.type = type
        self.shape = tuple(map(I32, shape))
        self.elements = elements
        self.uses = defaultdict(dict)  # by element: the last phase, by work-item and class

    def locate(self, key, kind):
        index = tuple(map(int, key if isinstance(key, tuple) else (key,)))
        if not all(0 <= i < int(extent) for i, extent in zip(index, self.shape, strict=True)):
            raise Fault
        item, commutes = self.launch.current, _COMMUTING.get(kind)
        for (other, theirs), phase in self.uses[index].items():
            ordered = other is item or (other.group is item.group and phase != item.group.phase)
            if not (ordered or (commutes and commutes == theirs)):
                raise Invalid("work-items race")
        self.uses[index][item, commutes] = item.group.phase
        return index

    def defined(self, index):
        if index not in self.elements:
            raise Invalid("an undefined element is read")
        return self.elements[index]

    def __getitem__(self, key):
        return self.defined(self.locate(key, "read"))

    def __setitem__(self, key, value):
        self.elements[self.locate(key, "write")] = self.type(value)

    def numpy(self):
        values = [element.value for element in self.elements.values()]
        return np.array(values, self.type.dtype).reshape(tuple(map(int, self.shape)))
