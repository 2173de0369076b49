"""`@kernel` and `@task`."""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias, overload

from hlsgen.errors import CompileError
from hlsgen.frontend.capture import Snapshot
from hlsgen.frontend.lower import lower_kernel
from hlsgen.frontend.source import span_of_definition
from hlsgen.lang import Kernel
from hlsgen.options import Options

Body: TypeAlias = Callable[..., None]


@overload
def kernel(function: Body, /, **options: Any) -> Kernel: ...
@overload
def kernel(**options: Any) -> Callable[[Body], Kernel]: ...
def kernel(function: Body | None = None, /, **options: Any) -> Kernel | Callable[[Body], Kernel]:
    """Makes an NDRange kernel: one body, run by every work-item."""
    return _decorate(function, options, is_task=False)


@overload
def task(function: Body, /, **options: Any) -> Kernel: ...
@overload
def task(**options: Any) -> Callable[[Body], Kernel]: ...
def task(function: Body | None = None, /, **options: Any) -> Kernel | Callable[[Body], Kernel]:
    """Makes a kernel of one work-item, whose loops are pipelined."""
    return _decorate(function, options, is_task=True)


def _decorate(
    function: Body | None, options: dict[str, Any], is_task: bool
) -> Kernel | Callable[[Body], Kernel]:
    def define(function: Body) -> Kernel:
        if not isinstance(function, FunctionType):
            raise CompileError(
                f"a kernel is made from a plain function, not from {function!r}",
                hint="decorate a `def` once, and give options by name: `@hlsgen.kernel(simd=4)`",
            )
        try:
            checked = Options().override(**options)
        except CompileError as error:
            raise CompileError(error.message, span_of_definition(function), error.hint) from None
        snapshot = Snapshot(function)
        made = Kernel(function.__name__, checked, lambda: lower_kernel(function, snapshot, is_task))
        made.__doc__ = function.__doc__
        return made

    return define if function is None else define(function)
