"""What a decorated function becomes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NoReturn

from hlsgen.errors import CompileError, LaunchError
from hlsgen.ir import Program
from hlsgen.options import Options


class Kernel:
    """A kernel or a task, from any front end."""

    def __init__(self, name: str, options: Options, build: Callable[[], Program]) -> None:
        self.name = name  # the function's; `options.name` may give the module another
        self.options = options
        self._build = build

    @cached_property
    def program(self) -> Program:
        """The IR, built on first use. Raises `CompileError` for a body outside the language."""
        try:
            return self._build()
        except CompileError as error:  # it quotes the kernel; the compiler's frames would bury that
            raise error.with_traceback(None) from error.__cause__

    def program_for(self, options: Options) -> Program:
        """The IR under these options, for a front end whose programs depend on them."""
        return self.program

    def __repr__(self) -> str:
        return f"<hlsgen kernel {self.name}>"

    def __call__(self, *args: object, **keywords: object) -> NoReturn:
        raise LaunchError(
            f"the kernel `{self.name}` cannot be called like a function: "
            f"use `hlsgen.emulate({self.name}, ...)` or `hlsgen.compile({self.name}).run(...)`"
        )

    def __getitem__(self, sizes: object) -> NoReturn:
        raise LaunchError(
            f"the kernel `{self.name}` takes no sizes in brackets: "
            f"use `hlsgen.emulate({self.name}, ..., global_size=blocks * threads, "
            f"local_size=threads)`, or give the same to `hlsgen.compile({self.name}).run`"
        )
