"""Quicker ways for the commonest subscripts while recording. Each gives None for any other."""

from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.modes import modes
from mxfront._ops import keys
from mxfront.array_api._array import DIALECT, Array
from mxfront.ndarray import _places
from mxfront.ndarray._writes import is_recorded, must_record

_INTEGERS = frozenset((int, np.int64))
_BASIC = _INTEGERS | {slice, type(None), type(...)}
_READ_ONE, _WRITE_ONE = map(_places.ELEMENT.operation, (keys._index, keys._put))


def _position(shape: tuple[int, ...], items: tuple[Any, ...]) -> int | None:
    """Return where an element is in the flattened array, if a key selects just one."""
    if len(items) != len(shape) or not _INTEGERS.issuperset(map(type, items)):
        return None
    position = 0
    for axis, size in enumerate(shape):
        if not -size <= items[axis] < size:
            return None
        position = position * size + items[axis] % size
    return position


def get(source: Any, key: Any) -> Any:
    """Return `source[key]` for a key without index arrays."""
    items = key if type(key) is tuple else (key,)
    if type(source) is not Array:
        return None
    if (position := _position(source.shape, items)) is not None:
        result = array.wrap(np.array(source._view[items]), DIALECT, source._context)
        dispatch.record(_READ_ONE, (source, _places.start_at(position, source)), (result,))
        return result
    if not (_BASIC.issuperset(map(type, items)) and is_recorded(source)):
        return None
    result, place = array.share(source, source._view[items]), _places.of_key(source, items)
    dispatch.record(place.operation(keys._index), (source, *place.indices), (result,))
    return result


def put(target: Any, key: Any, value: Any) -> bool | None:
    """Do `target[key] = value` for one element, where neither array is a view."""
    if type(target) is not Array or type(value) is not Array or modes.traces:
        return None
    if value.ndim or value._type is not target._type or not (target._base is value._base is None):
        return None
    position = _position(target.shape, key if type(key) is tuple else (key,))
    if position is None or not must_record(target, (value,)):
        return None
    array.write((target,), target._view.__setitem__, key, value._view)
    dispatch.record(_WRITE_ONE, (target, value, _places.start_at(position, target)), (target,))
    target._edition += 1
    return True
