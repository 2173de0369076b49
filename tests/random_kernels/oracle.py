"""Runs a kernel's source as plain Python, over the numbers of `integers.py`."""

import ast
import functools
import itertools
from collections import defaultdict
from types import SimpleNamespace

import numpy as np

from . import integers
from .integers import BOOL, I32, INTEGERS, Invalid

MAX_ITERATIONS = 5000
_BY_DTYPE = {type.dtype: type for type in (BOOL, *INTEGERS)}


class Fault(Exception):
    """An index is out of range, or an `assert` fails."""


def expected_results(case):
    """The arrays after the launch, by name. Raises `Fault` or `Invalid`."""
    launch = _Launch(case.global_size or ())
    scope = launch.builtins()
    exec(compile(_adapted(case.source), "<oracle>", "exec"), scope)
    arguments = {
        name: launch.rom(value) if value.ndim else _BY_DTYPE[value.dtype.name](value)
        for name, value in case.used_arguments.items()
    }
    for ids in itertools.product(*map(range, launch.size)):
        launch.ids = ids
        try:
            scope["kernel"](**arguments)
        except AssertionError as error:
            raise Fault from error
        except NameError as error:
            raise Invalid(error) from error
    return {name: a.numpy() for name, a in arguments.items() if isinstance(a, _Array)}


class _Adapter(ast.NodeTransformer):
    """Adds what Python lacks: annotations that convert, typed ROMs, and a limit on loops."""

    def visit_Module(self, node):
        node.body = [s for s in node.body if not isinstance(s, ast.Import | ast.ImportFrom)]
        for statement in node.body:
            if isinstance(statement, ast.Assign):
                statement.value = ast.parse(f"rom({ast.unparse(statement.value)})").body[0].value
            else:
                self.visit(statement)
        return node

    def visit_FunctionDef(self, node):
        node.decorator_list = []
        for argument in node.args.args:
            argument.annotation = None
        declarations = (n for n in ast.walk(node) if isinstance(n, ast.AnnAssign))
        self.declared = {n.target.id: n.annotation.id for n in declarations}
        return self.generic_visit(node)

    def convert_after(self, node):
        stored = (n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store))
        names = [n.id for n in stored if isinstance(n, ast.Name) and n.id in self.declared]
        return [node, *(ast.parse(f"{n} = {self.declared[n]}({n})").body[0] for n in names)]

    visit_Assign = visit_AugAssign = visit_AnnAssign = convert_after

    def count_iterations(self, node):
        self.generic_visit(node)
        node.body.insert(0, ast.parse("tick()").body[0])
        return node

    visit_For = visit_While = count_iterations


def _adapted(source):
    return ast.fix_missing_locations(_Adapter().visit(ast.parse(source)))


class _Launch:
    def __init__(self, global_size):
        self.size = (*global_size, 1, 1, 1)[:3]
        self.ids = None
        self.iterations = 0

    def builtins(self):
        return {
            **{repr(type): type for type in _BY_DTYPE.values()},
            "np": np,
            "hg": SimpleNamespace(
                popcount=integers.popcount,
                clz=integers.clz,
                bitcast=lambda value, type: type(value),
                unroll=lambda loop, factor=None: loop,
                private_array=self.on_chip,
                local_array=self.on_chip,
            ),
            "get_global_id": lambda dimension: I32(self.ids[dimension]),
            "get_global_size": lambda dimension: I32(self.size[dimension]),
            "min": integers.minimum,
            "max": integers.maximum,
            "len": lambda array: array.shape[0],
            "range": _typed_range,
            "rom": self.rom,
            "tick": self.tick,
        }

    def tick(self):
        self.iterations += 1
        if self.iterations > MAX_ITERATIONS:
            raise Invalid("the loops do not end")

    def rom(self, contents):
        if isinstance(contents, tuple):
            contents = np.array(contents, integers.first_holding(*contents).dtype)
        type = _BY_DTYPE[contents.dtype.name]
        elements = {index: type(value) for index, value in np.ndenumerate(contents)}
        return _Array(self, type, contents.shape, elements)

    def on_chip(self, type, shape, fill=None):
        shape = shape if isinstance(shape, tuple) else (shape,)
        elements = {} if fill is None else dict.fromkeys(np.ndindex(shape), type(fill))
        return _Array(self, type, shape, elements)


def _typed_range(*bounds):
    typed = [bound.type for bound in bounds if isinstance(bound, integers.Int)]
    plain = [bound for bound in bounds if isinstance(bound, int)]
    first = typed[0] if typed else I32
    return map(functools.reduce(integers.common_type, typed + plain, first), _range(*bounds))


def _range(*bounds):
    if len(bounds) == 3 and not bounds[2]:
        raise Invalid("the step is 0")
    return range(*bounds)


class _Array:
    def __init__(self, launch, type, shape, elements):
        self.launch = launch
        self.type = type
        self.shape = tuple(map(I32, shape))
        self.elements = elements
        self.users = defaultdict(set)
        self.written = set()

    def locate(self, key, *, writing):
        index = tuple(map(int, key if isinstance(key, tuple) else (key,)))
        if not all(0 <= i < int(extent) for i, extent in zip(index, self.shape, strict=True)):
            raise Fault
        self.users[index].add(self.launch.ids)
        if writing:
            self.written.add(index)
        if index in self.written and len(self.users[index]) > 1:
            raise Invalid("work-items race")
        return index

    def __getitem__(self, key):
        index = self.locate(key, writing=False)
        if index not in self.elements:
            raise Invalid("an undefined element is read")
        return self.elements[index]

    def __setitem__(self, key, value):
        self.elements[self.locate(key, writing=True)] = self.type(value)

    def numpy(self):
        values = [int(element) for element in self.elements.values()]
        return np.array(values, self.type.dtype).reshape(tuple(map(int, self.shape)))
