"""The checks that every launch passes, on the emulator and on a device alike."""

from __future__ import annotations

import abc
import itertools
import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlsgen import ir
from hlsgen.errors import LaunchError
from hlsgen.ir import layouts, queries
from hlsgen.options import MAX_GROUP_SIZE, Options
from hlsgen.overlap import overlap, overlaps_itself

MAX_EXTENT = ir.I32.max  # ids and shapes are i32
PORT_BYTES = 1 << 32  # addresses have 32 bits

Size = tuple[int, int, int]
_ONE: Size = (1, 1, 1)


class DeviceBuffer(abc.ABC):
    """An array that stays on a device from run to run."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @abc.abstractmethod
    def numpy(self) -> NDArray[Any]:
        """A copy of the contents."""


@dataclass(frozen=True)
class Launch:
    """Arguments and sizes that suit a program."""

    # By parameter, in order: a scalar's raw value, or the array or buffer as it was given. A C
    # kernel's array is a flat view of that, in the parameter's own element type.
    arguments: dict[ir.Value | ir.Array, Any]
    global_size: Size
    local_size: Size
    flat: bool = False  # the kernel sees each array as plain bytes

    @property
    def num_groups(self) -> Size:
        x, y, z = (a // b for a, b in zip(self.global_size, self.local_size, strict=True))
        return x, y, z

    def shape_of(self, param: ir.Array) -> tuple[int, ...]:
        """The extents that the kernel sees."""
        given = self.arguments[param]
        return (_flat_extent(param, given),) if self.flat else tuple(given.shape)

    def elements(self, param: ir.Array) -> NDArray[Any]:
        """The array as the kernel sees it. That of a device buffer is a copy."""
        given = self.arguments[param]
        if not isinstance(given, DeviceBuffer):
            return np.asarray(given)
        return _flat_view(param, given.numpy()) if self.flat else given.numpy()


def check_launch(
    program: ir.Program,
    options: Options,
    args: Sequence[object],
    global_size: object = None,
    local_size: object = None,
) -> Launch:
    """The launch, or a `LaunchError` that names what is wrong with it."""
    expected = queries.arguments(program)
    _check_count(program.name, expected, len(args))
    return _launch(program, options, zip(expected, args, strict=True), global_size, local_size)


def partial_launch(
    program: ir.Program,
    options: Options,
    given: Mapping[str, object],
    global_size: object = None,
    local_size: object = None,
) -> Launch:
    """The same by name, for a prediction, which may lack any of the arguments."""
    pairs = [(each, given[each.name]) for each in queries.arguments(program) if each.name in given]
    return _launch(program, options, pairs, global_size, local_size)


def _launch(
    program: ir.Program,
    options: Options,
    given: Iterable[tuple[ir.Argument, object]],
    global_size: object,
    local_size: object,
) -> Launch:
    written, flat = queries.written_arrays(program), program.signature is not None
    arguments: dict[ir.Value | ir.Array, Any] = {}
    for argument, value in given:
        if (array := argument.array) is None:
            arguments.update(zip(argument.params, _numbers(argument, value), strict=True))
        else:
            arguments[array] = _array(argument, array, value, array in written, flat)
    arrays = [param for param in arguments if isinstance(param, ir.Array)]
    for output, other in itertools.permutations(arrays, 2):
        if output in written and _overlap(arguments[output], arguments[other]):
            raise LaunchError(
                f"`{output.name}` is written by the kernel and overlaps `{other.name}`; "
                "pass a copy for one of them"
            )
    whole, group = _sizes(program, options, global_size, local_size)
    if program.work_dim:
        arguments[program.work_dim] = len(whole)
    return Launch(arguments, _padded(whole), _padded(group), flat)


def _check_count(kernel: str, expected: Sequence[ir.Argument], given: int) -> None:
    names = [f"`{argument.name}`" for argument in expected]
    if given != len(names):
        takes = f"{len(names)} argument{'s' * (len(names) != 1)}"
        listed = f" ({', '.join(names)})" if names else ""
        missing = f": no value for {', '.join(names[given:])}" if given < len(names) else ""
        raise LaunchError(f"`{kernel}` takes {takes}{listed}, but got {given}{missing}")


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray | DeviceBuffer):
        return f"an array of shape {value.shape}"
    if isinstance(value, int) and value.bit_length() > 128:
        return f"a number of {value.bit_length()} bits"
    return reprlib.repr(value)


def _numbers(argument: ir.Argument, value: Any) -> list[int]:
    """The raw value of a scalar, or of each number in a vector or a struct."""
    name, dtype = argument.name, np.dtype(argument.dtype)
    params = [param for param in argument.params if isinstance(param, ir.Value)]
    if dtype.kind != "V":
        return [_scalar(params[0], value)]
    if isinstance(value, np.ndarray | np.void) and value.dtype.names and value.size == 1:
        if mismatch := layouts.mismatch(dtype, value.dtype):
            raise LaunchError(f"`{name}` needs dtype {dtype}: {mismatch}")
        data, places = value.tobytes(), zip(params, argument.offsets, strict=True)
        chunks = ((param.type, data[at : at + param.type.bytes]) for param, at in places)
        return [type.wrap(int.from_bytes(chunk, "little")) for type, chunk in chunks]
    numbers = list(_flattened(value))
    if len(numbers) != len(params) and (len(numbers),) != dtype.shape:
        listed = f"{len(params)} numbers" + f", or a value of dtype {dtype}" * bool(dtype.names)
        raise LaunchError(f"`{name}` needs a sequence of {listed}, not {_describe(value)}")
    return [_scalar(param, number) for param, number in zip(params, numbers, strict=False)]


def _flattened(value: Any) -> Iterator[Any]:
    plain = value.tolist() if isinstance(value, np.ndarray | np.void) else value
    if isinstance(plain, tuple | list):
        for item in plain:
            yield from _flattened(item)
    else:
        yield plain


def _scalar(param: ir.Value, value: Any) -> int:
    if isinstance(value, np.bool_ | np.ndarray) and value.ndim == 0:
        value = value.item()
    type = param.type
    if type.is_float and isinstance(value, Real):
        return _float_bits(param, value)
    if not isinstance(value, Integral):
        expected = {"f": "a number", "b": "True or False"}.get(type.kind, "a whole number")
        raise LaunchError(f"`{param.name}` is {type}: it needs {expected}, not {_describe(value)}")
    if not type.min <= int(value) <= type.max:
        raise LaunchError(
            f"`{param.name}` is {_describe(int(value))}, which is out of range for {type} "
            f"({type.min} to {type.max})"
        )
    return int(value)


def _float_bits(param: ir.Value, value: Any) -> int:
    try:
        rounded = ir.const(param.type, value)
        if np.isfinite(rounded.scalar) or not math.isfinite(value):
            return rounded.raw
    except OverflowError:
        pass
    raise LaunchError(
        f"`{param.name}` is {_describe(value)}, which is out of range for {param.type}"
    )


def _flat_extent(param: ir.Array, value: NDArray[Any] | DeviceBuffer) -> int:
    return math.prod(value.shape) * value.dtype.itemsize // param.element.bytes


def _flat_view(param: ir.Array, value: NDArray[Any]) -> NDArray[Any]:
    data = np.asarray(value).reshape(-1).view(np.uint8)
    return data[: _flat_extent(param, value) * param.element.bytes].view(param.element.dtype)


def _check_c_layout(argument: ir.Argument, value: NDArray[Any] | DeviceBuffer) -> None:
    name = argument.name
    if problem := layouts.array_mismatch(argument.dtype, value.dtype, value.shape):
        raise LaunchError(f"`{name}` {problem}")
    if isinstance(value, np.ndarray) and not value.flags.c_contiguous:
        raise LaunchError(
            f"`{name}` is a pointer, so its array must be C-contiguous: "
            f"pass `np.ascontiguousarray({name})`"
        )


def _check_type_and_rank(param: ir.Array, value: NDArray[Any] | DeviceBuffer) -> None:
    name, dtype = param.name, param.element.dtype
    if (value.dtype.kind, value.dtype.itemsize) != (dtype.kind, dtype.itemsize):
        raise LaunchError(
            f"`{name}` is Global[{param.element}]: it needs dtype {dtype}, not {value.dtype}"
        )
    if param.rank not in (None, len(value.shape)):
        raise LaunchError(
            f"the kernel indexes `{name}` with rank {param.rank}, "
            f"but the array has rank {len(value.shape)} (shape {value.shape})"
        )


def _array(
    argument: ir.Argument, param: ir.Array, value: object, written: bool, flat: bool
) -> NDArray[Any] | DeviceBuffer:
    name = argument.name
    if not isinstance(value, np.ndarray | DeviceBuffer):
        of = "" if argument.dtype is None else f" of {argument.dtype.base}"
        raise LaunchError(f"`{name}` must be a NumPy array{of}, not {_describe(value)}")
    if flat:
        _check_c_layout(argument, value)
    else:
        _check_type_and_rank(param, value)
    if (_flat_extent(param, value) if flat else max(value.shape, default=0)) > MAX_EXTENT:
        raise LaunchError(
            f"`{name}` has shape {value.shape}, but an extent can be {MAX_EXTENT} at most"
        )
    if written and isinstance(value, np.ndarray):
        if not value.flags.writeable:
            raise LaunchError(f"`{name}` is written by the kernel, but the array is read-only")
        if overlaps_itself(value):
            raise LaunchError(
                f"`{name}` is written by the kernel, but its elements overlap each other "
                f"(strides {value.strides}); pass a copy"
            )
    return _flat_view(param, value) if flat and isinstance(value, np.ndarray) else value


def _overlap(a: NDArray[Any] | DeviceBuffer, b: NDArray[Any] | DeviceBuffer) -> bool:
    if isinstance(a, DeviceBuffer) or isinstance(b, DeviceBuffer):
        return a is b and 0 not in a.shape
    return overlap(a, b)


def _sizes(
    program: ir.Program, options: Options, global_size: object, local_size: object
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if program.is_task:
        for name, size in (("global_size", global_size), ("local_size", local_size)):
            if size is not None:
                raise LaunchError(f"`{program.name}` is a task, which takes no `{name}`")
        return (1,), _ONE
    if global_size is None:
        raise LaunchError(f"`{program.name}` needs a `global_size`: the number of work-items")
    whole = _extents("global_size", global_size, least=0)
    group = _group_extents(program, options, local_size, len(whole))
    if any(a % b for a, b in zip(_padded(whole), _padded(group), strict=True)):
        raise LaunchError(f"`local_size` {group} does not divide `global_size` {whole}")
    return whole, group


def _group_extents(
    program: ir.Program, options: Options, local_size: object, dimensions: int
) -> tuple[int, ...]:
    given = None if local_size is None else _extents("local_size", local_size, least=1)
    if options.local_size:
        if given and _padded(given) != _padded(options.local_size):
            raise LaunchError(
                f"`local_size` is {given}, but `{program.name}` fixes it at {options.local_size}"
            )
        return options.local_size
    if given is None:
        if queries.uses_groups(program):
            raise LaunchError(
                f"`{program.name}` needs a `local_size`, because it has a barrier, local memory "
                "or a question about its group or sub-group"
            )
        return _ONE
    if len(given) < dimensions:
        raise LaunchError(
            f"`local_size` is {given}, but needs {dimensions} dimensions, as `global_size` has"
        )
    items = math.prod(given)
    if items > MAX_GROUP_SIZE:
        raise LaunchError(
            f"`local_size` {given} has {items} work-items, but a group holds {MAX_GROUP_SIZE} "
            "at most"
        )
    if items > options.max_local_size and queries.has_barrier(program):
        raise LaunchError(
            f"`local_size` {given} has {items} work-items, but `{program.name}` has a barrier "
            f"and `max_local_size={options.max_local_size}`; raise that option"
        )
    return given


def _extents(name: str, size: Any, least: int) -> tuple[int, ...]:
    plain = size.tolist() if isinstance(size, np.ndarray) and size.size <= 3 else size
    extents = plain if isinstance(plain, tuple | list) else (plain,)
    if 1 <= len(extents) <= 3 and all(
        isinstance(n, Integral) and not isinstance(n, bool) and least <= int(n) <= MAX_EXTENT
        for n in extents
    ):
        return tuple(map(int, extents))
    raise LaunchError(
        f"`{name}` must be 1 to 3 whole numbers from {least} to {MAX_EXTENT}, "
        f"not {_describe(plain)}"
    )


def _padded(extents: tuple[int, ...]) -> Size:
    x, y, z = (*extents, 1, 1)[:3]
    return x, y, z
