"""A random kernel as a typed tree, and as Python source."""

import ast
import re
from dataclasses import dataclass, field
from functools import cached_property

from .floats import BY_DTYPE, FLOATS, FloatType
from .integers import BOOL, INTEGERS, IntType

_HEADER = f"""import math
import numpy as np
import hlsgen as hg
from hlsgen import Global, get_global_id, get_global_size, {", ".join(map(repr, INTEGERS + FLOATS))}
"""


@dataclass(frozen=True)
class Expr:
    """Any expression of the same type may take its place. With no type, none may."""

    type: IntType | FloatType | None
    template: str
    parts: tuple = ()

    def __str__(self):
        return self.template.format(*(f"({part})" for part in self.parts))


@dataclass(frozen=True)
class Stmt:
    template: str
    parts: tuple = ()
    body: tuple | None = None
    orelse: tuple = ()

    def lines(self):
        head = self.template.format(*(f"({p})" if p.type else p for p in self.parts))
        if self.body is None:
            return [head]
        otherwise = ["else:", *_indented(self.orelse)] if self.orelse else []
        return [f"{head}:", *_indented(self.body), *otherwise]


def _indented(block):
    return [f"    {line}" for statement in block for line in statement.lines()] or ["    pass"]


def expr(type, template, *parts):
    return Expr(type, template, parts)


def stmt(template, *parts, body=None, orelse=()):
    return Stmt(template, parts, None if body is None else tuple(body), tuple(orelse))


def cast(type, value):
    if value.type == type:
        return value
    return expr(type, "{} != 0" if type == BOOL else f"{type}({{}})", value)


def _mentions(text, name):
    return len(re.findall(rf"\b{name}\b", text))


@dataclass(frozen=True)
class Case:
    """A kernel and one launch of it."""

    body: tuple
    definitions: tuple  # ROMs and helpers, each before its users
    arguments: dict  # NumPy arrays and scalars, by name
    global_size: tuple | None  # None for a task
    options: dict = field(default_factory=dict)
    memory: dict = field(default_factory=dict)  # the simulator's settings
    local_size: tuple | None = None  # None if the kernel knows nothing of groups

    @property
    def sizes(self):
        """As a launch takes them."""
        local_size = None if "local_size" in self.options else self.local_size
        return {"global_size": self.global_size, "local_size": local_size}

    @cached_property
    def used_arguments(self):
        text = "\n".join(_indented(self.body))
        return {name: value for name, value in self.arguments.items() if _mentions(text, name)}

    def mentions(self, name):
        return _mentions(self.source, name)

    @cached_property
    def source(self):
        params = ", ".join(
            f"{name}: " + ("Global[{}]" if value.ndim else "{}").format(BY_DTYPE[value.dtype.name])
            for name, value in self.used_arguments.items()
        )
        decorator = "@hg.kernel" if self.global_size else "@hg.task"
        if "local_size" in self.options:  # to `emulate`, that keyword means the launch's size
            decorator += f"(local_size={self.local_size})"
        text = "\n".join([decorator, f"def kernel({params}):", *_indented(self.body)])
        for definition in reversed(self.definitions):
            if _mentions(text, re.match(r"(?:def )?(\w+)", definition.template)[1]):
                text = "\n".join([*definition.lines(), text])
        return ast.unparse(ast.parse(_HEADER + text)) + "\n"
