"""What a release holds. `python -m tests.release` installs it and tries it."""

import os
import tarfile
import zipfile
from pathlib import Path

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def wheel_of(source, folder):
    (wheel,) = WheelBuilder(str(source)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if name.startswith("hlsgen/")}


def test_a_wheel_holds_every_file_whether_or_not_it_comes_from_an_sdist(tmp_path):
    expected = {
        Path(folder, name).relative_to(ROOT).as_posix()
        for folder, _, names in os.walk(ROOT / "hlsgen", followlinks=True)
        if "__pycache__" not in folder
        for name in names
        if not name.startswith(".")
    }
    assert "hlsgen/boards/descriptions/icebreaker.toml" in expected
    assert wheel_of(ROOT, tmp_path / "direct") == expected

    (sdist,) = SdistBuilder(str(ROOT)).build(directory=str(tmp_path))
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    assert wheel_of(source, tmp_path / "indirect") == expected
