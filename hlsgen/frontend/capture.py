"""Reads a kernel's constants, and its helpers', at the moment that it is defined."""

from __future__ import annotations

import ast
import builtins
import contextlib
import inspect
from collections import ChainMap, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from hlsgen import ir
from hlsgen.errors import CompileError
from hlsgen.frontend.limits import MAX_ON_CHIP_ELEMENTS
from hlsgen.frontend.source import Source, assigned_names, find_source, own_variables
from hlsgen.lang.types import ScalarType, scalar_type

_ATTRIBUTE_DEPTH = 6  # a property may make a new object each time, without end
_NUMBERS = frozenset({int, float})
_PLAIN = (bool, int, float, str, bytes, type(None), ir.Value, ir.Type, ScalarType, np.dtype)


@dataclass(eq=False)
class Definition:
    """A function, with all that it reads from outside."""

    function: FunctionType
    source: Source
    variables: frozenset[str]
    constants: dict[str, Any]
    signature: inspect.Signature

    def defined_later(self, name: str) -> Any:
        """What `name` holds now, or None. A helper may stand below the kernel that calls it."""
        code = self.function.__code__
        return (
            _closure(self.function).get(name)
            if name in code.co_freevars
            else self.function.__globals__.get(name)
        )


def is_library(value: object) -> bool:
    """Whether a module or function belongs to Python, NumPy or the language, and is no helper."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    name = name or ""
    return name.partition(".")[0] in ("numpy", "math") or name in (
        "hlsgen",
        "hlsgen.lang.functions",
    )


def are_python_numbers(items: Iterable[object]) -> bool:
    """Quick, for tables of a million."""
    return _NUMBERS.issuperset(map(type, items))


class Snapshot:
    """Copies of what a function can reach, safe from later changes to the originals."""

    def __init__(self, root: FunctionType) -> None:
        self._definitions: dict[FunctionType, Definition | CompileError] = {}
        self._frozen: dict[int, tuple[object, Any]] = {}  # holds the original, to keep its id
        self._attributes: dict[tuple[int, str], Any] = {}
        self._attribute_names: dict[str, None] = {}
        self._owners: list[tuple[object, int]] = []
        self._unread: deque[FunctionType] = deque([root])
        self._read_all()

    def definition(self, function: FunctionType) -> Definition:
        if function not in self._definitions:
            self._unread.append(function)
            self._read_all()
        found = self._definitions[function]
        if isinstance(found, CompileError):
            raise found
        return found

    def attribute(self, owner: object, name: str, depth: int = 0) -> Any:
        key = (id(owner), name)
        if key not in self._attributes:
            self._frozen.setdefault(id(owner), (owner, owner))
            self._attributes[key] = self.freeze(getattr(owner, name), depth + 1)
        return self._attributes[key]

    def freeze(self, value: Any, depth: int = 0) -> Any:
        """`value` as a kernel sees it: lists are tuples, and NumPy's scalars have a type."""
        if type(value) in _PLAIN:
            return value
        if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
            known = scalar_type(value.dtype)
            return ir.const(known, np.asarray(value)[()]) if known else value
        if isinstance(value, int | float):
            return int(value) if isinstance(value, int) else float(value)
        if id(value) not in self._frozen:
            self._frozen[id(value)] = (value, value)  # what a container that holds itself finds
            self._frozen[id(value)] = (value, self._copy(value, depth))
        return self._frozen[id(value)][1]

    def _copy(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.ndarray):
            return np.array(value) if value.size <= MAX_ON_CHIP_ELEMENTS else value
        if isinstance(value, tuple | list):
            items = value if are_python_numbers(value) else (self.freeze(x, depth) for x in value)
            return getattr(type(value), "_make", tuple)(items)
        if isinstance(value, dict):
            return {key: self.freeze(item, depth) for key, item in value.items()}
        if isinstance(value, MethodType):
            self.freeze(value.__func__, depth)
            self.freeze(value.__self__, depth)
        elif isinstance(value, _PLAIN) or is_library(value):
            pass
        elif isinstance(value, FunctionType):
            self._unread.append(value)
        elif depth < _ATTRIBUTE_DEPTH:
            self._owners.append((value, depth))
        return value

    def _read_all(self) -> None:
        while self._unread:
            while self._unread:
                function = self._unread.popleft()
                if function not in self._definitions:
                    try:
                        self._definitions[function] = self._read(function)
                    except CompileError as error:
                        self._definitions[function] = error
            # An object may be handed to any helper, so take every attribute that any of them names.
            for owner, depth in self._owners:
                for name in self._attribute_names:
                    with contextlib.suppress(Exception):  # reported if the kernel does read it
                        self.attribute(owner, name, depth)

    def _read(self, function: FunctionType) -> Definition:
        source = find_source(function)
        variables = {*assigned_names(source.body), *(p.arg for p in source.parameters)}
        closure = dict.fromkeys(function.__code__.co_freevars, _LOST) | _closure(function)
        module = function.__globals__, vars(builtins)
        body = [node for statement in source.body for node in ast.walk(statement)]
        annotations = list(_inside_annotations([source.node, *source.parameters, *body]))
        constants = {}
        for nodes, scope in (
            (body, ChainMap(dict.fromkeys(variables, _LOST), closure, *module)),
            (annotations, ChainMap(closure, *_templates(function, source), *module)),
        ):
            for node in nodes:
                if isinstance(node, ast.Attribute):
                    self._attribute_names[node.attr] = None
                elif isinstance(node, ast.Name) and node.id in scope:
                    constants[node.id] = scope[node.id]
        constants = {name: self.freeze(x) for name, x in constants.items() if x is not _LOST}
        signature = inspect.signature(function, follow_wrapped=False)
        frozen = [p.replace(default=self.freeze(p.default)) for p in signature.parameters.values()]
        signature = signature.replace(parameters=frozen)
        return Definition(function, source, frozenset(variables), constants, signature)


_LOST = object()


def _closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


def _frame_that_defines(code: CodeType) -> FrameType | None:
    frame = inspect.currentframe()
    while frame and not any(constant is code for constant in frame.f_code.co_consts):
        frame = frame.f_back
    return frame


def _templates(function: FunctionType, source: Source) -> Iterator[dict[str, Any]]:
    """The variables of the enclosing functions. One that only annotations use is in no closure."""
    code: CodeType | None = function.__code__
    for node in source.enclosing:
        frame = _frame_that_defines(code) if code else None
        code = frame.f_code if frame else None
        yield dict.fromkeys(own_variables(node), _LOST) | (dict(frame.f_locals) if frame else {})


def _inside_annotations(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
            with contextlib.suppress(SyntaxError):
                annotation = ast.parse(annotation.value, mode="eval")
        if annotation:
            yield from ast.walk(annotation)
