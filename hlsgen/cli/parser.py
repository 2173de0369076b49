"""The command's arguments."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

_RUN_EXAMPLE = """example:
  hlsgen run add.py a=a.npy b=b.npy out=out.npy --zeros out=4096 --global-size 4096"""


def size(text: str) -> tuple[int, ...]:
    """`4096`, `64,32` or `64x32`."""
    return tuple(int(part) for part in text.replace("x", ",").split(","))


def binding(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, value = binding(text)
    return name, size(value)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hlsgen", description="Compile Python kernels to pipelined Verilog."
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(json=False)
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, purpose: str, *, kernel: bool = True) -> argparse.ArgumentParser:
        added = subparsers.add_parser(
            name,
            help=purpose,
            description=purpose,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        added.add_argument("--json", action="store_true", help="print JSON, for programs")
        if kernel:
            _add_kernel(added)
        return added

    build = command("build", "write the Verilog, the register map and the C header")
    build.add_argument(
        "-o", "--output", type=Path, default="build", metavar="DIR", help="default: build"
    )
    _add_launch(command("run", "simulate the Verilog on arrays in .npy files"))
    command("report", "describe the pipeline")
    synth = command("synth", "place and route, for the clock rate and the area")
    synth.add_argument("--seed", type=int, default=1, help="of the placer")
    synth.add_argument("--critical-path", action="store_true", help="show the slowest path")
    command("doctor", "list the tools that were found, and how to get the others", kernel=False)

    if argv and argv[0] in subparsers.choices:  # NAME=VALUE may then stand between options
        chosen = argparse.Namespace(command=argv[0])
        return subparsers.choices[argv[0]].parse_intermixed_args(argv[1:], chosen)
    arguments = parser.parse_args(argv)
    if not arguments.version:
        parser.error(f"give a command: {', '.join(subparsers.choices)}")
    return argparse.Namespace(command="version", json=False)


def _add_kernel(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kernel", metavar="FILE.py[:KERNEL]", help="name the kernel if the file has several"
    )
    add = parser.add_argument_group("options that override the kernel's own").add_argument
    switch = argparse.BooleanOptionalAction
    add("--simd", type=int, metavar="N", help="lanes in the pipeline")
    add("--compute-units", type=int, metavar="N", help="copies of the pipeline")
    add("--local-size", type=size, metavar="X[,Y[,Z]]", help="fixes the work-group size")
    add("--max-local-size", type=int, metavar="N", help="the largest group at a barrier")
    add("--target", help="ecp5 or ice40")
    add("--clock-mhz", type=float, metavar="MHZ", help="the clock that the pipeline is cut for")
    add("--bus-width", type=int, metavar="BITS", help="of the memory port, 32 to 512")
    add("--fp-relaxed", action=switch, help="let floats be reordered and fused")
    add("--bounds-check", action=switch, help="check indices in the hardware")
    add("--profile", action=switch, help="add stall counters")
    add("--name", help="of the Verilog module")


def _add_launch(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _RUN_EXAMPLE
    add = parser.add_argument
    add("values", nargs="*", type=binding, metavar="NAME=VALUE", help="a number or a .npy file")
    add("--global-size", type=size, metavar="X[,Y[,Z]]", help="the number of work-items")
    add(
        "--zeros",
        type=shape,
        action="append",
        default=[],
        metavar="NAME=SHAPE",
        help="start an array as zeros instead of reading its file",
    )
    add("-o", "--output", type=Path, metavar="DIR", help="save DIR/NAME.npy instead of in place")
    add("--emulate", action="store_true", help="use the emulator, which needs no tools")
    add = parser.add_argument_group("simulation").add_argument
    add("--simulator", choices=("verilator", "icarus"), help="default: the first that is found")
    add("--latency", type=int, metavar="CYCLES", help="of the memory; default: 32")
    add("--stall", type=float, metavar="CHANCE", help="that a channel pauses, each cycle")
    add("--seed", type=int, help="of the stalls")
    add("--trace", type=Path, metavar="FILE.vcd", help="save the waveforms")
    add("--max-cycles", type=int, metavar="N", help="give up after this many")
