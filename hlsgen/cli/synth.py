"""`hlsgen synth`."""

from __future__ import annotations

import dataclasses
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from hlsgen import files
from hlsgen.cache import cache_folder
from hlsgen.cli import flags, outputs
from hlsgen.cli.outcome import Outcome
from hlsgen.design import Design
from hlsgen.errors import CompileError
from hlsgen.synth import Synthesis
from hlsgen.synth.chips import BITSTREAM_TOOLS


def add_arguments(parser: ArgumentParser) -> None:
    add_build_arguments(parser)
    parser.add_argument("--critical-path", action="store_true", help="show the slowest path")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="save the bitstream")


def add_build_arguments(parser: ArgumentParser) -> None:
    flags.add_kernel(parser)
    parser.add_argument("--seed", type=int, default=1, help="of the placer")


def execute(arguments: Namespace) -> Outcome:
    design, output = flags.compiled(arguments), arguments.output
    if output and not design.options.board:
        raise CompileError("only a board has a bitstream to save", hint="give `--board NAME`")
    if output and output.is_dir():
        output /= _bitstream_name(design)
    outputs.check_flags({"-o": output}, arguments, design.plan.program)
    built = design.synthesize(seed=arguments.seed)
    if built.bitstream and not (output or built.bitstream.is_relative_to(cache_folder())):
        output = Path("build", _bitstream_name(design))  # it would go as this process ends
    if built.bitstream and output:
        files.save({output: built.bitstream.read_bytes()})
        built = dataclasses.replace(built, bitstream=output)
    lines = [str(built)]
    if arguments.critical_path:
        lines.append(built.critical_path)
    if built.bitstream:
        lines.append(f"the bitstream is {built.bitstream}")
    return Outcome("\n".join(lines), as_data(built))


def _bitstream_name(design: Design) -> str:
    return design.name + BITSTREAM_TOOLS[design.options.family].suffix


def as_data(built: Synthesis) -> dict[str, Any]:
    places = {"bitstream": built.bitstream, "board": built.board}
    return vars(built) | {key: value and str(value) for key, value in places.items()}
