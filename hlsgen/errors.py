"""Every error that hlsgen raises on purpose, and the source positions that they point at."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """A place in the user's source. Columns count characters of `text`, from 0."""

    file: str
    line: int
    column: int = 0
    end_column: int = 0
    text: str = ""
    caller: Span | None = None  # the call that this code was inlined into

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def excerpt(self) -> str:
        """The line, with carets under the span."""
        indent = len(self.text) - len(self.text.lstrip())
        before = _display_width(self.text[indent : self.column])
        marked = _display_width(self.text[: self.end_column][indent:]) - before
        return f"    {self.text.strip().expandtabs(4)}\n    {' ' * before}{'^' * max(marked, 1)}"

    def quoted(self) -> list[str]:
        """The excerpt, and then that of each call which led here."""
        own = [self.excerpt()] if self.text else []
        return [*own, f"  called from {self.caller}", *self.caller.quoted()] if self.caller else own


def _display_width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text.expandtabs(4)
    )


class Error(Exception):
    """The base of all hlsgen errors."""


class CompileError(Error):
    """The kernel, or one of its options, is outside the language."""

    def __init__(self, message: str, span: Span | None = None, hint: str = "") -> None:
        super().__init__(message, span, hint)
        self.message = message
        self.span = span
        self.hint = hint

    def __str__(self) -> str:
        span = self.span
        lines = [self.message]
        if span:
            lines = [f"{span}:{span.column + 1}: error: {self.message}", *span.quoted()]
        if self.hint:
            lines.append(f"  {self.hint}")
        return "\n".join(lines)


class LaunchError(Error):
    """The arguments or sizes of a launch do not suit the kernel."""


class KernelFault(Error):
    """The kernel did something forbidden while it ran."""


class Timeout(Error):
    """A run went past `max_cycles`, or stopped moving."""


class ToolError(Error):
    """An outside tool is missing or failed, or the design does not fit the chip."""
