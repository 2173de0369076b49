"""Whether a function's text has been edited since Python compiled it."""

from __future__ import annotations
import __future__

import ast
import dis
import functools
import warnings
from collections.abc import Set
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType

from hlsgen import sources

_JUMPS = frozenset({*dis.hasjrel, *dis.hasjabs, dis.EXTENDED_ARG})


def is_source_of(function: FunctionType, node: ast.AST, text: str) -> bool:
    """`node` is the function's in `text`."""
    code = function.__code__
    is_plain = type(function.__globals__.get("__loader__")) is SourceFileLoader
    if not (is_plain or sources.is_in_doubt(code)):
        return True
    compiled = _compiled(text, code.co_flags & __future__.annotations.compiler_flag)
    if code in compiled:  # but a variable's annotation leaves no trace in the code
        is_newer = is_plain and sources.is_newer_than_import(function)
        return not (is_newer and _find(node, ast.AnnAssign))
    if is_plain:
        return False
    # pytest rewrites each `assert`, and a cell has other instructions for calls than a file has.
    asserts = {n for x in _find(node, ast.Assert) for n in range(x.lineno, (x.end_lineno or 0) + 1)}
    namesakes = (other for other in compiled if other.co_name == code.co_name)
    return _outline(code, asserts) in (_outline(other, asserts) for other in namesakes)


def _find(root: ast.AST, kind: type[ast.stmt]) -> list[ast.stmt]:
    return [node for node in ast.walk(root) if isinstance(node, kind)]


@functools.lru_cache(maxsize=32)
def _compiled(text: str, flags: int) -> set[CodeType]:
    """The code of every function of a file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return set(sources.nested_code(compile(text, "", "exec", flags, dont_inherit=True)))
    except SyntaxError:
        return set()


def _outline(code: CodeType, skipped_lines: Set[int]) -> set[tuple[dis.Positions, str]]:
    """Where the instructions come from, with the names, constants and operators there."""
    outline = set()
    for instruction in dis.get_instructions(code):
        place = instruction.positions
        if place and place.lineno and place.lineno not in skipped_lines:
            outline |= {(place, ""), (place, _operand(code, instruction))}
    return outline


def _operand(code: CodeType, instruction: dis.Instruction) -> str:
    if instruction.arg is None:
        return instruction.opname if instruction.opname.startswith("UNARY") else ""
    if instruction.opcode in dis.hasconst:
        constant = code.co_consts[instruction.arg]
        return "" if isinstance(constant, CodeType) else ascii(constant)
    return "" if instruction.opcode in _JUMPS else str(instruction.argval)
