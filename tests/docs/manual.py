"""Runs the fenced examples of a page, in order, in the current folder.

| example | what happens |
|---|---|
| one whose first line is a comment such as `# scale.py` | it is saved; a later one must use it |
| `python` | it runs, and sees the names of those before it |
| `c` | it is compiled with no warning, and loaded as `Page.library` |
| `sh` | each `hlsgen` command runs, and must succeed; `make` and `pip` get `stand_ins` |
| `console` | the same for each `$ command`, which must print the lines under it |
| `text` | nothing: it is a drawing |
| any other | it fails |

A page's test module has `PAGE`, its path from the root, and a test that takes the `page` fixture.
It may also have `prepare(page)`, which makes the files and names that the page takes for granted,
and `INSTEAD`. That maps a piece of an example's text to a function of `(page, example)`, which
stands in for running it. Each command counts as an example.

In printed text, `...` stands for anything, and white space does not count. A percentage, or a
number of 100 or more, need only be near, so that a page outlives small changes to the compiler.
"""

import contextlib
import ctypes
import io
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from hlsgen.cli import main

from . import stand_ins

NEAR = 0.06
_FILE = re.compile(r"(?:#|//|/\*) (\S+\.(?:py|toml|cl|h))(?: \*/)?\n")
_FIGURE = r"(\d+%|\d{1,3}(?:,\d{3})+|(?<![\w.])\d{3,}(?![\w.]))"


@dataclass(frozen=True)
class Example:
    language: str
    text: str
    line: int  # of the page, where its block begins
    shown: str = "..."  # what it must print

    @property
    def words(self):
        return shlex.split(self.text, comments=True)


def examples(path):
    for token in MarkdownIt().parse(path.read_text("utf-8")):
        if token.type != "fence" or token.info == "text":
            continue
        line, joined = token.map[0] + 2, token.content.replace("\\\n", "")
        if token.info == "sh":
            commands = (Example("sh", text, line) for text in joined.splitlines())
            yield from (command for command in commands if command.words)
        elif token.info == "console":
            before, *steps = re.split(r"^\$ ", joined, flags=re.MULTILINE)
            assert not before, f"{path.name}:{line}: output with no command"
            for step in steps:
                command, _, shown = step.partition("\n")
                yield Example("sh", command, line, shown)
        else:
            yield Example(token.info, token.content, line)


class Page:
    def __init__(self, path, patch):
        self.path = path
        self.patch = patch  # a `pytest.MonkeyPatch` that lasts as long as the page
        self.names = {"__name__": "__main__"}  # of the Python examples
        self.printed = {}  # by an example's text
        self.library = None  # the last C example

    def of(self, part):
        """What the one example that holds `part` printed. Saved files do not count."""
        (text,) = (text for example, text in self.printed.items() if part in example)
        return text

    def run_all(self, instead):
        found = list(examples(self.path))
        for part in instead:
            assert any(part in each.text for each in found), f"no example holds {part!r}"
        for index, example in enumerate(found):
            run = next((run for part, run in instead.items() if part in example.text), Page.run)
            run(self, example)
            if run is Page.run and (file := _FILE.match(example.text)):
                used = any(Path(file[1]).stem in later.text for later in found[index + 1 :])
                assert used, f"no example uses {file[1]}"

    def run(self, example):
        if file := _FILE.match(example.text):
            Path(file[1]).parent.mkdir(exist_ok=True)
            Path(file[1]).write_text(example.text, "utf-8")
            return
        where = f"{self.path.name}:{example.line}"
        runners = {"python": self._run_python, "c": self._load_c, "sh": self._run_command}
        assert example.language in runners, f"{where}: nothing runs a `{example.language}` block"
        with contextlib.redirect_stdout(io.StringIO()) as output:
            runners[example.language](example)
        printed = self.printed[example.text] = output.getvalue()
        assert matches(example.shown, printed), f"{printed}\n{where} shows:\n{example.shown}"

    def _run_python(self, example):
        # A kernel's source must be in a Python file. Its lines are numbered as the page's.
        file = Path(f"example_{example.line}.py").absolute()
        file.write_text("\n" * (example.line - 1) + example.text, "utf-8")
        exec(compile(file.read_bytes(), file, "exec"), self.names)

    def _load_c(self, example):
        library = Path(f"example_{example.line}.so").absolute()
        flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-I.", "-Ibuild"]
        command = ["cc", *flags, "-o", library, "-x", "c", "-"]
        subprocess.run(command, input=example.text.encode(), check=True)
        self.library = ctypes.CDLL(library)

    def _run_command(self, example):
        program, *arguments = example.words
        if program == "hlsgen":
            assert main(arguments) == 0, example.text
        else:
            {"make": stand_ins.make, "pip": stand_ins.pip}[program](arguments)


def matches(shown, printed):
    pieces = re.split(_FIGURE, " ".join(shown.split()))
    words = (".*?".join(map(re.escape, re.split(r" ?\.\.\. ?", text))) for text in pieces[::2])
    found = re.fullmatch(r"(\d+(?:,\d{3})*%?)".join(words), " ".join(printed.split()))
    return bool(found) and all(map(_is_near, pieces[1::2], found.groups()))


def _is_near(shown, printed):
    a, b = (int(re.sub(r"\D", "", text)) for text in (shown, printed))
    return abs(a - b) <= NEAR * (100 if shown.endswith("%") else a)
