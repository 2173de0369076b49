from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from hlsgen.explore import search

from .inputs import give_vector_add
from .stand_ins import compiles

PAGE = "docs/explore.md"
SIZE = 32


def prepare(page):
    give_vector_add(page, SIZE)
    page.patch.setattr(search, "LocalProcesses", ThreadPoolExecutor)  # so that they use Icarus


def narrowed(old, new):
    """To a small search that places nothing."""
    return lambda page, example: page.run(replace(example, text=example.text.replace(old, new)))


INSTEAD = {
    "--scheduler": compiles,
    "hlsgen explore": narrowed(
        "65536 --global-size 65536",
        f"{SIZE} --global-size {SIZE} --no-place --simd 1 --compute-units 1 --bus-width 32",
    ),
    "found = ": narrowed("target=", "place=False, simd=1, compute_units=1, bus_width=32, target="),
}


def test_the_command_and_the_call_find_the_same_design(page):
    found = page.names["found"]
    assert found.best.status == "simulated"
    assert f"({found.best.cycles:,} cycles)" in page.of("hlsgen explore")
    assert Path("build/vector_add.svg").read_text("utf-8") == found.svg
    assert page.names["design"].options.bus == found.best.choice.bus_width
