"""Searching and counting in ONNX."""

from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.axes_onnx import flat
from mxfront._ops.exporting import Model, Size, Tensor
from mxfront._ops.keys_onnx import nonzero, scattered
from mxfront._ops.reductions_onnx import ranked


def _precedes(W: Model, a: Tensor, b: Tensor) -> Tensor:
    return (a < b) | (W.IsNaN(b) & ~W.IsNaN(a)) if a.dtype in FLOATS else a < b


def searched(W: Model, data: Tensor, values: Tensor, *sorter: Tensor, side: str) -> Tensor:
    """Do as `np.searchsorted` does, by bisection."""
    dtype, (size,) = np.result_type(data.dtype, values.dtype).type, data.shape
    data = W.Gather(data, W.cast(sorter[0], np.int64)) if sorter else data
    data, values = W.Pad(W.cast(data, dtype), [1, 0]), W.cast(values, dtype)

    def step(_: Tensor, passed: Tensor, left: Tensor) -> Any:
        tried = W.Min(passed + (left + 1) / 2, size)
        last = W.Gather(data, tried)
        fits = _precedes(W, last, values) if side == "left" else ~_precedes(W, values, last)
        return left > 1, [W.Where(fits, tried, passed), left / 2]

    return W.loop(None, None, [W.full(values.shape, 0, np.int64), W.cast(size, np.int64)], step)[0]


def found(W: Model, data: Tensor, *, function: str) -> Tensor:
    """Do as `np.argwhere`, `np.flatnonzero` or `np.nonzero` does."""
    if function == "flatnonzero":
        return nonzero(W, flat(W, data))[0]
    rows = W.NonZero(W.cast(data if data.ndim else flat(W, data), np.bool_))
    return (
        rows
        if function == "nonzero"
        else W.slice(W.transpose(rows, [1, 0]), 1, None, None if data.ndim else 0)
    )


def distinct(W: Model, data: Tensor, equal_nan: bool) -> list[Tensor]:
    """Return where each distinct element first is, which each is, and their counts."""
    values, order = ranked(W, data, None, 0, True)
    before, after = W.slice(values, 0, None, -1), W.slice(values, 0, 1, None)
    rises = _precedes(W, before, after) if equal_nan else before != after
    is_new = W.shaped(W.slice(W.Concat([True], rises, axis=0), 0, None, data.size), order.shape)
    (starts,) = nonzero(W, is_new)
    inverse = scattered(W, order, order, W.CumSum(W.cast(is_new, np.int64), 0) - 1)
    ends = W.slice(W.Concat(starts, [data.size], axis=0), 0, 1, None)
    return [W.Gather(order, starts), inverse, W.shaped(ends - starts, starts.shape)]


def tallied(W: Model, places: Tensor, count: Size, weights: Tensor | None = None) -> Tensor:
    """Add up weights, or ones, for each place below `count`."""
    weights = W.full(places.shape, 1, np.int64) if weights is None else weights
    return scattered(W, W.full([count], 0, weights.dtype), places, weights, "add")


def even_edges(W: Model, data: Tensor, count: int, limits: Any, dtype: Any) -> Tensor:
    """Return the edges of a histogram's equal bins: between limits, or the extremes."""
    if limits:
        return W.constant(np.histogram_bin_edges(np.zeros(0, dtype), count, limits))
    low, high = (f(W.cast(data, dtype), keepdims=0) for f in (W.ReduceMin, W.ReduceMax))
    low, high = W.Where(low > high, 0, low), W.Where(low > high, 1, high)  # There are no data.
    margin = W.cast(low == high, dtype) * 0.5
    low, high, steps = low - margin, high + margin, np.arange(count + 1, dtype=dtype)
    return W.Where(steps == count, high, steps * ((high - low) / count) + low)


def binned(W: Model, data: Tensor, edges: Tensor, weights: Tensor | None = None) -> Tensor:
    """Return a histogram. Its last bin has both its edges."""
    dtype = np.result_type(data.dtype, edges.dtype).type
    data, edges, (size,) = W.cast(data, dtype), W.cast(edges, dtype), edges.shape
    places = W.Where(data == W.Gather(edges, -1), size - 1, searched(W, edges, data, side="right"))
    return W.slice(tallied(W, places, size + 1, weights), 0, 1, -1)
