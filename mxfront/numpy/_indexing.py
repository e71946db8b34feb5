"""Picking elements by position, and finding positions: sorting and searching."""

import operator
from typing import Any

import numpy as np

from mxfront._core.modes import modes
from mxfront._core.namespaces import export_own
from mxfront._ops import keys
from mxfront._ops.registry import Function
from mxfront.numpy._array import NUMBERS, from_values, ndarray
from mxfront.numpy._creation import arange
from mxfront.numpy._function import F, Operand, Out, ShapeError, Tensor, Tensors, function
from mxfront.numpy._methods import Sizes
from mxfront.numpy._moving import (
    OutOfRange,
    S,
    checked,
    integers,
    lined_up,
    whole,
    with_axes,
)
from mxfront.numpy._promotion import unrounded
from mxfront.numpy._shaping import ravel, squeeze
from mxfront.symbol import Symbol


def _looked_up(arrays: Tensors, key: Any) -> Tensor:
    indices: Any = arrays[1:]
    return arrays[0][keys.decode(key, indices)].copy()


_index = function("_npi_index", keeps_dtype=True)(_looked_up)
_gather = function("_npi_gather", keeps_dtype=True, data_dependent=True)(_looked_up)


def _indexed(symbol: Any, key: Any) -> Any:
    """Return the symbol of `symbol[key]`. Integers and slices make nodes that MXNet has."""
    items = [_key_item(item) for item in (key if isinstance(key, tuple) else [key])]
    if not items:
        return symbol
    if all(isinstance(item, int | slice) for item in items):
        cuts = [slice(x, x + 1 or None) if isinstance(x, int) else x for x in items]
        begin, end, step = zip(*keys.encode(cuts), strict=True)
        block = S.slice(symbol, begin=begin, end=end, step=step)
        dropped = tuple(axis for axis, item in enumerate(items) if isinstance(item, int))
        return squeeze(block, dropped) if dropped else block
    inputs = [item for item in items if isinstance(item, Symbol | np.ndarray)]
    encoded = keys.encode("array" if isinstance(item, Symbol) else item for item in items)
    return (_gather if inputs else _index)([symbol, *inputs], encoded)


def _key_item(item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, Symbol):
        return item
    if isinstance(item, slice):
        bounds = item.start, item.stop, item.step
        return slice(*(bound if bound is None else operator.index(bound) for bound in bounds))
    positions = integers(item)
    if positions.dtype.kind not in "biu" or isinstance(item, float):
        raise IndexError(f"expected integers, slices, None, ... or arrays as a key, got {item!r}")
    return positions if positions.ndim or positions.dtype == bool else int(positions)


def _core_take(a: Tensor, indices: Tensor, axis: int | None = None, mode: str = "raise") -> Any:
    if not isinstance(indices, Symbol):
        return None
    return S.take(ravel(a) if axis is None else a, indices, axis=axis or 0, mode=mode)


@function(keeps_dtype=True, saved_as=_core_take)
def take(
    a: Tensor, indices: Tensor, axis: int | None = None, mode: str = "raise", out: Out = None
) -> Tensor:
    """Pick along an axis, or by default from the flattened array.

    An index beyond the axis is an error, unless `mode` is "wrap" or "clip".
    """
    a, axis = lined_up(with_axes(a), axis)
    return F._take(a, indices, axis=axis, mode=mode)


@function(keeps_dtype=True)
def take_along_axis(arr: Tensor, indices: Tensor, axis: int | None = -1) -> Tensor:
    """Pick along an axis, with indices of their own for each position on the other axes."""
    arr, axis = lined_up(arr, axis)
    others = (
        sizes for i, sizes in enumerate(zip(arr.shape, indices.shape, strict=False)) if i != axis
    )
    if arr.ndim == indices.ndim and any(a != b and 1 not in (a, b) for a, b in others):
        raise OutOfRange(
            f"take_along_axis: indices of shape {indices.shape} do not fit {arr.shape}"
        )
    return F._take_along_axis(arr, whole(indices), axis=axis)


def _check_no_fields(order: Any) -> None:
    if order is not None:
        raise NotImplementedError("arrays have no fields by which to order them")


def _core_sorting(name: str, **attrs: Any) -> Function:
    def node(a: Tensor, axis: int | None = -1, kind: Any = None, order: Any = None) -> Tensor:
        _check_no_fields(order)
        source = ravel(a) if axis is None else a
        return getattr(S, name)(source, axis=axis or 0, is_ascend=True, **attrs)

    return node


@function(saved_as=_core_sorting("argsort", dtype="int64"))
def argsort(a: Tensor, axis: int | None = -1, kind: Any = None, order: Any = None) -> Tensor:
    """Return the positions that put an axis in rising order. Every `kind` is stable."""
    _check_no_fields(order)
    a, axis = lined_up(with_axes(a), axis)
    return F.argsort(a, axis=axis, dtype=np.int64)


@function(keeps_dtype=True, saved_as=_core_sorting("sort"))
def sort(a: Tensor, axis: int | None = -1, kind: Any = None, order: Any = None) -> Tensor:
    """Return a copy in rising order along an axis, or with None as a vector."""
    _check_no_fields(order)
    if not a.ndim and axis is not None:
        return F._copy(a)
    a, axis = lined_up(a, axis)
    return F._sorted(a, axis=axis)


@function("_npi_searchsorted")
def _searchsorted(
    a: Tensor = None, v: Operand = None, side: str = "left", sorter: Tensor = None,
    a_list: Any = None, v_list: Any = None,
) -> Tensor:  # fmt: skip
    a, v = unrounded(a_list) if a is None else a, unrounded(v_list) if v is None else v
    v = from_values(np.array(v), a._context) if isinstance(v, NUMBERS) else v
    if sorter is not None and sorter.dtype.kind not in "iu":
        raise TypeError(f"searchsorted: expected integers for sorter, got {sorter.dtype}")
    return F._search(a, v, *[sorter] * (sorter is not None), side=side)


def searchsorted(a: Tensor, v: Any, side: str = "left", sorter: Any = None) -> Tensor:
    """Return where in a sorted vector each of `v` belongs: on which `side` of its equals."""
    if type(a) is type(v) is ndarray and sorter is None and not modes.symbolic:
        return F._search(a, v, side=side)
    a_key = "a_list" if type(a) in (list, tuple) else "a"  # As inputs, lists might be rounded.
    v_key = "v_list" if type(v) in (list, tuple) else "v"
    return _searchsorted(side=side, sorter=sorter, **{a_key: a, v_key: v})


@function(data_dependent=True)
def argwhere(a: Tensor) -> Tensor:
    """Return a row of coordinates for each element that is not zero."""
    return F._find(a, function="argwhere")


@function(data_dependent=True)
def flatnonzero(a: Tensor) -> Tensor:
    """Return the positions, in the flattened array, of the elements that are not zero."""
    return F._find(a, function="flatnonzero")


def _by_axis(coordinates: Any) -> Any:
    """Return an array's rows as a tuple. A symbol cannot tell their number, and stays whole."""
    return coordinates if isinstance(coordinates, Symbol) else tuple(coordinates)


@function("_npi_nonzero", data_dependent=True)
def _nonzero(a: Tensor) -> Tensor:
    return F._find(with_axes(a), function="nonzero")


def nonzero(a: Tensor) -> Any:
    """Return, for each axis, the positions of the elements that are not zero."""
    return _by_axis(_nonzero(a))


@function("_npi_unravel_index", keeps_dtype=True)
def _unravel_index(indices: Tensor, shape: Sizes, order: str = "C") -> Tensor:
    return F._unravel(indices, shape=integers(shape).tolist(), order=order)


def unravel_index(indices: Tensor, shape: Sizes, order: str = "C") -> Any:
    """Return, for each axis of a shape, the coordinates of positions in the flattened array."""
    if isinstance(indices, int | np.integer):
        return checked(np.unravel_index, indices, shape, order)
    return _by_axis(_unravel_index(indices, shape, order))


@function("_npi_diag_indices_from")
def _diag_indices_from(arr: Tensor) -> Tensor:
    if arr.ndim < 2 or len(set(arr.shape)) > 1:
        raise ShapeError(f"diag_indices_from: expected two or more equal sizes, got {arr.shape}")
    positions = arange(arr.shape[0], dtype=np.int64, ctx=arr._context)
    return F._stretch(positions, shape=(arr.ndim, arr.shape[0]))


def diag_indices_from(arr: Tensor) -> Any:
    """Return the key of the main diagonal of an array whose axes are equally long."""
    return _by_axis(_diag_indices_from(arr))


def _count_outputs(return_index: bool, return_inverse: bool, return_counts: bool, **_: Any) -> int:
    return 1 + return_index + return_inverse + return_counts


@function(outputs=_count_outputs, data_dependent=True)
def unique(
    ar: Tensor, return_index: bool = False, return_inverse: bool = False,
    return_counts: bool = False, axis: int | None = None,
) -> Any:  # fmt: skip
    """Return the distinct elements, or slices along an axis, in rising order.

    On request also where each is first found, which of them each element is, and their counts.
    """
    ar, along = lined_up(ar, axis)
    options = {"inverse": bool(return_inverse), "counts": bool(return_counts)}
    found = F._distinct(ar, axis=None if axis is None else along, **options)
    first, *others = found if isinstance(found, list) else [found]
    values, extras = take(ar, first, along), [first] * return_index + others
    return (values, *extras) if extras else values


export_own(globals())
