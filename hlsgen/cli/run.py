"""`hlsgen run`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from hlsgen import files
from hlsgen.cli import flags, outputs, values
from hlsgen.cli.kernel_files import load_kernel
from hlsgen.cli.outcome import Outcome
from hlsgen.design import Run
from hlsgen.errors import LaunchError
from hlsgen.ir import queries
from hlsgen.lang import Kernel
from hlsgen.runtime import Board, Device, Simulator

_EXAMPLE = """example:
  hlsgen run add.py a=a.npy b=b.npy out=out.npy --zeros out=4096 --global-size 4096"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = _EXAMPLE
    flags.add_kernel(parser)
    flags.add_inputs(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="DIR", help="save DIR/NAME.npy instead of in place")
    add("--emulate", action="store_true", help="use the emulator, which needs no tools")
    add("--max-cycles", type=int, metavar="N", help="give up after this many")
    add("--html", type=Path, metavar="FILE", help="save the profile as a page; implies --profile")
    add("--port", help="the serial port of --board; default: found by its USB id")
    add = parser.add_argument_group("simulation").add_argument
    add("--simulator", choices=("verilator", "icarus"), help="default: the first that is found")
    add("--latency", type=int, metavar="CYCLES", help="of the memory; default: 32")
    add("--stall", type=float, metavar="CHANCE", help="that a channel pauses, each cycle")
    add("--seed", type=int, help="of the stalls")
    add("--trace", type=Path, metavar="FILE.vcd", help="save the waveforms")


def execute(arguments: Namespace) -> Outcome:
    if arguments.html:
        if arguments.profile is False:
            raise LaunchError("--html shows the profile, which --no-profile leaves out")
        arguments.profile = True
    if arguments.emulate and arguments.profile:
        flag = "--html" if arguments.html else "--profile"
        raise LaunchError(f"{flag} counts the hardware's cycles, and --emulate has none")
    kernel = load_kernel(arguments)
    program = kernel.program_for(kernel.options.override(**flags.options(arguments)))
    args = values.read_all(program, arguments)
    written = queries.written_arrays(program)
    names = [each.name for each in queries.arguments(program) if each.array in written]
    paths = outputs.array_paths(names, values.by_name(program, arguments.values), arguments.output)
    others = {"--html": arguments.html, "--trace": arguments.trace}
    outputs.check_flags(others, arguments, program, paths.values())

    run = _launch(kernel, list(args.values()), arguments)
    profile = run.profile if run else None
    contents = {path: outputs.as_npy(args[name]) for name, path in paths.items()}
    data: dict[str, Any] = {
        "cycles": run.cycles if run else None,
        "outputs": {name: str(path) for name, path in paths.items()},
    }
    if profile and arguments.html:
        contents[arguments.html] = profile.html().encode()
        data["html"] = str(arguments.html)
    if profile:
        data["profile"] = profile.as_dict()
    files.save(contents)
    summary = str(profile) if profile else f"{run.cycles} cycles" if run else "emulated"
    return Outcome("\n".join([summary, *(f"wrote {path}" for path in contents)]), data)


def _launch(kernel: Kernel, args: list[Any], arguments: Namespace) -> Run | None:
    """The emulator gives no `Run`."""
    size = arguments.global_size
    if arguments.emulate:
        from hlsgen.emulator import emulate

        emulate(kernel, *args, global_size=size, **flags.options(arguments))
        return None
    device = _device(arguments)
    design = flags.compiled(arguments, kernel)
    return design.run(*args, global_size=size, device=device, max_cycles=arguments.max_cycles)


def _device(arguments: Namespace) -> Device:
    simulation = flags.given(arguments, ("simulator", "latency", "stall", "seed", "trace"))
    if arguments.board and simulation:
        raise LaunchError(
            f"--{next(iter(simulation))} is for the simulator, and --board runs on a board; "
            f"to simulate that board's design, use --target {arguments.board}"
        )
    if arguments.board:
        return Board(arguments.board, arguments.port)
    if arguments.port:
        raise LaunchError("--port needs --board, to say which board is there")
    return Simulator(simulation.pop("simulator", None), **simulation)
