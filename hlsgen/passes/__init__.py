"""Analyses and rewrites of the IR. Each rewrite gives a program that the emulator can still run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from hlsgen.ir import Program, Region
from hlsgen.options import Options
from hlsgen.passes.balance_trees import balance_trees, straighten_updates
from hlsgen.passes.carry_elements import carry_elements
from hlsgen.passes.drop_dead_code import drop_dead_code
from hlsgen.passes.expand_floats import expand_floats
from hlsgen.passes.expand_integers import expand_integers
from hlsgen.passes.flatten_parity import flatten_parity
from hlsgen.passes.mask_branches import mask_branches
from hlsgen.passes.promote_elements import promote_elements
from hlsgen.passes.relax_floats import relax_floats
from hlsgen.passes.reuse_accesses import reuse_accesses
from hlsgen.passes.shift_registers import store_shift_registers
from hlsgen.passes.shorten_exits import shorten_exits
from hlsgen.passes.split_arrays import split_arrays
from hlsgen.passes.split_reductions import split_reductions
from hlsgen.passes.unroll_loops import unroll_loops
from hlsgen.passes.wrap_counters import wrap_counters

__all__ = ["expand", "optimize", "prepare"]

Pass = Callable[[Program], Program]


def prepare(program: Program, options: Options) -> Program:
    """The first half of `optimize`, which leaves the arithmetic as the kernel wrote it."""
    return _in_order(
        program,
        partial(mask_branches, options=options),
        unroll_loops,
        partial(split_arrays, simd=options.simd),
        drop_dead_code,
        store_shift_registers,
        *_for_loops(program, carry_elements),
        reuse_accesses,
        *[promote_elements, reuse_accesses] * _loop_depth(program.body),
        *_for_loops(program, drop_dead_code, shorten_exits),
        drop_dead_code,
    )


def optimize(program: Program, options: Options) -> Program:
    return expand(prepare(program, options), options)


def expand(program: Program, options: Options) -> Program:
    """The second half, after which each operation fits in a cycle."""
    return _in_order(
        program,
        *_for_loops(program, wrap_counters),
        partial(relax_floats, options=options),
        partial(expand_floats, options=options),
        partial(expand_integers, target=options.family),
        drop_dead_code,
        *_for_loops(program, flatten_parity, drop_dead_code, straighten_updates),
        balance_trees,
        *_for_loops(program, drop_dead_code, split_reductions, balance_trees),
        drop_dead_code,
    )


def _for_loops(program: Program, *passes: Pass) -> tuple[Pass, ...]:
    return passes if _loop_depth(program.body) else ()


def _in_order(program: Program, *passes: Pass) -> Program:
    for rewrite in passes:
        program = rewrite(program)
    return program


def _loop_depth(region: Region) -> int:
    depths = (
        _loop_depth(inner) + (len(op.regions) == 1) for op in region.ops for inner in op.regions
    )
    return max(depths, default=0)
