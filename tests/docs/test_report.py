import json
from pathlib import Path

import pytest

from .inputs import give_vector_add

PAGE = "docs/report.md"


def prepare(page):
    give_vector_add(page, 4096)


def test_the_report_comes_as_data_as_a_page_and_with_a_prediction(page):
    assert json.loads(page.of("65536 --json"))["bound"]["by"] == "memory"
    assert "spmv" in Path("spmv.html").read_text("utf-8")
    beats = 2 * 4096 / 4
    assert int(page.of("design.predict").split()[-1]) == pytest.approx(beats, rel=0.1)
