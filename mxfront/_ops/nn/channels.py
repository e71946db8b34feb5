"""Internal operators between an array and a vector that has one element for each of its channels.

For float16 data the vectors are float32, so these spare gradient rules the casts.
"""

import math
from typing import Any

import numpy as np

from mxfront._ops.accumulation import LONGEST_DOT, widened, widened_dtype
from mxfront._ops.derivative import calling
from mxfront._ops.formulas import FORMULA
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shape,
    around,
    dtype_like,
    from_ranked,
    normal_axis,
    same_float,
    shape_like,
)
from mxfront._ops.registry import Array, op
from mxfront._ops.rules import CHANNELS_LAST, EPILOGUE, Step, always, moved_axis


def along(vector: Array, data: Array, axis: int) -> Array:
    """Shape a vector to broadcast along one axis of `data`."""
    return vector.reshape(len(vector), *[1] * (data.ndim - 1 - normal_axis(axis, data.ndim)))


def channel_size(data: Array, axis: int) -> int:
    """Return the number of elements in one channel."""
    return math.prod(data.shape[:axis] + data.shape[axis:][1:])


def channel_sums(data: Array, axis: int, factors: Array | None = None) -> Any:
    """Add up each channel of `data`, or of `data * factors`, into float64."""
    shape = around(data.shape, axis)
    rows = widened(data).reshape(shape)
    if factors is not None:
        others = widened(factors).reshape(shape)
        sums = np.vecdot(rows, others) if 1 < shape[2] <= LONGEST_DOT else (rows * others).sum(2)
    else:
        sums = rows[..., 0] if shape[2] == 1 else rows.sum(2)
    return sums.sum(0, np.float64)


def _vector_shape(data: Shape, *others: Shape, axis: int) -> Shape:
    return (data[normal_axis(axis, len(data))],)


def _vector_dtype(inputs: DTypes, outputs: DTypes) -> Claims:
    dtypes = same_float(inputs, [None])[0]
    return dtypes, [widened_dtype(dtypes[0])]


@op(infer=from_ranked(_vector_shape), dtype=_vector_dtype)
def _channel_sum(data: Array, *, axis: int) -> Any:
    """Add up each channel."""
    return channel_sums(data, axis)


@op(infer=from_ranked(_vector_shape), dtype=_vector_dtype)
def _channel_dot(lhs: Array, rhs: Array, *, axis: int) -> Any:
    """Add up each channel of lhs * rhs."""
    return channel_sums(lhs, axis, rhs)


@op(infer=from_ranked(_vector_shape), dtype=_vector_dtype, differentiable=False)
def _channel_size(like: Array, *, axis: int) -> Array:
    """Count the elements of each channel."""
    return np.full(like.shape[axis], channel_size(like, axis))


@op(infer=shape_like(0), dtype=dtype_like(0))
def _channel_scale(data: Array, vector: Array, *, axis: int) -> Array:
    """Multiply each channel by its element of `vector`."""
    return data * along(vector, data, axis)


@op(infer=shape_like(0), dtype=dtype_like(0))
def _channel_shift(data: Array, vector: Array, *, axis: int) -> Array:
    """Add to each channel its element of `vector`."""
    return data + along(vector, data, axis)


FORMULA[_channel_scale] = lambda F, data, vector, *, axis: data * vector.from_axis(axis)
FORMULA[_channel_shift] = lambda F, data, vector, *, axis: data + vector.from_axis(axis)
CHANNELS_LAST[_channel_scale] = CHANNELS_LAST[_channel_shift] = moved_axis("axis")
EPILOGUE[_channel_scale] = always(Step("scale"))
EPILOGUE[_channel_shift] = always(Step("shift"))

_channel_sum.gradient(
    lambda F, grad, data_like, *, axis: F._channel_shift(F.zeros_like(data_like), grad, axis=axis)
)
_channel_dot.gradient("lhs")(calling(_channel_scale, "rhs", "grad"))
_channel_dot.gradient("rhs")(calling(_channel_scale, "lhs", "grad"))
_channel_scale.gradient(calling(_channel_scale, "grad", "vector"))
_channel_scale.gradient("vector")(calling(_channel_dot, "grad", "data"))
_channel_shift.gradient(lambda F, grad: grad)
_channel_shift.gradient("vector")(calling(_channel_sum, "grad"))
