"""Writes as the tape sees them.

A recorded write is a step from an array's old value to its new one. Through a view, it is that
step on the view's base. The base's other views then take their new place on the tape when they are
next asked for it, so a write costs the same however many there are.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.graph import Entry
from mxfront._ops import keys
from mxfront._ops.operation import bind
from mxfront._ops.plan import StandIn
from mxfront._ops.registry import Array, find

_BY_POSITION = {"key": ("array",), "flat": True}


def is_recorded(value: array.Array) -> bool:
    """Say whether gradients can flow back from an array."""
    entry = value._entry
    return entry is not None and entry[0].saved is not None


def base_of(view: array.Array) -> Any:
    """Return the array whose memory a view shows, or the array itself if it is no view."""
    return view if view._base is None else view._base


def must_record(target: array.Array, sources: Sequence[array.Array]) -> bool:
    """Say whether the tape has to follow a write of `sources`, and refuse one that it cannot."""
    if not modes.recording:
        return False
    base = base_of(target)
    is_whole = base._view.dtype.kind in "biu"  # Cutting a fraction off ends its gradient.
    carried = any(is_recorded(x) and not (is_whole and x._type in FLOATS) for x in sources)
    if is_recorded(base) and base._entry[0].operation is None:
        if carried or is_recorded(target):
            raise MXNetError(
                "an array with a gradient attached cannot be written to while recording: "
                "write to a copy of it, or under autograd.pause()"
            )
        return False
    if carried and base._view.dtype.kind == "c":
        raise MXNetError("complex numbers have no gradient: write under autograd.pause()")
    return carried or is_recorded(base)


def overwrite(target: array.Array, result: array.Array) -> None:
    """Write an operator's fresh result to a target of its size and dtype, and record that."""
    recorded = must_record(target, [result])
    array.write((target,), target._view.__setitem__, ..., result._view.reshape(target.shape))
    if recorded:
        record_write(target, (...,), result)


def before_write(value: Any) -> Any:
    """Return a value as `record_write` needs it: at the place on the tape that it has now."""
    is_on_tape = isinstance(value, array.Array) and is_recorded(value)
    return placed(value, value._entry) if is_on_tape else None


def placed(value: Any, entry: Entry | None) -> Any:
    """Return an array's alias at a place on the tape. What is no array stays as it is."""
    if not isinstance(value, array.Array):
        return value
    view = array.alias(value)
    view._entry = None if entry is dispatch.CONSTANT else entry
    return view


def record_write(target: array.Array, key: tuple[Any, ...], value: Any) -> None:
    """Put on the tape that `target[key] = value` was done. None stands for any constant."""
    base, part = base_of(target), target._view[key]
    is_basic = not any(isinstance(item, np.ndarray) for item in key)
    has_gradient = value is not None and is_recorded(value)
    values = _fitted(value, part.shape, base) if has_gradient else StandIn(part.shape, base._type)
    if has_gradient and is_basic and same_elements(part, base._view):
        base._entry = values._entry
    elif is_basic and same_elements(target._view, base._view):
        dispatch.record(bind(keys._put, {"key": keys.encode(key)}), [base, values], [base])
    else:
        positions = _positions(target, key, base).ravel()
        if has_gradient and not is_basic:
            positions, values = _last_of_each(positions, values)
        inputs = [base, values, _index_array(positions, base)]
        dispatch.record(bind(keys._put, _BY_POSITION), inputs, [base])
    base._edition += 1


def same_elements(first: Array, second: Array) -> bool:
    """Say whether two NumPy arrays are the same memory, in the same shape and order."""
    return first is second or first.__array_interface__ == second.__array_interface__


def _follow(view: Any) -> None:
    """Give a view its place on the tape, after a recorded write to its base."""
    base = view._base
    if not is_recorded(base) or same_elements(view._view, base._view):
        view._entry = base._entry
    else:
        positions = _index_array(_positions(view, (...,), base), base)
        dispatch.record(bind(keys._index, _BY_POSITION), [base, positions], [view])


def _fitted(value: Any, shape: tuple[int, ...], base: array.Array) -> Any:
    """Return a new node for a value in the dtype and shape in which it was written."""
    like = StandIn(shape, base._type)
    if value.size != math.prod(shape):
        # NumPy drops the axes of size 1 that a value has too many.
        sizes = value.shape[max(value.ndim - len(shape), 0) :]
        value = _run("reshape_like", value, StandIn(sizes, value._type))
        value = _run("_stretch_to", value, StandIn(shape, value._type))
    if value._type is not base._type:
        value = _run("_cast_like", value, like)
    return _run("reshape_like", value, like)


def _run(name: str, *inputs: Any, **attributes: Any) -> Any:
    return dispatch.invoke(bind(find(name), attributes), inputs)[0]


def _last_of_each(positions: Array, values: Any) -> tuple[Array, Any]:
    """Where a position repeats, keep only the value that was written last."""
    distinct, from_end = np.unique(positions[::-1], return_index=True)
    if distinct.size == positions.size:
        return positions, values
    kept = _index_array(positions.size - 1 - from_end, values)
    return distinct, _run("_index", values, kept, **_BY_POSITION)


def _index_array(positions: Array, like: array.Array) -> Any:
    return array.wrap(np.asarray(positions, np.int64, order="C"), like._dialect, like._context)


def _positions(view: array.Array, key: tuple[Any, ...], base: array.Array) -> Array:
    """Return where each element of `view[key]` is in the flattened `base`."""
    offsets = _addresses(view._view, key) - base._view.ctypes.data
    if base._contiguous:
        return np.asarray(offsets // base._view.itemsize)
    own = _addresses(base._view, (...,)).ravel() - base._view.ctypes.data
    order = own.argsort()
    return np.asarray(order[own.searchsorted(offsets, sorter=order)])


def _addresses(values: Array, key: tuple[Any, ...]) -> Array:
    addresses: Array = np.broadcast_to(values.ctypes.data, values.shape)[key]
    grid: Any = np.indices(values.shape, sparse=True)
    for counts, stride in zip(grid, values.strides, strict=True):
        addresses = addresses + np.broadcast_to(counts * stride, values.shape)[key]
    return addresses


array.install(_follow)
