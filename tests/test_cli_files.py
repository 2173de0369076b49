"""The command and its files: arrays as people save them, full disks, the cache and signals."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.lib import format as npy

from hlsgen import synth
from hlsgen.cli import main
from hlsgen.hw import top
from tests.boards.kernels import built_for
from tests.disks import contents_of, full_disk

KERNEL = """\
import hlsgen as hg
from hlsgen import Global, i32

STEPS = (1, 2)

@hg.task
def shift(a: Global[i32], b: Global[i32], amount: i32):
    for y in range(a.shape[0]):
        for x in range(a.shape[1]):
            a[y, x] += amount
    b[0] = STEPS[amount & 1]
"""
A = np.arange(12, dtype=np.int32).reshape(3, 4)
RUN = ["run", "my kérnel.py", "a=à b.npy", "b=b.npy", "amount=5"]
ICARUS = ["--simulator", "icarus"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    Path("my kérnel.py").write_text(KERNEL, "utf-8")
    np.save("à b.npy", A)
    np.save("b.npy", np.zeros(1000, np.int32))


def saved(array, version=None):
    npy.write_array(file := io.BytesIO(), array, version)
    return file.getvalue()


def refusal(arguments, capsys):
    before = contents_of(Path())
    assert main(arguments) == 1
    assert contents_of(Path()) == before
    return capsys.readouterr().err


@pytest.mark.parametrize("device", [["--emulate"], ICARUS], ids=["emulator", "icarus"])
def test_any_layout_of_a_file_works_and_is_kept(device):
    np.save("amount.npy", np.array(5, ">i8"))
    for array, version in [
        (A.astype(">i4"), (1, 0)),
        (np.asfortranarray(A), (2, 0)),
        (np.asfortranarray(A, ">i4"), (3, 0)),
        (A[:0], None),
    ]:
        Path("à b.npy").write_bytes(saved(array, version))
        assert main([*RUN[:-1], "amount=amount.npy", *device]) == 0
        result = np.load("à b.npy")
        np.testing.assert_array_equal(result, array + 5)
        assert (result.dtype, np.isfortran(result)) == (array.dtype, np.isfortran(array))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "EOF"),
        (saved(A)[:40], "EOF"),
        (saved(A)[:-3], "Failed to read all data|cannot reshape"),
        (saved(A.astype(object)), "Object arrays"),
        (b"1,2,3\n4,5,6\n", "magic string"),
        (saved(A.astype(np.int64)), "needs dtype int32, not int64"),
        (saved(np.array(1, np.int32)), "has rank 0"),
    ],
    ids=["empty", "header", "data", "pickled", "text", "dtype", "0-d"],
)
def test_a_file_that_will_not_do_is_refused_with_the_cause(data, cause, capsys):
    Path("à b.npy").write_bytes(data)
    message = refusal([*RUN, "--emulate"], capsys)
    assert "`a`" in message
    assert any(part in message for part in cause.split("|"))


def test_an_archive_is_named_as_such(capsys):
    np.savez("a.npz", a=A)
    assert "an archive of arrays" in refusal([*RUN[:2], "a=a.npz", *RUN[3:]], capsys)


def test_a_file_beyond_the_address_space_is_refused_unread(monkeypatch, capsys):
    npy.open_memmap("à b.npy", "w+", np.int32, (1 << 15, 1 << 15))  # sparse
    monkeypatch.delattr(npy, "read_array")
    assert main(RUN) == 1
    assert "`a` does not fit" in capsys.readouterr().err
    os.remove("à b.npy")


def test_a_full_disk_replaces_none_of_the_arrays(capsys):
    with full_disk(2000):
        message = refusal([*RUN, "--emulate"], capsys)
    assert "b.npy cannot be written: File too large" in message


@pytest.mark.parametrize(
    ("arguments", "name"),
    [(["build", "-o", "."], "shift.v"), (["report", "--html", "page.html"], "page.html")],
)
def test_a_full_disk_keeps_what_an_earlier_command_wrote(arguments, name, capsys):
    assert main([*arguments, "my kérnel.py"]) == 0
    with full_disk(2000):
        assert f"{name} cannot be written" in refusal([*arguments, "my kérnel.py"], capsys)


@pytest.mark.parametrize("name", ["my kérnel.py", "à b.npy", "b.npy"])
def test_a_trace_cannot_replace_a_file_that_the_run_uses(name, capsys):
    assert "--trace would overwrite" in refusal([*RUN, "--trace", name], capsys)


def test_a_bitstream_outlasts_a_cache_that_cannot_be_written(tmp_path, monkeypatch, capsys):
    (spare := tmp_path / "design.bin").write_bytes(b"bits")
    monkeypatch.setattr(synth, "build_bitstream", lambda *_, seed: built_for(None, spare))
    assert main(["synth", "my kérnel.py", "--board", "icebreaker"]) == 0
    assert "the bitstream is build/shift.bin" in capsys.readouterr().out
    assert Path("build/shift.bin").read_bytes() == b"bits"


def test_verilog_is_generated_again_only_after_a_change(tmp_path, monkeypatch):
    monkeypatch.setenv("HLSGEN_CACHE_DIR", str(tmp_path / "my cäche"))
    texts = iter(map(str, range(10)))
    monkeypatch.setattr(top, "generate", lambda plan: next(texts))

    def build(source=KERNEL, *options):
        Path("my kérnel.py").write_text(source, "utf-8")
        assert main(["build", "my kérnel.py", *options]) == 0
        return Path("build/shift.v").read_text()

    assert [build(), build()] == ["0", "0"]
    assert build(KERNEL, "--bus-width", "32") == "1"
    assert build(KERNEL.replace("(1, 2)", "(1, 3)")) == "2"
    assert build(KERNEL.replace("amount", "offset")) == "3"
    assert build() == "0"
    with full_disk(10_000):
        assert build(KERNEL, "--bus-width", "64") == "4"


def test_a_file_named_like_a_standard_module_can_be_built(tmp_path):
    Path("my kérnel.py").rename("struct.py")
    Path("highspy.py").write_text("raise SystemExit('not the solver')")
    command = [sys.executable, "-P", "-m", "hlsgen.cli", "build", "struct.py"]
    env = os.environ | {"HLSGEN_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run(command, env=env, check=True)
    assert "module shift" in Path("build/shift.v").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "kill"])
def test_a_signal_leaves_no_scratch_folder_and_no_change(number, tmp_path):
    (scratch := tmp_path / "scrätch folder").mkdir()
    before = contents_of(Path())
    with subprocess.Popen(
        [sys.executable, "-m", "hlsgen.cli", *RUN, *ICARUS, "--latency", "1000000"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        while process.poll() is None and not any(scratch.glob("*/memory.bin")):
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == ("interrupted\n", 128 + number)
    assert not any(scratch.iterdir())
    assert contents_of(Path()) == before


def test_output_that_cannot_be_written_is_an_error(tmp_path):
    command = [sys.executable, "-m", "hlsgen.cli", "report", "my kérnel.py"]
    with (tmp_path / "log").open("w") as log, full_disk(1):
        done = subprocess.run(command, stdout=log, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr == "error: standard output cannot be written: File too large\n"
