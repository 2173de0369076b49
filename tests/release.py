"""Installs the last commit in a clean environment, and uses it there as a newcomer would.

It emulates, writes Verilog, simulates and builds a bitstream. Each way takes about two minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from hlsgen.tools import search_path

ROOT = Path(__file__).resolve().parent.parent
WAYS = ("wheel", "git")
KERNEL = """\
import hlsgen as hg


@hg.task
def bump(a: hg.Global[hg.i32]) -> None:
    a[0] += 7
"""
ICE40_SYNC_WORD = b"\x7e\xaa\x99\x7e"


def try_install(way, python, folder):
    # The simulators come from this environment, and all else from the new one.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env |= {"PATH": search_path(), "HLSGEN_CACHE_DIR": str(folder / "cache"), "TMPDIR": str(folder)}

    def run(*command):
        print("$", *command, flush=True)
        subprocess.run(command, cwd=folder, env=env, check=True)

    run("git", "clone", "--quiet", ROOT, "clone")
    run(python, "-m", "venv", "new env")
    pip = folder / "new env/bin/python", "-m", "pip", "--quiet"
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", "./clone")
        (source,) = folder.glob("*.whl")
    else:
        source = f"git+{(folder / 'clone').as_uri()}"
    run(*pip, "install", "--no-compile", source)

    hlsgen = folder / "new env/bin/hlsgen"
    (folder / "bump.py").write_text(KERNEL)
    np.save(folder / "a.npy", np.array([1, 2], np.int32))
    run(hlsgen, "doctor")
    run(hlsgen, "build", "bump.py")
    assert "module bump" in (folder / "build/bump.v").read_text()
    devices = ["--emulate"], ["--simulator", "icarus", "--html", "page.html"], []
    for count, device in enumerate(devices, 1):
        run(hlsgen, "run", "bump.py", "a=a.npy", *device)
        assert np.load(folder / "a.npy").tolist() == [1 + 7 * count, 2]
    (folder / "clear.cl").write_text("__kernel void clear(__global int *a) { a[0] = 0; }")
    run(hlsgen, "run", "clear.cl", "a=a.npy", "--emulate")
    assert np.load(folder / "a.npy").tolist() == [0, 2]
    run(hlsgen, "synth", "bump.py", "--board", "icebreaker", "-o", "bump.bin")
    assert ICE40_SYNC_WORD in (folder / "bump.bin").read_bytes()[:64]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--way", choices=WAYS, help="default: both")
    parser.add_argument("--python", default=sys.executable, help="the one to install for")
    arguments = parser.parse_args()
    for way in [arguments.way] if arguments.way else WAYS:
        with tempfile.TemporaryDirectory(prefix="hlsgen é ") as folder:
            try_install(way, arguments.python, Path(folder))
        print(f"the install from {way} works")


if __name__ == "__main__":
    main()
