"""Writes as the tape sees them.

A recorded write is a step from an array's old value to its new one. Through a view, it is that
step on the view's base. The base's other views then take their new place on the tape when they are
next asked for it, so a write costs the same however many there are.
"""

import math
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import INEXACT
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.graph import Entry
from mxfront._ops import keys
from mxfront._ops.operation import bind
from mxfront._ops.plan import StandIn
from mxfront._ops.registry import Array, find
from mxfront.ndarray import _places
from mxfront.ndarray._places import same_elements
from mxfront.ndarray._scopes import is_mapped, kept, look_at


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
    if modes.traces and any(map(is_mapped, sources)):
        carried = True
    else:  # Cutting a fraction off ends its gradient.
        is_whole = base._type not in INEXACT
        carried = any(is_recorded(x) and not (is_whole and x._type in INEXACT) for x in sources)
    if is_recorded(base) and base._entry[0].operation is None:
        if carried or is_recorded(target):
            raise MXNetError(
                "an array with a gradient attached cannot be written to while recording: "
                "write to a copy of it, or under autograd.pause()"
            )
        return False
    return carried or is_recorded(base)


def overwrite(target: array.Array, result: array.Array) -> None:
    """Write an operator's fresh result to a target of its size and dtype, and record that."""
    earlier = before_write(target, result) if must_record(target, [result]) else None
    array.write((target,), target._view.__setitem__, ..., result._view.reshape(target.shape))
    if earlier:
        record_write(target, (...,), *earlier)


def before_write(target: array.Array, value: Any) -> tuple[Any, Any]:
    """Return the target's base and the value as `record_write` needs them: as they are now.

    The tape needs only their places on it. A trace also needs the elements of what it does not map.
    """
    base = base_of(target)
    if modes.traces:
        is_new = any(trace.maps(value) and not trace.maps(base) for trace in modes.traces)
        return kept(base) if is_new else base, kept(value)
    if not (isinstance(value, array.Array) and is_recorded(value)):
        return base, None
    return base, value if value._base is None and value is not base else placed(value, value._entry)


def placed(value: Any, entry: Entry | None) -> Any:
    """Return an array's alias at a place on the tape. What is no array stays as it is."""
    if not isinstance(value, array.Array):
        return value
    view = array.alias(value)
    view._entry = None if entry is dispatch.CONSTANT else entry
    return view


def record_write(target: array.Array, key: tuple[Any, ...], old: Any, value: Any) -> None:
    """Put on the tape that `target[key] = value` was done. None stands for any constant."""
    base = base_of(target)
    if base._type is target._type:
        _record_put(base, target, key, old, value)
    else:
        new = _as_pairs(base, target)
        _record_put(new, target, key, _run("_pairs", old), value)
        dispatch.record(bind(find("_from_pairs"), {}), [new], [base])
    base._edition += 1
    for trace in modes.traces:
        if trace.maps(base):
            trace.written[id(base)] = weakref.ref(base)


def _record_put(base: Any, target: Any, key: tuple[Any, ...], old: Any, value: Any) -> None:
    part = target._view[key]
    is_basic = np.ndarray not in map(type, key)
    values: Any = (
        StandIn(part.shape, base._type) if value is None else fitted(value, part.shape, base)
    )
    if is_basic and is_recorded(values) and same_elements(part, base._view):
        # A node of its own, so that the base does not pass for a variable.
        dispatch.record(bind(find("_copy"), {}), [values], [base])
        return
    place = _places.of_part(base, target, key) if is_basic else None
    if place is None:
        positions = _places.positions(base, target, key).ravel()
        if value is not None:
            positions, values = _last_of_each(positions, values)
        place = _places.at(positions, base)
    dispatch.record(place.operation(keys._put), [old, values, *place.indices], [base])


def follow(view: Any) -> None:
    """Give a view the place on the tape that follows from its base's."""
    base = view._base
    is_alike = view._type is base._type
    if not is_recorded(base) or (is_alike and same_elements(view._view, base._view)):
        view._entry = base._entry
    elif not is_alike and view._type not in INEXACT:  # It shows the bits.
        look_at(base)
        view._entry = None
    else:
        whole = base if is_alike else _as_pairs(base, view)
        place = _places.of_view(whole, view) or _places.at(
            _places.positions(whole, view, (...,)), whole
        )
        dispatch.record(place.operation(keys._index), [whole, *place.indices], [view])


def _as_pairs(base: Any, view: Any) -> Any:
    """Return the real and imaginary parts of a complex base, of which `view` shows some."""
    if view._type is not base._view.real.dtype.type:
        raise MXNetError(f"no gradient flows through a {view.dtype} view of {base.dtype} elements")
    pairs = array.alias(array.share(base, base._view[..., None].view(view._type)))
    dispatch.record(bind(find("_pairs"), {}), [base], [pairs])
    return pairs


def fitted(value: Any, shape: tuple[int, ...], base: array.Array) -> Any:
    """Return a value in the dtype and shape in which it is written."""
    if value.shape == shape and value._type is base._type:
        return value
    like = StandIn(shape, base._type)
    if value.size != math.prod(shape):
        # NumPy drops the axes of size 1 that a value has too many.
        sizes = value.shape[max(value.ndim - len(shape), 0) :]
        value = _run("reshape_like", value, StandIn(sizes, value._type))
        value = _run("_stretch_to", value, StandIn(shape, value._type))
    if value._type is not base._type:
        value = value if base._type in INEXACT else _run("BlockGrad", value)
        value = _run("_cast_like", value, like)
    return value if value.shape == shape else _run("reshape_like", value, like)


def _run(name: str, *inputs: Any, **attributes: Any) -> Any:
    return dispatch.invoke(bind(find(name), attributes), inputs)[0]


def _last_of_each(positions: Array, values: Any) -> tuple[Array, Any]:
    """Where a position repeats, keep only the value that was written last."""
    distinct, from_end = np.unique(positions[::-1], return_index=True)
    if distinct.size == positions.size:
        return positions, values
    last = _places.at(positions.size - 1 - from_end, values)
    return distinct, dispatch.invoke(last.operation(keys._index), [values, *last.indices])[0]


array.install(follow)
