"""Compiles the testbench around a design, for Verilator or Icarus, and caches the result."""

from __future__ import annotations

import functools
import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from hlsgen.cache import cached
from hlsgen.errors import ToolError
from hlsgen.files import check_room, scratch_folder
from hlsgen.progress import progress
from hlsgen.runtime import cosimulation
from hlsgen.runtime.cosimulation import BENCH, TOP
from hlsgen.runtime.device import Image
from hlsgen.tools import find_tool, fingerprint, run_tool

PROGRAMS = {"verilator": "verilator", "icarus": "iverilog"}
OLDEST_VERILATOR = "5.036"  # cocotb's own limit

_SOURCES = ("testbench.sv", "memory.sv", "channel_monitor.sv", "design.v")
_VERILATOR_FLAGS = (
    *("--cc", "--prefix", "Vtop", "--Mdir", ".", "--no-timing"),
    *("-O3", "--x-assign", "fast", "--x-initial", "fast", "--no-assert", "--output-split", "0"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style"),
)
# The precompiled header is used only where these are all the same.
_CXX_FLAGS = ("-std=gnu++17", "-O1", "-w", "-pthread", "-DVERILATOR=1", "-DVL_TIME_CONTEXT")
_RUNTIME = ("verilated", "verilated_dpi", "verilated_threads", "verilated_vcd_c", "verilated_vpi")
_RUNTIME_BYTES = 100_000_000  # nearly all of it is the precompiled header


def install_hint(simulator: str) -> str:
    return f"conda install -c conda-forge {PROGRAMS[simulator]}"


def require(simulator: str, program: str | None = None) -> Path:
    program = program or PROGRAMS[simulator]
    if not (path := find_tool(program)):
        raise ToolError(f"{program} was not found; get it with `{install_hint(simulator)}`")
    return path


def simulation_command(simulator: str, image: Image, *, trace: bool) -> tuple[str, ...]:
    """The command that starts cocotb on the design. A trace goes to `trace.vcd`."""
    if simulator == "icarus":
        flags = ("+trace", "-vcd") if trace else ("-none",)
        vvp, library = require("icarus", "vvp"), cosimulation.vpi_library("icarus")
        return str(vvp), "-n", "-m", str(library), str(_icarus_build(image)), *flags
    return (str(_verilator_build(image, trace)),)


@functools.cache
def _recipe() -> str:
    compiled = (path for path in BENCH.iterdir() if path.suffix in (".sv", ".svh", ".cpp", ".h"))
    return "".join(path.read_text("utf-8") for path in (Path(__file__), *sorted(compiled)))


def _defines(image: Image) -> list[str]:
    interface = image.interface
    sizes = f"-DBUS_WIDTH={interface.bus_width}", f"-DID_WIDTH={interface.id_width}"
    return [f"-DDESIGN={interface.name}", *sizes, *["-DTIMELINE"] * bool(interface.activity_bits)]


def _cached_build(
    kind: str, image: Image, inputs: list[str], make: Callable[[Path], object]
) -> Path:
    """The file `simulation`, which `make` leaves in a folder of the sources."""
    verilog = image.verilog()

    def build(entry: Path) -> None:
        with (
            progress(f"building the simulation of {image.interface.name}"),
            scratch_folder() as folder,
        ):
            for source in BENCH.glob("*.sv*"):
                shutil.copyfile(source, folder / source.name)
            (folder / "design.v").write_text(verilog, "utf-8")
            make(folder)
            shutil.copy(folder / "simulation", entry)

    return cached(kind, [verilog, *_defines(image), _recipe(), *inputs], build) / "simulation"


def _icarus_build(image: Image) -> Path:
    iverilog = require("icarus")
    command = [str(iverilog), "-g2012", "-s", TOP, "-o", "simulation", *_defines(image), *_SOURCES]
    return _cached_build(
        "icarus",
        image,
        [fingerprint(iverilog)],
        lambda folder: run_tool("iverilog", command, folder=folder, env={"TMPDIR": "."}),
    )


def _verilator_build(image: Image, trace: bool) -> Path:
    verilator, library = require("verilator"), cosimulation.vpi_library("verilator")

    def make(folder: Path) -> None:
        shutil.copyfile(BENCH / "main.cpp", folder / "main.cpp")
        flags = ["--vpi", *["--trace"] * trace, *_defines(image), *_SOURCES]
        link = str(library), "-rdynamic", "-Xlinker", "-rpath", "-Xlinker", str(library.parent)
        compile_model(folder, TOP, flags, [f"-DHLSGEN_TRACE={trace:d}", *link])

    inputs = [fingerprint(verilator), fingerprint(library), str(trace)]
    return _cached_build("verilator", image, inputs, make)


def compile_model(folder: Path, top: str, flags: list[str], cxx_flags: Sequence[str] = ()) -> None:
    """Verilates what `flags` name, and links it with the folder's C++ files as `simulation`."""
    verilator = require("verilator")
    compiler, runtime = _compiler(verilator), _verilator_runtime(verilator)
    verilate = [str(verilator), *_VERILATOR_FLAGS, "--top-module", top, *flags]
    run_tool("Verilator", verilate, folder=folder)
    (folder / "all.cc").write_text(_one_unit(sorted(path.name for path in folder.glob("*.cpp"))))
    command = [
        *compiler,
        *("-include", str(runtime / "precompiled.h"), "all.cc"),
        *("-s", "-o", "simulation", str(runtime / "runtime.o"), *cxx_flags),
    ]
    run_tool("The C++ compiler", command, folder=folder, env={"TMPDIR": "."})


def _one_unit(files: list[str]) -> str:
    """One translation unit, as the headers cost more than most files. Slow code runs only once."""
    lines = [
        "#pragma GCC push_options",
        '#pragma GCC optimize("O0")',
        *(f'#include "{name}"' for name in files if "__Slow" in name),
        "#pragma GCC pop_options",
        *(f'#include "{name}"' for name in files if "__Slow" not in name),
    ]
    return "\n".join(lines) + "\n"


def _ask(verilator: Path, *arguments: str) -> str:
    """Its answer is cached, as it starts Perl, which takes longer than a short run."""

    def build(entry: Path) -> None:
        (entry / "answer").write_text(run_tool("Verilator", [verilator, *arguments]), "utf-8")

    inputs = [fingerprint(verilator), os.environ.get("VERILATOR_ROOT", ""), *arguments]
    return (cached("verilator-setup", inputs, build) / "answer").read_text("utf-8")


@functools.cache
def _compiler(verilator: Path) -> tuple[str, ...]:
    """The C++ compiler that Verilator was set up with, and its flags."""
    version = _ask(verilator, "--version").split()[1]
    if version < OLDEST_VERILATOR:
        raise ToolError(
            f"Verilator {version} is too old for cocotb, which needs {OLDEST_VERILATOR}; "
            f"get a newer one with `{install_hint('verilator')}`"
        )
    include = Path(_ask(verilator, "--getenv", "VERILATOR_ROOT").strip(), "include")
    configured = re.findall(r"^CXX = (\S+)$", (include / "verilated.mk").read_text("utf-8"), re.M)
    compiler = next(filter(None, map(find_tool, [*configured, "c++", "g++", "clang++"])), None)
    if not compiler:
        raise ToolError(
            "Verilator needs a C++ compiler; "
            "get one with `conda install -c conda-forge cxx-compiler`"
        )
    return str(compiler), *_CXX_FLAGS, f"-I{include}", f"-I{include / 'vltstd'}"


def check_verilator() -> None:
    """Raises `ToolError` unless Verilator can build a simulation."""
    _compiler(require("verilator"))


def _verilator_runtime(verilator: Path) -> Path:
    """A folder with what all designs share: `runtime.o`, and the precompiled headers."""
    compiler = _compiler(verilator)
    storage, header = (
        (BENCH / name).read_text("utf-8") for name in ("storage.cpp", "precompiled.h")
    )
    source = "".join(f'#include "{name}.cpp"\n' for name in _RUNTIME) + storage

    def build(entry: Path) -> None:
        (entry / "runtime.cpp").write_text(source, "utf-8")
        (entry / "precompiled.h").write_text(header, "utf-8")
        for arguments in (["-c", "runtime.cpp"], ["-x", "c++-header", "precompiled.h"]):
            command = [*compiler, *arguments]
            try:
                run_tool("The C++ compiler", command, folder=entry, env={"TMPDIR": "."})
            except ToolError:
                check_room(entry, _RUNTIME_BYTES)  # if that was the cause, another folder is tried
                raise

    tools = fingerprint(verilator), fingerprint(Path(compiler[0]))
    return cached("verilator-runtime", [*tools, *compiler, source, header], build)
