import pytest

import hlsgen as hg

PARAMETERS = "a: Global[i32], b: Global[i32], n: i32, big: u64, x: f32"
HELPERS = """
def down(n):
    return down(n - 1)
def partly(n):
    if n:
        return 1
LATE = 3
"""


@pytest.mark.parametrize(
    ("body", "message", "line", "marked"),
    [
        ("a[0] = n / 9", "`/` on two integers", 4, "n / 9"),
        ("a[0] = x", "does not convert to i32", 4, "a[0]"),
        ("a[x] = 1", "must be an integer", 4, "a[x]"),
        ("a[0] = big + n", "holds both u64 and i32", 4, "big + n"),
        ("a[0] = ~(n > 0)", "`~` on a bool", 4, "~(n > 0)"),
        ("a[0] = x << 1", "does not work on floats", 4, "x << 1"),
        ("a[0] = n + 2**64", "does not fit in 64 bits", 4, "n + 2**64"),
        ("if n:\n  y = 1\na[0] = y", "`y` may be unassigned", 6, "y"),
        ("for i in range(n):\n  pass\na[0] = i", "`i` may be unassigned", 6, "i"),
        ("y = n\nif n:\n  y = big\na[0] = y", "on one path", 7, "y"),
        ("while n:\n  a[0] = 1\n  a, b = b, a", "on one path", 5, "a"),
        ("for i in range(n):\n  n = n / 2", "`/` on two integers", 5, "n / 2"),
        ("a[0] = a[0, 1]", "has 2 dimensions", 4, "a[0]"),
        ("a[0] = a.shape[1]", "has 1 dimension", 4, "a.shape[1]"),
        ("a[1:] = 0", "cannot be sliced", 4, "a[1:]"),
        ("a[0] = np.typecodes[::0]", "must not be 0", 4, "::0"),
        ("a[0] = a + 1", "not the array `a`", 4, "a + 1"),
        ("a[0] = down(n)", "calls itself", 7, "down(n - 1)"),
        ("a[0] = partly(n)", "None on another", 4, "partly(n)"),
        ("a[0] = partly(n, 2)", "wrong arguments", 4, "partly(n, 2)"),
        ("a[0] = LATE", "not defined yet", 4, "LATE"),
        ("größe = 1; a[größe] = grösse", "`grösse` is not defined", 4, "grösse"),
        ("a[0] = hg.get_global_id(0)", "a task is one work-item", 4, "hg.get_global_id(0)"),
        ("a[0] = np.mean(a)", "cannot be called in a kernel", 4, "np.mean(a)"),
        ("y = [1, 2]", "a list is not", 4, "[1, 2]"),
        ("raise ValueError", "`raise` is not", 4, "raise ValueError"),
        ("for y in a:\n  pass", "runs over a `range`", 4, "a"),
        ("for i in range(0, n, 0):\n  pass", "must not be 0", 4, "range(0, n, 0)"),
        ("for i in hg.unroll(range(n)):\n  pass", "constant bounds", 4, "hg.unroll(range(n))"),
        ("for i in hg.unroll(range(10**9)): pass", "100,000 operations", 4, "for i in hg"),
        ("t = hg.private_array(i32, n)", "must be a constant", 4, "hg.private_array(i32, n)"),
        ("t = hg.local_array(i32, 2**21)", "at most 1,048,576", 4, "hg.local_array(i32, 2**21)"),
        ("a[0] = hg.bitcast(x, u8)", "cannot read the bits", 4, "hg.bitcast(x, u8)"),
        ("a[0] = 2**10**9", "more than 65,536 bits", 4, "2**10**9"),
        ("print(f'{x:d}')", "not a format", 4, "f'{x:d}'"),
        ("return n", "returns no value", 4, "return n"),
    ],
)
def test_error_gives_cause_place_and_way_out(task, body, message, line, marked):
    kernel = task(PARAMETERS, body, HELPERS)
    with pytest.raises(hg.CompileError) as caught:
        _ = kernel.program
    error, span = caught.value, caught.value.span
    assert message in error.message
    assert error.hint
    assert span.line == line
    assert span.text[span.column : span.end_column].startswith(marked)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [("a", "has no type"), ("a: int", "no type for"), ("a: i32 = 1", "no default")],
)
def test_parameter_needs_a_type_of_the_language(task, parameters, message):
    with pytest.raises(hg.CompileError, match=message):
        _ = task(parameters, "pass").program


def test_caret_is_right_in_a_file_with_bom_crlf_and_tabs(module):
    source = "@hg.task\ndef k(ä: Global[i32]):\n\tä[0] = ä[1] / 2\n"
    with pytest.raises(hg.CompileError) as caught:
        _ = module(source, encoding="utf-8-sig", newline="\r\n")["k"].program
    assert "    ä[0] = ä[1] / 2\n           ^^^^^^^^\n" in str(caught.value)


def test_column_of_a_numpy_array_is_not_taken_for_a_row(module):
    source = "W = np.eye(2)\n@hg.task\ndef k(a: Global[f64]):\n    a[0], a[1] = W[:, 1]\n"
    with pytest.raises(hg.CompileError, match="cannot be sliced"):
        _ = module(source)["k"].program


def test_options_are_checked_at_the_decorator():
    with pytest.raises(hg.CompileError, match="power of two"):
        hg.kernel(simd=3)(lambda: None)


def test_launch_in_brackets_is_told_the_way(task):
    with pytest.raises(hg.LaunchError, match=r"hlsgen.emulate\(k, \.\.\., global_size="):
        task("n: i32", "pass")[8, 32](1)
