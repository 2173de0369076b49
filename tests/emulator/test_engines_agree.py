"""A loop of one work-item runs as compiled Python. It must match the shared evaluators."""

import itertools
import warnings

import numpy as np
import pytest

from hlsgen import ir
from hlsgen.emulator import run_program
from hlsgen.errors import Span
from hlsgen.ir import opcodes as oc
from hlsgen.ir.verify import verify
from hlsgen.launch import check_launch
from hlsgen.options import Options

SPAN = Span("edges.py", 1)
PURE = [code for code in vars(oc).values() if isinstance(code, ir.Opcode) and code.pure]


def edges(type):
    if type == ir.BOOL:
        return np.array([False, True])
    if type.is_integer:
        near = [0, 1, 2, 3, 7, type.bits - 1, type.bits, type.bits + 1, 1 << type.bits // 2]
        near += [type.max, type.max - 1, type.min, type.max // 2 + 1, (1 << 60) + (1 << 36) + 1]
        return np.array(sorted({type.wrap(s * n) for n in near for s in (1, -1)}), type.dtype)
    info = np.finfo(type.dtype)
    near = [0, 0.5, 1, 2.5, 1 / 3, 127.5, 128, 129, 256, 2.0**31, 2.0**32, 2.0**63, 2.0**64]
    near += [info.max, info.smallest_subnormal, np.inf, np.nan]
    with np.errstate(over="ignore"):
        return np.array([sign * float(n) for n in near for sign in (1, -1)]).astype(type.dtype)


def signatures(code):
    types = [type for type in ir.TYPES if type.kind in code.kinds]
    for type in types:
        if code.rule is ir.Rule.CONVERT:
            yield from (([type], t) for t in types if code is oc.CAST or t.bits == type.bits)
        elif code.rule is ir.Rule.SHIFT:
            yield from (([type, count], type) for count in types)
        elif code.rule is ir.Rule.SELECT:
            yield [ir.BOOL, type, type], type
        else:
            yield [type] * code.arity, ir.BOOL if code.rule is ir.Rule.COMPARE else type


def apply(code, operands, type, *, is_task):
    """`out[i] = code(a[i], ...)` and its warnings. An operand is an array or a constant."""
    count = len(operands[0])
    index, result = ir.Value(ir.I32), ir.Value(type)
    arguments, args, ops = {}, [], []
    for operand in operands:
        if isinstance(operand, np.ndarray):
            element = next(t for t in ir.TYPES if t.dtype == operand.dtype)
            array = ir.Array("a", element, ir.Space.GLOBAL, 1)
            arguments[array], operand = operand, ir.Value(element)
            ops.append(ir.Op(oc.LOAD, [index], [operand], SPAN, array))
        args.append(operand)
    out = ir.Array("out", type, ir.Space.GLOBAL, 1)
    arguments[out] = np.zeros(count, type.dtype)
    ops += [ir.Op(code, args, [result], SPAN), ir.Op(oc.STORE, [index, result], [], SPAN, out)]
    if is_task:
        bounds = [ir.const(ir.I32, n) for n in (0, count, 1)]
        ops = [ir.Op(oc.FOR, bounds, [], SPAN, regions=[ir.Region([index], ops, [ir.TRUE])])]
    else:
        ops.insert(0, ir.Op(oc.GLOBAL_ID, [], [index], SPAN, 0))
    program = ir.Program("edges", is_task, list(arguments), ir.Region(ops=ops), SPAN)
    verify(program)
    launch = check_launch(program, Options(), [*arguments.values()], None if is_task else count)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run_program(program, Options(), launch)
    return arguments[out], sorted(str(warning.message).split(":")[0] for warning in caught)


def assert_agree(code, operands, type):
    expected, expected_warnings = apply(code, operands, type, is_task=False)
    actual, actual_warnings = apply(code, operands, type, is_task=True)
    assert actual_warnings == expected_warnings
    if not code.exact:
        info = np.finfo(type.dtype)
        np.testing.assert_allclose(actual, expected, 2 * info.eps, info.smallest_subnormal)
        return
    np.testing.assert_array_equal(actual, expected, err_msg=f"{code} {operands}")
    if type.is_float:
        assert ((np.signbit(actual) == np.signbit(expected)) | np.isnan(expected)).all()


@pytest.mark.parametrize("code", PURE, ids=repr)
def test_every_operation_agrees_on_edge_values(code):
    for types, result in signatures(code):
        choices = [edges(type)[:: 3 if code is oc.FMA else 1] for type in types]
        assert_agree(code, [grid.ravel() for grid in np.meshgrid(*choices)], result)


@pytest.mark.parametrize("code", [oc.FLOORDIV, oc.MOD, oc.SHL, oc.SHR], ids=repr)
def test_constant_divisors_and_counts_agree(code):
    for type in (ir.I8, ir.U16, ir.I32, ir.U64):
        for right in edges(type):
            assert_agree(code, [edges(type), ir.const(type, right)], type)


@pytest.mark.parametrize("is_task", [False, True])
@pytest.mark.parametrize("type", [ir.I32, ir.I64], ids=repr)
def test_overflow_warns_exactly_when_the_true_result_does_not_fit(type, is_task):
    exact = {oc.ADD: int.__add__, oc.SUB: int.__sub__, oc.MUL: int.__mul__}
    values = [type.min, -(1 << type.bits // 2), -1, 0, 1, 1 << type.bits // 2 - 1, type.max]
    for (code, function), a, b in itertools.product(exact.items(), values, values):
        operands = [np.array([a], type.dtype), np.array([b], type.dtype)]
        _, warned = apply(code, operands, type, is_task=is_task)
        assert bool(warned) != (type.min <= function(a, b) <= type.max), (code, a, b)


def test_fma_rounds_once():
    a, b, c = (np.array([n], np.float32) for n in (1 + 2**-12, 1 + 2**-12, 2**-80))
    for is_task in (False, True):
        result, _ = apply(oc.FMA, [a, b, c], ir.F32, is_task=is_task)
        assert result[0] == 1 + 2**-11 + 2**-23
