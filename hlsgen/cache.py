"""Folders of build products, named by a hash of all that went into them."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

from hlsgen.errors import ToolError
from hlsgen.files import check_room

_SEAL = "checksum"
_DAY_SECONDS = 24 * 3600
_UNUSED_SECONDS = 30 * _DAY_SECONDS


class NoRoom(ToolError):
    """Neither the cache nor its stand-in can be written."""


def cache_folder() -> Path:
    chosen = os.environ.get("HLSGEN_CACHE_DIR") or platformdirs.user_cache_dir("hlsgen")
    return Path(chosen).absolute()


def cached(kind: str, inputs: Iterable[str], build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills for these inputs, built now if it is absent or damaged.

    Of several processes that need it, one builds and the others wait. Where the cache cannot be
    written, the folder lasts as long as this process.
    """
    key = hashlib.sha256("\0".join(inputs).encode(errors="surrogatepass")).hexdigest()[:32]
    entry = cache_folder() / kind / key
    if _is_sound(entry):
        with contextlib.suppress(OSError):
            os.utime(entry)
        return entry
    with contextlib.suppress(OSError):
        return _fill(entry, build)
    try:
        return _fill(Path(_spare_cache().name, kind, key), build)
    except OSError as error:
        raise NoRoom(
            f"neither the cache {cache_folder()} nor the temporary folder {tempfile.tempdir} "
            f"can be written: {error.strerror}; make room, or set HLSGEN_CACHE_DIR to another"
        ) from error


def tool_cache() -> dict[str, str]:
    """The environment that gives Yosys and nextpnr a cache, as they do not start without one.

    One that they have filled serves even if it is read-only.
    """
    users = platformdirs.user_cache_path()
    if _is_usable(users):
        return {}

    def place(name: str) -> Path:
        """The folder that holds a tool's folder `name`."""
        if os.path.isdir(users / name):
            return users
        own = cache_folder() / "tools"
        return own if _is_usable(own) else Path(_spare_cache().name)

    return {
        "XDG_CACHE_HOME": str(place("wasmtime")),
        "YOWASP_CACHE_DIR": os.environ.get("YOWASP_CACHE_DIR") or str(place("YoWASP") / "YoWASP"),
    }


def _is_usable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_room(folder)
    except OSError:
        return False
    return True


@functools.cache
def _spare_cache() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="hlsgen-")


def _fill(entry: Path, build: Callable[[Path], None]) -> Path:
    import filelock  # it brings in asyncio, which a cached build can do without

    entry.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(entry.with_suffix(".lock")):
        if not _is_sound(entry):
            _remove(entry)
            check_room(entry.parent)
            entry.mkdir()
            try:
                build(entry)
                (entry / _SEAL).write_bytes(_checksum(entry))
            except BaseException:
                _remove(entry)
                raise
    with contextlib.suppress(OSError):
        _evict(entry.parent)
    return entry


def _checksum(entry: Path) -> bytes:
    files = sorted(path for path in entry.iterdir() if path.name != _SEAL)
    return b"".join(
        f"{path.name} {os.access(path, os.X_OK)} {zlib.crc32(path.read_bytes())}\n".encode()
        for path in files
    )


def _is_sound(entry: Path) -> bool:
    try:
        return (entry / _SEAL).read_bytes() == _checksum(entry)
    except OSError:
        return False


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _evict(folder: Path) -> None:
    """Once a day, so that a build does not take longer as the cache grows."""
    stamp = folder / "swept"
    if stamp.exists() and abs(time.time() - stamp.stat().st_mtime) < _DAY_SECONDS:
        return
    stamp.touch()
    oldest = time.time() - _UNUSED_SECONDS
    for entry in folder.glob("[0-9a-f]" * 32):
        with contextlib.suppress(OSError):
            if entry.stat().st_mtime < oldest:
                _remove(entry)
                _remove(entry.with_suffix(".lock"))
