"""Runs a workload through the `hlsgen` command, as a user's shell would."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.case import Case, Workload
from hlsgen.ir import queries


def run(case: Case, workload: Workload, latency: int) -> int:
    """Updates the workload's arrays, and gives the cycles. The case has the default options."""
    program = case.kernel.program
    command = [sys.executable, "-m", "hlsgen.cli", "run", f"{program.span.file}:{case.kernel.name}"]
    with tempfile.TemporaryDirectory(prefix="hlsgen-") as scratch:
        arrays = {}
        for argument, value in zip(queries.arguments(program), workload.args, strict=True):
            path = Path(scratch, f"{argument.name}.npy")
            if argument.array:
                np.save(path, value)
                arrays[path] = value
            command.append(f"{argument.name}={path if argument.array else value}")
        for name, size in workload.sizes.items():
            if size is not None:
                command += [f"--{name.replace('_', '-')}", ",".join(map(str, np.atleast_1d(size)))]
        command += ["--latency", str(latency), "--json"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stderr or done.stdout
        for path, array in arrays.items():
            array[...] = np.load(path)
    return int(json.loads(done.stdout)["cycles"])
