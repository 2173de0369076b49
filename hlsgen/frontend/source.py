"""Finds a function's syntax tree, and turns its nodes into spans."""

from __future__ import annotations

import ast
import functools
import linecache
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import TypeAlias

from hlsgen import sources
from hlsgen.errors import CompileError, Span
from hlsgen.frontend.edits import is_source_of

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Located: TypeAlias = ast.stmt | ast.expr | ast.arg


@dataclass(frozen=True, eq=False)
class Source:
    file: str
    lines: list[str]  # with no white space at their ends
    node: FunctionNode
    enclosing: tuple[FunctionNode, ...]  # the functions around it, innermost first

    @functools.cached_property
    def body(self) -> list[ast.stmt]:
        if isinstance(self.node, ast.Lambda):
            return [ast.copy_location(ast.Return(self.node.body), self.node.body)]
        return self.node.body

    @functools.cached_property
    def parameters(self) -> list[ast.arg]:
        return list(_parameters(self.node))

    @functools.cached_property
    def like_calls(self) -> dict[ast.Call, int]:
        """For each call, how many calls in the function spell their callee as it does."""
        calls = (node for node in ast.walk(self.node) if isinstance(node, ast.Call))
        callees = {call: ast.dump(call.func) for call in calls}
        counts = Counter(callees.values())
        return {call: counts[callee] for call, callee in callees.items()}

    def span(self, node: Located, caller: Span | None = None) -> Span:
        text = self.lines[node.lineno - 1]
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
    problem, hint = "cannot be read", "define it in a file or a notebook cell"
    for text in sources.texts_of(function):
        for node, around in _functions(text).get((code.co_firstlineno, code.co_name), [])[::-1]:
            if _may_be(node, code) and is_source_of(function, node, text):
                sources.remember(code, text)
                return Source(code.co_filename, _lines(text), node, around)
        problem, hint = "has changed since Python read it", "import the file again"
    raise CompileError(
        f"the source of `{function.__name__}` {problem}", span_of_definition(function), hint
    )


@functools.lru_cache(maxsize=32)
def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n")]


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
    names = {parameter.arg for parameter in _parameters(function)}
    pending = list(ast.iter_child_nodes(function))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, FunctionNode):
            pending += ast.iter_child_nodes(node)
    return names


def _parameters(node: FunctionNode) -> Iterator[ast.arg]:
    return (child for child in ast.iter_child_nodes(node.args) if isinstance(child, ast.arg))
