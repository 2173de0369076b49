"""Where cocotb's libraries are, and the environment that starts it inside a simulator."""

from __future__ import annotations

import functools
import os
import sys
from importlib import machinery, util
from pathlib import Path

import find_libpython

from hlsgen.errors import ToolError

BENCH = Path(__file__).parent / "bench"
TOP = "hlsgen_testbench"


def _package() -> Path:
    # Not imported: that would load pytest, and take longer than most runs.
    spec = util.find_spec("cocotb")
    if not (spec and spec.origin):
        raise ToolError("cocotb was not found; get it with `pip install cocotb`")
    return Path(spec.origin).parent


def vpi_library(simulator: str) -> Path:
    return _package() / "libs" / f"libcocotbvpi_{simulator}.so"


@functools.cache
def libpython() -> str:
    if not (path := os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()):
        raise ToolError(
            "cocotb needs Python's shared library, which this Python lacks; get it with "
            "`apt install libpython3-dev`, or use a Python from conda-forge"
        )
    return str(path)


def environment() -> dict[str, str]:
    bridge = machinery.PathFinder.find_spec("simulator", [str(_package())])
    if not bridge:
        raise ToolError("cocotb is incomplete; get it with `pip install --force-reinstall cocotb`")
    return {
        "GPI_USERS": f"{libpython()};{bridge.origin},initialize",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join([str(BENCH), *map(os.path.abspath, sys.path)]),
        "COCOTB_TOPLEVEL": TOP,
        "PYGPI_USERS": "hlsgen_driver:serve",
        "HLSGEN_COCOTB": str(bridge.origin),
    }
