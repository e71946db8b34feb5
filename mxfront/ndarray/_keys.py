"""Indexing in general: any key and any value, on the tape or off it, and every error."""

import operator
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import cast_scalar
from mxfront._core.modes import QUIET, modes
from mxfront._ops import keys
from mxfront._ops.elementwise import converted
from mxfront._ops.operation import bind
from mxfront.base import numeric_types
from mxfront.ndarray import _writes
from mxfront.ndarray._nested import assembled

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


def _normalized(key: object) -> tuple[tuple[Any, ...], list[Any]]:
    """Return a key that never makes NumPy give a scalar, and the index arrays in it."""
    items = tuple(map(_item, key if isinstance(key, tuple) else [key]))
    arrays = [item for item in items if isinstance(item, np.ndarray)]
    if len(arrays) > 1:  # A misfit is a ValueError in MXNet; NumPy's indexing gives IndexError.
        np.broadcast_shapes(*(indices.shape for indices in arrays if indices.dtype != bool))
    return items if _has_ellipsis(items) else (*items, ...), arrays


def _has_ellipsis(key: object) -> bool:
    return any(item is Ellipsis for item in (key if isinstance(key, tuple) else [key]))


def get_item(source: array.Array, key: object) -> Any:
    """Return `source[key]`: a view if the key is basic and the dialect has such views."""
    if isinstance(key, slice) and _item(key) in _EVERYTHING and source.ndim:
        return source
    items, arrays = _normalized(key)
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
    if modes.recording and _writes.is_recorded(source):
        # Copies, since the caller may reuse its index arrays before `backward`.
        kept = [np.array(a, bool if a.dtype == bool else np.int64, order="C") for a in arrays]
        inputs = [source, *(array.wrap(indices, dialect, context) for indices in kept)]
        dispatch.record(bind(keys._index, {"key": keys.encode(items)}), inputs, [result])
    return result


def set_item(target: array.Array, key: object, value: Any) -> None:
    """Do `target[key] = value`, converting the value to the target's dtype."""
    items, arrays = _normalized(key)
    if modes.recording and isinstance(value, list | tuple):
        value = assembled(value, lambda: _converted(value, target))
    sources = [value] if isinstance(value, array.Array) else []
    if sources and not arrays and _is_part(value, target, items):
        return  # As `x[i] += y` ends. Writing it again could undo another thread's write.
    recorded = _writes.must_record(target, sources)
    earlier = _writes.before_write(value) if recorded else None
    values = QUIET.copy().run(_as_values, value, target._type)
    # NumPy misses some overlaps: through index arrays, and between vectors of unequal strides.
    items = tuple(_apart(item, target) for item in items)
    array.write((target,), target._view.__setitem__, items, _apart(values, target))
    if recorded:
        _writes.record_write(target, items, earlier)


def _is_part(value: Any, target: array.Array, items: tuple[Any, ...]) -> bool:
    if value._base is None and value is not target:
        return False
    if _writes.base_of(value) is not _writes.base_of(target):
        return False
    return _writes.same_elements(np.atleast_1d(target._view[items]), np.atleast_1d(value._view))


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
