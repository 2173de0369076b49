"""Finds a function's syntax tree, and turns its nodes into spans."""

from __future__ import annotations
import __future__

import ast
import functools
import linecache
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import TypeAlias

from hlsgen.errors import CompileError, Span

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Located: TypeAlias = ast.stmt | ast.expr | ast.arg


@dataclass(frozen=True, eq=False)
class Source:
    file: str
    lines: list[str]
    node: FunctionNode
    enclosing: tuple[FunctionNode, ...]  # the functions around it, innermost first

    @functools.cached_property
    def body(self) -> list[ast.stmt]:
        if isinstance(self.node, ast.Lambda):
            return [ast.copy_location(ast.Return(self.node.body), self.node.body)]
        return self.node.body

    def span(self, node: Located, caller: Span | None = None) -> Span:
        text = self.lines[node.lineno - 1].rstrip()
        start, end = node.col_offset, node.end_col_offset
        if node.end_lineno != node.lineno or end is None:
            end = len(text.encode())
        if not text.isascii():  # the parser counts bytes of UTF-8
            start, end = (len(text.encode()[:n].decode(errors="ignore")) for n in (start, end))
        return Span(self.file, node.lineno, start, end, text, caller)


def span_of_definition(function: FunctionType) -> Span:
    """The first line of a function, which is its decorator if it has one."""
    code = function.__code__
    text = linecache.getline(code.co_filename, code.co_firstlineno).rstrip()
    indent = len(text) - len(text.lstrip())
    return Span(code.co_filename, code.co_firstlineno, indent, len(text), text)


def find_source(function: FunctionType) -> Source:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, function.__globals__)
    if not lines:
        raise CompileError(
            f"the source of `{function.__name__}` cannot be read",
            span_of_definition(function),
            "define it in a file or a notebook cell",
        )
    text = "".join(lines)
    found = _functions(text).get((code.co_firstlineno, code.co_name), [])
    matching = [(node, around) for node, around in found if _may_be(node, code)]
    if not matching or _was_edited(function, text):
        raise CompileError(
            f"the source of `{function.__name__}` has changed since Python read it",
            span_of_definition(function),
            "import the file again",
        )
    return Source(code.co_filename, lines, *matching[-1])


def _was_edited(function: FunctionType, text: str) -> bool:
    """Whether `text` no longer compiles to the function's code."""
    # A notebook compiles a statement at a time, and a loader such as pytest's rewrites the code.
    if type(function.__globals__.get("__loader__")) is not SourceFileLoader:
        return False
    code = function.__code__
    return code not in _compiled(text, code.co_flags & __future__.annotations.compiler_flag)


@functools.lru_cache(maxsize=32)
def _compiled(text: str, flags: int) -> set[CodeType]:
    """The code of every function of a file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            codes = [compile(text, "", "exec", flags, dont_inherit=True)]
    except SyntaxError:
        return set()
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
    return set(codes)


def _may_be(node: FunctionNode, code: CodeType) -> bool:
    """Also tells apart the lambdas of one line, by where their instructions come from."""
    names = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
    if names != list(code.co_varnames[: code.co_argcount]):
        return False
    if not isinstance(node, ast.Lambda):
        return True
    body = node.body
    first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return all(
        first <= (line, column or 0) <= last
        for line, _, column, end_column in code.co_positions()
        if line and end_column
    )


_Index: TypeAlias = dict[tuple[int, str], list[tuple[FunctionNode, tuple[FunctionNode, ...]]]]


@functools.lru_cache(maxsize=32)
def _functions(text: str) -> _Index:
    """Every function of a file, with those around it, by first line and name."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it read the file
            tree = ast.parse(text)
    except SyntaxError:
        return {}
    index: _Index = {}
    pending: list[tuple[ast.AST, tuple[FunctionNode, ...]]] = [(tree, ())]
    while pending:
        node, around = pending.pop()
        if isinstance(node, ast.Lambda):
            index.setdefault((node.lineno, "<lambda>"), []).append((node, around))
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            index.setdefault((line, node.name), []).append((node, around))
        if isinstance(node, FunctionNode):
            around = (node, *around)
        pending += ((child, around) for child in ast.iter_child_nodes(node))
    return index


def assigned_names(nodes: Iterable[ast.AST]) -> list[str]:
    """The variables that `nodes` assign, in a fixed order."""
    names = (
        node.id
        for root in nodes
        for node in ast.walk(root)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
    return list(dict.fromkeys(names))


def own_variables(function: FunctionNode) -> set[str]:
    """The parameters and variables of a function, without those of the functions in it."""
    names = {parameter.arg for parameter in parameters(function)}
    pending = list(ast.iter_child_nodes(function))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, FunctionNode):
            pending += ast.iter_child_nodes(node)
    return names


def parameters(node: FunctionNode) -> Iterator[ast.arg]:
    return (child for child in ast.iter_child_nodes(node.args) if isinstance(child, ast.arg))
