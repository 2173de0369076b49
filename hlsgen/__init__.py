"""hlsgen compiles Python and OpenCL C kernels to pipelined Verilog."""

import importlib.util
from builtins import bool
from typing import TYPE_CHECKING

from hlsgen import sources
from hlsgen.errors import CompileError, Error, KernelFault, LaunchError, Timeout, ToolError

__all__ = [
    "Array", "Board", "CompileError", "Design", "Error", "Global", "Kernel", "KernelFault",
    "LaunchError", "Simulator", "Timeout", "ToolError", "atomic_add", "atomic_and",
    "atomic_cmpxchg", "atomic_max", "atomic_min", "atomic_or", "atomic_sub", "atomic_xchg",
    "atomic_xor", "barrier", "bitcast", "bool", "clz", "compile", "emulate", "f16", "f32", "f64",
    "fma", "get_global_id", "get_global_size", "get_group_id", "get_local_id", "get_local_size",
    "get_max_sub_group_size", "get_num_groups", "get_num_sub_groups", "get_sub_group_id",
    "get_sub_group_local_id", "get_sub_group_size", "i8", "i16", "i32", "i64", "kernel",
    "load_opencl", "local_array", "popcount", "private_array", "sub_group_all", "sub_group_any",
    "sub_group_broadcast", "sub_group_reduce_add", "sub_group_reduce_max", "sub_group_reduce_min",
    "sub_group_scan_inclusive_add", "sub_group_shuffle", "task", "u8", "u16", "u32", "u64",
    "unroll",
]  # fmt: skip

sources.remember_running_modules()

# Names load on first use, so a program pays for NumPy or Amaranth only if it needs them.
_HOMES = {
    "Board": "runtime.board",
    "Design": "design",
    "Kernel": "lang",
    "Simulator": "runtime.simulator",
    "compile": "design",
    "emulate": "emulator",
    "kernel": "frontend",
    "load_opencl": "frontend.opencl",
    "task": "frontend",
}

if TYPE_CHECKING:
    from hlsgen.design import Design, compile
    from hlsgen.emulator import emulate
    from hlsgen.frontend import kernel, task
    from hlsgen.frontend.opencl import load_opencl
    from hlsgen.lang import Kernel
    from hlsgen.lang.functions import (
        atomic_add,
        atomic_and,
        atomic_cmpxchg,
        atomic_max,
        atomic_min,
        atomic_or,
        atomic_sub,
        atomic_xchg,
        atomic_xor,
        barrier,
        bitcast,
        clz,
        fma,
        get_global_id,
        get_global_size,
        get_group_id,
        get_local_id,
        get_local_size,
        get_max_sub_group_size,
        get_num_groups,
        get_num_sub_groups,
        get_sub_group_id,
        get_sub_group_local_id,
        get_sub_group_size,
        local_array,
        popcount,
        private_array,
        sub_group_all,
        sub_group_any,
        sub_group_broadcast,
        sub_group_reduce_add,
        sub_group_reduce_max,
        sub_group_reduce_min,
        sub_group_scan_inclusive_add,
        sub_group_shuffle,
        unroll,
    )
    from hlsgen.lang.types import Array, Global, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64
    from hlsgen.runtime.board import Board
    from hlsgen.runtime.simulator import Simulator
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            is_public = name.isidentifier() and not name.startswith("_")
            if is_public and importlib.util.find_spec(f"hlsgen.{name}"):
                return importlib.import_module(f"hlsgen.{name}")
            raise AttributeError(f"module 'hlsgen' has no attribute {name!r}")
        sources.remember_running_modules()  # every use comes here, so no name may be cached
        homes = [_HOMES[name]] if name in _HOMES else ["lang.types", "lang.functions"]
        modules = (importlib.import_module(f"hlsgen.{home}") for home in homes)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
