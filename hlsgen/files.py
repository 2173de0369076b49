"""Writing files, so that a full disk or Ctrl-C loses nothing and a failure names its cause."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from hlsgen.errors import Error, ToolError

Content = bytes | Callable[[BinaryIO], object]  # or a function that writes them

_ROOM_BYTES = 1 << 18  # more than a tool frees as it ends


class WriteError(Error, OSError):
    """A file cannot be saved."""

    def __str__(self) -> str:
        return f"{self.filename} cannot be written: {self.strerror}"


def save(contents: Mapping[Path, Content]) -> None:
    """Replaces all of the files or none, and makes their folders."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            with _blaming(path):
                if _is_stream(path):
                    with _open_stream(path) as file:
                        _write(file, content)
                    continue
                drafts[path] = _draft_name(path)
                with drafts[path].open("xb") as file:
                    with contextlib.suppress(OSError):  # a new file, or a disk without modes
                        shutil.copymode(path, drafts[path])
                    _write(file, content)
                    file.flush()
                    os.fsync(file.fileno())
        if drafts:
            _put_in_place(drafts)
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def check_writable(path: Path) -> None:
    """Raises now what `save` would, so that no long job ends at a file that cannot be written."""
    with _blaming(path):
        if not _is_stream(path):
            with tempfile.TemporaryFile(dir=_draft_name(path).parent, buffering=0) as file:
                file.write(b"\0")


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(error.errno, error.strerror or str(error), str(path)) from None


def _is_stream(path: Path) -> bool:
    """Such as `/dev/null`, which must not be replaced."""
    return path.is_char_device() or path.is_fifo() or _standard_output(path) is not None


def _standard_output(path: Path) -> int | None:
    """The descriptor, if this is where standard output or error goes, as `/dev/stdout` is."""
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _open_stream(path: Path) -> BinaryIO:
    descriptor = _standard_output(path)  # opening it again would empty a log
    return open(os.dup(descriptor) if descriptor else path, "wb")


def _write(file: BinaryIO, content: Content) -> None:
    if callable(content):
        content(file)
    else:
        file.write(content)


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _draft_name(path: Path) -> Path:
    """An unused name beside a file that may be replaced."""
    target = _target(path)
    with contextlib.suppress(FileNotFoundError):
        os.close(os.open(target, os.O_WRONLY))
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".hlsgen-{os.urandom(8).hex()}")


def _put_in_place(drafts: Mapping[Path, Path]) -> None:
    """The old files are kept until the last rename, which decides for all."""
    *_, last = drafts.values()
    try:
        for path, draft in drafts.items():
            with _blaming(path):
                if draft != last and path.exists():
                    _target(path).rename(draft.with_suffix(".old"))
                draft.replace(_target(path))
    finally:
        done = not last.exists()
        for path, draft in reversed(list(drafts.items())):
            old = draft.with_suffix(".old")
            if done:
                old.unlink(missing_ok=True)
            elif old.exists():
                old.replace(_target(path))
            elif not draft.exists():
                _target(path).unlink()


def check_room(folder: Path, size: int = _ROOM_BYTES) -> None:
    """Raises `OSError` if the folder is full. Some tools cut their output short and say nothing."""
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(size))


def new_scratch() -> Path:
    """A temporary folder, for the caller to remove."""
    with _blaming_scratch():
        return Path(tempfile.mkdtemp(prefix="hlsgen-")).absolute()


def check_scratch(folder: Path) -> None:
    with _blaming_scratch():
        check_room(folder)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. If it ends up full, that is the error, whatever else happened."""
    folder = new_scratch()
    try:
        try:
            yield folder
        except Exception:
            check_scratch(folder)
            raise
        check_scratch(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _blaming_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolError(
            f"the temporary folder {tempfile.tempdir} cannot be written: {error.strerror}; "
            "make room there, or set TMPDIR to another"
        ) from None
