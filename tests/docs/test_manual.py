import importlib
import inspect
import subprocess
from pathlib import Path

import pytest

from .manual import Page, examples, matches
from .stand_ins import ROOT, compiles

PRINTED = "k.py:11: costs 1,000 cycles (60%)\n  loop:  II 2\ndone"
PAGES = [ROOT / "README.md", ROOT / "boards" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def pages_that_tests_run():
    for file in Path(__file__).parent.glob("test_*.py"):
        names = vars(importlib.import_module(f".{file.stem}", __package__))
        tests = [test for name, test in names.items() if name.startswith("test_")]
        if any("page" in inspect.signature(test).parameters for test in tests):
            yield ROOT / names["PAGE"]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_test_runs_every_page_that_has_examples(path):
    assert path in pages_that_tests_run() or not list(examples(path))


@pytest.mark.parametrize(
    ("text", "instead", "error"),
    [
        ("```python\n1 / 0\n```", {}, ZeroDivisionError),
        ("- a list\n  ~~~python\n  1 / 0\n  ~~~", {}, ZeroDivisionError),
        ("```python\n# unused.py\n```", {}, AssertionError),
        ("```\nno language\n```", {}, AssertionError),
        ("```c\nint f(void) {}\n```", {}, subprocess.CalledProcessError),
        ("```sh\nhlsgen report missing.py\n```", {}, AssertionError),
        ("```sh\nhlsgen flash k.py --bored x\n```", {"flash": compiles}, SystemExit),
        ("```sh\nmake nothing\n```", {}, subprocess.CalledProcessError),
        ("```sh\nmake random ARGS=--no-such-flag\n```", {}, SystemExit),
        ("```sh\npip install numpie\n```", {}, AssertionError),
        ("```console\n$ make test\npassed\n```", {}, AssertionError),
        ("```console\nhlsgen doctor\n```", {}, AssertionError),
        ("no examples", {"flash": compiles}, AssertionError),
    ],
)
def test_a_broken_example_fails(text, instead, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("page.md").write_text(text)
    with pytest.raises(error):
        Page(Path("page.md"), monkeypatch).run_all(instead)


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("k.py:11: costs 1,040 cycles (64%) loop: II 2 done", True),
        ("... 990 cycles ...", True),
        ("...\nloop: II 2\n...", True),
        ("... 1,200 cycles ...", False),
        ("... (70%) ...", False),
        ("k.py:12: ...", False),
        ("... II 3 ...", False),
        ("... loop: II 2", False),
    ],
)
def test_only_large_figures_may_drift(shown, agrees):
    assert matches(shown, PRINTED) == agrees
