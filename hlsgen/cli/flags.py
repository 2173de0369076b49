"""The arguments that several commands take."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Iterable
from typing import Any

from hlsgen import design
from hlsgen.cli.kernel_files import add_file_arguments, load_kernel
from hlsgen.cli.verilog_cache import CachedDesign
from hlsgen.lang import Kernel
from hlsgen.options import Options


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


def amount(text: str) -> tuple[str, int]:
    name, value = binding(text)
    return name, int(value)


def add_kernel(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    group = parser.add_argument_group("options that override the kernel's own")
    add, switch = group.add_argument, argparse.BooleanOptionalAction
    add("--simd", type=int, metavar="N", help="lanes in the pipeline")
    add("--compute-units", type=int, metavar="N", help="copies of the pipeline")
    add("--local-size", type=size, metavar="X[,Y[,Z]]", help="fixes the work-group size")
    add("--max-local-size", type=int, metavar="N", help="the largest group at a barrier")
    add("--target", help="ecp5, ice40 or a board: whose delays the pipeline is cut for")
    add("--board", metavar="NAME", help="a board's name or .toml file; it is the target too")
    add("--clock-mhz", type=float, metavar="MHZ", help="the clock that the pipeline is cut for")
    add("--bus-width", type=int, metavar="BITS", help="of the memory port, 32 to 512")
    add("--fp-relaxed", action=switch, help="let floats be reordered and fused")
    add("--bounds-check", action=switch, help="check indices in the hardware")
    add("--profile", action=switch, help="add stall counters")
    add("--name", help="of the Verilog module")
    add(
        "--local-bytes",
        type=amount,
        action="append",
        metavar="NAME=BYTES",
        help="the size of a __local pointer argument in OpenCL C",
    )


def add_inputs(parser: argparse.ArgumentParser) -> None:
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


def given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def options(arguments: argparse.Namespace) -> dict[str, Any]:
    chosen = given(arguments, (field.name for field in dataclasses.fields(Options)))
    if arguments.local_bytes:
        chosen["local_bytes"] = dict(arguments.local_bytes)
    return chosen | ({"target": arguments.board} if arguments.board else {})


def compiled(arguments: argparse.Namespace, kernel: Kernel | None = None) -> design.Design:
    made = design.compile(kernel or load_kernel(arguments), **options(arguments))
    return CachedDesign(made.kernel, made.options, made.plan)
