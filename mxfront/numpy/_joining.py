"""Joining arrays, and cutting one into several."""

import operator
from itertools import pairwise
from typing import Any

import numpy as np

from mxfront._core.namespaces import export_own
from mxfront._ir.lowering import has_open
from mxfront._ops.joining import MAX_PARTS
from mxfront._ops.registry import Function
from mxfront.numpy._function import F, Out, ShapeError, Tensor, Tensors, function
from mxfront.numpy._methods import Sizes
from mxfront.numpy._moving import S, checked, integers, lined_up, normal_axis, shape_after, viewed
from mxfront.numpy._promotion import promoted


def _alike(arrays: Tensors) -> list[Any]:
    if not arrays:
        raise ShapeError("expected at least one array to join")
    return promoted(*arrays)


def _joined(arrays: Tensors, axis: int, widen: Function | None = None) -> Tensor:
    """Join arrays along an axis, once each has the shape that a NumPy function gives it."""
    parts = _alike(arrays)
    if widen:
        parts = [viewed(each, shape_after(widen, each.shape)) for each in parts]
    return F.Concat(*parts, dim=normal_axis(axis, parts[0].ndim))


@function()
def concatenate(seq: Tensors, axis: int | None = 0, out: Out = None) -> Tensor:
    """Join arrays along an existing axis, or with None as vectors."""
    return _joined([lined_up(x, None)[0] for x in seq], 0) if axis is None else _joined(seq, axis)


concat = concatenate


def append(arr: Tensor, values: Any, axis: int | None = None) -> Tensor:
    """Join two arrays along an axis, or by default as vectors."""
    return concatenate([arr, values], axis)


@function()
def stack(arrays: Tensors, axis: int = 0, out: Out = None) -> Tensor:
    """Join arrays of one shape along a new axis."""
    parts = _alike(arrays)
    return F.stack(*parts, axis=normal_axis(axis, parts[0].ndim + 1))


@function()
def vstack(arrays: Tensors, out: Out = None) -> Tensor:
    """Join arrays along the first axis; vectors count as rows."""
    return _joined(arrays, 0, np.atleast_2d)


row_stack = vstack


@function()
def hstack(arrays: Tensors) -> Tensor:
    """Join arrays along the second axis, or vectors end to end."""
    return _joined(arrays, int(any(each.ndim > 1 for each in arrays)), np.atleast_1d)


@function()
def dstack(arrays: Tensors) -> Tensor:
    """Join arrays along the third axis."""
    return _joined(arrays, 2, np.atleast_3d)


@function()
def column_stack(tup: Tensors) -> Tensor:
    """Join arrays along the second axis; vectors count as columns."""
    return _joined(tup, 1, lambda values: values.reshape(-1, 1) if values.ndim < 2 else values)


def _cut(
    ary: Tensor,
    indices: Any = (),
    sections: int = 0,
    axis: int = 0,
    squeeze_axis: bool = False,
    equally: bool = False,
) -> Any:
    """Cut an axis into `sections` parts, or into parts that start at `indices`."""
    axis = normal_axis(axis, ary.ndim)
    size = ary.shape[axis]
    if equally and sections and size % sections:
        raise ShapeError(f"cannot cut axis {axis} of {ary.shape} into {sections} equal parts")
    bounds = (*indices, size)
    if sections or (not has_open(bounds) and all(0 <= a <= b for a, b in pairwise(bounds))):
        attrs = {"indices": indices, "sections": sections, "squeeze_axis": squeeze_axis}
        parts = F._split_v2(ary, axis=axis, **attrs)
        return parts if isinstance(parts, list) else [parts]
    before = ((None, None, None),) * axis
    return [F._pick(ary, key=(*before, (*ends, None))) for ends in pairwise(bounds)]


def _count(indices: Any, sections: int, **_: Any) -> int:
    return sections or len(indices)


def _core_split(
    ary: Tensor, indices: Any = (), squeeze_axis: bool = False, equally: bool = False, **attrs: Any
) -> list[Any] | None:
    if squeeze_axis or any(a > b for a, b in pairwise(indices)):
        return None
    return list(S._split_v2(ary, indices=indices, squeeze_axis=False, **attrs))


_split = function("_npi_dsplit", outputs=_count, keeps_dtype=True, saved_as=_core_split)(_cut)


@function("_npi_hsplit", outputs=_count, keeps_dtype=True)
def _hsplit(
    ary: Tensor, indices: Any = (), sections: int = 0, axis: int = 1, squeeze_axis: bool = False
) -> Any:
    return _cut(ary, indices, sections, min(axis, ary.ndim - 1), squeeze_axis, equally=True)


def _cuts(indices_or_sections: Sizes) -> dict[str, Any]:
    """Return MXNet's attributes for a number of parts, or for the places of the cuts."""
    given = integers(indices_or_sections)
    if given.ndim:
        return {"indices": (0, *given.tolist()), "sections": 0}
    if not 0 < (sections := operator.index(given)) <= MAX_PARTS:
        raise ShapeError(f"expected 1 to {MAX_PARTS:,} parts, got {sections}")
    return {"indices": (), "sections": sections}


def split(ary: Tensor, indices_or_sections: Sizes, axis: int = 0) -> Any:
    """Cut an axis into a number of equal parts, or at some positions. The parts are copies."""
    return _split(ary, axis=axis, equally=True, **_cuts(indices_or_sections))


def array_split(ary: Tensor, indices_or_sections: Sizes, axis: int = 0) -> Any:
    """Like `split`, but the first parts may be longer by one than the others."""
    return _split(ary, axis=axis, **_cuts(indices_or_sections))


def vsplit(ary: Tensor, indices_or_sections: Sizes) -> Any:
    """Like `split`, along the first axis."""
    return split(ary, indices_or_sections, 0)


def hsplit(ary: Tensor, indices_or_sections: Sizes) -> Any:
    """Like `split`, along the second axis, or a vector's only one."""
    return _hsplit(ary, axis=1, **_cuts(indices_or_sections))


def dsplit(ary: Tensor, indices_or_sections: Sizes) -> Any:
    """Like `split`, along the third axis."""
    return split(ary, indices_or_sections, 2)


def unstack(x: Tensor, /, *, axis: int = 0) -> Any:
    """Return an array's slices along an axis, as a tuple."""
    count = checked(lambda: x.shape[axis])
    return tuple(_split(x, sections=count, axis=axis, squeeze_axis=True) if count else ())


export_own(globals())
