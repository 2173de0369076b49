"""Source lines, as people are told of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from hlsgen.errors import Span
from hlsgen.ir import Program


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    text: str  # of that line
    kernel_line: int  # the same, or for an inlined helper the kernel's line that calls it
    label: str  # "line 7", or "line 3 of taps.py via line 7"

    @classmethod
    def of(cls, span: Span, program: Program) -> Place:
        chain = [span]
        while chain[-1].caller:
            chain.append(chain[-1].caller)
        label = " via ".join(
            f"line {each.line}"
            + (f" of {PurePath(each.file).name}" if each.file != program.span.file else "")
            for each in chain
        )
        return cls(span.file, span.line, span.text.strip(), chain[-1].line, label)

    @property
    def order(self) -> tuple[int, int, int, str]:
        """The kernel's lines, each followed by those of the helpers that it calls."""
        return self.kernel_line, self.label.count(" via "), self.line, self.label

    def __str__(self) -> str:
        return self.label


def places(spans: Iterable[Span], program: Program) -> tuple[Place, ...]:
    """Each line once, in the kernel's order."""
    found = dict.fromkeys(Place.of(span, program) for span in spans)
    return tuple(sorted(found, key=lambda place: place.order))


def listed(several: Iterable[Place]) -> str:
    """Such as "lines 4, 7", or "line 12 and lines 4, 7 via line 20"."""
    numbers: dict[str, list[str]] = defaultdict(list)  # by what follows the number in a label
    for place in several:
        numbers[place.label.removeprefix(f"line {place.line}")].append(str(place.line))
    return " and ".join(
        f"line{'s' * (len(lines) > 1)} {', '.join(lines)}{rest}" for rest, lines in numbers.items()
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
