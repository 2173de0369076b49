"""The files that a command saves. Each is checked before the work, so that none of that is lost."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import files, ir
from hlsgen.cli.kernel_files import kernel_reference
from hlsgen.errors import Error, LaunchError


def check_flags(
    named: Mapping[str, Path | None],
    arguments: Namespace,
    program: ir.Program,
    arrays: Iterable[Path] = (),
) -> None:
    """Refuses a flag's file that cannot be written, or that the command uses for something else."""
    sources = map(Path, {program.span.file, *(op.span.file for op in program.body.walk())})
    inputs = (Path(text).expanduser() for _, text in getattr(arguments, "values", ()))
    kernel_file, _ = kernel_reference(arguments)
    used = {os.path.realpath(each) for each in (kernel_file, *sources, *inputs, *arrays)}
    for flag, path in named.items():
        if path is None:
            continue
        if os.path.realpath(path) in used:
            raise Error(f"{flag} would overwrite {path}, which the command uses")
        used.add(os.path.realpath(path))
        try:
            files.check_writable(path)
        except files.WriteError as error:
            raise Error(f"{flag}: {error}") from None


def array_paths(
    written: Iterable[str], texts: Mapping[str, str], folder: Path | None
) -> dict[str, Path]:
    """Where each written array goes: to `folder`, or else back to its own file."""
    paths: dict[str, Path] = {}
    for name in written:
        if folder is None and name not in texts:
            raise LaunchError(f"`{name}` has nowhere to go: add {name}=FILE.npy, or -o DIR")
        path = folder / f"{name}.npy" if folder else Path(texts[name]).expanduser()
        for other, taken in paths.items():
            if os.path.realpath(taken) == os.path.realpath(path):
                raise LaunchError(f"`{other}` and `{name}` would both be saved as {path}")
        try:
            files.check_writable(path)
        except files.WriteError as error:
            raise LaunchError(f"`{name}` is written by the kernel, but {error}") from None
        paths[name] = path
    return paths


def as_npy(array: NDArray[Any]) -> files.Content:
    # Given the file itself, NumPy writes through C, and does not say why that failed.
    return lambda file: np.save(SimpleNamespace(write=file.write), array)
