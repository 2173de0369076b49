"""What each command does."""

from __future__ import annotations

import contextlib
import dataclasses
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import numpy as np

from hlsgen import design, emulator
from hlsgen.cache import cache_folder
from hlsgen.cli import doctor, values
from hlsgen.cli.kernel_files import load_kernel
from hlsgen.ir import queries
from hlsgen.lang import Kernel
from hlsgen.options import Options
from hlsgen.runtime import Simulator


@dataclass(frozen=True)
class Outcome:
    text: str
    data: dict[str, Any]  # the same, for `--json`


def execute(arguments: Namespace) -> Outcome:
    # What the user's file prints must not get into the JSON.
    with contextlib.redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        return _COMMANDS[arguments.command](arguments)


def _given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _options(arguments: Namespace) -> dict[str, Any]:
    return _given(arguments, (field.name for field in dataclasses.fields(Options)))


def _compile(arguments: Namespace) -> design.Design:
    return design.compile(load_kernel(arguments.kernel), **_options(arguments))


def _build(arguments: Namespace) -> Outcome:
    compiled = _compile(arguments)
    files = [str(path) for path in compiled.write(arguments.output)]
    return Outcome(
        "\n".join(f"wrote {file}" for file in files), {"name": compiled.name, "files": files}
    )


def _report(arguments: Namespace) -> Outcome:
    report = _compile(arguments).report
    return Outcome(str(report), dataclasses.asdict(report))


def _synth(arguments: Namespace) -> Outcome:
    built = _compile(arguments).synthesize(seed=arguments.seed)
    text = f"{built}\n{built.critical_path}" if arguments.critical_path else str(built)
    return Outcome(text, dataclasses.asdict(built))


def _run(arguments: Namespace) -> Outcome:
    kernel = load_kernel(arguments.kernel)
    program = kernel.program
    texts = values.by_name(program, arguments.values)
    args = values.read_arguments(program, texts, values.by_name(program, arguments.zeros))
    written = queries.written_arrays(program)
    names = [param.name for param in program.params if param in written]
    paths = values.destinations(names, texts, arguments.output)
    with contextlib.ExitStack() as stack:
        # Opened first, so that a long run is not lost to a folder that cannot be written.
        files = {name: stack.enter_context(values.replacing(path)) for name, path in paths.items()}
        cycles = _launch(kernel, list(args.values()), arguments)
        for name, file in files.items():
            np.save(file, args[name])
            file.flush()
    lines = ["emulated" if cycles is None else f"{cycles} cycles"]
    lines += [f"wrote {path}" for path in paths.values()]
    outputs = {name: str(path) for name, path in paths.items()}
    return Outcome("\n".join(lines), {"cycles": cycles, "outputs": outputs})


def _launch(kernel: Kernel, args: list[Any], arguments: Namespace) -> int | None:
    """The cycles that the run took; the emulator has none."""
    options, size = _options(arguments), arguments.global_size
    if arguments.emulate:
        emulator.emulate(kernel, *args, global_size=size, **options)
        return None
    device = Simulator(
        arguments.simulator, **_given(arguments, ("latency", "stall", "seed", "trace"))
    )
    compiled = design.compile(kernel, **options)
    return compiled.run(
        *args, global_size=size, device=device, max_cycles=arguments.max_cycles
    ).cycles


def _doctor(arguments: Namespace) -> Outcome:
    findings = doctor.examine()
    text = "\n".join([*map(str, findings), f"builds are cached in {cache_folder()}"])
    tools = [dataclasses.asdict(finding) for finding in findings]
    return Outcome(text, {"tools": tools, "cache": str(cache_folder())})


def _version(arguments: Namespace) -> Outcome:
    version = metadata.version("hlsgen")
    return Outcome(f"hlsgen {version}", {"version": version})


_COMMANDS = {
    "build": _build,
    "run": _run,
    "report": _report,
    "synth": _synth,
    "doctor": _doctor,
    "version": _version,
}
