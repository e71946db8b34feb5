"""The ONNX rules of `moves` that take more than a line."""

from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Bounds, Ints
from mxfront._ops.axes_onnx import broadcast_shape, flat, flipped, is_open, most, swapped
from mxfront._ops.exporting import Model, Tensor, Unexportable
from mxfront._ops.inference import with_size
from mxfront._ops.keys_onnx import filled, nonzero
from mxfront._ops.registry import Attrs, Operator
from mxfront._ops.searching_onnx import searched


def by_numbers(op: Operator, W: Model, inputs: Any, attrs: Attrs) -> Tensor:
    """Gather the elements to where a kernel moves their numbers."""
    sources, places = inputs[: len(op.inputs)], inputs[len(op.inputs) :]
    if any(x.constant is None for x in places):
        raise Unexportable("its places are values that only a run can tell")
    starts = (0, int(sources[0].size))
    numbers = [
        np.arange(n, n + int(x.size)).reshape(x.fixed)
        for x, n in zip(sources, starts, strict=False)
    ]
    elements = W.Concat(*[flat(W, W.cast(x, inputs[0].dtype)) for x in sources], axis=0)
    return W.Gather(elements, op(*numbers, *[x.constant for x in places], **attrs))


def taken_along(W: Model, data: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    """Do as `np.take_along_axis` does."""
    shape: Any = broadcast_shape(W, with_size(data.shape, axis, 1), indices.shape)
    data = W.expand(data, with_size(shape, axis, data.shape[axis]))
    return W.GatherElements(data, W.expand(W.cast(indices, np.int64), shape), axis=axis)


def repeated(W: Model, data: Tensor, counts: Tensor, *, axis: int) -> Tensor:
    """Do as `np.repeat` does."""
    counts = W.expand(flat(W, W.cast(counts, np.int64)), [data.shape[axis]])
    total = (
        counts.constant.sum().item()
        if counts.constant is not None
        else W.ReduceSum(counts, keepdims=0)
    )
    return W.Gather(
        data, searched(W, W.CumSum(counts, 0), W.arange(total), side="right"), axis=axis
    )


def deleted(W: Model, data: Tensor, *places: Tensor, axis: int, span: Bounds, size: Any) -> Tensor:
    """Do as `np.delete` does, but without `size`, ignore a place that is not within the axis."""
    length = data.shape[axis]
    if size is None and places and places[0].dtype is not np.bool_:
        given = W.cast(places[0], np.int64)
        places = (W.Gather(flat(W, given), *nonzero(W, flat(W, (given >= 0) & (given < length)))),)
    key = ["array" if places else span]
    kept = filled(W, W.full([length], True, np.bool_), W.constant(False), *places, key=key)
    result = W.Gather(data, *nonzero(W, kept), axis=axis)
    return result if size is None else W.shaped(result, with_size(data.shape, axis, size))


def padded(W: Model, data: Tensor, *, widths: Ints, mode: str) -> Tensor:
    """Do as `np.pad` does in the modes that copy."""
    for axis, (size, before, after) in enumerate(
        zip(data.shape, widths[::2], widths[1::2], strict=True)
    ):
        if mode == "edge" or not any(is_open(n) or n for n in (before, after)):
            continue
        period = {"wrap": size, "symmetric": size * 2, "reflect": most(W, size * 2 - 2, 1)}[mode]
        places = (W.arange(size + before + after) - before) % period
        back = period - (mode == "symmetric") - places
        data = W.Gather(data, places if mode == "wrap" else W.Min(places, back), axis=axis)
    return W.Pad(data, widths[::2] + widths[1::2], mode=mode) if mode == "edge" else data


def rolled(W: Model, data: Tensor, *, shift: Ints, axis: Ints | None) -> Tensor:
    """Do as `np.roll` does."""
    x, axes = (flat(W, data), (0,)) if axis is None else (data, axis)
    for i in range(np.broadcast_shapes(len(shift), len(axes))[0]):
        at = axes[i % len(axes)]
        cut = -shift[i % len(shift)] % most(W, x.shape[at], 1)
        x = W.shaped(
            W.Concat(W.slice(x, at, cut, None), W.slice(x, at, None, cut), axis=at), x.shape
        )
    return W.reshape(x, data.shape)


def rotated(W: Model, data: Tensor, *, k: int, axes: Ints) -> Tensor:
    """Do as `np.rot90` does."""
    data = flipped(W, data, [(), axes[1:], axes, axes[:1]][k % 4])
    return swapped(W, data, *axes) if k % 2 else data
