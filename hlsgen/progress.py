"""A progress bar on standard error, for work that turns out to be long."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


@contextlib.contextmanager
def progress(text: str) -> Iterator[Callable[[str], None]]:
    """Shows `text` once the block has run for a while. Yields a function that changes the text.

    Nothing is shown unless standard error is a terminal or a notebook.
    """
    ended = threading.Event()

    def update(new_text: str) -> None:
        nonlocal text
        text = new_text

    def show() -> None:
        if ended.wait(QUIET_SECONDS) or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
            return
        from rich.console import Console  # only long work pays for the import
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        console = Console(stderr=True)
        columns = BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        with Progress(
            *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
        ) as bar:
            task = bar.add_task(text, total=None)
            while not ended.wait(_REFRESH_SECONDS):
                bar.update(task, description=text)

    display = threading.Thread(target=show, daemon=True)
    display.start()
    try:
        yield update
    finally:
        ended.set()
        display.join()
