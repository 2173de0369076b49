"""`load_opencl`, and the options that a kernel's attributes stand for."""

from __future__ import annotations

import math
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path

from hlsgen.errors import CompileError, ToolError
from hlsgen.frontend.limits import MAX_PARSE_BYTES, MAX_PARSE_SECONDS, LimitError
from hlsgen.frontend.opencl.builtins.work_items import asks_about_work_items
from hlsgen.frontend.opencl.lower import lower_kernel
from hlsgen.frontend.opencl.tree import Function, Hint
from hlsgen.ir import Program
from hlsgen.lang import Kernel
from hlsgen.options import Options

_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?")
_OPTIONS = {
    "reqd_work_group_size": "local_size",
    "max_work_group_size": "max_local_size",
    "num_simd_work_items": "simd",
    "intel_reqd_sub_group_size": "simd",
    "num_compute_units": "compute_units",
}


def load_opencl(
    path: str | os.PathLike[str],
    defines: Mapping[str, object] = {},
    include_dirs: Iterable[str | os.PathLike[str]] = (),
) -> dict[str, Kernel]:
    """The kernels of an OpenCL C file, by name.

    `defines` and `include_dirs` are a compiler's `-D` and `-I`. An error inside one kernel is
    raised only when that kernel is compiled or emulated.
    """
    file = os.path.abspath(path)
    if not Path(file).is_file() or not os.access(file, os.R_OK):
        raise CompileError(f"there is no readable file {os.fspath(path)}")
    if isinstance(include_dirs, str | os.PathLike):
        include_dirs = [include_dirs]
    if not isinstance(defines, Mapping):
        raise CompileError(f"`defines` must be a dict such as {{'N': 4}}, not {defines!r}")
    flags = [_definition(name, value) for name, value in defines.items()]
    flags += [f"-I{os.path.abspath(folder)}" for folder in include_dirs]
    for text in (file, *flags):
        if re.search(r"[\ud800-\udfff]", text):
            raise CompileError(f"clang takes only names in UTF-8, and {text!r} is not one")
    return {function.name: _CKernel(function) for function in _read(file, flags)}


def _definition(name: object, value: object) -> str:
    if not isinstance(name, str) or not _MACRO.fullmatch(name):
        raise CompileError(f"{name!r} cannot be the name of a macro")
    text = str(1 if value is None else int(value) if isinstance(value, bool) else value)
    if not isinstance(value, str | Real | None) or re.search(r"[\0\r\n]", text):
        raise CompileError(f"`{name}` must be defined as a number or a line of text, not {value!r}")
    return f"-D{name}={text}"


def _read(file: str, flags: list[str]) -> list[Function]:
    reader = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.reader"],
        input=pickle.dumps((file, flags)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
    )
    complaint = reader.stderr.decode(errors="replace")
    if reader.returncode < 0 or "TranslationUnitLoadError" in complaint:
        raise LimitError(
            f"{file} is too large or too deeply nested once its macros are expanded",
            hint=f"clang has {MAX_PARSE_SECONDS} s and {MAX_PARSE_BYTES >> 20} MiB to parse it",
        )
    if reader.returncode:
        raise ToolError(f"libclang, from the package libclang-ng, failed on {file}:\n{complaint}")
    answer: list[Function] | CompileError = pickle.loads(reader.stdout)
    if isinstance(answer, CompileError):
        raise answer
    return answer


class _CKernel(Kernel):
    """Its program depends on the sizes of its `__local` arguments."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._programs: dict[object, Program] = {}
        self._error: CompileError | None = None
        attributes, used = function.attributes, function.reachable()
        self._hints: list[Hint] = [hint for each in used for hint in each.ignored_hints]
        self._is_task = (
            "task" in attributes
            or attributes.get("max_global_work_dim", (None, None))[1] == [0]
            or not any(map(asks_about_work_items, used))
        )
        options = self._options()
        super().__init__(function.name, options, lambda: self.program_for(options))

    def _options(self) -> Options:
        options = Options()
        for name, (span, numbers) in self._function.attributes.items():
            option, product = _OPTIONS.get(name), math.prod(numbers)
            written = f"{name}({', '.join(map(str, numbers))})"
            if option is None or self._is_task:
                if option and product != 1:
                    self._hints.append((span, written))
                continue
            try:
                options = options.override(
                    **{option: numbers if option == "local_size" else product}
                )
            except CompileError as error:
                if name.startswith("num_"):  # it could only have changed the speed
                    self._hints.append((span, written))
                else:
                    self._error = CompileError(f"`{written}`: {error.message}", span)
        return options

    def program_for(self, options: Options) -> Program:
        if self._error:
            raise self._error
        sizes = options.local_bytes
        if sizes not in self._programs:
            lowered = lower_kernel(self._function, self._is_task, dict(sizes), self._hints)
            self._programs[sizes] = lowered
        return self._programs[sizes]
