"""Reductions in ONNX. Each takes the model, a tensor, a tuple of axes and `keepdims`.

ONNX Runtime's extremes may skip a NaN, and its sums and products of integers go through doubles,
so not all are a single node.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.attribute_types import Ints
from mxfront._ops.axes_onnx import along, lined_up, moved, unsqueezed, widened
from mxfront._ops.exporting import Model, Tensor

_LEAST = -(2**63)


def by_node(operator: str, W: Model, x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    """Reduce with one of ONNX's operators, to which no axes would mean all."""
    return getattr(W, operator)(x, axes=axes, keepdims=keepdims) if axes else x


def summed(W: Model, x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    """Add up, and integers in int64."""
    if x.dtype in FLOATS:
        return by_node("ReduceSum", W, x, axes, keepdims)
    if np.dtype(x.dtype).itemsize < 4 or x.truth is not None or not axes:
        return by_node("ReduceSum", W, W.cast(x, np.int64), axes, keepdims)
    rows = lined_up(W, W.cast(x, np.int64), axes)
    return unsqueezed(W, W.MatMul(rows, W.full(rows.shape[-1:], 1, np.int64)), axes * keepdims)


def averaged(W: Model, x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    """Take the mean, which of no elements is NaN."""
    if x.dtype in FLOATS and all(x.fixed[axis] for axis in axes):
        return by_node("ReduceMean", W, x, axes, keepdims)
    total = summed(W, widened(W, x), axes, keepdims)
    total = total if x.dtype in FLOATS else W.cast(total, np.float64)
    return total / W.cast(math.prod(x.shape[axis] for axis in axes), total.dtype)


def running_products(W: Model, x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Return the product along an axis, and the running products."""
    rows = moved(W, x, [axis], 0)
    total, running = W.loop(
        rows.shape[0],
        None,
        [W.full(rows.shape[1:], 1, x.dtype)],
        lambda i, before: (None, [before * W.Gather(rows, i)] * 2),
    )
    return total, moved(W, W.reshape(running, rows.shape), [0], axis % x.ndim)


def multiplied(W: Model, x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    """Multiply."""
    if x.dtype in FLOATS:
        return by_node("ReduceProd", W, widened(W, x), axes, keepdims)
    return unsqueezed(W, running_products(W, lined_up(W, x, axes), -1)[0], axes * keepdims)


def _comparable(W: Model, x: Tensor) -> Tensor:
    """Return uint64, which would go through doubles, as int64 in the same order."""
    return W.cast(x, np.int64) + _LEAST if x.dtype is np.uint64 else x


def _restored(x: Tensor, original: Tensor) -> Tensor:
    return x - _LEAST if original.dtype is np.uint64 else x


def _has_nan(W: Model, x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    return W.IsNaN(by_node("ReduceL1", W, x, axes, keepdims))


def _extreme(operator: str, W: Model, x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    found = _restored(by_node(operator, W, _comparable(W, x), axes, keepdims), x)
    return W.Where(_has_nan(W, x, axes, keepdims), np.nan, found) if x.dtype in FLOATS else found


greatest, smallest = partial(_extreme, "ReduceMax"), partial(_extreme, "ReduceMin")


def without_nan(reduce: Any, neutral: int, W: Model, x: Tensor, *where: Any) -> Tensor:
    """Reduce, with a neutral number for each NaN."""
    return reduce(W, W.Where(W.IsNaN(x), neutral, x) if x.dtype in FLOATS else x, *where)


def squares(W: Model, x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    """Add up the squares, in floats."""
    x = widened(W, x) if x.dtype in FLOATS else W.cast(x, np.float64)
    return summed(W, x * x, axes, keepdims)


def position(operator: str, W: Model, x: Tensor, axis: int | None, keepdims: bool) -> Tensor:
    """Find the first extreme, or the first NaN, along an axis or among all elements."""
    rows, at = along(W, x, axis)
    keeps = keepdims and rows is x
    found = getattr(W, operator)(_comparable(W, rows), axis=at, keepdims=keeps)
    if x.dtype in FLOATS:
        first = W.ArgMax(W.IsNaN(rows), axis=at, keepdims=keeps)
        found = W.Where(_has_nan(W, rows, (at,), keeps), first, found)
    return W.reshape(found, [1] * x.ndim) if keepdims and not keeps else found


def ranked(W: Model, x: Tensor, axis: int | None, k: Any, is_ascend: bool) -> list[Tensor]:
    """Return the first k elements in order (all, if k < 1) and their positions. NaN comes last."""
    x, axis = along(W, x, axis)
    if x.fixed[axis] == 0:
        return [x, W.cast(x, np.int64)]
    k = x.shape[axis] if isinstance(k, int) and k < 1 else k
    negates = x.dtype in FLOATS and not is_ascend  # To ONNX Runtime, NaN is the greatest.
    largest = not (is_ascend or negates)
    values, order = W.TopK(
        -x if negates else _comparable(W, x), [k], axis=axis, largest=largest, outputs=2
    )
    shape = [*x.shape[:axis], k, *x.shape[axis + 1 :]]
    return [W.shaped(-values if negates else _restored(values, x), shape), W.shaped(order, shape)]
