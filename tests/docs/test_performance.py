PAGE = "docs/performance.md"


def test_the_benchmarks_take_the_arguments_that_are_shown(page):
    assert any("ARGS" in command for command in page.printed)
