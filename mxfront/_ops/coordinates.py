"""Operators on coordinates: positions along several axes at once.

An array of coordinates has the shape (M, *points), where row m holds positions along axis m. A
point selects a block with the axes that remain, so all of them have the shape (*points, *rest).
"""

import math
from typing import Any

import numpy as np

from mxfront._ops.accumulation import exactly, widened_dtype
from mxfront._ops.attribute_types import Ints
from mxfront._ops.axes_onnx import grids, moved, stacked_up, unsqueezed
from mxfront._ops.derivative import Ops, Value, adjoint_of, calling
from mxfront._ops.exporting import ONNX, Model, Tensor, Unexportable
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    Shape,
    Shapes,
    dtype_like,
    fixed_dtype,
    from_ranked,
    merge_shapes,
    normal_axis,
    same_dtype_except,
)
from mxfront._ops.keys import steps_of
from mxfront._ops.keys_onnx import numbered, scattered
from mxfront._ops.nn.common import of_rank
from mxfront._ops.plan import OutOfRangeError
from mxfront._ops.registry import Array, op
from mxfront._ops.selecting import added_rows


def _blocks_shape(whole: Shape | None, indices: Shape | None) -> Shape | None:
    """Return the shape of the blocks that coordinates select from an array."""
    if indices is not None and len(indices) < 2:
        raise ValueError(f"expected indices with at least 2 axes, got shape {indices}")
    if whole is None or indices is None or indices[0] is None:
        return None
    if not 0 < indices[0] <= len(whole):
        raise ValueError(
            f"expected 1 to {len(whole)} rows of indices into {whole}, got shape {indices}"
        )
    return (*indices[1:], *whole[indices[0] :])


def flattened(shape: Ints, indices: Array) -> tuple[Array, Ints]:
    """Number the blocks of an array. Return the points' numbers, and the shape (blocks, *rest)."""
    sizes = shape[: len(indices)]
    # NumPy converts floats to the narrow integers in vectors. One too large stays out of range.
    is_short = indices.dtype == np.float32 and math.prod(max(n, 1) for n in sizes) < 2**30
    whole = indices.astype(np.int32 if is_short else np.intp, copy=False)
    numbers = np.zeros(indices.shape[1:], whole.dtype)
    for axis, (size, row) in enumerate(zip(sizes, whole, strict=True)):
        least = row.min(initial=size)
        if row.size and (least < -size or row.max() >= size):
            outside = (row < -size) | (row >= size)
            raise OutOfRangeError(
                f"expected indices from {-size} to {size - 1} for axis {axis} of {shape}, "
                f"got {indices[axis][outside][0]}"
            )
        numbers *= size
        numbers += np.where(row < 0, row + size, row) if least < 0 else row
    return numbers.astype(np.intp, copy=False), (math.prod(sizes), *shape[len(indices) :])


def _summed(data: Array, shape: Ints, indices: Array) -> Array:
    numbers, (count, *rest) = flattened(shape, indices)
    return added_rows(data, numbers, count, math.prod(rest)).reshape(shape)


def _written(target: Array, blocks: Array, indices: Array) -> Array:
    numbers, shape = flattened(target.shape, indices)
    target.reshape(shape)[numbers] = blocks
    return target


@op(infer=from_ranked(_blocks_shape), dtype=same_dtype_except(1))
def gather_nd(data: Array, indices: Array) -> Array:
    """Return `data[indices[0], indices[1], ...]`. A negative index counts from the end."""
    numbers, shape = flattened(data.shape, indices)
    return data.reshape(shape).take(numbers, 0)


@adjoint_of(gather_nd)
def _ungather(data: Array, like: Array, indices: Array) -> Array:
    """Add blocks at `indices` to zeros of the shape of `like`: the adjoint of `gather_nd`."""
    return _summed(data, like.shape, indices)


def _scatter_shapes(inputs: Shapes, outputs: Shapes, *, shape: Ints) -> Claims:
    return [_blocks_shape(shape, inputs[1])], [shape]


@op(infer=_scatter_shapes, dtype=same_dtype_except(1))
def _backward_gather_nd(data: Array, indices: Array, *, shape: Ints) -> Array:
    """Like `scatter_nd`, but blocks for one place are added up."""
    return _summed(data, shape, indices)


_backward_gather_nd.gradient(calling(gather_nd, "grad", "indices"))


@op(infer=_scatter_shapes, dtype=same_dtype_except(1))
def scatter_nd(data: Array, indices: Array, *, shape: Ints) -> Array:
    """Return zeros of `shape`, with `data` written at `[indices[0], indices[1], ...]`.

    Of several blocks for one place, the last is kept.
    """
    return _written(np.zeros(shape, data.dtype), data, indices)


def _set_shapes(inputs: Shapes, outputs: Shapes, *, shape: Ints) -> Claims:
    whole = merge_shapes(inputs[0], shape or outputs[0])
    return [whole, _blocks_shape(whole, inputs[2])], [whole]


@op(infer=_set_shapes, dtype=same_dtype_except(2))
def _scatter_set_nd(lhs: Array, rhs: Array, indices: Array, *, shape: Ints = ()) -> Array:
    """Like `scatter_nd`, but write the blocks `rhs` into a copy of `lhs`."""
    return _written(lhs.copy(), rhs, indices)


@op(infer=from_ranked(_blocks_shape), dtype=dtype_like(0))
def _gather_kept(data: Array, indices: Array) -> Array:
    """Like `gather_nd`, with zeros for the points that a later one repeats."""
    numbers, shape = flattened(data.shape, indices)
    order = np.arange(numbers.size).reshape(numbers.shape)
    last = np.empty(shape[0], np.intp)
    last[numbers] = order
    blocks = data.reshape(shape).take(numbers, 0)
    blocks[last[numbers] != order] = 0
    return blocks


scatter_nd.gradient(calling(_gather_kept, "grad", "indices"))
_scatter_set_nd.gradient("rhs")(calling(_gather_kept, "grad", "indices"))
_scatter_set_nd.gradient(
    lambda F, grad, rhs_like, indices: F._scatter_set_nd(grad, F.zeros_like(rhs_like), indices)
)
_gather_kept.gradient(
    lambda F, grad, data_like, indices: F._scatter_set_nd(F.zeros_like(data_like), grad, indices)
)


def _copy_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    whole, index = merge_shapes(inputs[0], outputs[0]), of_rank(inputs[1], 1, "index_vector")
    return [whole, index, _blocks_shape(whole, (1, *index))], [whole]


@op(infer=_copy_shapes, dtype=same_dtype_except(1))
def _contrib_index_copy(old_tensor: Array, index_vector: Array, new_tensor: Array) -> Array:
    """Copy `old_tensor`, with its rows `index_vector` replaced by those of `new_tensor`."""
    return _written(old_tensor.copy(), new_tensor, index_vector[None])


@_contrib_index_copy.gradient("old_tensor")
def _(F: Ops, grad: Value, index_vector: Value, new_tensor_like: Value) -> Value:
    return F._contrib_index_copy(grad, index_vector, F.zeros_like(new_tensor_like))


@_contrib_index_copy.gradient("new_tensor")
def _(F: Ops, grad: Value, index_vector: Value) -> Value:
    return F._gather_kept(grad, F.expand_dims(index_vector, axis=0))


def _chosen_axes(rank: int, axes: Ints | None) -> list[int]:
    return [normal_axis(axis, rank) for axis in (range(rank) if axes is None else axes)]


@op(
    infer=from_ranked(lambda data, *, axes: (*data, len(_chosen_axes(len(data), axes)))),
    dtype=fixed_dtype(np.int64),
    differentiable=False,
)
def _contrib_index_array(data: Array, *, axes: Ints | None = None, result_shape: Ints) -> Array:
    """Return each element's own position along `axes` (default: all), on a new last axis."""
    result, grids = np.empty(result_shape, np.int64), np.indices(data.shape, sparse=True)
    for column, axis in enumerate(_chosen_axes(data.ndim, axes)):
        result[..., column] = grids[axis]
    return result


def _require_grid(shape: Ints) -> None:
    if not shape or min(shape[1:], default=1) < 1 or math.prod(shape[1:]) >= 2**63:
        raise ValueError(f"expected a shape of positive sizes, but for the first, got {shape}")


def _largest(data: Array) -> float:
    """Return the greatest magnitude, or at least 1. Narrow integers are quicker where they do."""
    return float(max(data.max(initial=1).item(), -data.min(initial=0).item()))


def _ravel_shapes(inputs: Shapes, outputs: Shapes, *, shape: Ints) -> Claims:
    _require_grid(shape)
    points = outputs[0] if inputs[0] is None else inputs[0][1:]
    return NOTHING if points is None else ([(len(shape), *points)], [points])


def _unravel_shapes(inputs: Shapes, outputs: Shapes, *, shape: Ints) -> Claims:
    return _ravel_shapes(outputs, inputs, shape=shape)[::-1]


@op(infer=_ravel_shapes, aliases=["ravel_multi_index"], differentiable=False)
def _ravel_multi_index(data: Array, *, shape: Ints = ()) -> Any:
    """Turn coordinates, one row for each axis of `shape`, into positions in the flattened array.

    The first size is not needed, and may be -1.
    """
    whole = np.int32 if _largest(data) * len(shape) * math.prod(shape[1:]) < 2**31 else np.int64
    flat: Array = data[0, ...].astype(whole)
    for size, row in zip(shape[1:], data[1:], strict=True):
        flat *= size
        flat += row.astype(whole, copy=False)
    return exactly(flat, data.dtype.type, int(flat.max(initial=0)))


@op(infer=_unravel_shapes, aliases=["unravel_index"], differentiable=False)
def _unravel_index(data: Array, *, shape: Ints = ()) -> Array:
    """Turn positions in a flattened array into coordinates, one row for each axis of `shape`.

    The first size is not needed, and may be -1.
    """
    rows = np.empty((len(shape), *data.shape), data.dtype)
    is_short = _largest(data) < 2**31 and math.prod(shape[1:]) < 2**31
    rest: Array = data.astype(np.int32 if is_short else np.int64)
    for axis in range(len(shape) - 1, 0, -1):
        whole = rest // shape[axis]  # Unlike `divmod`, this uses vectors.
        rest -= whole * shape[axis]
        rows[axis], rest = rest, whole
    rows[0] = rest
    return rows


@ONNX.rule(gather_nd)
def _gathered(W: Model, data: Tensor, indices: Tensor) -> Tensor:
    if indices.fixed[0] is None:
        raise Unexportable(
            "the first size of its indices is open, and decides how many axes it has"
        )
    return W.GatherND(data, moved(W, W.cast(indices, np.int64), [0], indices.ndim))


@ONNX.rule(_scatter_set_nd)
def _set(W: Model, lhs: Tensor, rhs: Tensor, indices: Tensor, *, reduction: Any = None) -> Tensor:
    """Unlike `ScatterND`, this keeps the last of several blocks for one place."""
    return scattered(W, lhs, _gathered(W, numbered(W, lhs), indices), rhs, reduction)


@ONNX.rule(_ravel_multi_index)
def _(W: Model, data: Tensor, *, shape: Ints) -> Tensor:
    whole = W.cast(data, np.int64)
    return sum(W.Gather(whole, axis) * step for axis, step in enumerate(steps_of(shape)))


@ONNX.rule(_unravel_index)
def _(W: Model, data: Tensor, *, shape: Ints) -> Tensor:
    rows = [W.cast(data, np.int64) // step for step in steps_of(shape)]
    return stacked_up(W, [x % shape[axis] if axis else x for axis, x in enumerate(rows)], 0)


ONNX[scatter_nd] = lambda W, data, indices, *, shape: _set(
    W, W.full(shape, 0, data.dtype), data, indices
)
ONNX[_backward_gather_nd] = lambda W, data, indices, *, shape: _set(
    W, W.full(shape, 0, widened_dtype(data.dtype)), data, indices, reduction="add"
)
ONNX[_contrib_index_copy] = lambda W, old, index, new: _set(W, old, new, unsqueezed(W, index, [0]))
ONNX[_contrib_index_array] = lambda W, data, *, axes: stacked_up(
    W, grids(W, data.shape, _chosen_axes(data.ndim, axes)), data.ndim
)
