"""Shapes, constants, and the operators that rearrange, cut and join by them."""

import math
from itertools import accumulate
from typing import Any

import numpy as np

from mxfront._ir.lowering import NeedsValues
from mxfront._ops.attribute_types import Floats, Ints, Number
from mxfront._ops.inference import broadcast, is_complete, normal_axes, normal_axis
from mxfront._ops.registry import Array
from mxfront.numpy._function import F
from mxfront.onnx._import.table import Sizes, rule
from mxfront.onnx._import.tensors import (
    Size,
    Tensor,
    blank,
    builder,
    cast,
    constant,
    filled,
    reshaped,
)

_FAR = 2**31 - 1  # Exporters write this or more for the end of an axis.


@rule("Constant", folds=True)
def _(
    *,
    value: Array | None = None,
    value_float: float | None = None,
    value_floats: Floats | None = None,
    value_int: int | None = None,
    value_ints: Ints | None = None,
) -> Tensor:
    forms: list[Any] = [(value, None), (value_float, np.float32), (value_floats, np.float32)]
    forms += [(value_int, np.int64), (value_ints, np.int64)]
    found = [constant(values, dtype) for values, dtype in forms if values is not None]
    if len(found) != 1:
        raise ValueError(f"expected one value, got {len(found)}")
    return found[0]


@rule("Identity", moves=True)
def _(data: Tensor) -> Tensor:
    return data


@rule("Shape", measures=True)
def _(data: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    if data._shape is None:
        return blank((None,), np.int64)
    sizes = enumerate(data.sizes)
    codes = [builder().size_code(data, axis) if size is None else size for axis, size in sizes]
    return constant(codes[start:end], np.int64)


@rule("Size", measures=True)
def _(data: Tensor) -> Tensor:
    return constant(data.size, np.int64) if is_complete(data._shape) else blank((), np.int64)


@rule("ConstantOfShape", folds=True)
def _(shape: Ints, *, value: Array | None = None) -> Tensor:
    value = np.zeros(1, np.float32) if value is None else value
    return filled(shape, value.item(), value.dtype)


@rule("Range", folds=True)
def _(start: Array, limit: Number, delta: Number, *, stash_type: Any = None) -> Any:
    first, dtype = start.item(), start.dtype
    return F._stepped(start=first, stop=limit, step=delta, dtype=dtype.name)


@rule("Reshape", moves=True)
def _(data: Tensor, shape: Sizes, *, allowzero: bool = False) -> Any:
    if any(isinstance(size, int) and size < -1 for size in shape):
        raise ValueError(f"expected sizes, or -1, got {shape}")
    if not shape or (allowzero and 0 in shape):
        return reshaped(data, _settled(data, shape))
    return F.Reshape(data, shape=_settled(data, shape))


def _settled(data: Tensor, shape: Sizes) -> Ints:
    """Return MXNet's codes for a shape with open sizes, if there are any."""
    kept = [
        0 if isinstance(size, Size) and size == (data._made, axis) else size
        for axis, size in enumerate(shape)
    ]
    numbers = [size for size in kept if isinstance(size, int)]
    if len(numbers) == len(kept) and (kept == list(shape) or 0 not in shape):
        return tuple(numbers)
    if len(numbers) == len(kept) - 1 and min(numbers, default=1) > 0:
        return tuple(size if isinstance(size, int) else -1 for size in kept)
    raise NeedsValues


@rule("Flatten", moves=True)
def _(data: Tensor, *, axis: int) -> Any:
    axis += data.ndim if axis < 0 else 0
    if not 0 <= axis <= data.ndim:
        raise ValueError(f"expected an axis up to {data.ndim}, got {axis}")
    if axis == 1:
        return F.Flatten(data)
    return reshaped(data, (math.prod(data.shape[:axis]), math.prod(data.shape[axis:])))


@rule("Squeeze", moves=True)
def _(data: Tensor, axes: Ints | None = None) -> Any:
    return F.squeeze(data, axis=axes or None)


@rule("Unsqueeze", moves=True)
def _(data: Tensor, axes: Ints) -> Any:
    for axis in sorted(normal_axes(axes, data.ndim + len(axes))):
        data = F.expand_dims(data, axis=axis)
    return data


@rule("Transpose", moves=True)
def _(data: Tensor, *, perm: Ints = ()) -> Any:
    return F.transpose(data, axes=perm) if data.ndim else data


@rule("Expand", moves=True)
def _(data: Tensor, shape: Ints) -> Any:
    whole: Any = broadcast(data.shape, shape)
    if whole == data.shape:
        return data
    is_plain = all(whole) and len(whole) == data.ndim
    return (F.broadcast_to if is_plain else F._stretch)(data, shape=whole)


@rule("Tile", since=6, moves=True)
def _(data: Tensor, repeats: Ints) -> Any:
    if len(repeats) != data.ndim:
        raise ValueError(f"expected {data.ndim} repeats, got {len(repeats)}")
    return F.tile(data, reps=repeats) if repeats else data


@rule("Concat", moves=True)
def _(*inputs: Tensor, axis: int = 1) -> Any:
    return F.Concat(*inputs, dim=axis) if len(inputs) > 1 else inputs[0]


@rule("Split", moves=True)
def _(
    data: Tensor, split: Ints = (), *, axis: int, num_outputs: int | None = None, outputs: int
) -> Any:
    if not split and num_outputs is None:
        return F.SliceChannel(data, num_outputs=outputs, axis=axis)
    size = data.sizes[normal_axis(axis, data.ndim)]
    if not split:
        if num_outputs != outputs:
            raise ValueError(f"expected {num_outputs} outputs, got {outputs}")
        size = data.shape[axis] if size is None else size
        part = -(-size // outputs)
        split = tuple(max(min(part, size - i * part), 0) for i in range(outputs))
    if min(split) < 0 or size not in (None, sum(split)) or len(split) < outputs:
        raise ValueError(f"cannot cut an axis of size {size} into {outputs} parts of {split}")
    if len(set(split)) == 1 and size:
        return F.SliceChannel(data, num_outputs=len(split), axis=axis)
    return F._split_v2(data, indices=(0, *accumulate(split[:-1])), axis=axis)


@rule("Slice", moves=True)
def _(data: Tensor, starts: Ints, ends: Ints, axes: Ints | None = None, steps: Ints = ()) -> Any:
    axes = normal_axes(range(len(starts)) if axes is None else axes, data.ndim)
    if not axes:
        return data
    cuts: list[Any] = [(None, None, None)] * (max(axes) + 1)
    for axis, start, end, step in zip(axes, starts, ends, steps or [1] * len(axes), strict=True):
        if step < 0 and start < -1:  # ONNX moves it up to the first element, where Python does not.
            size = data.sizes[axis]
            start = max(start, -(data.shape[axis] if size is None else size))
        is_open = end >= _FAR or (step < 0 and end <= -_FAR)  # Backwards too, in ONNX Runtime.
        cuts[axis] = min(start, _FAR), None if is_open else end, step
    starts, ends, steps = zip(*cuts, strict=True)
    return F.slice(data, begin=starts, end=ends, step=steps)


@rule("Gather", moves=True)
def _(data: Tensor, indices: Tensor, *, axis: int) -> Any:
    axis = normal_axis(axis, data.ndim)
    if indices.known is not None and indices.known.min(initial=0) >= 0:
        return F.take(data, indices, axis=axis, mode="raise")
    # MXNet's `take` cannot both count from the end and refuse what is out of range.
    return F._take(data, cast(indices, np.int64), axis=axis, mode="raise")
