"""How clang is asked to parse, and the parts of libclang that its Python bindings leave out."""

from __future__ import annotations

import ctypes
import functools
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clang import cindex
from clang.cindex import Cursor, CursorKind, Index, SourceLocation, TranslationUnit

from hlsgen.errors import Span

_PRELUDE = "/hlsgen-prelude.h"  # it exists only in memory
# clang drops Intel's attributes, but keeps an annotation and its arguments.
_ATTRIBUTES = (
    "reqd_work_group_size", "max_work_group_size", "num_simd_work_items", "num_compute_units",
    "max_global_work_dim", "local_mem_size", "intel_reqd_sub_group_size",
)  # fmt: skip
_PRELUDE_TEXT = "".join(f'#define {a}(...) annotate("{a}", __VA_ARGS__)\n' for a in _ATTRIBUTES)
_PRELUDE_TEXT += """
#define INTELFPGA_CL 1
#define ALTERA_CL 1
#define __HLSGEN__ 1
"""
# One of each class of expression that libclang only calls "unexposed", in the order of `_CLASSES`.
_SAMPLES = """
struct S { int x; } g(void);
void casts(bool b) { (int2)b; (int2)(b); }
void classes(int2 v) {
    (float)v.x; __builtin_astype(1, int); 1 ?: 1; __builtin_offsetof(struct S, x);
    (struct S){.x = 1}; g().x;
}
"""
_CLASSES = (
    "conversion",
    "swizzle",
    "bits",
    "elvis",
    "offsetof",
    "designator",
    "cleanup",
    "temporary",
)
_EXTENSIONS = (
    "cl_khr_fp16", "cl_khr_fp64", "cl_khr_byte_addressable_store", "cl_khr_subgroups",
    "cl_intel_subgroups", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics",
    *(f"cl_khr_{space}_int32_{level}_atomics"
      for space in ("global", "local") for level in ("base", "extended")),
)  # fmt: skip
_FLAGS = (
    "-xcl", "-cl-std=CL1.2", "--target=spir64",
    "-nostdinc", "-isystem", os.path.join(cindex.Config.resource_dir, "include"),
    "-Xclang", "-cl-ext=-all," + ",".join(f"+{name}" for name in _EXTENSIONS),
    "-ferror-limit=0", "-fno-spell-checking",
    "-Wno-everything", "-Wunknown-pragmas", "-Wunknown-attributes", "-Wignored-pragmas",
    "-Wpedantic-core-features",
    # `-Wno-everything` leaves these as errors, which older compilers only warned of.
    "-Wno-incompatible-pointer-types", "-Wno-int-conversion",
)  # fmt: skip
_SINGLE = "-cl-single-precision-constant"
# Most compilers take `const` or `static const` where OpenCL C 1.2 wants `__constant`. clang does
# only as 3.0, which is 1.2 but for the features that are asked for.
_LASTING_VARIABLES = ("must reside in constant address space", "cannot be declared static")
_LASTING_FLAGS = (
    "-cl-std=CL3.0",
    "-Xclang", "-cl-ext=+__opencl_c_program_scope_global_variables,+__opencl_c_fp64",
)  # fmt: skip
_UNARY_OPERATORS = (
    None, "x++", "x--", "++x", "--x", "&", "*", "+", "-", "~", "!", None, None, "extension", None,
)  # fmt: skip
_INTEGER, _FLOAT = 1, 2  # of `CXEvalResultKind`


def parse(path: str, flags: Sequence[str]) -> TranslationUnit:
    """A literal such as `0.5` is a double only in a file that enables doubles."""

    def attempt(*extra: str) -> TranslationUnit:
        _file.cache_clear()  # handles belong to one parse
        _line.cache_clear()
        args = [*_FLAGS, "-include", _PRELUDE, *flags, *extra]
        return Index.create().parse(path, args, [(_PRELUDE, _PRELUDE_TEXT)])

    unit = attempt(_SINGLE)
    if any(d.spelling.endswith(_LASTING_VARIABLES) for d in unit.diagnostics):
        flags = [*flags, *_LASTING_FLAGS]
        unit = attempt(_SINGLE)
    # clang warns of each such pragma that the preprocessor reaches, since it needs none.
    pragmas = (d for d in unit.diagnostics if "_fp64'" in d.spelling)
    lines = (span_at(d.location).text for d in pragmas)
    return unit if all(re.search(r"_fp64\s*:\s*disable", line) for line in lines) else attempt()


@functools.cache
def _function(name: str, result: Any, *params: Any) -> Any:
    function = getattr(cindex.conf.lib, f"clang_{name}")
    function.restype, function.argtypes = result, params
    return function


def unary_operator(cursor: Cursor) -> str | None:
    return _UNARY_OPERATORS[_function("getCursorUnaryOperatorKind", ctypes.c_int, Cursor)(cursor)]


def initializer(variable: Cursor) -> Cursor | None:
    found = _function("Cursor_getVarDeclInitializer", Cursor, Cursor)(variable)
    return Cursor.from_result(found, variable)


def constant(cursor: Cursor) -> int | float | None:
    """An integer comes as its low 64 bits, signed."""
    result = _function("Cursor_Evaluate", ctypes.c_void_p, Cursor)(cursor)
    if not result:
        return None

    def ask(name: str, type: Any) -> Any:
        return _function(f"EvalResult_{name}", type, ctypes.c_void_p)(result)

    kind, number = ask("getKind", ctypes.c_int), None
    if kind == _INTEGER:
        number = ask("getAsLongLong", ctypes.c_longlong)
    elif kind == _FLOAT:
        number = ask("getAsDouble", ctypes.c_double)
    ask("dispose", None)
    return number


def expression_class(cursor: Cursor) -> str | None:
    """Which of `_CLASSES` an unexposed expression belongs to.

    Inside a macro, nothing in libclang's interface tells `v.wzyx` from reading `v`. But a cursor
    points at clang's node, whose first byte is its class, and the samples give each class's byte.
    """
    return _sampled_classes().get(_header(cursor) & 0xFF)


def makes_all_ones(conversion: Cursor) -> bool:
    """Whether a conversion from `bool` makes -1 of true, as on the way to `(int4)true`."""
    all_ones, one = (_header(list(cast.get_children())[-1]) for cast in _sample_statements("casts"))
    different = all_ones ^ one  # its lowest bit is in the kind of the conversion
    return not (_header(conversion) ^ all_ones) & different & -different


def _header(cursor: Cursor) -> int:
    return ctypes.c_uint32.from_address(cursor.data[1]).value


@functools.cache
def _samples() -> TranslationUnit:
    return Index.create().parse("samples.cl", _FLAGS, [("samples.cl", _SAMPLES)])


@functools.cache
def _sample_statements(name: str) -> list[Cursor]:
    (function,) = (c for c in _samples().cursor.get_children() if c.spelling == name)
    *_, body = function.get_children()
    return list(body.get_children())


@functools.cache
def _sampled_classes() -> dict[int, str]:
    cursors = (c for statement in _sample_statements("classes") for c in statement.walk_preorder())
    found = (_header(c) & 0xFF for c in cursors if c.kind == CursorKind.UNEXPOSED_EXPR)
    return dict(zip(dict.fromkeys(found), _CLASSES, strict=True))


def _position(location: SourceLocation, kind: str) -> tuple[int | None, int, int]:
    """A handle of the file, the line, and the byte within it, from 0."""
    file, line, offset = ctypes.c_void_p(), ctypes.c_uint(), ctypes.c_uint()
    decode = _function(f"get{kind}Location", None, SourceLocation, *[ctypes.c_void_p] * 4)
    # For a column clang would scan the line, and a table may be all on one.
    decode(location, ctypes.byref(file), ctypes.byref(line), None, ctypes.byref(offset))
    starts = _file(file.value).starts
    column = offset.value - starts[line.value - 1] if 0 < line.value <= len(starts) else 0
    return file.value, line.value, column


class _File(NamedTuple):
    name: str
    lines: list[bytes]
    starts: list[int]  # of each line, in bytes


@functools.cache
def _file(handle: int | None) -> _File:
    if handle is None:
        return _File("<command line>", [], [])
    source = Path(cindex.File(ctypes.cast(handle, cindex.c_object_p)).name)
    lines = source.read_bytes().splitlines(keepends=True) if source.is_file() else []
    return _File(os.path.normpath(source), lines, [0, *itertools.accumulate(map(len, lines))])


def _decoded(text: bytes) -> str:
    return text.decode("utf-8-sig", "replace")


@functools.lru_cache(maxsize=64)
def _line(handle: int | None, number: int) -> tuple[bytes, str, bool]:
    lines = _file(handle).lines
    raw = lines[number - 1] if 0 < number <= len(lines) else b""
    return raw, _decoded(raw).rstrip(), raw.isascii()


def span_at(start: SourceLocation, end: SourceLocation | None = None, kind: str = "File") -> Span:
    """Code from a macro's body is placed where the macro is used, unless `kind` is "Spelling"."""
    handle, line, first = _position(start, kind)
    raw, text, is_ascii = _line(handle, line)
    last = first + 1
    if end is not None:
        *place, column = _position(end, kind)
        last = column if place == [handle, line] else len(raw.rstrip())
    if not is_ascii:
        first, last = len(_decoded(raw[:first])), len(_decoded(raw[:last]))
    return Span(_file(handle).name, line, max(first, 0), last, text)


def span_of(cursor: Cursor) -> Span:
    extent = cursor.extent
    return span_at(extent.start, extent.end)
