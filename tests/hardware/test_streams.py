import subprocess
import sys

import numpy as np
import pytest
from amaranth.back import rtlil
from amaranth.lib import wiring

import hlsgen as hg
from examples.vector_add import vector_add
from hlsgen import Global, get_global_id, i16, i32, u8

from .checking import check, ints, zeros


@pytest.mark.parametrize("simd, bus_width", [(1, 32), (4, 128), (16, 64)])
def test_sizes_around_a_lane_a_word_a_burst_and_a_page(simd, bus_width):
    design = hg.compile(vector_add, simd=simd, bus_width=bus_width)
    device = hg.Simulator("verilator", stall=0.2)
    for size in (0, 1, 3, 4, 5, 15, 16, 17, 63, 64, 65, 1023, 1025):
        a, b, out = ints(size), ints(size, seed=1), np.full(size + 3, -1, np.int32)
        design.run(a, b, out, global_size=size, device=device)
        np.testing.assert_array_equal(out, [*(a + b), -1, -1, -1])


def test_parameters_may_have_any_python_name():
    def module(input: Global[i32], clk: i32, größe: Global[i32]):
        wire = get_global_id(0)
        größe[wire] = input[wire] + clk

    check(module, ints(9), 5, zeros(9), global_size=9, simd=2)


@pytest.mark.parametrize("simd", [1, 8])
def test_strides_reversals_and_tables(simd):
    small, large = (3, -1, 4, 1, -5), ints(300, -999, 999, dtype=np.int16)

    def shuffle(rgb: Global[u8], pairs: Global[i16], n: i32):
        i = get_global_id(0)
        red, blue = i32(rgb[3 * i]), i32(rgb[3 * (n - 1 - i) + 2])
        if red & 1:
            pairs[2 * i] = small[red % 5]
        else:
            pairs[2 * i] = large[blue]
        pairs[2 * i + 1] = rgb[i // 2] & 7

    rgb = ints(3 * 37, 0, 256, dtype=np.uint8)
    check(shuffle, rgb, zeros(74, np.int16), 37, global_size=37, simd=simd, stall=0.3)


@pytest.mark.parametrize("simd", [1, 8])
def test_the_first_failed_check_is_the_fault(simd):
    @hg.kernel(simd=simd)
    def lookup(table: Global[i32], index: Global[i32], out: Global[i32], shift: i32):
        i = get_global_id(0)
        assert index[i + shift] != 7
        out[i] = table[index[i + shift]]

    design, device = hg.compile(lookup), hg.Simulator("icarus")
    for bad, shift, named in [
        (7, 0, "assert"),
        (5, 0, "table"),
        (-1, 0, "table"),
        (0, -1, "index"),
        (0, 1, "index"),
    ]:
        index, out = zeros(20), zeros(20)
        index[19] = bad
        with pytest.raises(hg.KernelFault, match=named) as caught:
            design.run(ints(5, 1), index, out, shift, global_size=20, device=device)
        assert "test_streams.py:" in str(caught.value)
        assert not out.any()


def test_a_lane_is_written_once_however_many_there_are():
    @hg.kernel
    def divide(a: Global[i32]):
        a[get_global_id(0)] = 1_000_000 // a[get_global_id(0)]

    narrow, wide = (hg.compile(divide, simd=simd, bus_width=512).verilog for simd in (2, 16))
    assert len(wide) < 1.5 * len(narrow)


def test_a_slower_clock_needs_fewer_stages():
    @hg.kernel
    def divide(a: Global[i32]):
        a[get_global_id(0)] = 1_000_000 // a[get_global_id(0)]

    depths = [hg.compile(divide, clock_mhz=clock).report.depth for clock in (25, 50, 100)]
    assert depths[0] < depths[1] < depths[2]


@pytest.mark.parametrize("simd", [1, 2])
def test_a_value_that_waits_long_goes_through_ram(simd):
    def rescale(a: Global[i32], b: Global[i32]):
        i = get_global_id(0)
        a[i] ^= a[i] // b[i]

    a = ints(150, 0, 1 << 30)
    design, _ = check(rescale, a, ints(150, 1), global_size=150, simd=simd, stall=0.3, bus_width=32)
    assert any(stage.lines for stage in design.plan.stages)


def test_the_report_points_out_an_access_the_slow_way_round():
    @hg.kernel(simd=4)
    def flip(a: Global[i32], out: Global[i32]):
        x, y = get_global_id(0), get_global_id(1)
        out[y, x] = a[x, y]

    (note,) = hg.compile(flip).report.memories
    assert note.startswith("`a` on line") and "slow way round" in note


def test_the_component_needs_no_outside_verilog():
    component = hg.compile(vector_add, simd=2).component
    assert isinstance(component, wiring.Component)
    assert set(component.signature.members) == {"s_axil", "m_axi", "irq"}
    netlist = rtlil.convert(component, name="top").splitlines()
    defined = {line.split()[1] for line in netlist if line.startswith("module ")}
    used = {line.split()[1] for line in netlist if line.lstrip().startswith("cell \\")}
    assert used and used <= defined


def test_the_verilog_is_the_same_in_every_process():
    script = (
        "import hashlib, hlsgen; from examples.tree_sum import tree_sum;"
        "print(hashlib.sha256(hlsgen.compile(tree_sum, simd=2).verilog.encode()).hexdigest())"
    )
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)}) == 1
