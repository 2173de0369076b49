import itertools
import runpy
import textwrap

import pytest

_PRELUDE = (
    "import math; import numpy as np; import hlsgen as hg; "
    "from hlsgen import Global, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64\n"
)


@pytest.fixture
def module(tmp_path):
    """Runs source text as a file, below one line of imports, and gives its globals."""
    numbers = itertools.count()

    def load(source, first_line="", encoding="utf-8", newline="\n"):
        path = tmp_path / f"my kernels {next(numbers)}.py"
        text = first_line + _PRELUDE + textwrap.dedent(source).lstrip("\n")
        path.write_text(text, encoding=encoding, newline=newline)
        return runpy.run_path(str(path))

    return load


@pytest.fixture
def task(module):
    """Makes a task whose body starts on line 4."""

    def define(parameters, body, below=""):
        body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        return module(f"@hg.task\ndef k({parameters}):\n{body}\n{below}")["k"]

    return define
