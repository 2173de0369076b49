"""Yosys and nextpnr: the YoWASP packages, unless the environment names others."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from hlsgen.errors import ToolError
from hlsgen.tools import find_tool, fingerprint, run_tool


@dataclass(frozen=True)
class Program:
    name: str
    command: tuple[str, ...]
    origin: str  # for people
    version: str  # for the cache

    def run(self, folder: Path, *arguments: str) -> None:
        """Paths must be relative to `folder`: YoWASP's sandbox has a `/tmp` of its own."""
        env = {"TMPDIR": str(folder)}
        run_tool(self.name, [*self.command, *arguments], folder=folder, env=env)


def find_program(name: str) -> Program:
    """`name` is `yosys` or `nextpnr-FAMILY`; `YOSYS` or `NEXTPNR_FAMILY` can point at another."""
    identifier = name.replace("-", "_")
    variable = identifier.upper()
    if chosen := os.environ.get(variable):
        if not (path := find_tool(chosen)):
            raise ToolError(f"{variable} is set to {chosen!r}, but there is no such program")
        return Program(name, (str(path),), str(path), fingerprint(path))
    try:
        version = metadata.version(f"yowasp-{name}")
    except metadata.PackageNotFoundError:
        raise ToolError(f"{name} was not found; get it with `pip install yowasp-{name}`") from None
    script = (
        f"import sys, yowasp_{identifier} as tool; sys.exit(tool.run_{identifier}(sys.argv[1:]))"
    )
    return Program(name, (sys.executable, "-c", script), f"{version}, YoWASP", version)
