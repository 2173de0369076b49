"""Finding and running outside programs, so that none outlives an error or Ctrl-C."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hlsgen.cache import tool_cache
from hlsgen.errors import ToolError

Command = Sequence[str | Path]

_SHOWN_LINES = 25


def search_path() -> str:
    """Where tools are looked for: beside this Python, then on `PATH`."""
    return os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])


def find_tool(name: str) -> Path | None:
    found = shutil.which(name, path=search_path())
    return Path(found).absolute() if found else None


def fingerprint(tool: Path) -> str:
    """Changes when the tool is replaced. Much quicker than asking for its version."""
    status = tool.stat()
    return f"{tool.resolve()} {status.st_size} {status.st_mtime_ns}"


def failure(name: str, output: str) -> ToolError:
    return ToolError("\n  ".join([f"{name} failed:", *output.splitlines()[-_SHOWN_LINES:]]))


@contextlib.contextmanager
def started(
    name: str, command: Command, env: Mapping[str, str] | None = None, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    """A running process, killed on exit with everything that it started."""
    # Some tools are Python programs, which a user's `select.py` in the folder would break.
    own = {"PATH": search_path(), "PYTHONSAFEPATH": "1"}
    try:
        process = subprocess.Popen(
            command,
            env={**os.environ, **own, **tool_cache(), **(env or {})},
            encoding="utf-8",
            errors="replace",
            process_group=0,
            **options,
        )
    except OSError as error:
        raise ToolError(f"{name} could not be started: {error}") from None
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def run_tool(
    name: str,
    command: Command,
    *,
    folder: Path | None = None,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
) -> str:
    """Runs `command` to its end, and returns its standard output."""
    pipe = subprocess.PIPE
    with started(name, command, env, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        output, errors = process.communicate(stdin)
    if process.returncode:
        raise failure(name, errors or output or f"it ended with status {process.returncode}")
    return output
