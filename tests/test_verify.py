import pytest

import hlsgen as hg
from hlsgen import Global, i32, ir
from hlsgen.ir import opcodes as oc
from hlsgen.ir import queries
from hlsgen.ir.printer import format_program
from hlsgen.ir.verify import InvalidProgram, verify


def example():
    @hg.task
    def total(a: Global[i32], unused: Global[i32], out: Global[i32], n: i32):
        sum = n
        for k in range(n):
            if k < n:
                sum = sum + a[k]
        out[0] = sum

    return total.program


def first(program, code):
    return next(op for op in program.body.walk() if op.code is code)


def test_a_program_from_the_front_end_is_valid():
    verify(example())


BREAKAGES = {
    "operands should": lambda p: first(p, oc.ADD).args.__setitem__(1, ir.const(ir.U8, 1)),
    "number of operands": lambda p: first(p, oc.ADD).args.pop(),
    "lacks this type": lambda p: setattr(first(p, oc.ADD), "code", oc.DIV),
    "not defined": lambda p: first(p, oc.STORE).args.__setitem__(1, first(p, oc.ADD).result),
    "defined twice": lambda p: p.body.ops.append(first(p, oc.FOR)),
    "yields should": lambda p: first(p, oc.IF).regions[1].yields.clear(),
    "number of regions": lambda p: first(p, oc.IF).regions.pop(),
    "mask is not a bool": lambda p: setattr(first(p, oc.LOAD), "mask", p.params[3]),
    "step is 0": lambda p: first(p, oc.FOR).args.__setitem__(2, ir.const(ir.I32, 0)),
    "out of range": lambda p: first(p, oc.STORE).args.__setitem__(0, ir.Const(ir.U8, raw=-1)),
    "rank is wrong": lambda p: first(p, oc.LOAD).args.append(p.params[3]),
    "not a parameter": lambda p: p.params.pop(0),
}


@pytest.mark.parametrize("problem", BREAKAGES)
def test_a_broken_program_is_refused(problem):
    program = example()
    BREAKAGES[problem](program)
    with pytest.raises(InvalidProgram, match=f"{problem}.*\n.*test_verify.py"):
        verify(program)


def test_the_text_depends_on_the_program_alone():
    text = format_program(example())
    assert text == format_program(example())
    assert text.startswith("task total(@a: global i32[?], @unused: global i32[...], ")
    assert "  store[@out] i32(0), %sum." in text


def test_queries_tell_reads_from_writes():
    program = example()
    assert {array.name for array in queries.read_arrays(program)} == {"a"}
    assert {array.name for array in queries.written_arrays(program)} == {"out"}
