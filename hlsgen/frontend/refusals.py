"""The Python that kernels do not have, and what to write instead."""

from __future__ import annotations

import ast

from hlsgen.errors import CompileError
from hlsgen.frontend.builder import Builder

_ARRAY = "use a tuple, or a `private_array`"
_HELPER = "define the helper outside the kernel, and pass it what it needs"
_ABOVE = "do that above the kernel"
_ASSERT = "use `assert`, which stops the kernel with a fault"

_REFUSALS: list[tuple[tuple[type[ast.AST], ...], str, str]] = [
    ((ast.List,), "a list", _ARRAY),
    ((ast.Set,), "a set", _ARRAY),
    ((ast.Dict,), "a dictionary", _ARRAY),
    ((ast.ListComp, ast.SetComp, ast.DictComp), "a comprehension", "write a `for` loop"),
    ((ast.GeneratorExp,), "a generator", "write a `for` loop"),
    ((ast.Yield, ast.YieldFrom), "`yield`", "store the values in an array"),
    ((ast.Lambda,), "`lambda`", _HELPER),
    ((ast.FunctionDef, ast.AsyncFunctionDef), "a nested function", _HELPER),
    ((ast.ClassDef,), "`class`", _ABOVE),
    ((ast.Import, ast.ImportFrom), "`import`", _ABOVE),
    ((ast.NamedExpr,), "`:=`", "assign in a statement of its own"),
    ((ast.Try, ast.TryStar), "`try`", "test the condition with `if`"),
    ((ast.Raise,), "`raise`", _ASSERT),
    ((ast.With,), "`with`", _ABOVE),
    ((ast.Match,), "`match`", "use `if` and `elif`"),
    ((ast.Delete,), "`del`", "leave it out: an unused variable costs nothing"),
    ((ast.Global,), "`global`", "constants need no declaration, and results go in an array"),
    ((ast.Nonlocal,), "`nonlocal`", "constants need no declaration, and results go in an array"),
    ((ast.Starred,), "`*` in this place", "name each element"),
    ((ast.Attribute,), "assigning to an attribute", "use a variable, or an array's element"),
    ((ast.Constant,), "this kind of constant", "a kernel has bools, integers and floats"),
]


def refuse(b: Builder, node: ast.AST) -> CompileError:
    what, hint = next(
        ((what, hint) for kinds, what, hint in _REFUSALS if isinstance(node, kinds)),
        ("this", "use assignments, `if`, `for`, `while` and calls of plain functions"),
    )
    return b.error(f"{what} is not in the kernel language", hint)
