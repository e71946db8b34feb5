"""Between real numbers and integers: `real = (integer - zero_point) * scale`.

A quantised graph is a float one with these operators round its layers. So every pass and tool can
read it, and prediction turns each such layer into one on integers.
"""

from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._core.dtypes import FLOATS, DType, name_of
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, DTypes, Shapes, merge_dtypes, merge_shapes, normal_axis
from mxfront._ops.registry import Array, op
from mxfront._ops.rules import (
    BY_SAMPLE,
    CHANNELS_LAST,
    HAS_SETTINGS,
    IGNORES_ORDER,
    to_first,
    unless_axis_0,
)

Byte: TypeAlias = Literal["int8", "uint8"]

_NARROW = (np.int8, np.uint8)


def _shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    data = merge_shapes(inputs[0], outputs[0])
    for name, shape in zip(("scale", "zero_point"), inputs[1:], strict=True):
        if data is None or shape in (None, (), (1,), (None,)):
            continue
        size = data[normal_axis(axis, len(data))]
        if shape is not None and (len(shape) != 1 or size not in (None, shape[0])):
            raise ValueError(
                f"expected {name} to have 1 element or the shape ({size},), got {shape}"
            )
    return [data], [data]


def _checked(real: DType | None, whole: DType | None) -> None:
    if real is not None and real not in FLOATS:
        raise ValueError(f"expected a floating-point dtype for scale, got {name_of(real)}")
    if whole is not None and whole not in (*_NARROW, np.int32):
        raise ValueError(f"expected int8 or uint8 or int32 for zero_point, got {name_of(whole)}")


def _quantized_dtypes(inputs: DTypes, outputs: DTypes) -> Claims:
    real, whole = merge_dtypes(inputs[0], inputs[1]), merge_dtypes(inputs[2], outputs[0])
    _checked(real, whole)
    return [real, real, whole], [whole]


def _dequantized_dtypes(inputs: DTypes, outputs: DTypes) -> Claims:
    real, whole = merge_dtypes(inputs[1], outputs[0]), merge_dtypes(inputs[0], inputs[2])
    _checked(real, whole)
    return [whole, real, whole], [real]


def _along(values: Array, data: Array, axis: int) -> Array:
    """Make one value, or one for each position along an axis, broadcast with `data`."""
    if values.size == 1:
        return values.reshape(())
    return values.reshape(len(values), *[1] * (data.ndim - 1 - axis % data.ndim))


@op(infer=_shapes, dtype=_quantized_dtypes, keeps_shape=True, differentiable=False)
def _contrib_quantize_linear(
    data: Array, scale: Array, zero_point: Array, *, axis: int = 1
) -> Array:
    """Return data / scale + zero_point, as the nearest integers of the dtype of `zero_point`.

    `scale` and `zero_point` have one element, or one for each position along `axis`. Halves go to
    even numbers, and NaN to the least.
    """
    limits = np.iinfo(zero_point.dtype)
    exact = np.float32 if zero_point.itemsize == 1 else np.float64
    steps = np.rint(data / _along(scale, data, axis)) + _along(zero_point, data, axis).astype(exact)
    clipped: Array = np.fmin(np.fmax(steps, limits.min), limits.max)
    return clipped


@op(infer=_shapes, dtype=_dequantized_dtypes, keeps_shape=True, differentiable=False)
def _contrib_dequantize_linear(
    data: Array, scale: Array, zero_point: Array, *, axis: int = 1
) -> Array:
    """Return (data - zero_point) * scale, in the dtype of `scale`. See `quantize_linear`."""
    exact = np.float32 if data.itemsize == 1 else np.float64
    steps = np.subtract(data, _along(zero_point, data, axis), dtype=exact)
    reals: Array = steps * _along(scale, data, axis)
    return reals


def covering(low: float, high: float, dtype: Byte) -> tuple[Array, Array]:
    """Return the scale and the zero point with which bytes span a range, and 0."""
    low, high = np.minimum(np.float32(low), 0), np.maximum(np.float32(high), 0)
    scale = (high - low) / np.float32(255)
    scale = np.float32(1) if scale < np.finfo(np.float32).tiny else scale
    zero_point = np.nan_to_num(np.rint(-low / scale)) + np.iinfo(dtype).min
    return np.array([scale]), np.array([zero_point], dtype)


@op(
    infer=lambda inputs, outputs: ((), [(1,), (1,)]),
    dtype=lambda inputs, outputs, *, dtype: ([np.float32], [np.float32, np.dtype(dtype).type]),
    outputs=("scale", "zero_point"),
    differentiable=False,
)
def _contrib_linear_scale(data: Array, *, dtype: Byte = "uint8") -> Any:
    """Return the scale and zero point with which `quantize_linear` covers all of `data`, and 0."""
    return covering(data.min(initial=0), data.max(initial=0), dtype)


QUANTIZE, DEQUANTIZE = _contrib_quantize_linear, _contrib_dequantize_linear
LINEAR_SCALE = _contrib_linear_scale

IGNORES_ORDER[LINEAR_SCALE] = HAS_SETTINGS[QUANTIZE] = HAS_SETTINGS[DEQUANTIZE] = True
BY_SAMPLE[QUANTIZE] = BY_SAMPLE[DEQUANTIZE] = unless_axis_0("axis")
# With one scale, `axis` may be any number.
CHANNELS_LAST[QUANTIZE] = CHANNELS_LAST[DEQUANTIZE] = lambda attrs, rank: {
    "axis": to_first(rank)[attrs["axis"] % rank]
}


def _in_onnx(W: Model, name: str, data: Tensor, scale: Tensor, zero: Tensor, axis: int) -> Tensor:
    """ONNX wants a scale and a zero point of one shape, which for one value has no axes."""
    shapes = [each.shape for each in (scale, zero) if each.fixed not in ((), (1,))]
    if not shapes:
        return getattr(W, name)(data, W.reshape(scale, ()), W.reshape(zero, ()))
    W.needs(13, "a scale for each channel")
    scale, zero = (W.expand(each, shapes[0]) for each in (scale, zero))
    return getattr(W, name)(data, scale, zero, axis=axis % data.ndim)


def _for_broadcasting(W: Model, values: Tensor, data: Tensor, axis: int) -> Tensor:
    is_single = values.fixed in ((), (1,))
    return W.reshape(values, () if is_single else (-1, *[1] * (data.ndim - 1 - axis % data.ndim)))


@ONNX.rule(QUANTIZE)
def _(W: Model, data: Tensor, scale: Tensor, zero_point: Tensor, *, axis: int) -> Tensor:
    if zero_point.dtype in _NARROW:
        data, scale = W.cast(data, np.float32), W.cast(scale, np.float32)
        return _in_onnx(W, "QuantizeLinear", data, scale, zero_point, axis)
    scale, zero = (_for_broadcasting(W, x, data, axis) for x in (scale, zero_point))
    steps = W.cast(W.Round(data / scale), np.float64) + W.cast(zero, np.float64)
    return W.Min(W.Max(steps, -(2.0**31)), 2.0**31 - 1)


@ONNX.rule(DEQUANTIZE)
def _(W: Model, data: Tensor, scale: Tensor, zero_point: Tensor, *, axis: int) -> Tensor:
    if data.dtype in _NARROW and scale.dtype is not np.float64:
        return _in_onnx(W, "DequantizeLinear", data, W.cast(scale, np.float32), zero_point, axis)
    scale, zero = (_for_broadcasting(W, x, data, axis) for x in (scale, zero_point))
    return (W.cast(data, np.float64) - W.cast(zero, np.float64)) * W.cast(scale, np.float64)


@ONNX.rule(LINEAR_SCALE)
def _(W: Model, data: Tensor, *, dtype: Byte) -> list[Tensor]:
    _, scale, zero_point = W.DynamicQuantizeLinear(data, outputs=3)
    zero_point = W.cast(zero_point, np.int32) - 128 if dtype == "int8" else zero_point
    return [W.reshape(scale, (1,)), W.reshape(zero_point, (1,))]
