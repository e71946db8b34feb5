"""NumPy's functions that make an array from numbers alone."""

import ast
import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.attribute_types import AnyDType, Ints, Number
from mxfront._ops.axes_onnx import grids, is_open, offsets, stacked_up
from mxfront._ops.composites import primitive
from mxfront._ops.creation import counted, is_whole, spaced, steps_between
from mxfront._ops.exporting import ONNX, Model, Tensor, Unexportable
from mxfront._ops.inference import Shape, broadcast, dtype_attribute, from_complete, normal_axis
from mxfront._ops.registry import Array, Attrs, Function, Operator


def _parse_numbers(value: Any) -> Any:
    if isinstance(value, str):
        value = float(value) if value in ("nan", "inf", "-inf") else ast.literal_eval(value)
    if np.asarray(value).dtype.kind not in "biufc":
        raise ValueError
    return value


Numbers: TypeAlias = Annotated[Any, _parse_numbers, "a number or nested lists of them"]


def _maker(shape: Function) -> Callable[[Function], Operator]:
    infer = from_complete(shape)
    return primitive(infer=infer, dtype=dtype_attribute, axisless=True, differentiable=False)


@_maker(lambda *, shape: shape)
def _blank(*, shape: Ints, dtype: AnyDType) -> Array:
    """Give zeros."""
    return np.zeros(shape, dtype)


def _filled_shape(*, shape: Ints, value: Any) -> Shape:
    broadcast(shape, np.shape(value))
    return shape


@_maker(_filled_shape)
def _filled(*, shape: Ints, value: Numbers, dtype: AnyDType) -> Array:
    """Give copies of a number, or of an array that is broadcast."""
    return np.full(shape, np.asarray(value), dtype)


@_maker(lambda *, start, stop, step: (max(math.ceil((stop - start) / step), 0),))
def _stepped(*, start: Number, stop: Number, step: Number, dtype: AnyDType) -> Array:
    """Give `start`, `start + step` and so on, short of `stop`."""
    # Steps in a narrow dtype would add up errors.
    exact = dtype if issubclass(dtype, np.integer) else np.float64
    return np.arange(start, stop, step, dtype=exact).astype(dtype, copy=False)


def _spaced_shape(*, start: Any, stop: Any, num: int, base: Any, axis: int) -> Shape:
    bounds = broadcast(*map(np.shape, (start, stop, base)))
    at = normal_axis(axis, len(bounds) + 1)
    return (*bounds[:at], num, *bounds[at:])


@_maker(_spaced_shape)
def _spaced(
    *, start: Numbers, stop: Numbers, num: int, endpoint: bool, base: Numbers | None = None,
    axis: int, dtype: AnyDType,
) -> Array:  # fmt: skip
    """Give evenly spaced numbers along an axis, or `base` to those powers."""
    if base is None:
        return np.linspace(start, stop, num, endpoint, dtype=dtype, axis=axis)
    return np.logspace(start, stop, num, endpoint, base, dtype, axis)


@_maker(lambda *, N, M: (N, N if M is None else M))
def _banded(
    *, N: int, M: int | None = None, k: int = 0, lower: bool = False, dtype: AnyDType
) -> Array:
    """Give a matrix with ones on the k-th diagonal, and if `lower` below it too."""
    return (np.tri if lower else np.eye)(N, M, k, dtype)


@_maker(lambda *, shape: (len(shape), *shape))
def _grid(*, shape: Ints, dtype: AnyDType) -> Array:
    """Give, for each axis of a shape, every element's position along it."""
    return np.indices(shape, dtype)


@_maker(lambda *, M: (max(M, 0),))
def _window(
    *, function: Literal["bartlett", "blackman", "hamming", "hanning"], M: int, dtype: AnyDType
) -> Any:
    """Give a window of `M` points."""
    return getattr(np, function)(M).astype(dtype)


@ONNX.rule(_filled)
def _(W: Model, *, shape: Ints, value: Any, dtype: AnyDType) -> Tensor:
    return W.full(
        shape,
        value if is_open(value) else np.full(np.shape(value), np.asarray(value), dtype),
        dtype,
    )


@ONNX.rule(_stepped)
def _(W: Model, *, start: Any, stop: Any, step: Any, dtype: AnyDType) -> Tensor:
    count = steps_between(W, start, stop, step)
    if issubclass(dtype, np.integer) and not all(map(is_whole, (start, step))):
        start, step = (
            int(float(start)),
            int(float(start + step)) - int(float(start)),
        )  # As NumPy does.
    return counted(W, count, start, step)


@ONNX.rule(_spaced)
def _(W: Model, *, start: Any, stop: Any, num: int, base: Any, attrs: Attrs) -> Tensor:
    if not any(map(is_open, (start, stop, num, base))):
        return W.constant(_spaced(**attrs))
    if not all(is_open(x) or not np.ndim(x) for x in (start, stop, base)):
        raise Unexportable("it has both lists and numbers that only a run can tell")
    line = spaced(W, start=start, stop=stop, num=num, endpoint=attrs["endpoint"])
    if base is not None:
        return W.cast(base, np.float64) ** line
    return W.Floor(line) if issubclass(attrs["dtype"], np.integer) else line


@ONNX.rule(_banded)
def _(W: Model, *, N: int, M: int | None, k: int, lower: bool) -> Tensor:
    above = offsets(W, N, N if M is None else M)
    return above <= k if lower else above == k


ONNX[_blank] = lambda W, *, shape, dtype: W.full(shape, 0, dtype)
ONNX[_grid] = lambda W, *, shape: (
    stacked_up(W, grids(W, shape, range(len(shape))), 0) if shape else W.arange(0)
)
ONNX[_window] = lambda W, *, function, M, dtype: W.constant(
    _window(function=function, M=int(M), dtype=dtype)
)
