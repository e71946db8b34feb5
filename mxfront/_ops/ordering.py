"""Sorting, the greatest elements, and histograms."""

from typing import Any, Literal

import numpy as np

from mxfront._core.dtypes import name_of
from mxfront._ops import reductions_onnx
from mxfront._ops.accumulation import most_exact
from mxfront._ops.attribute_types import DType, Floats
from mxfront._ops.axes_onnx import along
from mxfront._ops.derivative import Ops, Value, Values, adjoint_of
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shape,
    Shapes,
    dtype_attribute,
    dtype_like,
    from_ranked,
    normal_axis,
    product,
    shape_like,
    with_size,
)
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.registry import Array, Routine, op
from mxfront._ops.rules import (
    BATCHED,
    on_axes,
)
from mxfront._ops.searching_onnx import binned, even_edges

_PARTITION_FROM = 256  # Shorter rows are sorted whole in less time than a partition takes.


def _lined_up(data: Array, axis: int | None) -> Array:
    """Return `data` with `axis` last; with no axis, as a vector."""
    return data.reshape(-1) if axis is None else data.swapaxes(axis, -1)


def _ranked(data: Array, axis: int | None, k: int, is_ascend: bool) -> tuple[Array, Array]:
    """Return the first k elements in order (all, if k < 1) and their positions. Ties stay so."""
    keys = _lined_up(data, axis)
    if not is_ascend:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    if k < 1 or keys.shape[-1] < max(_PARTITION_FROM, 4 * k):
        order = keys.argsort(kind="stable")[..., : k if k > 0 else None]
    else:
        order = _least(keys, k)
    order = order if axis is None else order.swapaxes(axis, -1)
    return np.take_along_axis(data, order, axis), order


def _least(keys: Array, k: int) -> Array:
    """Return `keys.argsort(kind="stable")[..., :k]` without sorting all."""
    limit = np.partition(keys, k - 1)[..., k - 1 : k]
    if np.isnan(limit).any():
        return keys.argsort(kind="stable")[..., :k]
    chosen = keys <= limit
    if np.count_nonzero(chosen) > limit.size * k:
        tied = keys == limit
        room = k - np.count_nonzero(keys < limit, axis=-1, keepdims=True)
        chosen &= ~tied | (tied.cumsum(-1) <= room)
    positions = np.flatnonzero(chosen).reshape(*keys.shape[:-1], k)
    order = keys.take(positions).argsort(kind="stable")
    return np.take_along_axis(positions % keys.shape[-1], order, -1)


def _check_positions(data: Array, axis: int | None, dtype: Any) -> None:
    length = data.size if axis is None else data.shape[axis]
    if length - 1 > most_exact(dtype):
        raise ValueError(f"expected a dtype that holds {length:,} positions, got {name_of(dtype)}")


@from_ranked
def _ranked_shapes(
    data: Shape, *, axis: int | None, k: int = 0, ret_typ: str = "value"
) -> list[Shape]:
    shape, at = ((product(data),), 0) if axis is None else (data, normal_axis(axis, len(data)))
    size = shape[at]
    if size is not None and k > size:
        raise ValueError(f"expected k of at most {size} for the shape {data}, got {k}")
    return [data if ret_typ == "mask" else with_size(shape, at, k if k > 0 else size)] * 2


def _ranked_dtypes(
    inputs: DTypes, outputs: DTypes, *, ret_typ: str = "value", dtype: DType | None = None
) -> Claims:
    if ret_typ == "indices":
        return (), [dtype]
    return outputs[:1], [inputs[0], dtype if ret_typ == "both" else np.int64]


@op(
    infer=_ranked_shapes,
    dtype=_ranked_dtypes,
    outputs=numbered_outputs(2),
    visible=1,
    methods=["sort"],
)
def sort(
    data: Array, *, axis: int | None = -1, is_ascend: bool = True, ranked: Routine = _ranked
) -> Any:
    """Sort along `axis`; with None, sort all elements into a vector."""
    return ranked(data, axis, 0, is_ascend)


@op(infer=_ranked_shapes, dtype=dtype_attribute, methods=["argsort"], differentiable=False)
def argsort(
    data: Array,
    *,
    axis: int | None = -1,
    is_ascend: bool = True,
    dtype: DType = np.float32,
    ranked: Routine = _ranked,
) -> Any:
    """Return the positions that would sort along `axis`. Equal elements keep their order."""
    _check_positions(data, axis, dtype)
    return ranked(data, axis, 0, is_ascend)[1]


@op(
    infer=_ranked_shapes,
    dtype=_ranked_dtypes,
    outputs=lambda *, ret_typ: numbered_outputs(2) if ret_typ in ("value", "both") else ["output"],
    visible=lambda *, ret_typ: 1 + (ret_typ == "both"),
    methods=["topk"],
)
def topk(
    data: Array,
    *,
    axis: int | None = -1,
    k: int = 1,
    ret_typ: Literal["both", "indices", "mask", "value"] = "indices",
    is_ascend: bool = False,
    dtype: DType = np.float32,
    ranked: Routine = _ranked,
) -> Any:
    """Find the k greatest elements along `axis` in order, or with `is_ascend` the least.

    `ret_typ` asks for their positions (in `dtype`), their values, both, or a mask of the input's
    shape. A k below 1 means all.
    """
    if ret_typ in ("indices", "both"):
        _check_positions(data, axis, dtype)
    values, order = ranked(data, axis, k, is_ascend)
    if ret_typ == "indices":
        return order
    if ret_typ == "mask":
        return _put_along(np.ones(order.shape, data.dtype), order, data, axis=axis)
    return values, order


@sort.gradient
@topk.gradient
def _(F: Ops, grad: Value, outs: Values, data_like: Value, *, axis: int | None) -> Value | None:
    return F._put_along(grad, outs[1], data_like, axis=axis) if len(outs) > 1 else None


@op(infer=shape_like(1), dtype=dtype_like(0))
def _take_along(data: Array, positions: Array, *, axis: int | None) -> Array:
    """Take the elements at distinct `positions` along an axis."""
    return np.take_along_axis(data, _indices(positions, data, axis), axis)


@adjoint_of(_take_along)
def _put_along(data: Array, positions: Array, like: Array, *, axis: int | None) -> Array:
    """Put `data` at `positions` in zeros of the shape of `like`: the adjoint of `_take_along`."""
    result = np.zeros(like.size if axis is None else like.shape, data.dtype)
    np.put_along_axis(result, _indices(positions, like, axis), data, axis or 0)
    return result.reshape(like.shape)


def _indices(positions: Array, data: Array, axis: int | None) -> Array:
    indices, length = positions.astype(np.intp, copy=False), _lined_up(data, axis).shape[-1]
    if indices.size and not 0 <= indices.min() <= indices.max() < length:
        raise ValueError(f"expected positions from 0 to {length - 1}")
    return indices


def counted_evenly(data: Array, count: int, limits: Any) -> Any:
    """Return the counts and the edges of equal bins."""
    return np.histogram(data.astype(np.float64, copy=False), count, limits)


def _histogram_shapes(
    inputs: Shapes, outputs: Shapes, *, bin_cnt: int | None, range: Floats | None
) -> Claims:
    if bin_cnt is not None:
        if bin_cnt < 1 or range is None or len(range) != 2:
            raise ValueError(f"expected some bins and a range (low, high), got {bin_cnt}, {range}")
        return (), [(bin_cnt,), (bin_cnt + 1,)]
    edges = (None,) if inputs[1] is None else inputs[1]
    if len(edges) != 1 or edges[0] in (0, 1):
        raise ValueError(f"expected a vector of at least two edges for bins, got the shape {edges}")
    return (), [(edges[0] and edges[0] - 1,), edges]


@op(
    infer=_histogram_shapes,
    dtype=lambda inputs, outputs: (inputs[:1] * 2, [np.int64, inputs[0]]),
    inputs=lambda *, bin_cnt: ("data", "bins") if bin_cnt is None else ("data",),
    outputs=numbered_outputs(2),
    differentiable=False,
)
def _histogram(
    data: Array,
    bins: Any = None,
    *,
    bin_cnt: int | None = None,
    range: Floats | None = None,
    counted: Routine = counted_evenly,
) -> Any:
    """Return counts and edges, for the edges `bins` or for `bin_cnt` equal bins over `range`."""
    if bins is not None:
        return np.histogram(data, bins)
    return counted(data, bin_cnt, range)


BATCHED.update(dict.fromkeys((sort, argsort, _take_along, _put_along), on_axes("axis")))


@ONNX.rule(topk)
def _(W: Model, data: Tensor, *, axis: int | None, k: int, ret_typ: str, is_ascend: bool) -> Any:
    values, order = reductions_onnx.ranked(W, data, axis, k, is_ascend)
    if ret_typ == "mask":
        return W.apply(_put_along, W.full(order.shape, 1, data.dtype), order, data, axis=axis)
    return order if ret_typ == "indices" else [values, order]


@ONNX.rule(_put_along)
def _(W: Model, data: Tensor, positions: Tensor, like: Tensor, *, axis: int | None) -> Tensor:
    zeros, axis = along(W, W.full(like.shape, 0, data.dtype), axis)
    return W.reshape(
        W.ScatterElements(zeros, W.cast(positions, np.int64), data, axis=axis), like.shape
    )


ONNX[sort] = lambda W, data, *, axis, is_ascend: reductions_onnx.ranked(W, data, axis, 0, is_ascend)
ONNX[argsort] = lambda W, data, *, attrs: W.apply(topk, data, k=0, **attrs)


@ONNX.rule(_histogram)
def _(W: Model, data: Tensor, *bins: Tensor, bin_cnt: int, range: Floats) -> list[Tensor]:
    edges = bins[0] if bins else even_edges(W, data, bin_cnt, range, np.float64)
    return [binned(W, data, edges), edges]
