import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hlsgen.cache import cached, tool_cache
from hlsgen.errors import ToolError
from tests.disks import full_disk


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("YOWASP_CACHE_DIR", raising=False)
    monkeypatch.setenv("HLSGEN_CACHE_DIR", str(tmp_path / "my cache"))
    return tmp_path / "my cache"


class Builder:
    builds = 0

    def __call__(self, entry):
        self.builds += 1
        (entry / "product").write_text("be")
        time.sleep(0.02)
        (entry / "product").write_text("begun and done")


def test_equal_inputs_share_one_build_even_in_parallel():
    build = Builder()

    def fetch(_):
        return (cached("kind", ["a", "b"], build) / "product").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fetch, range(8))) == ["begun and done"] * 8
    assert build.builds == 1
    cached("kind", ["ab"], build)
    assert build.builds == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: (entry / "product").write_text("begun and d0ne"),
        lambda entry: (entry / "product").write_text(""),
        lambda entry: (entry / "product").unlink(),
        lambda entry: (shutil.rmtree(entry.parent), entry.parent.write_text("not a folder")),
        lambda entry: (entry / "checksum").write_bytes(b"\xff"),
        lambda entry: (shutil.rmtree(entry), entry.write_text("not a folder")),
    ],
)
def test_a_damaged_entry_is_built_again(damage):
    damage(cached("kind", ["a"], Builder()))
    assert (cached("kind", ["a"], Builder()) / "product").read_text() == "begun and done"


def test_an_interrupted_build_leaves_no_entry(folder):
    def interrupted(entry):
        (entry / "product").write_text("be")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", ["a"], interrupted)
    assert not list(folder.rglob("product"))


def test_a_cache_that_cannot_be_written_still_builds_once_a_process(folder):
    folder.write_text("a file is in the way")
    build = Builder()
    for _ in range(2):
        assert (cached("kind", [str(folder)], build) / "product").read_text() == "begun and done"
    assert build.builds == 1


def test_no_room_anywhere_is_named_before_the_build():
    build = Builder()
    with full_disk(100), pytest.raises(ToolError, match=r"my cache nor the temporary .* too large"):
        cached("kind", ["no room"], build)
    assert build.builds == 0


def test_tools_get_a_cache_where_the_users_cannot_be_written(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "usable"))
    assert tool_cache() == {}
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file" / "below"))
    assert [Path(path).is_relative_to(folder) for path in tool_cache().values()] == [True, True]


def test_tools_keep_a_cache_that_they_filled_before_it_ran_out_of_room(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "wasmtime").mkdir()
    with full_disk(100):
        assert tool_cache()["XDG_CACHE_HOME"] == str(tmp_path)


def test_entries_that_are_long_unused_are_removed():
    old, used = (cached("kind", [name], Builder()) for name in "ab")
    for entry in old, used, old.with_name("swept"):
        os.utime(entry, (0, 0))
    cached("kind", ["b"], Builder())
    cached("kind", ["c"], Builder())
    assert (old.exists(), used.exists()) == (False, True)
