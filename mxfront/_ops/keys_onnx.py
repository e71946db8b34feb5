"""Reading and writing by NumPy's keys in ONNX. See `keys` for their form."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mxfront._ops.axes_onnx import (
    broadcast_shape,
    counting,
    flat,
    is_open,
    moved,
    stacked_up,
    unsqueezed,
    widened,
)
from mxfront._ops.exporting import Model, Size, Tensor

Key = Sequence[Any]


class _Parts(NamedTuple):
    """A key, for a tensor that has its new axes already."""

    new: list[int]
    cuts: dict[int, Any]
    picks: dict[int, Tensor]
    is_split: bool  # Something stands between the picks, so NumPy puts their axes first.


def positions(W: Model, indices: Tensor, size: Size, mode: str) -> Tensor:
    """Return indices in int64, moved into range as `mode` says."""
    whole = W.cast(indices, np.int64)
    if mode == "clip":
        return W.Clip(whole, 0, size - 1) if W.opset > 11 else W.Min(W.Max(whole, 0), size - 1)
    return whole % size if mode == "wrap" else whole


def nonzero(W: Model, x: Tensor) -> list[Tensor]:
    """Return the positions of the elements that are not 0, axis by axis."""
    found = W.NonZero(W.cast(x, np.bool_))
    return [W.Gather(found, axis) for axis in range(x.ndim)]


def _parts(W: Model, rank: int, indices: Sequence[Tensor], key: Key) -> _Parts:
    arrays = iter(indices)
    items = [next(arrays) if isinstance(x, str) and x == "array" else x for x in key]
    items = [x if x is None or isinstance(x, str | tuple | list) else _index(W, x) for x in items]
    masks = [x.ndim - 1 for x in items if is_open(x) and x.dtype is np.bool_]
    left_out = rank - sum(masks) - sum(not (x is None or isinstance(x, str)) for x in items)
    places = [i for i, x in enumerate(items) if is_open(x)]
    parts, axis = _Parts([], {}, {}, bool(places) and places[-1] - places[0] >= len(places)), 0
    for x in items:
        width = left_out if isinstance(x, str) else 1
        if x is None:
            parts.new.append(axis)
        elif isinstance(x, tuple | list):
            parts.cuts[axis] = x
        elif is_open(x) and x.dtype is np.bool_:
            parts.new.extend([axis] * (not x.ndim))
            parts.picks.update(enumerate(nonzero(W, x if x.ndim else flat(W, x)), axis))
            width = x.ndim or 1
        elif is_open(x):
            parts.picks[axis] = x
        axis += width
    return parts


def _index(W: Model, x: Any) -> Tensor:
    x = x if is_open(x) else W.constant(x)
    return x if x.dtype is np.bool_ else W.cast(x, np.int64)


def cut(W: Model, x: Tensor, cuts: dict[int, Any]) -> Tensor:
    """Slice some axes, each by a start, a stop and a step."""
    for axis, (start, stop, step) in cuts.items():
        x = W.slice(x, axis, start, stop, 1 if step is None else step)
    return x


def _is_window(key: Key) -> bool:
    return bool(key) and isinstance(key[0], str) and key[0] == "window"


def read(W: Model, data: Tensor, *indices: Tensor, key: Key, attrs: Any = ()) -> Tensor:
    """Return `data[key]`."""
    if _is_window(key):
        places = W.reshape(_index(W, indices[0]), ())
        for axis, step in enumerate(key[2]):
            places = places + counting(W, key[1], axis) * step
        return W.Gather(flat(W, data), places)
    data = flat(W, data) if attrs and attrs.get("flat") else data
    new, cuts, picks, is_split = _parts(W, data.ndim, indices, key)
    data = cut(W, unsqueezed(W, data, new), cuts)
    arrays: dict[int, Tensor] = {}
    for axis, index in reversed(picks.items()):
        if index.ndim:
            arrays = {axis: index} | arrays
        else:
            data, arrays = W.Gather(data, index, axis=axis), {i - 1: x for i, x in arrays.items()}
    if not arrays:
        return data
    at = 0 if is_split else min(arrays)
    if len(arrays) == 1:
        return W.Gather(moved(W, data, arrays, at), *arrays.values(), axis=at)
    block = broadcast_shape(W, *[x.shape for x in arrays.values()])
    points = stacked_up(W, [W.expand(x, block) for x in arrays.values()], len(block))
    return moved(W, W.GatherND(moved(W, data, arrays, 0), points), range(len(block)), at)


def put(
    W: Model, data: Tensor, values: Tensor, *indices: Tensor, key: Key, attrs: Any = ()
) -> Tensor:
    """Return a copy with `values` at a key, which they fill. Of several for one place, the last."""
    if not (_is_window(key) or (attrs and attrs.get("flat"))):
        new, cuts, picks, _ = _parts(W, data.ndim, indices, key)
        is_whole = not new and all(n is None for bounds in cuts.values() for n in bounds)
        if is_whole and all(i == axis and not x.ndim for i, (axis, x) in enumerate(picks.items())):
            block = W.reshape(W.cast(values, data.dtype), [1, *data.shape[len(picks) :]])
            if not picks:
                return W.reshape(block, data.shape)
            return W.ScatterND(data, W.reshape(stacked_up(W, [*picks.values()], 0), [1, -1]), block)
    return scattered(W, data, read(W, numbered(W, data), *indices, key=key, attrs=attrs), values)


def added(
    W: Model, data: Tensor, values: Tensor, *indices: Tensor, key: Key, attrs: Any = ()
) -> Tensor:
    """Return a copy to which `values` are added at a key."""
    if all(x.dtype is np.bool_ or not x.ndim for x in indices):  # No place comes twice.
        part = read(W, data, *indices, key=key, attrs=attrs)
        total = part + W.reshape(W.cast(values, data.dtype), part.shape)
        return put(W, data, total, *indices, key=key, attrs=attrs)
    places = read(W, numbered(W, data), *indices, key=key, attrs=attrs)
    return scattered(W, widened(W, data), places, values, "add")


def numbered(W: Model, like: Tensor) -> Tensor:
    """Number the elements, from 0."""
    return W.reshape(W.arange(like.size), like.shape)


def scattered(
    W: Model, data: Tensor, places: Tensor, values: Tensor, reduction: str | None = None
) -> Tensor:
    """Return a copy with `values` at the elements that have some numbers."""
    inputs = (flat(W, x) for x in (data, places, W.cast(values, data.dtype)))
    return W.reshape(W.ScatterElements(*inputs, reduction=reduction), data.shape)


def filled(W: Model, data: Tensor, values: Tensor, *indices: Tensor, key: Key) -> Tensor:
    """Like `put`, with values that are broadcast."""
    places = read(W, numbered(W, data), *indices, key=key)
    return scattered(W, data, places, W.expand(values, places.shape))
