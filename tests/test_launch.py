import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import hlsgen as hg
from hlsgen import Global, f32, get_global_id, get_local_id, i32, overlap, u8, u64
from hlsgen.launch import DeviceBuffer, check_launch


@hg.kernel
def copy(source: Global[i32], out: Global[i32]):
    out[get_global_id(0)] = source[get_global_id(0)]


@hg.kernel
def add(a: Global[i32], b: Global[i32], out: Global[i32]):
    out[0, 0] = a[0] + b[0]


@hg.task
def scalars(flag: bool, small: u8, large: u64, real: f32):
    pass


@hg.kernel
def asks_local_id(out: Global[i32]):
    out[get_global_id(0)] = get_local_id(0)


@hg.kernel
def waits():
    hg.barrier()


class Buffer(DeviceBuffer):
    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype

    def numpy(self):
        return self.array.copy()


def ints(*shape):
    return np.zeros(shape, np.int32)


def checked(kernel, *args, global_size=None, local_size=None, fixed=None, **options):
    options = kernel.options.override(local_size=fixed, **options)
    return check_launch(kernel.program, options, args, global_size, local_size)


def refused(pattern):
    return pytest.raises(hg.LaunchError, match=pattern)


def test_sizes_are_padded_to_three_dimensions():
    result = checked(copy, ints(1), ints(1), global_size=[6, np.int64(4)], local_size=(3, 2))
    assert (result.global_size, result.local_size) == ((6, 4, 1), (3, 2, 1))
    assert result.num_groups == (2, 2, 1)
    assert checked(copy, ints(1), ints(1), global_size=0).local_size == (1, 1, 1)


def test_scalars_become_raw_values():
    result = checked(scalars, np.True_, np.int64(255), 2**64 - 1, 1)
    assert list(result.arguments.values()) == [1, 255, 2**64 - 1, 0x3F800000]
    assert result.global_size == result.local_size == (1, 1, 1)


@pytest.mark.parametrize(
    "name, value",
    [
        ("flag", 2), ("flag", None), ("small", 256), ("small", -1), ("small", 1.0),
        ("small", "1"), ("small", ints(2)), ("large", 2**64), ("real", 1e39), ("real", 1j),
        pytest.param("large", 10**5000, id="huge"), pytest.param("real", 10**5000, id="vast"),
    ],
)  # fmt: skip
def test_a_bad_scalar_is_named(name, value):
    arguments = {"flag": True, "small": 0, "large": 0, "real": np.inf} | {name: value}
    with refused(f"`{name}`"):
        checked(scalars, *arguments.values())


def test_a_wrong_count_names_the_parameters():
    with refused("takes 2 arguments.*got 1: no value for `out`"):
        checked(copy, ints(1), global_size=1)
    with refused("got 3"):
        checked(copy, ints(1), ints(1), ints(1), global_size=1)


@pytest.mark.parametrize(
    "out, problem",
    [
        ([0], "NumPy array"),
        (np.zeros(1, np.int64), "int32, not int64"),
        (np.zeros(1, np.uint32), "int32, not uint32"),
        (ints(1, 1), "rank 2"),
        (ints(), "rank 0"),
        (np.frombuffer(bytes(4), np.int32), "read-only"),
        (as_strided(ints(1), (2,), (0,)), "overlap each other"),
        (as_strided(ints(2), (2,), (2,)), "overlap each other"),
        (np.broadcast_to(np.int32(0), 2**31), "at most"),
    ],
)
def test_a_bad_array_is_named(out, problem):
    with refused(f"`out`.*{problem}"):
        checked(copy, ints(1), out, global_size=1)


def test_inputs_may_be_read_only_shared_or_of_the_other_byte_order():
    shared = np.broadcast_to(np.int32(1), 4)
    swapped = np.zeros((1, 1), np.dtype(np.int32).newbyteorder())
    assert (
        list(checked(add, shared, shared, swapped, global_size=1).arguments.values())[2] is swapped
    )


@pytest.mark.parametrize("search_steps", [0, overlap._SEARCH_STEPS])
def test_overlap_is_exact(search_steps, monkeypatch):
    monkeypatch.setattr(overlap, "_SEARCH_STEPS", search_steps)
    whole = np.arange(12, dtype=np.int32)
    views = [whole, whole[::2], whole[1::2], whole[::-3], whole[:6], whole[6:], whole[5:5]]
    for source, out in itertools.product(views, repeat=2):
        if set(source) & set(out):
            with refused("`out`.*overlaps `source`"):
                checked(copy, source, out, global_size=1)
        else:
            checked(copy, source, out, global_size=1)


def test_an_output_is_refused_exactly_when_its_own_elements_collide():
    whole = np.arange(40, dtype=np.int32)
    for strides in itertools.product(range(0, 24, 4), repeat=2):
        out = as_strided(whole, (3, 3), strides)
        if len(set(out.flat)) < out.size:
            with refused("`out`.*overlap each other"):
                checked(add, ints(1), ints(1), out, global_size=1)
        else:
            checked(add, ints(1), ints(1), out, global_size=1)


def test_device_buffers_are_checked_like_arrays():
    buffer = Buffer(ints(2))
    checked(copy, buffer, Buffer(ints(2)), global_size=1)
    with refused("`out`.*overlaps `source`"):
        checked(copy, buffer, buffer, global_size=1)
    with refused("`source`.*float64"):
        checked(copy, Buffer(np.zeros(2)), buffer, global_size=1)


def test_the_emulator_reads_a_device_buffer_but_cannot_write_one():
    buffer, out = Buffer(np.array([4, 5], np.int32)), ints(2)
    hg.emulate(copy, buffer, out, global_size=2)
    assert out.tolist() == [4, 5]
    with refused("`out` is a device buffer"):
        hg.emulate(copy, out, buffer, global_size=2)


@pytest.mark.parametrize("size", [None, -1, 2**31, (), (1, 1, 1, 1), 4.0, True, "4", (2, None)])
def test_a_bad_global_size_is_refused(size):
    with refused("`global_size`"):
        checked(copy, ints(1), ints(1), global_size=size)


@pytest.mark.parametrize("size", [None, 0, (3, 1), (2, 2, 2), 2, (2.0, 2), (512, 512)])
def test_a_bad_local_size_is_refused(size):
    with refused("`local_size`"):
        checked(asks_local_id, ints(1), global_size=(512, 512), local_size=size)


def test_a_fixed_local_size_is_the_default_and_cannot_be_contradicted():
    assert checked(asks_local_id, ints(1), global_size=(8, 3), fixed=4).local_size == (4, 1, 1)
    with refused("fixes it at"):
        checked(asks_local_id, ints(1), global_size=8, local_size=2, fixed=4)
    with refused("does not divide"):
        checked(asks_local_id, ints(1), global_size=6, fixed=4)


def test_max_local_size_limits_only_open_sizes_with_a_barrier():
    with refused("max_local_size=256"):
        checked(waits, global_size=512, local_size=512)
    checked(waits, global_size=512, local_size=512, max_local_size=512)
    checked(waits, global_size=512, fixed=512)
    checked(asks_local_id, ints(1), global_size=512, local_size=512)


@pytest.mark.parametrize("name", ["global_size", "local_size"])
def test_a_task_takes_no_sizes(name):
    with refused(f"task.*`{name}`"):
        checked(scalars, True, 0, 0, 0.0, **{name: 1})


def test_an_argument_passed_by_name_is_told_from_an_option():
    @hg.task
    def fill(out: hg.Global[hg.i32], value: hg.i32):
        out[0] = value

    with pytest.raises(hg.LaunchError, match="`value` by position"):
        hg.emulate(fill, np.zeros(1, np.int32), value=3)
