import linecache
import re
import warnings

import numpy as np
import pytest

import hlsgen as hg
from hlsgen import Global, get_global_id, get_group_id, get_local_id, i32, u32, u64


def lines_named(message):
    """The source lines that a message points at."""
    numbers = re.findall(rf"{re.escape(__file__)}:(\d+)", str(message))
    return {linecache.getline(__file__, int(number)).strip() for number in numbers}


def fault(kernel, *args, match, **launch):
    """The lines of the fault, which must leave the arrays alone."""
    before = [np.copy(arg) for arg in args]
    with pytest.raises(hg.KernelFault, match=match) as caught:
        hg.emulate(kernel, *args, **launch)
    for arg, original in zip(args, before, strict=True):
        np.testing.assert_array_equal(arg, original)
    return lines_named(caught.value)


def ints(*shape):
    return np.zeros(shape, np.int32)


# One work-item runs a loop as compiled Python, and many run it as NumPy batches.
either_engine = pytest.mark.parametrize("items", [1, 50])


@either_engine
@pytest.mark.parametrize("column", [3, -1])
def test_a_bad_index_names_the_array_shape_work_item_and_line(items, column):
    @hg.kernel
    def poke(out: Global[i32], column: i32):
        i = get_global_id(0)
        for k in range(2):
            out[i, k * column] = 7

    message = rf"work-item 0 accesses `out\[0, {column}\]`.*shape \(60, 3\)"
    out = ints(3, 60).T
    assert fault(poke, out, column, global_size=items, match=message) == {"out[i, k * column] = 7"}


def test_a_huge_unsigned_index_is_out_of_range():
    @hg.kernel
    def poke(out: Global[i32], index: u64):
        out[index] = 1

    fault(poke, ints(4), 2**64 - 1, global_size=2, match=str(2**64 - 1))
    fault(poke, ints(0), 0, global_size=2, match=r"shape \(0,\)")


def test_a_failed_assert_names_the_work_item_and_keeps_earlier_prints(capsys):
    @hg.kernel
    def check():
        print(get_global_id(0))
        assert get_global_id(0) + get_global_id(1) < 3

    lines = fault(check, global_size=(3, 2), match=r"work-item \(2, 1\)")
    assert lines == {"assert get_global_id(0) + get_global_id(1) < 3"}
    assert capsys.readouterr().out.split() == list("012012")


def test_an_interrupted_run_leaves_the_arrays_alone(monkeypatch):
    @hg.task
    def fill(out: Global[i32]):
        for k in range(len(out)):
            out[k] = 1
            print(k)

    def interrupt(text):
        raise KeyboardInterrupt

    out = ints(4)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("sys.stdout.write", interrupt)
        hg.emulate(fill, out)
    assert not out.any()


@either_engine
def test_overflow_and_zero_divisors_warn_once_at_their_lines(items):
    @hg.kernel
    def hazards(out: Global[i32], big: i32, zero: i32):
        for k in range(3):
            wrapped = big + k
            quiet = u32(big) * u32(big) + (big << 4)
            out[get_global_id(0)] = wrapped ^ i32(quiet // zero)

    out = ints(items)
    with pytest.warns(RuntimeWarning) as caught:
        hg.emulate(hazards, out, 2**31 - 1, 0, global_size=items)
    found = {linecache.getline(w.filename, w.lineno).strip(): str(w.message) for w in caught}
    assert len(caught) == 2
    assert "overflow" in found["wrapped = big + k"]
    assert "by zero" in found["out[get_global_id(0)] = wrapped ^ i32(quiet // zero)"]
    assert (out == -(2**31) + 1).all()


@either_engine
def test_the_side_that_python_skips_does_not_warn(items):
    @hg.kernel
    def guarded(out: Global[i32], big: i32):
        for k in range(3):
            a = 6 // k if k else 0
            b = big + k if k == 0 else 0
            out[get_global_id(0)] = a + b + i32(k != 0 and 6 % k == 0)

    out = ints(items)
    with warnings.catch_warnings(action="error"):
        hg.emulate(guarded, out, 2**31 - 1, global_size=items)
    assert (out == 4).all()


def test_different_barriers_are_named():
    @hg.kernel
    def split(by_group: bool):
        if (get_group_id(0) if by_group else get_local_id(0)) < 1:
            hg.barrier()  # first
        else:
            hg.barrier()  # second

    message = "different barriers: work-item 1 .* work-item 0"
    lines = fault(split, False, global_size=8, local_size=4, match=message)
    assert lines == {"hg.barrier()  # first", "hg.barrier()  # second"}
    hg.emulate(split, True, global_size=8, local_size=4)


def test_a_race_names_both_lines_and_work_items():
    @hg.kernel
    def shift(a: Global[i32]):
        i = get_global_id(0)
        value = a[i + 1]
        a[i] = value + 1

    message = r"race on `a\[1\]`: work-item 1 writes .* work-item 0 reads"
    assert fault(shift, ints(999), global_size=998, match=message) == {
        "value = a[i + 1]",
        "a[i] = value + 1",
    }


def test_a_race_is_found_in_the_tail_of_a_long_loop():
    @hg.kernel
    def stripes(out: Global[i32], length: i32):
        i = get_global_id(0)
        for k in range(length if i < 2 else 0):
            out[i * 5000 + k] = i

    out = ints(10001)
    hg.emulate(stripes, out, 5000, global_size=100)
    assert out.sum() == 5000
    fault(stripes, out, 5001, global_size=100, match=r"race on `out\[5000\]`")


READ, WRITE, ATOMIC = 1, 2, 3


@hg.kernel
def follow_script(script: Global[i32], shared: Global[i32], sink: Global[i32]):
    i = get_global_id(0)
    for phase in range(script.shape[1]):
        for step in range(script.shape[2]):
            action, at = script[i, phase, step, 0], script[i, phase, step, 1]
            if action == READ:
                sink[i] = shared[at]
            elif action == WRITE:
                shared[at] = script[i, phase, step, 2]
            elif action == ATOMIC:
                hg.atomic_add(shared, at, 1)
        hg.barrier()


@pytest.mark.parametrize("batch", [3, 1 << 15])
@pytest.mark.parametrize("few", [0, 32])
def test_races_match_a_search_of_every_pair_of_accesses(batch, few, monkeypatch):
    monkeypatch.setattr("hlsgen.emulator.machine.BATCH_ITEMS", batch)
    monkeypatch.setattr("hlsgen.emulator.lockstep.FEW_ITEMS", few)
    random = np.random.default_rng(batch + few)
    outcomes = set()
    for _ in range(80):
        script, accesses = ints(6, 3, 2, 3), []
        for value, slot in enumerate(random.choice(36, random.integers(2, 7), replace=False), 100):
            item, phase, step = np.unravel_index(slot, script.shape[:3])
            action, at = random.choice([READ, READ, READ, WRITE, ATOMIC]), random.integers(2)
            script[item, phase, step] = action, at, value * 100
            accesses.append((item, phase, action, at))
        races = any(
            i != j and at == where and (i // 3 != j // 3 or p == q) and (a != b or a == WRITE)
            for i, p, a, at in accesses
            for j, q, b, where in accesses
        )
        outcomes.add(races)
        if races:
            fault(
                follow_script, script, ints(2), ints(6), global_size=6, local_size=3, match="race"
            )
        else:
            hg.emulate(follow_script, script, ints(2), ints(6), global_size=6, local_size=3)
    assert outcomes == {False, True}


@pytest.mark.parametrize("batch", [1, 1 << 15])
def test_writes_of_one_same_value_are_no_race(batch, monkeypatch):
    @hg.kernel
    def flag(out: Global[i32], odd_one: i32):
        for _ in range(2):
            out[0] = 2 if get_global_id(0) == odd_one else 1

    monkeypatch.setattr("hlsgen.emulator.machine.BATCH_ITEMS", batch)
    out = ints(1)
    hg.emulate(flag, out, -1, global_size=40)
    assert out[0] == 1
    for odd_one in (0, 17, 39):
        fault(flag, out, odd_one, global_size=40, match=f"race.*work-item {odd_one} ")


def test_a_missing_barrier_is_a_race_in_local_memory():
    @hg.kernel
    def reverse(out: Global[i32]):
        tile = hg.local_array(i32, 4)
        tile[get_local_id(0)] = 1
        out[get_global_id(0)] = tile[3 - get_local_id(0)]

    fault(reverse, ints(8), global_size=8, local_size=4, match=r"race on `tile\[3\]`")


@hg.kernel
def use_undefined(out: Global[i32], use: i32, late: i32):
    scratch, copy = hg.private_array(i32, 2), hg.private_array(i32, 2, fill=0)
    carried = 0
    for k in range(late + 1):
        scratch[0] = k
        copy[0] = scratch[1]
        value = carried + 1
        carried = copy[0]
        if k == late:
            if use == 1 and value > 0:
                copy[1] = 1
            if use == 2:
                copy[value & 1] = 1
            if use == 3:
                out[get_global_id(0)] = value
            if use == 4:
                for _ in range(value):
                    copy[1] = 1
    out[get_global_id(0)] = carried if use == 5 else scratch[0]


@either_engine
@pytest.mark.parametrize(
    "use, reaches",
    [(1, "a branch"), (2, "an index"), (3, "global memory"), (4, "a branch"), (5, "global memory")],
)
def test_an_undefined_value_faults_where_it_matters(items, use, reaches):
    message = f"undefined value reaches {reaches}.* work-item 0.*`scratch`"
    lines = fault(use_undefined, ints(items), use, 2, global_size=items, match=message)
    assert "copy[0] = scratch[1]" in lines
    assert len(lines) == 2


@pytest.mark.parametrize("items", [1, 20, 50])
def test_copying_an_undefined_value_is_fine(items):
    out = ints(items)
    hg.emulate(use_undefined, out, 0, 12, global_size=items)
    assert (out == 12).all()


@either_engine
def test_an_array_is_undefined_again_each_time_that_it_is_made(items):
    @hg.kernel
    def stale(out: Global[i32]):
        for k in range(2):
            scratch = hg.private_array(i32, 2)
            scratch[k] = 1
            out[get_global_id(0)] = scratch[0]

    fault(stale, ints(items), global_size=items, match="undefined")


def test_local_memory_does_not_carry_over_from_group_to_group(monkeypatch):
    @hg.kernel
    def count(out: Global[i32]):
        total = hg.local_array(i32, 1)
        if get_global_id(0) == 0:
            total[0] = 0
        hg.barrier()
        hg.atomic_add(total, 0, 1)
        hg.barrier()
        out[get_global_id(0)] = total[0]

    monkeypatch.setattr("hlsgen.emulator.machine.BATCH_ITEMS", 4)
    fault(count, ints(8), global_size=8, local_size=4, match="undefined.*work-item 4")


@pytest.mark.parametrize("items", [5, 40_000])
def test_a_late_race_with_a_work_item_that_kept_to_its_own_element_is_found(items):
    @hg.kernel
    def wrap_around(out: Global[i32], seen: Global[i32]):
        i = get_global_id(0)
        out[i + 1] = i
        if i == len(seen) - 1:
            seen[i] = out[3]

    message = rf"race on `out\[3\]`: work-item {items - 1} reads .* work-item 2 writes"
    lines = fault(wrap_around, ints(items + 1), ints(items), global_size=items, match=message)
    assert lines == {"out[i + 1] = i", "seen[i] = out[3]"}
