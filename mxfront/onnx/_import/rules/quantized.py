"""Integers that stand for real numbers. A layer on them becomes a float one between conversions.

That is the form of our own quantised graphs, which prediction runs on integers again.
"""

import inspect
from functools import partial, reduce
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.inference import normal_axis
from mxfront.numpy._function import F
from mxfront.onnx._import.reading import dtype_of
from mxfront.onnx._import.rules.layers import convolution, matrix_product
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, constant, filled, positions, reshaped

_OURS = (np.int8, np.uint8, np.int32)


def _vector(values: Tensor) -> Tensor:
    """Return scales or zero points as our operators take them. Training leaves them alone."""
    if values.known is not None and values.source is None:
        fixed = constant(values.known.reshape(-1))
        fixed.name = values.name
        return fixed
    return values if values.ndim == 1 else reshaped(values, (1,))


def _spread(values: Tensor, data: Tensor, axis: int, block_size: int = 0) -> Any:
    """Make one value, or one for each place or block along an axis, broadcast with `data`."""
    if block_size:
        blocks = positions([data.shape[axis]], 0) // block_size
        return F._take(values, blocks, axis=normal_axis(axis, data.ndim), mode="raise")
    if values.ndim != 1:
        return values
    if values.shape == (1,):
        return reshaped(values, ())
    return reshaped(values, (-1, *[1] * (data.ndim - 1 - normal_axis(axis, data.ndim))))


def _is_ours(data: Tensor, scale: Tensor, zero_point: Tensor, block_size: int) -> bool:
    return bool(data.ndim and scale.ndim <= 1 and zero_point._type in _OURS and not block_size)


@rule("QuantizeLinear", "com.microsoft.QuantizeLinear")
def quantized(
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: Any = None,  # `narrow` reads it, and rounds to floats of 8 bits or fewer.
) -> Any:
    """Return the integers that are nearest to some real numbers."""
    if zero_point is None:
        zero_point = filled((), 0, dtype_of(output_dtype) if output_dtype else np.uint8)
    real = dtype_of(precision) if precision else scale._type
    x, scale = (cast(each, np.float64 if real is np.int32 else real) for each in (x, scale))
    if _is_ours(x, scale, zero_point, block_size):
        return F._contrib_quantize_linear(x, _vector(scale), _vector(zero_point), axis=axis)
    zeros = _spread(cast(zero_point, np.float32), x, axis, block_size * bool(zero_point.ndim))
    steps = cast(x / _spread(scale, x, axis, block_size), np.float32)
    if zero_point._type in FLOATS:
        return steps + zeros
    limits = np.iinfo(zero_point.dtype)
    steps = F.clip(F._around(steps) + zeros, a_min=limits.min, a_max=limits.max)
    return cast(steps, zero_point._type)


@rule("DequantizeLinear", "com.microsoft.DequantizeLinear")
def dequantized(
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Any:
    """Return the real numbers for which some integers stand."""
    scale = cast(scale, dtype_of(output_dtype)) if output_dtype else scale
    zero_point = filled((), 0, x._type) if zero_point is None else zero_point
    if _is_ours(x, scale, zero_point, block_size):
        return F._contrib_dequantize_linear(x, _vector(scale), _vector(zero_point), axis=axis)
    steps = _centred(x, zero_point, axis, np.float32, block_size * bool(zero_point.ndim))
    return cast(steps * _spread(scale, x, axis, block_size), scale._type)


def _centred(x: Tensor, zero_point: Tensor | None, axis: int, dtype: Any, block: int = 0) -> Any:
    x = cast(x, dtype)
    return x if zero_point is None else x - _spread(cast(zero_point, dtype), x, axis, block)


@rule("DynamicQuantizeLinear")
def _(x: Tensor) -> Any:
    scale, zero_point = F._contrib_linear_scale(x, dtype="uint8")
    return quantized(x, scale, zero_point), reshaped(scale, ()), reshaped(zero_point, ())


def _exact_rows(weight: Tensor, zero_point: Tensor | None) -> int:
    """Return how many rows of a weight at a time give sums that float32 holds exactly, or 0."""
    zeros = np.zeros((), int) if zero_point is None else zero_point.known
    if weight.known is None or zeros is None or weight.ndim != 2 or not weight.size:
        return 0
    sizes = np.abs(weight.known - zeros.astype(np.int16))
    for step in (-(-len(sizes) // parts) for parts in (1, 2, 4, 8)):
        pieces = (sizes[begin : begin + step] for begin in range(0, len(sizes), step))
        if 255 * max(int(part.sum(0).max()) for part in pieces) <= 1 << 24:
            return step
    return 0


@rule("MatMulInteger")
def _(A: Tensor, B: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None) -> Any:
    """Prediction runs dense layers between conversions on integers. Any other needs float64."""
    is_single = a_zero is None or a_zero._shape in ((), (1,))
    if not (is_single and (step := _exact_rows(B, b_zero))):
        factors = _centred(A, a_zero, -2, np.float64), _centred(B, b_zero, -1, np.float64)
        return cast(matrix_product(*factors), np.int32)
    one, sums = constant(1, np.float32), []
    for begin in range(0, len(B), step):
        end = begin + step if begin + step < len(B) else None  # Wider data is then an error.
        cut = partial(F.slice_axis, begin=begin, end=end)
        a, b = (A, B) if step == len(B) else (cut(A, axis=-1), cut(B, axis=0))
        sums.append(matrix_product(dequantized(a, one, a_zero), dequantized(b, one, b_zero)))
    result = reduce(F.elemwise_add, (cast(each, np.int32) for each in sums))
    if len(sums) <= 2:  # Then floats are rounded only once.
        result.in_float32 = reduce(F.elemwise_add, sums)
    return result


@rule("QLinearMatMul")
def _(
    a: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    y_scale: Tensor,
    y_zero: Tensor,
) -> Any:
    a_scale, b_scale, y_scale = (cast(each, np.float32) for each in (a_scale, b_scale, y_scale))
    factors = dequantized(a, a_scale, a_zero, axis=-2), dequantized(b, b_scale, b_zero, axis=-1)
    return quantized(matrix_product(*factors), y_scale, y_zero, axis=-2)


def with_window(function: Any) -> Any:
    """Let a rule take the attributes of `Conv`, as `**window`."""
    own, others = (inspect.signature(each).parameters.values() for each in (function, convolution))
    kept = [each for each in own if each.kind is not each.VAR_KEYWORD]
    function.__signature__ = inspect.Signature(
        kept + [x for x in others if x.kind is x.KEYWORD_ONLY]
    )
    return function


@rule("ConvInteger")
@with_window
def _(
    x: Tensor, w: Tensor, x_zero: Tensor | None = None, w_zero: Tensor | None = None, **window: Any
) -> Any:
    factors = _centred(x, x_zero, 1, np.float64), _centred(w, w_zero, 0, np.float64)
    return cast(F._around(convolution(*factors, **window)), np.int32)


@rule("QLinearConv")
@with_window
def _(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    y_scale: Tensor,
    y_zero: Tensor,
    B: Tensor | None = None,
    **window: Any,
) -> Any:
    bias = None if B is None else dequantized(B, x_scale * w_scale, axis=0)
    factors = dequantized(x, x_scale, x_zero), dequantized(w, w_scale, w_zero, axis=0)
    return quantized(convolution(*factors, bias, **window), y_scale, y_zero)
