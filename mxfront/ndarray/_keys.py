"""Indexing in general: any key and any value, on the tape or off it, and every error."""

import operator
from itertools import zip_longest
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import cast_scalar
from mxfront._core.modes import QUIET, modes
from mxfront._ops import keys
from mxfront._ops.elementwise import converted
from mxfront._ops.plan import StandIn
from mxfront._ops.registry import find
from mxfront.base import numeric_types
from mxfront.ndarray import _places, _writes
from mxfront.ndarray._calls import F
from mxfront.ndarray._nested import assembled
from mxfront.ndarray._scopes import is_mapped, look_at, note_view

_EVERYTHING = (slice(None), slice(None, None, 1))


def _bound(value: Any) -> int | None:
    return None if value is None else operator.index(value)


def _item(item: Any) -> Any:
    """Return one item of a key as NumPy should see it."""
    if item is None or item is Ellipsis:
        return item
    if isinstance(item, slice):
        return slice(_bound(item.start), _bound(item.stop), _bound(item.step))
    if isinstance(item, array.Array | np.ndarray | list | tuple | range):
        indices = item._view if isinstance(item, array.Array) else np.asarray(item)
        if indices.dtype.kind == "f":  # Most index arrays in `mx.nd` are float32.
            return QUIET.copy().run(indices.astype, np.int64)
        if indices.dtype == np.uint64:  # NumPy would read its upper half as negative.
            return np.minimum(indices, 2**63 - 1).astype(np.int64)
        if indices.dtype.kind in "iub":
            return indices
        raise IndexError(f"expected numbers as indices, got an array of dtype {indices.dtype}")
    try:
        position = operator.index(item)
    except TypeError:
        raise ValueError(
            f"expected integers, slices, None, ... or arrays as a key, got {type(item).__name__}"
        ) from None
    if abs(position) >= 2**63:
        raise IndexError("the index is too large for any array")
    return int(position)


def _items_of(key: object) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _is_integer(item: Any) -> bool:
    return isinstance(item, np.ndarray) and not item.ndim and item.dtype.kind in "iu"


def _normalized(key: object, has_elements: bool) -> tuple[tuple[Any, ...], list[Any]]:
    """Return a key that never makes NumPy give a scalar, and the index arrays in it.

    In a dialect that `has_elements`, an integer without axes is a number, as NumPy's scalar is.
    """
    items = tuple(map(_item, _items_of(key)))
    if has_elements and np.ndarray in map(type, items):
        items = tuple(item.item() if _is_integer(item) else item for item in items)
    arrays = [item for item in items if isinstance(item, np.ndarray)]
    if len(arrays) > 1:  # A misfit is a ValueError in MXNet; NumPy's indexing gives IndexError.
        np.broadcast_shapes(*(indices.shape for indices in arrays if indices.dtype != bool))
    return items if _has_ellipsis(items) else (*items, ...), arrays


def _has_ellipsis(key: object) -> bool:
    return any(item is Ellipsis for item in _items_of(key))


def get_item(source: array.Array, key: object) -> Any:
    """Return `source[key]`: a view if the key is basic and the dialect has such views."""
    if isinstance(key, slice) and _item(key) in _EVERYTHING and source.ndim:
        return source
    items, arrays = _normalized(key, source._dialect.strided_views)
    dialect, context = source._dialect, source._context
    part = source._view[items]
    if part.ndim < min(dialect.least_rank, source.ndim):
        part = part.reshape(1)
    is_element = dialect.strided_views and not part.ndim and not _has_ellipsis(key)
    if not (arrays or is_element) and (dialect.strided_views or part.flags.c_contiguous):
        result = array.share(source, part)
    else:
        result = array.wrap(
            np.array(part, order="C", copy=None if arrays else True), dialect, context
        )
    if not modes.recording:
        return result
    if modes.traces and any(map(is_mapped, _items_of(key))):
        place = _place_of(source, key, items)
        if result._base is not None:
            note_view(source)
    elif not _writes.is_recorded(source):
        return result
    else:
        place = _place_of(source, key, items) if arrays else _places.of_key(source, items)
    dispatch.record(place.operation(keys._index), [source, *place.indices], [result])
    return result


def _place_of(source: array.Array, key: object, items: tuple[Any, ...]) -> _places.Place:
    """Return a key that has index arrays as operators take it. A mapped one stays on the tape."""
    encoded, indices = [], []
    for given, item in zip_longest(_items_of(key), items):
        if is_mapped(given):
            is_whole = given._type in (np.int64, np.bool_)
            indices.append(given if is_whole else F.Cast(given, dtype=np.int64))
            encoded.append("array")
            continue
        if isinstance(item, np.ndarray):  # A copy, since the caller may reuse it before `backward`.
            values = np.array(item, bool if item.dtype == bool else np.int64, order="C")
            indices.append(array.wrap(values, source._dialect, source._context))
        encoded += keys.encode([item])
    return _places.Place(tuple(encoded), False, indices)


def set_item(target: array.Array, key: object, value: Any) -> None:
    """Do `target[key] = value`, converting the value to the target's dtype."""
    items, arrays = _normalized(key, target._dialect.strided_views)
    if modes.recording and isinstance(value, list | tuple):
        value = assembled(value, lambda: _converted(value, target))
    if modes.traces and modes.recording:
        value = value if isinstance(value, array.Array) else _converted(value, target)
        if any(map(is_mapped, _items_of(key))) and _set_at_mapped(target, key, items, value):
            return
    sources = [value] if isinstance(value, array.Array) else []
    if sources and not arrays and _is_part(value, target, items):
        return  # As `x[i] += y` ends. Writing it again could undo another thread's write.
    earlier = _writes.before_write(target, value) if _writes.must_record(target, sources) else None
    values = QUIET.copy().run(_as_values, value, target._type)
    # NumPy misses some overlaps: through index arrays, and between vectors of unequal strides.
    items = tuple(_apart(item, target) for item in items) if arrays else items
    array.write((target,), target._view.__setitem__, items, _apart(values, target))
    if earlier:
        _writes.record_write(target, items, *earlier)


def _set_at_mapped(target: Any, key: object, items: tuple[Any, ...], value: Any) -> bool:
    """Write by a key that differs between a batch's examples, if one step can serve them all."""
    place, shape = _place_of(target, key, items), target._view[items].shape
    if place.key == ("array", "...") and place.indices[0]._type is np.bool_ and not value.ndim:
        mask = place.indices[0]
        spread = StandIn(mask.shape + (1,) * (target.ndim - mask.ndim), np.bool_)
        chosen = _writes.fitted(value, (), target)
        updated = dispatch.call(find("_select"), (F.reshape_like(mask, spread), chosen, target), {})
    elif all(x.size == 1 and x._type is not np.bool_ for x in place.indices):
        np.empty(shape, target._type)[...] = value._view  # It refuses a misfit as the write would.
        values = _writes.fitted(value, shape, target)
        updated = F._put(target, values, *place.indices, key=place.key)
    else:
        look_at(*_items_of(key))
        return False
    _writes.overwrite(target, updated)
    return True


def _is_part(value: Any, target: array.Array, items: tuple[Any, ...]) -> bool:
    if value._base is None and value is not target:
        return False
    if _writes.base_of(value) is not _writes.base_of(target):
        return False
    return _places.same_elements(np.atleast_1d(target._view[items]), np.atleast_1d(value._view))


def _converted(value: Any, target: array.Array) -> Any:
    values = np.array(QUIET.copy().run(_as_values, value, target._type), order="C")
    return array.wrap(values, target._dialect, target._context)


def _apart(value: Any, target: array.Array) -> Any:
    """Return `value`, or a copy if writing to `target` could change it."""
    overlaps = isinstance(value, np.ndarray) and np.may_share_memory(value, target._view)
    return value.copy() if overlaps else value


def _as_values(value: Any, dtype: Any) -> Any:
    if isinstance(value, numeric_types):
        return cast_scalar(value, dtype)
    values = value._view if isinstance(value, array.Array) else np.asarray(value)
    if values.dtype.kind not in ("fiubc" if issubclass(dtype, np.complexfloating) else "fiub"):
        raise TypeError(f"expected numbers to assign, got {type(value).__name__}")
    return converted(values, dtype)
