"""`hlsgen report`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hlsgen import files
from hlsgen.cli import flags, outputs, values
from hlsgen.cli.outcome import Outcome
from hlsgen.launch import partial_launch

_EXAMPLE = """With a size or an input, the cycles are predicted too. Leave out what you do not have:
  hlsgen report add.py --simd 4 --global-size 4096"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = _EXAMPLE
    flags.add_kernel(parser)
    flags.add_inputs(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="save the report as a page too")


def execute(arguments: Namespace) -> Outcome:
    design = flags.compiled(arguments)
    program, report = design.plan.program, design.report
    outputs.check_flags({"--html": arguments.html}, arguments, program)
    text, data = str(report), report.as_dict()
    if arguments.global_size or arguments.values or arguments.zeros:
        from hlsgen.report import predict_cycles  # not for `--help`: it brings in the solver

        given = values.read_given(program, arguments)
        launch = partial_launch(program, design.options, given, arguments.global_size)
        prediction = predict_cycles(design.plan, launch)
        text, data = f"{text}\n{prediction}", data | {"prediction": prediction.as_dict()}
    if arguments.html:
        from hlsgen.report import page

        files.save({arguments.html: page.render(design.plan).encode()})
        text, data = f"{text}\nwrote {arguments.html}", data | {"html": str(arguments.html)}
    return Outcome(text, data)
