"""A kernel's arguments from `NAME=VALUE`, and its results back to `.npy` files."""

from __future__ import annotations

import contextlib
import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.errors import LaunchError

T = TypeVar("T")

_TRUTH = {"true": True, "false": False, "1": True, "0": False}


def by_name(program: ir.Program, pairs: Iterable[tuple[str, T]]) -> dict[str, T]:
    names = [param.name for param in program.params]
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


def read_arguments(
    program: ir.Program, texts: Mapping[str, str], zeros: Mapping[str, tuple[int, ...]]
) -> dict[str, Any]:
    """The value of each parameter, in order."""
    values: dict[str, Any] = {}
    for param in program.params:
        if param.name in zeros:
            values[param.name] = _zeros(param, zeros[param.name])
        elif param.name not in texts:
            wanted = "FILE.npy" if isinstance(param, ir.Array) else "VALUE"
            raise LaunchError(f"`{param.name}` has no value: add {param.name}={wanted}")
        elif isinstance(param, ir.Array):
            values[param.name] = _array(param.name, Path(texts[param.name]).expanduser())
        else:
            values[param.name] = _scalar(param, texts[param.name])
    return values


def _zeros(param: ir.Array | ir.Value, shape: tuple[int, ...]) -> NDArray[Any]:
    if not isinstance(param, ir.Array):
        raise LaunchError(f"--zeros is for arrays, and `{param.name}` is a scalar")
    try:
        return np.zeros(shape, param.element.dtype)
    except ValueError as error:
        raise LaunchError(f"`{param.name}` cannot have the shape {shape}: {error}") from None


def _array(name: str, path: Path) -> NDArray[Any]:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except FileNotFoundError:
        raise LaunchError(
            f"`{name}`: there is no file {path}; to make a new array, add --zeros {name}=SHAPE"
        ) from None
    except Exception as error:  # a damaged header can raise almost anything
        raise LaunchError(f"`{name}`: {path} cannot be read as a .npy file: {error}") from None


def _scalar(param: ir.Value, text: str) -> Any:
    try:
        if param.type.is_float:
            return float(text)
        if param.type.is_integer:
            return int(text, 10 if text.lstrip("+-").isdigit() else 0)
        return _TRUTH[text.lower()]
    except (ValueError, KeyError):
        raise LaunchError(f"`{param.name}` is {param.type}, and cannot be {text!r}") from None


def destinations(
    written: Iterable[str], texts: Mapping[str, str], folder: Path | None
) -> dict[str, Path]:
    """Where each written array goes: to `folder`, or else back to its own file."""
    paths: dict[str, Path] = {}
    for name in written:
        if folder is None and name not in texts:
            raise LaunchError(f"`{name}` has nowhere to go: add {name}=FILE.npy, or -o DIR")
        path = folder / f"{name}.npy" if folder else Path(texts[name]).expanduser()
        for other, taken in paths.items():
            if taken.resolve() == path.resolve():
                raise LaunchError(f"`{other}` and `{name}` would both be saved as {path}")
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise LaunchError(f"`{name}` is written by the kernel, but {path} cannot be written")
        paths[name] = path
    return paths


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            yield file
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
