"""Saving files: all of them or none, whatever goes wrong."""

import errno
import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import hlsgen as hg
from hlsgen import files
from hlsgen.tools import run_tool
from tests.disks import contents_of, full_disk


@pytest.fixture
def paths(tmp_path):
    """The middle one does not exist yet."""
    paths = [tmp_path / name for name in ("first é", "new", "last")]
    for path in paths[::2]:
        path.write_text(f"old {path.name}", "utf-8")
    return paths


def test_a_set_is_replaced_and_nothing_else_is_left(paths, tmp_path):
    files.save({path: path.name.encode() for path in paths})
    assert contents_of(tmp_path) == {path: path.name.encode() for path in paths}


def test_a_full_disk_names_the_file_and_replaces_none(paths, tmp_path):
    before = contents_of(tmp_path)
    with full_disk(100), pytest.raises(hg.Error, match="last cannot be written: File too") as error:
        files.save(dict(zip(paths, (b"a", b"b", bytes(101)), strict=True)))
    assert isinstance(error.value, OSError)
    assert contents_of(tmp_path) == before


@pytest.mark.parametrize("problem", [KeyboardInterrupt(), OSError(errno.EBUSY, "busy")])
@pytest.mark.parametrize("renames_before", range(4))
def test_a_failure_among_the_renames_puts_the_old_files_back(
    problem, renames_before, paths, tmp_path, monkeypatch
):
    before, calls, real = contents_of(tmp_path), iter(range(100)), os.replace

    def rename(source, target):
        if next(calls) == renames_before:
            raise problem
        real(source, target)

    monkeypatch.setattr(os, "rename", rename)
    monkeypatch.setattr(os, "replace", rename)
    with pytest.raises(type(problem)):
        files.save(dict.fromkeys(paths, b"new"))
    assert contents_of(tmp_path) == before


def test_a_link_a_mode_and_the_longest_name_survive(tmp_path):
    target, link = tmp_path / ("x" * 255), tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    files.save({link: b"new", tmp_path / "other": b""})
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o600)


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    files.check_writable(pipe)
    writer = threading.Thread(target=files.save, args=({pipe: b"data"},))
    writer.start()
    assert pipe.read_bytes() == b"data"
    writer.join()
    assert pipe.is_fifo()


def test_standard_output_that_goes_to_a_log_adds_to_it(tmp_path):
    (log := tmp_path / "log").write_text("before ")
    script = "from hlsgen.files import Path, save; save({Path('/dev/stdout'): b'data'}); print('!')"
    with log.open("a") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, check=True)
    assert log.read_text() == "before data!\n"


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "Is a directory"), ("last/below", "Not a directory")]
)
def test_a_path_that_cannot_be_a_file_is_refused_beforehand(name, cause, paths, tmp_path):
    with pytest.raises(hg.Error, match=cause):
        files.check_writable(tmp_path / name)


def test_a_tool_that_says_nothing_of_a_full_disk_is_not_believed():
    with (
        full_disk(1000),
        pytest.raises(hg.ToolError, match="set TMPDIR"),
        files.scratch_folder() as folder,
    ):
        run_tool("sh", ["sh", "-c", "head -c 2000 /dev/zero >out; true"], folder=folder)
    assert not Path(folder).exists()
