"""A compiled kernel, and all that can be done with it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hlsgen import files, runtime, synth
from hlsgen.boards import BoardDescription
from hlsgen.errors import CompileError, LaunchError
from hlsgen.ir import queries
from hlsgen.lang import Kernel
from hlsgen.launch import check_launch
from hlsgen.options import Options
from hlsgen.progress import progress
from hlsgen.runtime import register_map
from hlsgen.runtime.board import Board

# The scheduler's solver and Amaranth are imported on first use: emulating needs neither.
if TYPE_CHECKING:
    from hlsgen.hw.top import Top
    from hlsgen.report import Prediction, Report
    from hlsgen.report.profile import Profile
    from hlsgen.schedule.plan import Plan


def compile(kernel: Kernel, **options: Any) -> Design:
    """Schedules `kernel` as a pipeline. `options` override those of its decorator."""
    if not isinstance(kernel, Kernel):
        raise CompileError(
            f"{getattr(kernel, '__name__', type(kernel).__name__)} is not a kernel",
            hint="put `@hlsgen.kernel` or `@hlsgen.task` above the function",
        )
    return _compile(kernel, kernel.options.override(**options))


def _compile(kernel: Kernel, options: Options) -> Design:
    from hlsgen.schedule.planner import make_plan

    return Design(kernel, options, make_plan(kernel.program_for(options), options))


@dataclass(frozen=True)
class Run:
    """A finished run."""

    cycles: int  # from start to done, counted by the hardware
    profile: Profile | None = None  # with `profile=True`


class Design:
    """What `compile` returns. The hardware is generated when it is first needed."""

    def __init__(self, kernel: Kernel, options: Options, plan: Plan) -> None:
        self.kernel = kernel
        self.options = options
        self.plan = plan
        self.name = plan.interface.name
        self._retargeted: dict[BoardDescription, Design] = {}

    def __repr__(self) -> str:
        return f"<hlsgen design {self.name}>"

    @cached_property
    def verilog(self) -> str:
        """One self-contained text of Verilog-2005."""
        return self._generate_verilog()

    def _generate_verilog(self) -> str:
        from hlsgen.hw.top import generate

        with progress(f"writing the Verilog of {self.name}"):
            return generate(self.plan)

    @cached_property
    def component(self) -> Top:
        """An Amaranth component with `s_axil`, `m_axi` and `irq`, in the domain `sync`."""
        from hlsgen.hw.top import Top

        return Top(self.plan)

    @cached_property
    def report(self) -> Report:
        from hlsgen.report import Report

        return Report(self.plan)

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Saves the Verilog, the register map and the C header, or none. Returns their paths."""
        paths = [Path(folder, self.name + suffix) for suffix in (".v", ".json", ".h")]
        for path in paths:
            files.check_writable(path)
        interface = self.plan.interface
        texts = self.verilog, register_map.as_json(interface), register_map.as_header(interface)
        files.save({path: text.encode() for path, text in zip(paths, texts, strict=True)})
        return paths

    def run(
        self,
        *args: object,
        global_size: object = None,
        local_size: object = None,
        device: runtime.Device | None = None,
        max_cycles: int | None = None,
    ) -> Run:
        """Runs the hardware, and updates the arrays that the kernel writes.

        The default device is that of the buffers among `args`, or else a new `Simulator`. On a
        board, a design that was not compiled for one stands for the same kernel and options there.
        """
        program = self.plan.program
        launch = check_launch(program, self.options, args, global_size, local_size)
        if device is None:
            owners = [arg.device for arg in args if isinstance(arg, runtime.Buffer)]
            device = owners[0] if owners else runtime.Simulator()
        elif not isinstance(device, runtime.Device):
            raise LaunchError(f"`device` must be one such as `hlsgen.Simulator()`, not {device!r}")
        design = self._for_board(device.description) if isinstance(device, Board) else self
        image = runtime.Image(design.plan.interface, lambda: design.verilog)
        result = runtime.run(device, image, launch, queries.written_arrays(program), max_cycles)
        if not self.options.profile:
            return Run(result.cycles)
        from hlsgen.report.profile import Profile

        counted = result.cycles, result.counts, result.activity
        return Run(result.cycles, Profile.of(design.plan, launch, *counted, device))

    def _for_board(self, board: BoardDescription) -> Design:
        if self.options.board:
            return self
        if board not in self._retargeted:
            self._retargeted[board] = _compile(self.kernel, self.options.override(target=board))
        return self._retargeted[board]

    def predict(
        self, *args: object, global_size: object = None, local_size: object = None
    ) -> Prediction:
        """The cycles that `run` should take, and what limits them, with no simulation."""
        from hlsgen.report import predict_cycles

        launch = check_launch(self.plan.program, self.options, args, global_size, local_size)
        return predict_cycles(self.plan, launch)

    def synthesize(self, *, seed: int = 1) -> synth.Synthesis:
        """Places and routes the design. `seed` is the placer's.

        For a board that gives a bitstream, which meets its clock. Otherwise it is the bare module.
        """
        if isinstance(seed, bool) or not isinstance(seed, Integral):
            raise CompileError(f"`seed` must be a whole number, not {seed!r}")
        if self.options.board:
            return synth.build_bitstream(self.plan.program, self.options, seed=seed)
        target, clock = self.options.family, self.options.clock
        return synth.synthesize(self.verilog, self.name, target=target, clock_mhz=clock, seed=seed)
