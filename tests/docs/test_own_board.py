from pathlib import Path

from hlsgen.hw.board.platforms import make_platform

from .chips import without_placing

PAGE = "boards/README.md"
prepare = without_placing


def test_the_command_builds_for_the_board_that_the_two_files_describe(page):
    (board,) = page.placed
    assert (type(make_platform(board)).__name__, board.memory_bytes) == ("MyBoard", 65_536)
    assert Path("saxpy.bit").read_text() == "my_board"
