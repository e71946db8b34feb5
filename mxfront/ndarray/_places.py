"""Where a part of an array lies in it, in the terms of the operators of `_ops.keys`."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from mxfront._core.accel import array
from mxfront._ops import keys
from mxfront._ops.attribute_types import Ints
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, Operator


class Place(NamedTuple):
    """A key's attributes, and its index arrays."""

    key: tuple[Any, ...]
    flat: bool
    indices: Sequence[Any]

    def operation(self, op: Operator) -> Operation:
        """Return the operation that applies an operator here."""
        return _bound(op, self.key, self.flat)


ELEMENT = Place(keys.ELEMENT, False, ())


@lru_cache(1024)
def _bound(op: Operator, key: tuple[Any, ...], flat: bool) -> Operation:
    return bind(op, {"key": key, "flat": True} if flat else {"key": key})


def _address(values: Array) -> int:
    address: int = values.ctypes.data
    return address


def same_elements(first: Array, second: Array) -> bool:
    """Say whether two NumPy arrays are the same memory, in the same shape and order."""
    if first.shape != second.shape:
        return False
    return first is second or first.__array_interface__ == second.__array_interface__


@lru_cache(256)
def _outline(shape: Ints) -> tuple[Array, int]:
    """Return an array without elements whose strides count positions, and its address."""
    outline = as_strided(np.empty(1, np.dtype([])), shape, keys.steps_of(shape))
    return outline, _address(outline)


def start_at(position: int, like: array.Array) -> Any:
    """Return the index array of a window."""
    return array.wrap(np.array(position, np.int64), like._dialect, like._context)


def window(shape: Ints, steps: Ints, start: int, like: array.Array) -> Place:
    """Return the place of a window."""
    return Place((keys.WINDOW, shape, steps), False, (start_at(start, like),))


def of_key(whole: array.Array, key: tuple[Any, ...]) -> Place:
    """Return the place of `whole[key]`, for a key without index arrays."""
    if not whole._dialect.strided_views:  # A graph that is made of this tape keeps the key.
        return Place(keys.encode(key), False, ())
    outline, origin = _outline(whole.shape)
    part = outline[key]
    return window(part.shape, part.strides, _address(part) - origin, whole)


def of_view(base: array.Array, view: array.Array, key: Any = ...) -> Place | None:
    """Return the place of `view[key]` in `base` as a window, unless the layouts rule that out."""
    part, item = view._view[key], base._view.itemsize
    steps = tuple(stride // item for stride in part.strides)
    reach = 0
    for step, size in sorted(zip(map(abs, steps), part.shape, strict=True)):
        if size > 1 and step <= reach:  # It may show an element twice.
            return None
        reach += step * (size - 1)
    start = (_address(part) - _address(base._view)) // item
    return window(part.shape, steps, start, base) if base._contiguous else None


def of_part(base: array.Array, view: array.Array, key: tuple[Any, ...]) -> Place | None:
    """Like `of_view`, for a view that may be all of the base."""
    is_whole = view is base or same_elements(view._view, base._view)
    return of_key(base, key) if is_whole else of_view(base, view, key)


def at(positions: Array, like: array.Array) -> Place:
    """Return the place of the elements at some positions of a flattened array."""
    indices = array.wrap(np.asarray(positions, np.int64, order="C"), like._dialect, like._context)
    return Place(("array",), True, (indices,))


def positions(base: array.Array, view: array.Array, key: tuple[Any, ...]) -> Array:
    """Return where each element of `view[key]` is in the flattened `base`."""
    shown, whole = view._view, base._view
    offsets = keys.positions_in(shown.shape, shown.strides, key) + _address(shown) - _address(whole)
    if base._contiguous:
        return np.asarray(offsets // whole.itemsize)
    own = keys.positions_in(whole.shape, whole.strides, (...,)).ravel()
    order = own.argsort()
    return np.asarray(order[own.searchsorted(offsets, sorter=order)])
