"""`hlsgen explore`."""

from __future__ import annotations

import contextlib
import importlib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path

from hlsgen import files
from hlsgen.cli import flags, outputs, values
from hlsgen.cli.kernel_files import load_kernel
from hlsgen.cli.outcome import Outcome
from hlsgen.errors import ToolError

_EXAMPLE = """--simd, --compute-units, --bus-width and --clock-mhz each narrow the search.

example:
  hlsgen explore add.py a=a.npy b=b.npy --zeros out=4096 --global-size 4096 --board ulx3s-85f"""
_CONNECT_SECONDS = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = _EXAMPLE
    flags.add_kernel(parser)
    flags.add_inputs(parser)
    add = parser.add_argument
    add("--no-place", action="store_true", help="trust the estimate of the area, and the clock")
    add("--jobs", type=int, metavar="N", help="local processes; default: one for each processor")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster to run on")
    add("--plot", type=Path, metavar="FILE.svg", help="default: build/KERNEL.svg")


def execute(arguments: Namespace) -> Outcome:
    from hlsgen.explore.jobs import Inputs  # not for `--help`: these bring in the solver
    from hlsgen.explore.search import explore_launch

    kernel, options = load_kernel(arguments), flags.options(arguments)
    program = kernel.program_for(kernel.options.override(**options))
    inputs = Inputs(
        tuple(values.read_all(program, arguments).values()), arguments.global_size, None
    )
    path = arguments.plot or Path("build", f"{kernel.name}.svg")
    outputs.check_flags({"--plot": path}, arguments, program)
    with _cluster(arguments.scheduler) as executor:
        place = not arguments.no_place
        found = explore_launch(kernel, inputs, options, executor, arguments.jobs, place)
    files.save({path: found.svg.encode()})
    return Outcome(f"wrote {path}\n{found}", found.as_dict() | {"plot": str(path)})


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    if not address:  # Dask would start a cluster of its own
        raise ToolError("--scheduler needs an address, such as tcp://HOST:8786")
    try:
        dask = importlib.import_module("distributed")
    except ImportError:
        raise ToolError("--scheduler needs Dask; get it with `pip install distributed`") from None
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ToolError(f"there is no Dask scheduler at {address!r}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
