"""A user's file passes the usual checkers, which see hlsgen as an installed package."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import hlsgen as hg
from hlsgen.ir.verify import verify

PROGRAM = Path(__file__).with_name("user_program.py")
# No type that the file sees comes from these, and they would take most of the time.
SKIPPED = [
    "hlsgen.hw", "hlsgen.passes", "hlsgen.schedule",
    "amaranth", "cocotb", "cocotb_tools", "rich", "jinja2", "pygments", "clang",
]  # fmt: skip


def test_user_program_passes_ruff_and_strict_mypy(tmp_path):
    shutil.copy(PROGRAM, tmp_path)
    modules = ",".join(f"{name}.*" for name in SKIPPED)
    (tmp_path / "mypy.ini").write_text(f"[mypy]\n[mypy-{modules}]\nfollow_imports = skip\n")
    # I001: the imports are sorted for this project, in which hlsgen is no third party.
    for command in (
        ["ruff", "check", "--ignore=I001"],
        ["mypy", "--strict", "--cache-dir=/dev/null"],
    ):
        subprocess.run([sys.executable, "-m", *command, PROGRAM.name], cwd=tmp_path, check=True)


def test_what_the_checkers_pass_is_in_the_language():
    names = runpy.run_path(str(PROGRAM))
    kernels = [x for x in names.values() if isinstance(x, hg.Kernel) and x.name != "mistakes"]
    assert len(kernels) == 4
    for kernel in kernels:
        verify(kernel.program)
