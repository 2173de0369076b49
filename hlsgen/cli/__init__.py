"""The `hlsgen` command."""

from __future__ import annotations

import contextlib
import io
import json
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

from hlsgen.cli.outcome import Outcome
from hlsgen.cli.parser import parse
from hlsgen.errors import Error


class _Ended(KeyboardInterrupt):
    """Another signal than Ctrl-C's, which needs the same cleaning up."""

    def __init__(self, number: int) -> None:
        self.number = number


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with _ending_cleanly():
            return _execute(parse(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt as interruption:
        with contextlib.suppress(OSError):  # the terminal may be gone
            print("interrupted", file=sys.stderr)
        return 128 + (interruption.number if isinstance(interruption, _Ended) else signal.SIGINT)


@contextlib.contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Tools run in process groups of their own, and would outlive `kill` or a closed terminal."""

    def end(number: int, frame: object) -> None:
        raise _Ended(number)

    with contextlib.ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` keeps its meaning
                with contextlib.suppress(ValueError):  # only the main thread can
                    stack.callback(signal.signal, number, signal.signal(number, end))
        yield


def _execute(arguments: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # What the user's file prints must not get into the JSON.
        with contextlib.redirect_stdout(sys.stderr if arguments.json else sys.stdout):
            outcome: Outcome = arguments.execute(arguments)
    except (Error, OSError, MemoryError) as error:
        print(_message(error), file=sys.stderr)
        if arguments.json:
            _show(json.dumps({"error": type(error).__name__, "message": str(error)}))
        return 1
    shown = _show(json.dumps(outcome.data, indent=2) if arguments.json else outcome.text)
    return outcome.status if shown else 1


def _show(text: str) -> bool:
    """False if it is lost. A reader that has left, such as `head`, did not want it."""
    try:
        print(text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        if not isinstance(error, BrokenPipeError):
            print(f"error: standard output cannot be written: {error.strerror}", file=sys.stderr)
            return False
    return True


def _message(error: Exception) -> str:
    if isinstance(error, Error):
        return str(error) if getattr(error, "span", None) else f"error: {error}"
    if isinstance(error, OSError) and error.filename:
        return f"error: {error.filename}: {error.strerror}"
    return f"error: {str(error) or 'out of memory'}"
