"""NumPy's reductions and running products that MXNet's operators do not cover."""

from typing import Any, Literal

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.axes_onnx import flipped, squeezed, unsqueezed
from mxfront._ops.composites import primitive
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, DTypes, from_complete, from_ranked, same_shape
from mxfront._ops.reductions import batched_position, batched_reduction, reduced_axes, reduced_shape
from mxfront._ops.reductions_onnx import position, running_products, summed
from mxfront._ops.registry import Array
from mxfront._ops.rules import (
    BATCHED,
    Batch,
    on_axes,
)


def _count_dtype(inputs: DTypes, outputs: DTypes, *, function: str) -> Claims:
    return (), [np.bool_ if function in ("any", "all") else np.int64]


@primitive(infer=from_ranked(reduced_shape), dtype=_count_dtype, differentiable=False)
def _count(
    data: Array,
    *,
    function: Literal["any", "all", "count_nonzero", "argmax", "argmin"],
    axis: Ints | None = None,
    keepdims: bool = False,
) -> Any:
    """Give a truth, a count or a position for some axes; by default, for all."""
    axes = axis[0] if axis and len(axis) == 1 else axis or None
    reduce = getattr(np.ndarray, function, np.count_nonzero)
    return reduce(data, axis=axes, keepdims=keepdims)


@BATCHED.rule(_count)
def _(batch: Batch) -> Any:
    return (batched_position if batch.attrs["axis"] is None else batched_reduction)(batch)


@primitive(infer=same_shape)
def _cumprod(data: Array, *, axis: int) -> Array:
    """Give the running products along an axis. No derivative divides, so they hold at 0 too."""
    return data.cumprod(axis, data.dtype)


@_cumprod.gradient
def _(F: Ops, grad: Value, data: Value, *, axis: int) -> Value:
    earlier = F._carried(data, F.zeros_like(data), axis=axis, first=1)
    return earlier * (grad + F._carried(data, data * grad, axis=axis, backwards=True))


@primitive(infer=same_shape)
def _carried(
    factors: Array, terms: Array, *, axis: int, first: float = 0, backwards: bool = False
) -> Array:
    """Give c along an axis, where c[0] is `first`, and c[i + 1] is c[i] * factors[i] + terms[i]."""
    order = slice(None, None, -1 if backwards else 1)
    scale, total = (np.roll(x.swapaxes(0, axis)[order], 1, 0) for x in (factors, terms))
    total[:1], step = first, 1
    while step < len(total):  # Each pass doubles the run of terms that an element holds.
        total[step:] += scale[step:] * total[:-step]
        scale[step:] *= scale[:-step]
        step *= 2
    return total[order].swapaxes(0, axis)


@_carried.gradient("factors", "terms")
def _(F: Ops, grad: Value, out: Value, factors: Value, *, axis: int, backwards: bool) -> Any:
    later = F._carried(factors, grad, axis=axis, backwards=not backwards)
    return later * out, later


BATCHED[_cumprod] = BATCHED[_carried] = on_axes("axis")


def _convolved(longer: Ints, shorter: Ints, *, full: bool) -> Ints:
    (first,), (second,) = longer, shorter
    return (first + second - 1 if full else first - second + 1,)


@primitive(infer=from_complete(_convolved))
def _convolve(lhs: Array, rhs: Array, *, full: bool) -> Any:
    """Convolve two vectors: in `full`, or else where the first covers all of the second."""
    return np.convolve(lhs, rhs, "full" if full else "valid")


@_convolve.gradient("lhs")
def _(F: Ops, grad: Value, rhs: Value, *, full: bool) -> Value:
    return F._convolve(grad, F.reverse(rhs, axis=0), full=not full)


@_convolve.gradient("rhs")
def _(F: Ops, grad: Value, lhs: Value, *, full: bool) -> Value:
    factors = grad, F.reverse(lhs, axis=0)
    return F._convolve(*factors if full else factors[::-1], full=False)


@ONNX.rule(_count)
def _(W: Model, data: Tensor, *, function: str, axis: Ints | None, keepdims: bool) -> Tensor:
    if function.startswith("arg"):
        return position(f"ArgM{function[4:]}", W, data, axis[0] if axis else None, keepdims)
    truth, axes = W.cast(data, np.bool_), reduced_axes(data.ndim, axis)
    return (
        summed(W, ~truth, axes, keepdims) == 0
        if function == "all"
        else summed(W, truth, axes, keepdims)
    )


@ONNX.rule(_convolve)
def _(W: Model, lhs: Tensor, rhs: Tensor, *, full: bool) -> Tensor:
    (width,), taps = rhs.shape, flipped(W, rhs, [0])
    lhs = W.Pad(lhs, [width - 1] * 2) if full else lhs
    if lhs.dtype is np.float32:
        return squeezed(W, W.Conv(*[unsqueezed(W, x, [0, 1]) for x in (lhs, taps)]), [0, 1])
    starts = unsqueezed(W, W.arange(lhs.shape[0] - width + 1), [1])
    return W.MatMul(W.Gather(lhs, starts + W.arange(width)), taps)


ONNX[_cumprod] = lambda W, data, *, axis: running_products(W, data, axis)[1]
