"""A progress bar on standard error, for work that turns out to be long."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1
_NOTEBOOK_REFRESH_SECONDS = 1.0  # each one is a message to the browser

_State = Callable[[], tuple[str, int]]  # the text, and how much is done


@contextlib.contextmanager
def progress(text: str) -> Iterator[Callable[[str], None]]:
    """Shows `text` once the block has run for a while. Yields a function that changes the text.

    Nothing is shown unless standard error is a terminal or a notebook.
    """

    def update(new_text: str) -> None:
        nonlocal text
        text = new_text

    with _shown(lambda: (text, 0), None):
        yield update


@contextlib.contextmanager
def byte_progress(text: str, total: int) -> Iterator[Callable[[int], None]]:
    """The same for moving `total` bytes. Yields a function that takes how many more have moved."""
    moved = 0

    def advance(count: int) -> None:
        nonlocal moved
        moved += count

    with _shown(lambda: (f"{text}: {moved:,} of {total:,} bytes", moved), total):
        yield advance


@contextlib.contextmanager
def _shown(state: _State, total: int | None) -> Iterator[None]:
    ended = threading.Event()

    def show() -> None:
        if ended.wait(QUIET_SECONDS):
            return
        if type(sys.stderr).__module__.startswith("ipykernel."):
            _show_line(state, ended)
        elif sys.stderr and sys.stderr.isatty():
            _show_bar(state, total, ended)

    display = threading.Thread(target=show, daemon=True)
    display.start()
    try:
        yield
    finally:
        ended.set()
        display.join()


def _show_bar(state: _State, total: int | None, ended: threading.Event) -> None:
    from rich.console import Console  # only long work pays for the import
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task(state()[0], total=total)
        while not ended.wait(_REFRESH_SECONDS):
            text, completed = state()
            bar.update(task, description=text, completed=completed)


def _show_line(state: _State, ended: threading.Event) -> None:
    """For a notebook, where Rich shows nothing without ipywidgets."""
    began, line = time.monotonic() - QUIET_SECONDS, ""
    while not ended.is_set():
        line = f"{state()[0]} ({time.monotonic() - began:.0f} s)".ljust(len(line))
        print(f"\r{line}", end="", file=sys.stderr, flush=True)
        ended.wait(_NOTEBOOK_REFRESH_SECONDS)
    print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
