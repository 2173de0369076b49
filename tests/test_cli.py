import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hlsgen.cli import main

KERNEL = """\
import hlsgen as hg
from hlsgen import Global, i32

print("loading")

@hg.kernel
def scale(a: Global[i32], out: Global[i32], größe: i32, negate: bool):
    i = hg.get_global_id(0)
    value = a[i] * größe
    out[i] = -value if negate else value

if __name__ == "__main__":
    raise SystemExit("this must not run")
"""
SECOND = "\n@hg.task\ndef clear(a: Global[i32]):\n    a[0] = 0\n"
A = np.arange(-5, 35, dtype=np.int32)
RUN = "run k.py a=a.npy out=out.npy größe=-3 negate=false --global-size 40"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my prøject"
    folder.mkdir()
    monkeypatch.chdir(folder)
    Path("k.py").write_text(KERNEL, "utf-8")
    np.save("a.npy", A)
    np.save("out.npy", np.zeros_like(A))


@pytest.fixture
def command(capsys):
    """Runs a command that must succeed, and returns its JSON."""

    def run(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_build_writes_three_files_with_the_options_given(command):
    built = command("build k.py -o out/rtl --name core --bus-width 32 --no-bounds-check")
    assert built["files"] == ["out/rtl/core.v", "out/rtl/core.json", "out/rtl/core.h"]
    described = json.loads(Path("out/rtl/core.json").read_text())
    assert described["bus_width"] == 32
    assert "shape_a_0" not in described["registers"]


def test_a_file_saved_on_windows_gives_the_same_verilog(command):
    command("build k.py -o clean")
    Path("k.py").write_text(KERNEL.replace("    ", "\t"), "utf-8-sig", newline="\r\n")
    command("build k.py -o windows")
    assert Path("windows/scale.v").read_bytes() == Path("clean/scale.v").read_bytes()


def test_one_of_several_kernels_is_chosen_by_name(command, capsys):
    Path("k.py").write_text(KERNEL + SECOND, "utf-8")
    assert command("build k.py:clear")["name"] == "clear"
    assert main(["build", "k.py"]) == 1
    assert "several kernels (scale, clear)" in capsys.readouterr().err


def test_run_updates_the_outputs_in_place(command):
    ran = command(f"{RUN} --simulator icarus --latency 100")
    np.testing.assert_array_equal(np.load("out.npy"), A * -3)
    assert ran["cycles"] > 240
    assert ran["outputs"] == {"out": "out.npy"}


def test_run_makes_a_new_array_in_another_folder(command):
    command(
        "run k.py a=a.npy --zeros out=40 größe=0x10 --global-size 40 negate=True -o new --emulate"
    )
    np.testing.assert_array_equal(np.load("new/out.npy"), A * -16)


def test_report_describes_the_pipeline(command):
    report = command("report k.py --simd 4")
    assert report["simd"] == 4
    assert report["depth"] > 0


def test_synth_gives_the_clock_rate_and_the_area(command):
    Path("k.py").write_text(KERNEL + SECOND, "utf-8")
    built = command("synth k.py:clear --bus-width 32 --clock-mhz 50")
    assert built["fmax_mhz"] > built["clock_mhz"] == 50
    assert 100 < built["luts"] < 1500


def test_doctor_says_how_to_get_what_is_missing(command, monkeypatch):
    absent = {tool["tool"] for tool in command("doctor")["tools"] if not tool["found"]}
    assert absent <= {"openFPGALoader"}
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "executable", str(Path("python").absolute()))
    missing = {t["tool"]: t["detail"] for t in command("doctor")["tools"] if not t["found"]}
    assert missing.keys() == {"verilator", "iverilog", "openFPGALoader"}
    assert "conda install -c conda-forge iverilog" in missing["iverilog"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("build absent.py", "absent.py: No such file"),
        ("build a.npy", "not a Python file"),
        ("build k.py:other", "no kernel `other`; it has scale"),
        ("build k.py --simd 3", "`simd` must be a power of two"),
        ("build k.py -o a.npy", "a.npy"),
        (RUN.replace("a=a.npy", ""), "`a` has no value"),
        (RUN.replace("a=a.npy", "b=a.npy"), "no parameter `b`"),
        (RUN.replace("a=a.npy", "a=k.py"), "k.py cannot be read as a .npy file"),
        (RUN.replace("out.npy", "new.npy"), "--zeros out=SHAPE"),
        (RUN.replace("out=out.npy", "--zeros out=4"), "nowhere to go"),
        (RUN.replace("-3", "1.5"), "`größe` is i32, and cannot be '1.5'"),
        (RUN.replace("-3", "3000000000"), "out of range"),
        (f"{RUN} a=a.npy", "given twice"),
        (f"{RUN} --zeros out=-1", "cannot have the shape"),
        (RUN.replace("--global-size 40", ""), "global_size"),
        (RUN.replace("40", "41") + " --simulator icarus", "k.py:9"),
        (f"{RUN} --max-cycles 5 --simulator icarus", "max_cycles=5"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_no_file(line, complaint, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(line.split()) == 1
    assert complaint in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("x = 1\ndef f(:\n", "k.py:2:7: error:"),
        ("\nimport no_such_module\n", "k.py:2: ModuleNotFoundError"),
        ("x = 1\n", "has no kernel"),
        (KERNEL.replace("* größe", "/ größe"), "k.py:9:13: error:"),
    ],
)
def test_a_mistake_in_the_file_is_shown_with_its_line(source, complaint, capsys):
    Path("k.py").write_text(source, "utf-8")
    assert main(["build", "k.py", "--json"]) == 1
    printed = capsys.readouterr()
    assert complaint in printed.err
    assert complaint in json.loads(printed.out)["message"]


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "hlsgen.cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "doctor" in result.stdout
    loaded = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"amaranth", "highspy", "cocotb", "rich"}


def test_a_reader_that_leaves_early_causes_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "hlsgen.cli", "doctor"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
