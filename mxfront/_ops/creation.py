"""Operators that make an array from their attributes alone."""

import math
from typing import Any

import numpy as np

from mxfront._core.dtypes import DTYPES, FLOATS, cast_scalar
from mxfront._ops.attribute_types import Device, DType, Ints, Number
from mxfront._ops.axes_onnx import is_open, most, offsets
from mxfront._ops.exporting import ONNX, Model, Size, Tensor, Unexportable
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    DTypes,
    Shape,
    Shapes,
    dtype_attribute,
    from_ranked,
    normal_axis,
)
from mxfront._ops.registry import Array, Traits, op, variant_of


def shape_attribute(inputs: Shapes, outputs: Shapes, *, shape: Ints, symbolic: bool) -> Claims:
    """The output has the shape of the `shape` attribute. In a graph, 0 there means unknown."""
    if symbolic:
        return ((), [tuple(size if size > 0 else None for size in shape)]) if shape else NOTHING
    return (), [shape]


FILLED = Traits(infer=shape_attribute, dtype=dtype_attribute, differentiable=False)


@op(**FILLED)
def _zeros(
    *, shape: Ints = (), ctx: Device = None, dtype: DType = np.float32, result_shape: Ints
) -> Array:
    """Return zeros."""
    return np.zeros(result_shape, dtype)


@op(**FILLED)
@variant_of(_zeros)
def _ones(*, dtype: DType, result_shape: Ints, **attrs: Any) -> Array:
    """Return ones."""
    return np.ones(result_shape, dtype)


@op(**FILLED)
@variant_of(_zeros)
def _full(*, dtype: DType, value: Number, result_shape: Ints, **attrs: Any) -> Array:
    """Return an array in which every element is `value`."""
    return np.full(result_shape, cast_scalar(value, dtype), dtype)


@op(**FILLED)
def _set_value(
    *, src: Number, shape: Ints = (), dtype: DType = np.float32, result_shape: Ints
) -> Array:
    """Fill `out` with the value `src`."""
    return np.full(result_shape, cast_scalar(src, dtype), dtype)


def _coded_dtype(inputs: DTypes, outputs: DTypes, *, dtype: int) -> Claims:
    if not -1 <= dtype < len(DTYPES):
        raise ValueError(f"expected a dtype's code from -1 to {len(DTYPES) - 1}, got {dtype}")
    return NOTHING if dtype < 0 else ((), [DTYPES[dtype]])


@op(infer=shape_attribute, dtype=_coded_dtype, differentiable=False)
@variant_of(_zeros)
def _zeros_without_dtype(
    *, dtype: int = -1, result_shape: Ints, result_dtype: DType, **attrs: Any
) -> Array:
    """Return zeros of the dtype that a graph infers from their use."""
    return np.zeros(result_shape, result_dtype)


def _counted(count: int, first: float, step: float, repeat: int, dtype: DType) -> Array:
    is_exact = first % 1 == step % 1 == 0 and abs(first) + abs(step) * count <= 2**24
    if is_exact and step and repeat == 1 and dtype is np.float32:
        return np.arange(
            first, first + step * count, step, dtype=dtype
        )  # One pass, and no doubles.
    positions = np.arange(count)
    return first + step * (positions // repeat if repeat > 1 else positions)


def _arange_shape(
    *, start: float, stop: float | None, step: float, repeat: int, infer_range: bool
) -> Shape:
    if not step or repeat < 1:
        raise ValueError(
            f"expected a step other than 0 and a positive repeat, got {step}, {repeat}"
        )
    if stop is None and infer_range:
        return (None,)
    span = start if stop is None else stop - start
    return (max(math.ceil(span / step), 0) * repeat,)


@op(infer=from_ranked(_arange_shape), dtype=dtype_attribute, differentiable=False)
def _arange(
    *,
    start: Number,
    stop: Number | None = None,
    step: Number = 1,
    repeat: int = 1,
    infer_range: bool = False,
    ctx: Device = None,
    dtype: DType = np.float32,
    result_shape: Ints | None,
) -> Array:
    """Count from `start` up to `stop`, giving each value `repeat` times."""
    if result_shape is None:
        raise ValueError("expected a stop, or a graph from which to infer the length")
    first = 0 if stop is None and not infer_range else start
    return _counted(result_shape[0], first, step, repeat, dtype)


@op(infer=from_ranked(lambda *, N, M: (N, M or N)), dtype=dtype_attribute, differentiable=False)
def _eye(*, N: int, M: int = 0, k: int = 0, ctx: Device = None, dtype: DType = np.float32) -> Array:
    """Return an N by M matrix (square, if M is 0) with ones on the k-th diagonal."""
    return np.eye(N, M or N, k, dtype)


def _arange_like_shape(data: Shape, *, repeat: int, axis: int | None) -> Shape:
    if repeat < 1:
        raise ValueError(f"expected a positive repeat, got {repeat}")
    return data if axis is None else (data[normal_axis(axis, len(data))],)


@op(infer=from_ranked(_arange_like_shape), differentiable=False)
def _contrib_arange_like(
    data: Array,
    *,
    start: Number = 0,
    step: Number = 1,
    repeat: int = 1,
    ctx: Device = None,
    axis: int | None = None,
    result_shape: Ints,
) -> Array:
    """Count from `start` through the shape of `data`, or the length of one axis, in its dtype."""
    if data.dtype.kind != "f":
        start, step = int(start), int(step)
    count = math.prod(result_shape)
    return _counted(count, start, step, repeat, data.dtype.type).reshape(result_shape)


@op(infer=from_ranked(lambda *, num: (num,)), dtype=dtype_attribute, differentiable=False)
def _linspace(
    *,
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: Device = None,
    dtype: DType = np.float32,
) -> Array:
    """Return `num` evenly spaced values from `start` to `stop`, which `endpoint` includes."""
    return np.linspace(start, stop, num, endpoint)


def is_whole(number: Any) -> bool:
    """Say whether a number, or a tensor for one, is an integer."""
    return np.dtype(number.dtype).kind != "f" if is_open(number) else isinstance(number, int)


def counted(W: Model, count: Size, first: Any, step: Any, repeat: int = 1) -> Tensor:
    """Return `count` evenly spaced numbers in ONNX: in int64 if they are whole, else in float64."""
    dtype = np.int64 if is_whole(first) and is_whole(step) else np.float64
    first, step = (W.cast(n, dtype) if is_open(n) else n for n in (first, step))
    return W.cast(W.arange(count) / repeat, dtype) * step + first


def steps_between(W: Model, start: Any, stop: Any, step: Any) -> Size:
    """Return the length of a range, whose bounds may be tensors."""
    if not any(map(is_open, (start, stop, step))):
        return max(math.ceil((stop - start) / step), 0)
    if not is_open(start) and not is_open(step) and (start, step) == (0, 1) and stop.measures:
        return stop
    start, stop, step = (W.cast(n, np.float64) for n in (start, stop, step))
    return W.cast(W.Max(W.Ceil((stop - start) / step), 0), np.int64)


@ONNX.rule(_arange)
def _(W: Model, *, start: Any, stop: Any, step: Any, repeat: int, infer_range: bool) -> Tensor:
    if stop is None and infer_range:
        raise Unexportable("it leaves its length to inference")
    start, stop = (0, start) if stop is None else (start, stop)
    return counted(W, steps_between(W, start, stop, step) * repeat, start, step, repeat)


@ONNX.rule(_contrib_arange_like)
def _(W: Model, data: Tensor, *, start: Any, step: Any, repeat: int, axis: int | None) -> Tensor:
    if data.dtype not in FLOATS:
        start, step = int(start), int(step)
    shape = data.shape if axis is None else [data.shape[axis]]
    return W.reshape(counted(W, math.prod(shape), start, step, repeat), shape)


@ONNX.rule(_linspace)
def spaced(W: Model, *, start: Any, stop: Any, num: Size, endpoint: bool) -> Tensor:
    """Do as `np.linspace` does for two numbers."""
    start, stop, gaps = (W.cast(n, np.float64) for n in (start, stop, most(W, num - endpoint, 1)))
    steps = W.cast(W.arange(num), np.float64)
    return W.Where(steps == gaps, stop, steps * ((stop - start) / gaps) + start)


for _operator, _value in ((_zeros, 0), (_zeros_without_dtype, 0), (_ones, 1)):
    ONNX[_operator] = lambda W, *, shape, result_dtype, n=_value: W.full(shape, n, result_dtype)
ONNX[_full] = lambda W, *, shape, value, dtype: W.full(shape, value, dtype)
ONNX[_set_value] = lambda W, *, shape, src, dtype: W.full(shape, src, dtype)
ONNX[_eye] = lambda W, *, N, M, k: offsets(W, N, M if is_open(M) else M or N) == k
