"""Between real numbers and integers: `real = (integer - zero_point) * scale`.

A quantised graph is a float one with these two round its layers. So every pass and tool can read
it, and prediction turns each such layer into one on integers.
"""

import numpy as np

from mxfront._ops.inference import dtype_like, shape_like
from mxfront._ops.registry import Array, op


def _along(values: Array, data: Array, axis: int) -> Array:
    """Make one value, or one for each position along an axis, broadcast with `data`."""
    if values.size == 1:
        return values.reshape(())
    return values.reshape(-1, *[1] * (data.ndim - 1 - axis % data.ndim))


@op(infer=shape_like(0), dtype=dtype_like(2), keeps_shape=True, differentiable=False)
def _contrib_quantize_linear(
    data: Array, scale: Array, zero_point: Array, *, axis: int = 1
) -> Array:
    """Return the nearest integers that the dtype of `zero_point` holds. Halves go to even ones."""
    limits = np.iinfo(zero_point.dtype)
    steps = np.rint(data / _along(scale, data, axis)) + _along(zero_point, data, axis)
    return np.fmin(np.fmax(steps, limits.min), limits.max)


@op(infer=shape_like(0), dtype=dtype_like(1), keeps_shape=True, differentiable=False)
def _contrib_dequantize_linear(
    data: Array, scale: Array, zero_point: Array, *, axis: int = 1
) -> Array:
    """Return the real numbers that integers stand for, in the dtype of `scale`."""
    steps = data.astype(np.int64) - _along(zero_point, data, axis)
    return steps.astype(scale.dtype) * _along(scale, data, axis)
