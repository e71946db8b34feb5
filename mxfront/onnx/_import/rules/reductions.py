"""Reductions over some axes, running totals, and ranks."""

from functools import partial
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.attribute_types import Ints
from mxfront._ops.inference import normal_axes, normal_axis, with_size
from mxfront._ops.reductions import reduced_shape
from mxfront.numpy._function import F
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, filled, positions, reshaped


def _extreme(name: str, data: Tensor, **where: Any) -> Any:
    """The greatest of nothing is the least that the dtype holds, and the other way round."""
    if all(data.sizes[axis] or data.shape[axis] for axis in where["axis"]):
        return getattr(F, name)(data, **where)
    ends: Any = (-np.inf, np.inf) if data._type in FLOATS else (False, True)
    if data.dtype.kind in "iu":
        ends = np.iinfo(data.dtype).min, np.iinfo(data.dtype).max
    shape: Any = reduced_shape(data.shape, **where)
    return filled(shape, ends[name == "min"], data._type)


def _real(data: Tensor) -> Tensor:
    """Return a tensor in a dtype that holds its sums' logarithms, and the sums themselves."""
    return cast(data, np.float32 if data._type in (np.float16, np.float32) else np.float64)


def _log_sum_exp(data: Tensor, *, axis: Ints, keepdims: bool) -> Any:
    data = _real(data)
    top = F.BlockGrad(_extreme("max", data, axis=axis, keepdims=True))
    top = F._select(abs(top) < np.inf, top, F.zeros_like(top))
    result = F.log(F.sum(F.exp(data - top), axis=axis, keepdims=True)) + top
    return result if keepdims else F.squeeze(result, axis=axis)


# Each reduction, and what it does to an element that stands alone.
_REDUCTIONS: dict[str, tuple[Any, Any]] = {
    "Sum": (F.sum, None),
    "Mean": (F.mean, None),
    "Prod": (F.prod, None),
    "Max": (partial(_extreme, "max"), None),
    "Min": (partial(_extreme, "min"), None),
    "L1": (lambda x, **where: F.sum(F.abs(x), **where), F.abs),
    "L2": (F.norm, F.abs),
    "SumSquare": (lambda x, **where: F.sum(F.square(x), **where), F.square),
    "LogSum": (lambda x, **where: F.log(F.sum(_real(x), **where)), lambda x: F.log(_real(x))),
    "LogSumExp": (_log_sum_exp, None),
}


def _reduced(
    name: str, data: Tensor, axes: Ints = (), *, keepdims: bool, noop_with_empty_axes: bool = False
) -> Tensor:
    reduce, alone = _REDUCTIONS[name]
    axes = normal_axes(axes or (() if noop_with_empty_axes else range(data.ndim)), data.ndim)
    if axes:
        return cast(reduce(data, axis=axes, keepdims=keepdims), data._type)
    return cast(alone(data), data._type) if alone else data


for _name in _REDUCTIONS:
    rule(f"Reduce{_name}", folds=True)(partial(_reduced, _name))


def _position(
    function: str, data: Tensor, *, axis: int, keepdims: bool, select_last_index: bool = False
) -> Any:
    axis = normal_axis(axis, data.ndim)
    find = partial(F._count, function=function, axis=(axis,), keepdims=keepdims)
    if select_last_index:
        return data.shape[axis] - 1 - find(F.reverse(data, axis=axis))
    return find(data)


rule("ArgMax", folds=True)(partial(_position, "argmax"))
rule("ArgMin", folds=True)(partial(_position, "argmin"))


@rule("Hardmax")
def _(data: Tensor, *, axis: int, opset: int) -> Any:
    """Before opset 13 it covers all axes from `axis` on."""
    axis = normal_axis(axis, data.ndim)
    rows = data if opset >= 13 else F.Reshape(data, shape=(0,) * axis + (-1,))
    is_best = _position("argmax", rows, axis=axis, keepdims=True) == positions(rows.shape, axis)
    return reshaped(cast(is_best, data._type), data.shape)


def _running(name: str, data: Tensor, axis: int, *, exclusive: bool, reverse: bool) -> Any:
    axis = normal_axis(axis, data.ndim)
    data = F.reverse(data, axis=axis) if reverse else data
    if exclusive and data.size:
        shape: Any = with_size(data.shape, axis, 1)
        first = filled(shape, int(name == "_cumprod"), data._type)
        data = F.slice_axis(F.Concat(first, data, dim=axis), axis=axis, begin=0, end=-1)
    totals = cast(getattr(F, name)(data, axis=axis), data._type)
    return F.reverse(totals, axis=axis) if reverse else totals


rule("CumSum", folds=True)(partial(_running, "_np_cumsum"))
rule("CumProd", folds=True)(partial(_running, "_cumprod"))


@rule("TopK")
def _(X: Tensor, k: int, *, axis: int, largest: bool = True, sorted: Any = None) -> Any:
    """Where no order is asked for, any will do."""
    if k < 0:
        raise ValueError(f"expected at least 0 for k, got {k}")
    if not k:
        whole = (None,) * normal_axis(axis, X.ndim)
        nothing = F.slice(X, begin=(*whole, 0), end=(*whole, 0))
        return nothing, cast(nothing, np.int64)
    return F.topk(X, axis=axis, k=k, ret_typ="both", is_ascend=not largest, dtype="int64")


@rule("LpNormalization")
def _(data: Tensor, *, axis: int, p: int) -> Any:
    length = F.norm(data, ord=p, axis=axis, keepdims=True)
    return data / F._select(length == 0, F.ones_like(length), length)
