from pathlib import Path

from .chips import without_placing

PAGE = "docs/shell.md"
prepare = without_placing


def test_the_commands_save_and_load_their_bitstreams(page):
    assert Path("saxpy.bit").read_text() == "ulx3s-85f"
    assert "into the SRAM of the ulx3s-85f" in page.of("# into SRAM")
    assert "into the flash of the icebreaker" in page.of("--flash")
