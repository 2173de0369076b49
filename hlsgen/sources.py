"""The text that a function was compiled from, which its file may no longer hold."""

from __future__ import annotations

import linecache
import os
import sys
import time
import weakref
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

_STARTED = time.time()
_TIMED_CELL = "<timed exec>"  # what IPython calls the code under `%%time`

# By identity, for code compares equal after an edit to an annotation.
_remembered: dict[int, str] = {}


def nested_code(outermost: CodeType) -> list[CodeType]:
    codes = [outermost]
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
    return codes


def remember(code: CodeType, text: str) -> None:
    """From now on, no edit to the file reaches this code or the functions inside it."""
    for each in nested_code(code):
        if id(each) not in _remembered:
            _remembered[id(each)] = text
            weakref.finalize(each, _remembered.pop, id(each)).atexit = False


def remember_running_modules() -> None:
    """Python has only just read the modules that it is still running."""
    frame: FrameType | None = sys._getframe()
    while frame:
        code = frame.f_code
        is_new = code.co_name == "<module>" and id(code) not in _remembered
        if is_new and (text := _read(code, frame.f_globals)):
            remember(code, text)
        frame = frame.f_back


def texts_of(function: FunctionType) -> Iterator[str]:
    """What may be the text of the function's file or cell, the likeliest first."""
    code = function.__code__
    if id(code) in _remembered:
        yield _remembered[id(code)]
    elif code.co_filename == _TIMED_CELL:  # only the history has it
        shell = function.__globals__["get_ipython"]()
        for cell in reversed(shell.history_manager.input_hist_raw):
            if body := cell.partition("%%time")[2].partition("\n")[2]:
                yield shell.transform_cell(body)
    elif text := _read(code, function.__globals__):
        yield text


def _read(code: CodeType, names: dict[str, Any]) -> str:
    linecache.checkcache(code.co_filename)
    return "".join(linecache.getlines(code.co_filename, names))


def is_in_doubt(code: CodeType) -> bool:
    """Whether the text needs checking. A plain cell does not, nor a file older than this run."""
    file = code.co_filename
    if file.startswith("<"):
        return file == _TIMED_CELL
    if not os.path.isabs(file):  # after a change of folder, that is another file's name
        return True
    return os.path.isfile(file) and os.path.getctime(file) > _STARTED


def is_newer_than_import(function: FunctionType) -> bool:
    """Whether the bytecode that Python cached shows that it has not read the file as it is now."""
    code, cached = function.__code__, function.__globals__.get("__cached__")
    if id(code) in _remembered or sys.dont_write_bytecode or not (cached and is_in_doubt(code)):
        return False
    try:
        file, cache = os.stat(code.co_filename), os.stat(cached)
    except OSError:
        return False
    can_be_renewed = os.access(os.path.dirname(cached), os.W_OK)
    return can_be_renewed and cache.st_mtime < file.st_mtime <= time.time()
