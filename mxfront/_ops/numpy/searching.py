"""Sorting, searching and counting, as NumPy does them."""

from functools import partial
from itertools import compress
from typing import Any, Literal

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._ops.attribute_types import AnyDType, Floats, Ints
from mxfront._ops.axes_onnx import flipped
from mxfront._ops.composites import primitive
from mxfront._ops.exporting import ONNX, Model, Tensor, Unexportable, unchanged
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shape,
    dtype_like,
    fixed_dtype,
    from_complete,
    from_ranked,
    same_shape,
    shape_like,
)
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.reductions_onnx import ranked
from mxfront._ops.registry import Array, Attrs
from mxfront._ops.rules import (
    BATCHED,
    on_axes,
)
from mxfront._ops.searching_onnx import binned, distinct, even_edges, found, searched, tallied

# Declares a primitive whose outputs are positions or counts.
_counting = partial(
    primitive, dtype=fixed_dtype(*[np.int64] * 3), differentiable=False, axisless=True
)


@primitive(infer=same_shape)
def _sorted(data: Array, *, axis: int) -> Array:
    """Like `sort`, which is slower because it finds the order as well."""
    return np.sort(data, axis)


@_sorted.gradient
def _(F: Any, grad: Any, data: Any, *, axis: int) -> Any:
    return F._put_along(grad, F.argsort(data, axis=axis, dtype="int64"), grad, axis=axis)


def _searched(data: Shape, values: Shape, *sorter: Shape) -> Shape:
    if len(data) != 1 or sorter not in ((), (data,)):
        raise ValueError(f"expected a vector, and any sorter of its shape, got {(data, *sorter)}")
    return values


@_counting(infer=from_complete(_searched))
def _search(data: Array, values: Array, *sorter: Array, side: Literal["left", "right"]) -> Any:
    """Give the place of each value in a vector that is sorted, or that `sorter` sorts."""
    return data.searchsorted(values, side, *[x.astype(np.intp, copy=False) for x in sorter])


@_counting()
def _find(data: Array, *, function: Literal["argwhere", "flatnonzero", "nonzero"]) -> Array:
    """Give the positions of the elements that are not 0."""
    return np.asarray(getattr(np, function)(data))


@_counting(outputs=lambda *, inverse, counts: numbered_outputs(1 + inverse + counts))
def _distinct(data: Array, *, inverse: bool, counts: bool, axis: int | None = None) -> Any:
    """Find where each distinct element or slice first is; on request, which each is, and counts."""
    _, *found = np.unique(data, True, inverse, counts, axis)  # type: ignore[call-overload]
    return [each.ravel() for each in found] if inverse or counts else found[0]


@_counting(outputs=("indices", "inverse_indices", "counts"))
def _standard_unique(data: Array) -> Any:
    """Find where each distinct value first is, which each element is, and their counts."""
    return np.unique_all(data)[1:]


@primitive(infer=from_ranked(lambda data, *, shape: (len(shape), *data)), differentiable=False)
def _unravel(data: Array, *, shape: Ints, order: Literal["C", "F"]) -> Array:
    """Give a row of coordinates for each axis of a shape, from positions among its elements."""
    return np.array(np.unravel_index(data.astype(np.intp, copy=False), shape, order), data.dtype)


@_counting()
def _bincount(data: Array, *, minlength: int = 0) -> Array:
    """Count how often each integer from 0 up occurs in a vector."""
    return np.bincount(data.astype(np.intp, copy=False), minlength=minlength)


def _bins_inputs(*, count: int | None, estimator: str | None, weighted: bool) -> list[str]:
    return ["data", *["bins"] * (count is None and not estimator), *["weights"] * weighted]


def _bins_shapes(
    data: Shape, *others: Shape, count: int | None, estimator: str | None, weighted: bool
) -> list[Shape]:
    if weighted and others[-1] != data:
        raise ValueError(f"expected weights of shape {data}, got {others[-1]}")
    if estimator:
        return [(None,), (None,)]
    edges: Any = others[0] if count is None else (count + 1,)
    if len(edges) != 1 or count == 0:
        raise ValueError(
            f"expected at least 1 bin or a vector of edges, got edges of shape {edges}"
        )
    return [(max(edges[0] - 1, 0),), edges]


def _bins_dtypes(
    inputs: DTypes, outputs: DTypes, *, dtype: Any, density: bool, weighted: bool
) -> Claims:
    return (), [dtype if density else inputs[-1] if weighted else np.int64, dtype]


@primitive(
    infer=from_complete(_bins_shapes),
    dtype=_bins_dtypes,
    inputs=_bins_inputs,
    outputs=("counts", "edges"),
    data_dependent=True,
)
def _bin(
    data: Array,
    bins: Any = None,
    weights: Any = None,
    *,
    count: int | None = None,
    estimator: str | None = None,
    range: Floats | None = None,
    density: bool,
    weighted: bool,
    dtype: AnyDType,
) -> Any:
    """Give a histogram between the edges `bins`, or in `count` bins, or those of an estimator.

    `dtype` is that of the edges and of a density.
    """
    limits: Any = range
    bins = (estimator or count) if bins is None else bins
    return np.histogram(data, bins, limits, density, weights)


@_bin.gradient
def _(F: Any, grads: Any, data: Any, bins: Any, *, range: Any) -> Any:
    if bins is not None or range is not None:
        return None
    steps = F._contrib_arange_like(grads[1])  # The edges lie evenly between the extremes.
    top = F.sum(grads[1] * (steps / F.max(steps)))
    return top * (data == F.max(data)) + (F.sum(grads[1]) - top) * (data == F.min(data))


@_bin.gradient("weights")
def _(F: Any) -> Any:
    raise MXNetError("histogram: it has no gradient for its weights")


@primitive(infer=shape_like(0), dtype=dtype_like(0), axisless=True)
def _provided(data: Array, condition: Array, *, message: str) -> Array:
    """Give `data`, or fail with a message if an element of `condition` is 0."""
    if not condition.all():
        raise ValueError(message)
    return data


_provided.gradient(lambda F, grad: grad)

BATCHED[_sorted] = on_axes("axis")
BATCHED[_search] = lambda batch: (
    batch.again(*batch.inputs) if batch.mapped.count(True) == batch.mapped[1] else None
)


@ONNX.rule(_distinct)
def _(W: Model, data: Tensor, *, inverse: bool, counts: bool, axis: int | None) -> list[Tensor]:
    if axis is not None and data.ndim > 1:
        raise Unexportable("only distinct elements can be found, not distinct slices")
    return list(compress(distinct(W, data, True), (True, inverse, counts)))


@ONNX.rule(_standard_unique)
def _(W: Model, data: Tensor) -> list[Tensor]:
    first, inverse, counts = distinct(W, data, False)
    return [first, W.reshape(inverse, data.shape), counts]


@ONNX.rule(_unravel)
def _(W: Model, data: Tensor, *, shape: Ints, order: str) -> Tensor:
    rows = W.apply("_unravel_index", data, shape=shape[:: 1 if order == "C" else -1])
    return rows if order == "C" else flipped(W, rows, [0])


@ONNX.rule(_bincount)
def _(W: Model, data: Tensor, *, minlength: int) -> Tensor:
    places = W.cast(data, np.int64)
    return tallied(W, places, W.ReduceMax(W.Concat(places + 1, [minlength], axis=0), keepdims=0))


@ONNX.rule(_bin)
def _(
    W: Model, data: Tensor, *others: Tensor, count: Any, range: Any, attrs: Attrs
) -> list[Tensor]:
    if attrs["estimator"]:
        raise Unexportable("it estimates how many bins to take")
    dtype = data.dtype if data.dtype in FLOATS else np.float64
    edges = others[0] if count is None else even_edges(W, data, count, range, dtype)
    counts = binned(W, data, edges, others[-1] if attrs["weighted"] else None)
    if attrs["density"]:
        counts, widths = (
            W.cast(counts, np.float64),
            W.slice(edges, 0, 1, None) - W.slice(edges, 0, 0, -1),
        )
        counts = counts / W.cast(widths, np.float64) / W.ReduceSum(counts)
    return [counts, edges]


ONNX[_sorted] = lambda W, data, *, axis: ranked(W, data, axis, 0, True)[0]
ONNX[_search], ONNX[_find] = searched, found
ONNX[_provided] = unchanged  # ONNX has no way to fail.
