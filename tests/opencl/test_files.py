"""Files as users save them, and files that are past a limit."""

import numpy as np
import pytest

import hlsgen as hg
from hlsgen.frontend.opencl import lower


def result_of(kernel, dtype=np.int32):
    out = np.zeros(1, dtype)
    hg.emulate(kernel, out)
    return out[0]


def test_a_file_from_windows_works_and_its_errors_are_marked(tmp_path):
    folder = tmp_path / "mes noyaux é"
    folder.mkdir()
    (folder / "en tête").mkdir()
    (folder / "en tête" / "a b.h").write_bytes(
        b"// caf\xe9\r\nint bad(void) {\r\n\treturn /* \xe9 */ oops;\r\n}\r\n"
    )
    source = (
        '\ufeffkernel void first(global int *o) { /* é */ *o = nope; }\n#include "a b.h"\n'
        "#define SUM(a, b) \\\n\t((a) + (b))\n"
        "kernel void good(global int *o) {\n\t#pragma unroll\n"
        "\tfor (int größe = 0; größe < 3; größe++) *o += SUM(größe, N);\n}\n"
        "kernel void broken(global int *o) { *o = bad(); }\n"
    )
    (folder / "k 1.cl").write_bytes(source.replace("\n", "\r\n").encode())
    kernels = hg.load_opencl(
        folder / "k 1.cl", defines={"N": 10}, include_dirs=[folder / "en tête"]
    )
    assert result_of(kernels["good"]) == 33
    for name, place, word in (
        ("first", "k 1.cl:1:49", "nope"),
        ("broken", "en tête/a b.h:3:17", "oops"),
    ):
        with pytest.raises(hg.CompileError) as error:
            hg.compile(kernels[name])
        heading, line, carets, _ = str(error.value).splitlines()
        assert heading.startswith(f"{folder / place}: error")
        assert line[carets.index("^") : len(carets)] == word


@pytest.mark.parametrize(("enabled", "expected"), [(0, float(np.float32(1 / 3))), (1, 1 / 3)])
def test_a_literal_is_a_double_only_where_the_file_enables_doubles(load, enabled, expected):
    source = """
        #if ENABLED
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable // disable it for small chips
        #else
        #pragma OPENCL EXTENSION cl_khr_fp64 : disable
        #endif
        kernel void k(global double *o) { *o = 1 / 3.0; }"""
    assert result_of(load(source, defines={"ENABLED": enabled})["k"], np.float64) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('#include "absent.h"\n', r"(?s)kernel.cl:1:10: error: 'absent.h' file not found.*-I DIR"),
        ("typedef reel number;\nkernel void k() {}", "kernel.cl:1:9: error: unknown type name"),
        (
            "kernel void a() { {\n}\nkernel void b() {}",
            "kernel.cl:3:19: error: expected '}'",
        ),
        (f"kernel void k(int n) {{ n = {'(' * 9999}1{')' * 9999}; }}", "nesting level|too deeply"),
        (f"kernel void k(int n) {{ n = {'!' * 300_000}n; }}", "too deeply nested"),
    ],
    ids=["include", "typedef", "braces", "brackets", "operators"],
)
def test_an_error_outside_any_one_kernel_stops_the_file(load, source, message):
    with pytest.raises(hg.CompileError, match=message):
        load(source)


@pytest.mark.parametrize(
    ("pragma", "literal_bytes"), [("", 4), ("#pragma OPENCL EXTENSION cl_khr_fp64 : enable", 8)]
)
def test_const_tables_need_no_address_space(load, pragma, literal_bytes):
    kernels = load(f"""
        {pragma}
        static const int N = 2;
        const short TENS[N] = {{10, 20}};
        int calls;
        int hundreds(int k) {{ static const int table[] = {{100, 200}}; return table[k]; }}
        kernel void k(global int *o) {{ *o = TENS[*o + 1] + hundreds(*o) + sizeof(0.5); }}
        kernel void counts(global int *o) {{ *o = ++calls; }}""")
    assert result_of(kernels["k"]) == 120 + literal_bytes
    with pytest.raises(hg.CompileError, match="`calls` would outlive the kernel"):
        hg.compile(kernels["counts"])


def test_a_wide_string_stops_only_its_own_kernel(load):
    kernels = load("""
        kernel void wide(global int *o) { *o = L"a"[0]; }
        kernel void plain(global int *o) { *o = "a"[0]; }""")
    assert result_of(kernels["plain"]) == ord("a")
    with pytest.raises(hg.CompileError, match="not supported"):
        hg.compile(kernels["wide"])


def test_a_macro_that_doubles_without_end_is_refused(load):
    doublings = "".join(f"#define M{k + 1} M{k} M{k}\n" for k in range(60))
    with pytest.raises(hg.CompileError, match="once its macros are expanded"):
        load(f"#define M0 n++;\n{doublings}kernel void k(int n) {{ M60 }}")


def test_a_kernel_of_too_many_tokens_does_not_stop_the_others(load):
    doublings = "".join(f"#define M{k + 1} M{k} M{k}\n" for k in range(17))
    source = "kernel void big(int n) { M17 }\nkernel void small(global int *o) { *o = 1; }"
    kernels = load(f"#define M0 n = n;\n{doublings}{source}")
    assert result_of(kernels["small"]) == 1
    with pytest.raises(hg.CompileError, match="400,000 tokens"):
        hg.compile(kernels["big"])


def test_what_is_too_large_to_build_is_refused(load):
    unrolled = "\n#pragma unroll {}\nfor (int i = 0; i < {}; i++)".format
    doublings = "".join(f"typedef struct {{ S{k} a, b; }} S{k + 1};" for k in range(13))
    helpers = "".join(f"int f{k + 1}(int x) {{ return f{k}(f{k}(x)); }}" for k in range(30))
    kernels = load(f"""
        typedef struct {{ int a[1000000000]; }} Huge;
        typedef char S0;
        {doublings}
        int f0(int x) {{ return x * x; }}
        {helpers}
        kernel void in_full(global int *o) {{ {unrolled("", 10**9)} o[i] = i; }}
        kernel void nest(global int *o) {{ {unrolled("", 100) * 4} *o += i; }}
        kernel void factors(global int *o, int n) {{ {unrolled(1000, "n") * 3} o[i] = i; }}
        kernel void calls(global int *o) {{ *o = f30(*o); }}
        kernel void shared(global int *o) {{ local int t[1 << 30]; *o = t[*o]; }}
        kernel void own(global int *o) {{ int t[100000][10000] = {{0}}; *o = t[*o][0]++; }}
        kernel void element(global Huge *o) {{ o->a[1] = 1; }}
        kernel void members(global S13 *o) {{}}""")
    causes = ["100,000 operations"] * 4 + ["1,048,576 elements"] * 2 + ["2 GiB", "4,096 members"]
    for kernel, cause in zip(kernels.values(), causes, strict=True):
        with pytest.raises(hg.CompileError, match=cause):
            hg.compile(kernel)


def test_many_surprises_share_their_restarts_of_the_lowering(load, monkeypatch):
    part = """
        local int {t}[2][2];
        #pragma unroll
        for (int i = 0; i < *o % 2 + 3; i++) ((local int *){t})[i] = 1;
        atomic_add(&{t}[1][0], 1);
        *o += {t}[1][0];"""
    body = "".join(part.format(t=f"t{k}") for k in range(20))
    attempts, attempt = [], lower._attempt
    monkeypatch.setattr(lower, "_attempt", lambda *args: attempts.append(1) or attempt(*args))
    assert result_of(load(f"kernel void k(global int *o) {{ {body} }}")["k"]) == 40
    assert len(attempts) <= 3


def test_long_code_works_and_deep_code_is_refused(load):
    kernels = load(f"""
        kernel void sum(global int *o) {{ *o = {" + ".join(["(*o + 1)"] * 1500)}; }}
        kernel void arms(global int *o) {{
            {" ".join(f"if (*o == {300 - k}) *o = {k}; else" for k in range(301))};
        }}
        kernel void deep(global int *o) {{ {"if (*o) " * 100} *o = 1; }}
        kernel void deeper(global int *o) {{ *o = {" + ".join(["*o"] * 5000)}; }}
        kernel void casts(global int *o) {{ *o = {"-(char)" * 500} (*o + 7); }}""")
    assert [result_of(kernels[name]) for name in ("sum", "arms", "casts")] == [1500, 300, 7]
    for name in ("deep", "deeper"):
        with pytest.raises(hg.CompileError, match="nested"):
            hg.compile(kernels[name])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"defines": {"A B": 1}}, "cannot be the name of a macro"),
        ({"defines": {"A": "1\n#include <x>"}}, "a number or a line of text"),
        ({"defines": ["A"]}, "must be a dict"),
        ({"include_dirs": ["caf\udce9"]}, "only names in UTF-8"),
    ],
)
def test_a_wrong_define_or_folder_is_refused(load, keywords, message):
    with pytest.raises(hg.CompileError, match=message):
        load("", **keywords)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(hg.CompileError, match=r"no readable file .*absent.cl"):
        hg.load_opencl(tmp_path / "absent.cl")
