"""Reading and writing elements by their positions, and finding positions."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.inference import normal_axis
from mxfront.numpy._function import F
from mxfront.onnx._import.rules.elementwise import combined
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, filled, positions, reshaped

_Reduction: TypeAlias = Literal["none", "add", "mul", "max", "min", "mean"]
_FUNCTIONS = {"mul": "multiply", "max": "maximum", "min": "minimum"}


def _columns(indices: Tensor) -> list[Tensor]:
    """Return an index array for each element of the tuples that lie along the last axis."""
    *shape, count = indices.shape
    whole = cast(indices, np.int64)
    parts = (F.slice_axis(whole, axis=-1, begin=i, end=i + 1) for i in range(count))
    return [reshaped(part, shape) for part in parts]


@rule("GatherElements", folds=True)
def _(data: Tensor, indices: Tensor, *, axis: int) -> Any:
    axis = normal_axis(axis, data.ndim)
    for other, (size, used) in enumerate(zip(data.shape, indices.shape, strict=True)):
        if other != axis and used < size:
            data = F.slice_axis(data, axis=other, begin=0, end=used)
    return F._take_along_axis(data, cast(indices, np.int64), axis=axis)


@rule("GatherND", folds=True)
def _(data: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Any:
    if not 0 <= batch_dims < indices.ndim or not 0 < indices.shape[-1] <= data.ndim - batch_dims:
        raise ValueError(f"cannot index {data.shape} by {indices.shape} after {batch_dims} axes")
    if indices.shape[:batch_dims] != data.shape[:batch_dims]:
        raise ValueError(f"expected one batch, got {data.shape} and {indices.shape}")
    batch = [positions(indices.shape[:-1], axis) for axis in range(batch_dims)]
    keys = [*batch, *_columns(indices)]
    return F._pick(data, *keys, key=("array",) * len(keys))


def _scattered(data: Tensor, keys: Sequence[Tensor], updates: Tensor, reduction: str) -> Any:
    """Return `data` with `updates` at the places that index arrays for its first axes name."""
    key = ("array",) * len(keys)
    if (shape := F._pick(data, *keys, key=key).shape) != updates.shape:
        raise ValueError(f"expected updates of shape {shape}, got {updates.shape}")
    if reduction in _FUNCTIONS:
        numbers = F._pick(reshaped(positions([data.size], 0) + 1, data.shape), *keys, key=key)
        return _accumulated(_FUNCTIONS[reduction], data, numbers, updates)
    if reduction != "mean":
        return (F._put if reduction == "none" else F._add_at)(data, updates, *keys, key=key)
    is_real = data._type in FLOATS
    dtype = np.float64 if is_real else np.uint64 if data.dtype.kind == "u" else np.int64
    terms = cast(data, dtype), cast(updates, dtype)
    total, count = (F._add_at(*x, *keys, key=key) for x in (terms, map(F.ones_like, terms)))
    return cast(total / count if is_real else total // count, data._type)


def _accumulated(function: str, data: Tensor, numbers: Tensor, updates: Tensor) -> Tensor:
    """Combine updates with the elements that have some numbers, from 1, which may recur.

    Sorting brings those for one element together. Each pass doubles the run that an update holds.
    """
    numbers, updates = (reshaped(each, (each.size,)) for each in (numbers, updates))
    order = F.argsort(numbers, dtype="int64")
    numbers, updates = (F._take(each, order, axis=0, mode="clip") for each in (numbers, updates))
    places = positions(numbers.shape, 0)

    def follows(step: int) -> Any:
        return (F._roll(numbers, shift=(step,)) == numbers) & (places >= step)

    for step in (1 << power for power in range((updates.size - 1).bit_length())):
        joined = combined(function, F._roll(updates, shift=(step,)), updates)
        updates = F._select(follows(step), joined, updates)
    # All but the last of each run go to the number 0, which is cut off.
    targets = F._select(F._roll(follows(1), shift=(-1,)), F.zeros_like(numbers), numbers)
    flat = F.Concat(filled((1,), 0, data._type), reshaped(data, (data.size,)), dim=0)
    results = combined(function, F._take(flat, targets, axis=0, mode="clip"), updates)
    return reshaped(F._put(flat, results, targets, key=("array",))[1:], data.shape)


@rule("ScatterElements", "Scatter", folds=True)
def _(
    data: Tensor, indices: Tensor, updates: Tensor, *, axis: int, reduction: _Reduction = "none"
) -> Any:
    keys = [positions(indices.shape, other) for other in range(data.ndim)]
    keys[normal_axis(axis, data.ndim)] = cast(indices, np.int64)
    return _scattered(data, keys, updates, reduction)


@rule("ScatterND", folds=True)
def _(data: Tensor, indices: Tensor, updates: Tensor, *, reduction: _Reduction = "none") -> Any:
    if indices.shape[-1] > data.ndim:
        raise ValueError(f"cannot index {data.shape} by {indices.shape}")
    if indices.shape[-1]:
        return _scattered(data, _columns(indices), updates, reduction)
    only = filled(indices.shape[:-1], 0, np.int64)
    return reshaped(_scattered(data[None], [only], updates, reduction), data.shape)


@rule("TensorScatter")
def _(
    cache: Tensor,
    update: Tensor,
    starts: Tensor | None = None,
    *,
    axis: int,
    mode: Literal["linear", "circular"],
) -> Any:
    if not (axis := normal_axis(axis, cache.ndim)):
        raise ValueError("expected another axis than the batch's")
    keys = [positions(update.shape[: axis + 1], each) for each in range(axis + 1)]
    if starts is not None:
        keys[axis] = keys[axis] + reshaped(starts, (len(update), *[1] * axis))
    if mode == "circular":
        keys[axis] = keys[axis] % cache.shape[axis]
    return _scattered(cache, keys, update, "none")


@rule("OneHot")
def _(indices: Tensor, depth: float, values: Tensor, *, axis: int, opset: int) -> Any:
    depth, axis = int(depth), normal_axis(axis, indices.ndim + 1)
    if depth < 1 or values.sizes not in ((2,), (None,)):
        raise ValueError(f"expected a positive depth and 2 values, got {depth} and {values.sizes}")
    indices = F.expand_dims(cast(indices, np.int64), axis=axis)
    if opset >= 11:
        indices = F._select(indices < 0, indices + depth, indices)
    off, on = (F.slice_axis(values, axis=0, begin=i, end=i + 1) for i in (0, 1))
    return F._select(indices == positions([depth] * indices.ndim, axis), on, off)


def _flattened(data: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """Return a tensor and an axis of it. Without an axis, it becomes a vector."""
    if axis is None:
        return reshaped(data, (data.size,)), 0
    return data, normal_axis(axis, data.ndim)


@rule("NonZero")
def _(data: Tensor) -> Any:
    return F.transpose(F._find(data, function="argwhere"))


@rule("Compress")
def _(data: Tensor, condition: Tensor, *, axis: int | None = None) -> Any:
    data, axis = _flattened(data, axis)
    return F._take(data, F._find(condition, function="flatnonzero"), axis=axis, mode="raise")


@rule("Unique", stays=True)
def _(data: Tensor, *, axis: int | None = None, sorted: bool) -> Any:
    data, axis = _flattened(data, axis)
    along = axis if data.ndim > 1 else None
    first, inverse, counts = F._distinct(data, inverse=True, counts=True, axis=along)
    if not sorted:
        order = F.argsort(first, dtype="int64")
        first, counts = (F._take(each, order, axis=0, mode="clip") for each in (first, counts))
        inverse = F._take(F.argsort(order, dtype="int64"), inverse, axis=0, mode="clip")
    return F._take(data, first, axis=axis, mode="clip"), first, inverse, counts
