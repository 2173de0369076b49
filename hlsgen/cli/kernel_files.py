"""Finds the kernel that `FILE.py[:KERNEL]` or `FILE.cl[:KERNEL]` names."""

from __future__ import annotations

import functools
import sys
import traceback
from argparse import ArgumentParser, Namespace
from importlib import machinery, util
from pathlib import Path
from typing import Any

import hlsgen
from hlsgen.errors import CompileError, Error, Span
from hlsgen.lang import Kernel

_MODULE = "__hlsgen_file__"  # not "__main__": the file's own demonstration must not run


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "kernel",
        metavar="FILE[:KERNEL]",
        help="a .py or .cl file; name the kernel if it has several",
    )
    add = functools.partial(parser.add_argument_group("OpenCL C").add_argument, action="append")
    add("-D", dest="defines", default=[], metavar="NAME[=VALUE]", help="define a macro")
    add("-I", dest="include_dirs", default=[], metavar="DIR", help="look for includes there too")


def _kernels_in(path: Path, arguments: Namespace) -> dict[str, Kernel]:
    suffix = path.suffix.lower()
    if suffix == ".cl":
        pairs = (text.partition("=") for text in arguments.defines)
        defines = {name: value if equals else 1 for name, equals, value in pairs}
        kernels = hlsgen.load_opencl(path, defines, arguments.include_dirs)
        hint = "put `__kernel` before a function, or pass the `-D` that it depends on"
    elif suffix != ".py":
        raise Error(f"{path} is not a Python file, nor OpenCL C: expected FILE.py or FILE.cl")
    elif arguments.defines or arguments.include_dirs:
        raise Error(f"-D and -I are for OpenCL C, and {path} is a Python file")
    else:
        kernels = {key: x for key, x in _execute(path).items() if isinstance(x, Kernel)}
        hint = "put `@hlsgen.kernel` or `@hlsgen.task` on a function"
    if not kernels:
        raise Error(f"{path} has no kernel: {hint}")
    return kernels


def kernel_reference(arguments: Namespace) -> tuple[Path, str]:
    """The file, and the kernel's name if there is one."""
    reference = arguments.kernel
    file, colon, name = reference.rpartition(":")
    if not colon or Path(reference).is_file():
        file, name = reference, ""
    return Path(file).expanduser(), name


def load_kernel(arguments: Namespace) -> Kernel:
    path, name = kernel_reference(arguments)
    kernels = _kernels_in(path, arguments)
    listed = ", ".join(kernels)
    if name and name not in kernels:
        raise Error(f"{path} has no kernel `{name}`; it has {listed}")
    if not name and len(set(kernels.values())) > 1:
        raise Error(f"{path} has several kernels ({listed}): choose one, as in {path}:KERNEL")
    return kernels[name or next(iter(kernels))]


def _execute(path: Path) -> dict[str, Any]:
    """The file's globals. As for a script, the modules beside it can be imported."""
    loader = machinery.SourceFileLoader(_MODULE, str(path))
    module = util.module_from_spec(machinery.ModuleSpec(_MODULE, loader))
    module.__file__ = str(path)
    source = path.read_bytes()
    sys.modules[_MODULE] = module
    search_path = list(sys.path)
    sys.path.insert(0, str(path.resolve().parent))
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        column = max((error.offset or 1) - 1, 0)
        text = (error.text or "").rstrip("\r\n")
        span = Span(error.filename or str(path), error.lineno or 1, column, column + 1, text)
        raise CompileError(error.msg, span) from None
    except (Exception, SystemExit) as error:
        if isinstance(error, CompileError) and error.span:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        place = next((f":{f.lineno}" for f in reversed(frames) if f.filename == str(path)), "")
        raise Error(f"{path}{place}: {type(error).__name__}: {error}") from None
    finally:
        sys.path[:] = search_path  # a `queue.py` there must not stand in for Python's own
    return vars(module)
