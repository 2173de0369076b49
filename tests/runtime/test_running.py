"""`design.run`, as a user calls it."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, get_global_id, i32, i64
from hlsgen.runtime import session
from tests.disks import contents_of, full_disk


@hg.kernel
def add(a: Global[i32], out: Global[i32], amount: i32):
    x, y = get_global_id(0), get_global_id(1)
    out[y, x] = a[y, x] + amount


@hg.kernel(bounds_check=False)
def poke(out: Global[i64], where: i32, value: i64):
    out[where] = value


@pytest.fixture(scope="module")
def design():
    return hg.compile(add)


def grid(rows=5, columns=7):
    a = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    return a, np.full_like(a, -1)


def add_five(design, a, out, **keywords):
    return design.run(a, out, 5, global_size=a.shape[::-1], **keywords)


def test_the_default_device_fills_the_output_and_counts_cycles(design):
    a, out = grid(20, 50)
    run = add_five(design, a, out)
    np.testing.assert_array_equal(out, a + 5)
    assert 1000 + 2 * 32 < run.cycles < 1300


@pytest.mark.parametrize("stall", [0, 0.4])
def test_both_simulators_take_the_same_cycles(design, stall):
    devices = [hg.Simulator(name, stall=stall, seed=3) for name in ("verilator", "icarus")]
    first, second = (add_five(design, *grid(), device=device).cycles for device in devices)
    assert first == second


@pytest.mark.parametrize(
    "view",
    [
        lambda whole: whole[::2, 1::3],
        lambda whole: whole[::-1, ::-1],
        lambda whole: whole.T,
        lambda whole: whole[:0],
        lambda whole: whole[:, :0],
    ],
)
def test_views_are_read_and_written_in_place(design, view):
    a, out = grid(6, 10)
    expected = out.copy()
    view(expected)[...] = view(a) + 5
    add_five(design, view(a), view(out))
    np.testing.assert_array_equal(out, expected)


def test_big_endian_and_broadcast_arrays_work(design):
    a, out = np.broadcast_to(np.arange(7, dtype=">i4"), (5, 7)), np.zeros((5, 7), ">i4")
    add_five(design, a, out)
    np.testing.assert_array_equal(out, a + 5)


def test_unaligned_and_memory_mapped_arrays_work(design, tmp_path):
    a, _ = grid()
    unaligned = np.frombuffer(b"x" + a.tobytes(), np.int32, offset=1).reshape(a.shape)
    mapped = np.memmap(tmp_path / "out", ">i4", "w+", offset=3, shape=a.shape, order="F")
    add_five(design, unaligned, mapped)
    mapped.flush()
    np.testing.assert_array_equal(np.fromfile(tmp_path / "out", ">i4", offset=3), a.T.ravel() + 5)


def test_elements_that_are_not_written_keep_their_values(design):
    a, out = grid()
    design.run(a, out, -9, global_size=(3, 2))
    np.testing.assert_array_equal(out[:2, :3], a[:2, :3] - 9)
    assert (out[2:] == -1).all()
    assert (out[:, 3:] == -1).all()


def test_no_work_item_runs_when_an_unused_dimension_is_empty(design):
    a, out = grid()
    design.run(a, out, 5, global_size=(7, 5, 0))
    assert (out == -1).all()


def test_buffers_stay_on_their_device_from_run_to_run(design, simulator):
    a, out = grid()
    first, second = simulator.array(a), simulator.array(out)
    add_five(design, first, second, device=simulator)
    add_five(design, second, first)
    np.testing.assert_array_equal(first.numpy(), a + 10)
    np.testing.assert_array_equal((a, out), grid())
    with pytest.raises(hg.LaunchError, match="`a` is a buffer of another device"):
        add_five(design, first, out, device=hg.Simulator())


def test_a_fault_names_the_array_and_changes_nothing(design, simulator):
    a, out = grid(30, 7)
    with pytest.raises(hg.KernelFault, match=r"(?s)(?=.*`a`)(?=.*test_running.py:\d+)"):
        design.run(a[:29], out, 5, global_size=(7, 30), device=simulator)
    assert (out == -1).all()
    add_five(design, a, out, device=simulator)
    np.testing.assert_array_equal(out, a + 5)


@pytest.mark.parametrize(("where", "complaint"), [(3, "outside its output"), (1 << 20, "memory")])
def test_an_unchecked_store_outside_its_array_is_still_a_fault(where, complaint):
    design, out = hg.compile(poke), np.zeros(3, np.int64)
    device = hg.Simulator("icarus")
    design.run(out, 2, -(1 << 40), global_size=1, device=device)
    with pytest.raises(hg.KernelFault, match=complaint):
        design.run(out, where, 7, global_size=1, device=device)
    assert out.tolist() == [0, 0, -(1 << 40)]


def test_max_cycles_is_exact(design, simulator):
    cycles = add_five(design, *grid(), device=simulator).cycles
    assert add_five(design, *grid(), device=simulator, max_cycles=cycles).cycles == cycles
    for limit in 1, cycles - 1:
        a, out = grid()
        with pytest.raises(hg.Timeout, match=f"max_cycles={limit}"):
            add_five(design, a, out, device=simulator, max_cycles=limit)
        assert (out == -1).all()


@pytest.mark.parametrize("name", ["verilator", "icarus"])
def test_a_trace_is_written_when_the_run_fails_too(design, name, tmp_path):
    trace = tmp_path / "my wäves" / "run.vcd"
    with pytest.raises(hg.Timeout):
        add_five(design, *grid(), device=hg.Simulator(name, trace=trace), max_cycles=30)
    short = trace.read_text()
    assert "m_axi_arvalid" in short
    add_five(design, *grid(), device=hg.Simulator(name, trace=trace))
    assert trace.read_text().count("\n#") > short.count("\n#") > 60


@pytest.mark.parametrize(
    ("keywords", "named"),
    [
        ({"name": "modelsim"}, "simulator"),
        ({"latency": -1}, "latency"),
        ({"latency": 1.5}, "latency"),
        ({"stall": 30}, "stall"),
        ({"stall": float("nan")}, "stall"),
        ({"seed": "x"}, "seed"),
        ({"trace": True}, "trace"),
    ],
)
def test_a_bad_simulator_setting_is_named(keywords, named):
    with pytest.raises(hg.LaunchError, match=named):
        hg.Simulator(**keywords)


def test_a_bad_run_setting_is_named(design, tmp_path):
    for keywords, named in [
        ({"max_cycles": 0}, "max_cycles"),
        ({"device": "icarus"}, "device"),
        ({"device": hg.Simulator(trace=tmp_path)}, "trace"),
    ]:
        with pytest.raises(hg.LaunchError, match=named):
            add_five(design, *grid(), **keywords)


def test_arrays_beyond_the_address_space_are_refused_before_any_copy_or_verilog(monkeypatch):
    design = hg.compile(add)
    monkeypatch.delattr(hg.Design, "verilog")
    huge = np.broadcast_to(np.int32(0), (1 << 20, 1 << 20))
    with pytest.raises(hg.LaunchError, match="`a` does not fit"):
        design.run(huge, grid()[1], 0, global_size=(1, 1))


def test_a_missing_simulator_says_how_to_get_it(design, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with pytest.raises(hg.ToolError, match="conda install -c conda-forge verilator"):
        hg.Simulator()


@pytest.fixture
def processes(monkeypatch, tmp_path):
    """Every process that the test starts. Scratch folders go under `tmp_path`."""
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *args, **keywords):
            super().__init__(*args, **keywords)
            started.append(self)

    session.close_idle()
    (tmp_path / "scratch späce").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch späce"))
    monkeypatch.setattr(subprocess, "Popen", Recorded)
    yield started
    session.close_idle()


@pytest.mark.parametrize("name", ["verilator", "icarus"])
def test_ctrl_c_leaves_no_process_no_file_and_no_change(design, name, processes, request):
    # A shell's background job starts with the signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    a, out = grid(500, 500)
    add_five(design, *grid(), device=hg.Simulator(name))
    interrupt = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        interrupt.start()
        add_five(design, a, out, device=hg.Simulator(name, latency=1_000_000))
    assert processes
    assert all(process.poll() is not None for process in processes)
    assert os.listdir(tempfile.gettempdir()) == []
    assert (out == -1).all()


@pytest.mark.parametrize("name", ["verilator", "icarus"])
@pytest.mark.parametrize("rows", [5, 1000], ids=["trace", "arrays"])
def test_a_full_temporary_folder_is_named_and_nothing_is_lost(
    design, name, rows, processes, tmp_path
):
    device = hg.Simulator(name, trace=tmp_path / "run.vcd")
    add_five(design, *grid(1, 1), device=device)
    before, (a, out) = contents_of(tmp_path), grid(rows)
    with full_disk(20_000), pytest.raises(hg.ToolError, match="scratch späce cannot be written"):
        add_five(design, a, out, device=device)
    assert contents_of(tmp_path) == before
    assert (out == -1).all()


def test_a_simulator_that_died_between_runs_is_replaced(design, processes):
    add_five(design, *grid())
    processes[-1].kill()
    processes[-1].wait()
    a, out = grid()
    add_five(design, a, out)
    np.testing.assert_array_equal(out, a + 5)


def test_parallel_runs_share_a_cold_cache_in_a_path_with_spaces(design, monkeypatch, tmp_path):
    monkeypatch.setenv("HLSGEN_CACHE_DIR", str(tmp_path / "my cäche"))

    def run(amount):
        a, out = grid()
        design.run(a, out, amount, global_size=(7, 5), device=hg.Simulator("icarus"))
        return np.unique(out - a).tolist()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(6))) == [[amount] for amount in range(6)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_starts_a_simulator_of_its_own(design, processes):
    add_five(design, *grid())
    before = len(processes)

    def child():
        a, out = grid()
        add_five(design, a, out)
        assert len(processes) == before + 1
        np.testing.assert_array_equal(out, a + 5)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    add_five(design, *grid())
    assert len(processes) == before
