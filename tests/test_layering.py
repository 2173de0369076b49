"""Imports point one way, and only `hw` knows Amaranth."""

import ast
import graphlib
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "hlsgen"
LAYERS = [
    {
        "errors",
        "options",
        "names",
        "tools",
        "cache",
        "files",
        "progress",
        "garbage",
        "sources",
        "overlap",
        "boards",
    },
    {"ir"},
    {"lang", "frontend", "launch"},
    {"emulator", "arith", "passes"},
    {"schedule"},
    {"hw"},
    {"runtime", "synth"},
    {"report"},
    {"design"},
    {"explore"},
    {"__init__"},
    {"cli"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}


def imports():
    """(file, its part of the package, the dotted name that it imports) for every import."""
    for path in sorted(PACKAGE.rglob("*.py")):
        file = path.relative_to(PACKAGE)
        part = file.parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, part, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((file, part, [*node.module.split("."), a.name]) for a in node.names)


def inner_imports():
    for file, part, name in imports():
        if name[0] == "hlsgen":
            yield file, part, name[1] if name[1:] and name[1] in HEIGHT else "__init__"


def test_every_part_has_a_layer():
    assert {part for _, part, _ in imports()} <= HEIGHT.keys()


def test_nothing_imports_from_a_higher_layer():
    upward = [
        (str(file), used) for file, part, used in inner_imports() if HEIGHT[used] > HEIGHT[part]
    ]
    assert upward == []


def test_parts_of_one_layer_do_not_import_each_other_in_a_circle():
    graph = graphlib.TopologicalSorter()
    for _, part, used in inner_imports():
        if used != part:
            graph.add(part, used)
    order = list(graph.static_order())
    assert order.index("ir") < order.index("cli")


def test_only_hw_imports_amaranth():
    assert {part for _, part, name in imports() if name[0] == "amaranth"} == {"hw"}
