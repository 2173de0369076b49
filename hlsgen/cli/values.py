"""A kernel's arguments from `NAME=VALUE`."""

from __future__ import annotations

import os
import unicodedata
from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.errors import LaunchError
from hlsgen.ir import queries
from hlsgen.launch import PORT_BYTES

T = TypeVar("T")

_TRUTH = {"true": True, "false": False, "1": True, "0": False}


def by_name(program: ir.Program, pairs: Iterable[tuple[str, T]]) -> dict[str, T]:
    names = [argument.name for argument in queries.arguments(program)]
    found: dict[str, T] = {}
    for typed, value in pairs:
        name = unicodedata.normalize("NFKC", typed)  # as Python does to an identifier
        if name not in names:
            known = ", ".join(names) or "none"
            raise LaunchError(f"`{program.name}` has no parameter `{name}`; it has {known}")
        if name in found:
            raise LaunchError(f"`{name}` is given twice")
        found[name] = value
    return found


def read_all(program: ir.Program, arguments: Namespace) -> dict[str, Any]:
    """The value of each parameter, in order."""
    given = by_name(program, arguments.values) | by_name(program, arguments.zeros)
    for argument in queries.arguments(program):
        if argument.name not in given:
            wanted = "FILE.npy" if argument.array else "VALUE"
            raise LaunchError(f"`{argument.name}` has no value: add {argument.name}={wanted}")
    return read_given(program, arguments)


def read_given(program: ir.Program, arguments: Namespace) -> dict[str, Any]:
    """The same, for those that have a value."""
    texts, zeros = by_name(program, arguments.values), by_name(program, arguments.zeros)
    _check_file_sizes({name: text for name, text in texts.items() if name not in zeros})
    values: dict[str, Any] = {}
    for argument in queries.arguments(program):
        name = argument.name
        if name in zeros:
            values[name] = _zeros(argument, zeros[name])
        elif name in texts:
            is_file = argument.array or texts[name].lower().endswith((".npy", ".npz"))
            values[name] = (
                _array(name, Path(texts[name]).expanduser())
                if is_file
                else _numbers(argument, texts[name])
            )
    return values


def _check_file_sizes(texts: Mapping[str, str]) -> None:
    """Refuses arrays that no device can hold, without the time and memory of reading them."""
    total = 0
    for name, text in texts.items():
        if os.path.isfile(path := os.path.expanduser(text)):
            total += os.path.getsize(path)
        if total > PORT_BYTES:
            raise LaunchError(
                f"`{name}` does not fit: the files up to {path} take {total:,} bytes, "
                f"and the memory port reaches {PORT_BYTES:,}"
            )


def _zeros(argument: ir.Argument, shape: tuple[int, ...]) -> NDArray[Any]:
    """A vector's lanes make a further axis."""
    if not argument.array:
        raise LaunchError(f"--zeros is for arrays, and `{argument.name}` is a scalar")
    try:
        return np.zeros(shape, np.uint8 if argument.dtype is None else argument.dtype)
    except ValueError as error:
        raise LaunchError(f"`{argument.name}` cannot have the shape {shape}: {error}") from None


def _numbers(argument: ir.Argument, text: str) -> Any:
    """A scalar, or the numbers of a vector or a struct with commas between them."""
    params = [param for param in argument.params if isinstance(param, ir.Value)]
    if np.dtype(argument.dtype).kind != "V":
        return _scalar(params[0], text)
    items = text.split(",")
    if len(items) != len(params):
        raise LaunchError(
            f"`{argument.name}` needs {len(params)} numbers with commas between them, "
            f"or a .npy file, not {text!r}"
        )
    return [_scalar(param, item.strip()) for param, item in zip(params, items, strict=True)]


def _array(name: str, path: Path) -> NDArray[Any]:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except FileNotFoundError:
        raise LaunchError(
            f"`{name}`: there is no file {path}; to make a new array, add --zeros {name}=SHAPE"
        ) from None
    except Exception as error:  # a damaged header can raise almost anything
        raise LaunchError(
            f"`{name}`: {path} cannot be read as a .npy file: {_cause(path, error)}"
        ) from None


def _cause(path: Path, error: Exception) -> str:
    if path.suffix.lower() == ".npz":
        return "it is an archive of arrays; save the one that you mean with `np.save`"
    return str(error.strerror if isinstance(error, OSError) and error.strerror else error)


def _scalar(param: ir.Value, text: str) -> Any:
    try:
        if param.type.is_float:
            return float(text)
        if param.type.is_integer:
            return int(text, 10 if text.lstrip("+-").isdigit() else 0)
        return _TRUTH[text.lower()]
    except (ValueError, KeyError):
        raise LaunchError(f"`{param.name}` is {param.type}, and cannot be {text!r}") from None
