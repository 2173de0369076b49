from pathlib import Path

from .manual import matches
from .stand_ins import compiles

PAGE = "docs/tutorial.md"
INSTEAD = {"hlsgen flash": compiles}


def test_the_tutorial_runs_and_leaves_its_files(page):
    assert matches("... smooth.py:9 ... `signal` ...", page.of("except hg.KernelFault"))
    assert page.names["narrow"].cycles > 5 * page.names["wide"].cycles
    assert "module smooth" in Path("build/smooth.v").read_text()
