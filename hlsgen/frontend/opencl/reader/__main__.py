"""Reads a pickled path and clang's flags; writes the file's kernels, or a `CompileError`."""

from __future__ import annotations

import contextlib
import gc
import math
import pickle
import resource
import sys
import time
from collections.abc import Iterator

from hlsgen.errors import CompileError
from hlsgen.frontend.limits import MAX_PARSE_BYTES, MAX_PARSE_SECONDS, MAX_SYNTAX_DEPTH
from hlsgen.frontend.opencl.reader.declarations import Declarations, Site
from hlsgen.frontend.opencl.reader.libclang import parse
from hlsgen.frontend.opencl.tree import Function

_FRAMES_PER_LEVEL = 12


@contextlib.contextmanager
def _limited(kind: int, amount: int) -> Iterator[None]:
    soft, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (amount if soft < 0 else min(soft, amount), hard))
    yield
    resource.setrlimit(kind, (soft, hard))


def _declarations(path: str, flags: list[str], local_sites: set[Site]) -> Declarations:
    seconds = math.ceil(time.process_time()) + MAX_PARSE_SECONDS
    with _limited(resource.RLIMIT_CPU, seconds), _limited(resource.RLIMIT_DATA, MAX_PARSE_BYTES):
        unit = parse(path, flags)
    return Declarations(unit, local_sites)


def _is_whole(kernel: Function) -> bool:
    return not any(function.error for function in kernel.reachable())


def _kernels(path: str, flags: list[str]) -> list[Function]:
    file = _declarations(path, flags, set())
    kernels = {kernel.name: kernel for kernel in file.kernels()}
    if file.misplaced_locals:
        # Intel allows a `__local` variable in any function and block. clang does only without the
        # qualifier, and we know which declarations had it.
        sites = file.misplaced_locals | file.local_variables()
        with contextlib.suppress(CompileError):
            for kernel in _declarations(path, [*flags, "-Dlocal=", "-D__local="], sites).kernels():
                if _is_whole(kernel) and not _is_whole(kernels.get(kernel.name, kernel)):
                    kernels[kernel.name] = kernel
    return list(kernels.values())


def main() -> None:
    gc.disable()  # all that is built stays, so a collection would only walk it again
    sys.setrecursionlimit(_FRAMES_PER_LEVEL * MAX_SYNTAX_DEPTH)
    answer: list[Function] | CompileError
    try:
        with _limited(resource.RLIMIT_CORE, 0):
            answer = _kernels(*pickle.load(sys.stdin.buffer))
    except CompileError as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)


main()
