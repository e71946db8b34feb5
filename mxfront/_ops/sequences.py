"""Operators on batches of padded sequences.

Data has the shape (time, batch, ...), or with `axis=1` (batch, time, ...). With
`use_sequence_length`, a second input holds each sequence's length; otherwise all are full.
"""

from typing import Any

import numpy as np

from mxfront._core.dtypes import cast_scalar
from mxfront._ops.derivative import Ops, Value, Values, calling
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    Shapes,
    dtype_like,
    merge_shapes,
    same_dtype_except,
    shape_like,
    with_size,
)
from mxfront._ops.nn.common import require_rank
from mxfront._ops.nn.exporting import lying_along
from mxfront._ops.registry import Array, op, variant_of


def _inputs(*, use_sequence_length: bool) -> tuple[str, ...]:
    return ("data", "sequence_length") if use_sequence_length else ("data",)


def _shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    if axis not in (0, 1):
        raise ValueError(f"expected 0 or 1 for axis, got {axis}")
    data = merge_shapes(inputs[0], outputs[0])
    require_rank(data, 2)
    return NOTHING if data is None else ([data, (data[1 - axis],)], [data])


def _last_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    claims, _ = _shapes(inputs, [None], axis=axis)
    return claims, [inputs[0] and with_size(inputs[0], axis)]


def lengths_of(data: Array, given: Array | None, axis: int, least: int) -> Array:
    steps = data.shape[axis]
    lengths = np.full(data.shape[1 - axis], steps) if given is None else given.astype(np.intp)
    if (outside := (lengths < least) | (lengths > steps)).any():
        raise ValueError(f"expected lengths from {least} to {steps}, got {lengths[outside][0]}")
    return lengths


@op(infer=_shapes, dtype=same_dtype_except(1), inputs=_inputs)
def SequenceMask(
    data: Array,
    sequence_length: Array | None = None,
    *,
    use_sequence_length: bool = False,
    value: float = 0.0,
    axis: int = 0,
) -> Array:
    """Set the steps past each sequence's length to `value`. `axis`, 0 or 1, is that of time."""
    result = data.copy()
    if sequence_length is not None:
        padding = np.arange(data.shape[axis])[:, None] >= sequence_length.astype(np.intp)
        result.swapaxes(0, axis)[padding] = cast_scalar(value, data.dtype.type)
    return result


@SequenceMask.gradient
def _(F: Ops, grad: Value, sequence_length: Value | None, *, axis: int) -> Value:
    if sequence_length is None:
        return grad
    return F.SequenceMask(grad, sequence_length, True, axis=axis)


@op(infer=_shapes, dtype=same_dtype_except(1), inputs=_inputs)
@variant_of(SequenceMask, without=["value"])
def SequenceReverse(
    data: Array, sequence_length: Array | None = None, *, axis: int, **attrs: Any
) -> Array:
    """Reverse each sequence, and leave its padding in place. `axis`, 0 or 1, is that of time."""
    if sequence_length is None:
        return np.flip(data, axis)
    lengths, steps = (
        lengths_of(data, sequence_length, axis, 0),
        np.arange(data.shape[axis])[:, None],
    )
    sources, batch = np.where(steps < lengths, lengths - 1 - steps, steps), np.arange(len(lengths))
    return data[batch[:, None], sources.T] if axis else data[sources, batch]


SequenceReverse.gradient(calling(SequenceReverse, "grad", "sequence_length"))


def last_steps(data: Array, given: Array | None, axis: int) -> tuple[Array, Array]:
    steps = lengths_of(data, given, axis, 1) - 1
    batch = np.arange(len(steps))
    return (batch, steps) if axis else (steps, batch)


@op(infer=_last_shapes, dtype=same_dtype_except(1), inputs=_inputs)
@variant_of(SequenceMask, without=["value"])
def SequenceLast(
    data: Array, sequence_length: Array | None = None, *, axis: int, **attrs: Any
) -> Array:
    """Take the last step of each sequence. `axis`, 0 or 1, is that of time, and is dropped."""
    return data[last_steps(data, sequence_length, axis)]


@ONNX.rule(SequenceMask)
def _(W: Model, data: Tensor, lengths: Tensor = None, *, value: float, axis: int) -> Tensor:
    if lengths is None:
        return data
    steps = lying_along(W, W.arange(data.shape[axis]), axis, data.ndim)
    return W.Where(
        steps < lying_along(W, W.cast(lengths, np.int64), 1 - axis, data.ndim),
        data,
        W.cast(value, data.dtype),
    )


@ONNX.rule(SequenceReverse)
def _(W: Model, data: Tensor, lengths: Tensor = None, *, axis: int) -> Tensor:
    if lengths is None:
        return W.slice(data, axis, None, None, -1)
    lengths = W.cast(lengths, np.int64)
    return W.ReverseSequence(data, lengths, time_axis=axis, batch_axis=1 - axis)


@ONNX.rule(SequenceLast)
def _(W: Model, data: Tensor, lengths: Tensor = None, *, axis: int) -> Tensor:
    if lengths is None:
        return W.Gather(data, -1, axis=axis)
    places = [W.cast(lengths, np.int64) - 1, W.arange(data.shape[1 - axis])][:: -1 if axis else 1]
    return W.GatherND(data, W.Concat(*(W.Unsqueeze(x, axes=[1]) for x in places), axis=1))


@op(infer=shape_like(1), dtype=dtype_like(0))
def _place_last(data: Array, like: Array, *lengths: Array, axis: int) -> Array:
    """Put each sequence's last step into zeros like `like`: the adjoint of `SequenceLast`."""
    result = np.zeros(like.shape, data.dtype)
    result[last_steps(like, lengths[0] if lengths else None, axis)] = data
    return result


@SequenceLast.gradient
def _(F: Ops, grad: Value, data_like: Value, sequence_length: Value | None, *, axis: int) -> Value:
    lengths = [] if sequence_length is None else [sequence_length]
    return F._place_last(grad, data_like, *lengths, axis=axis)


@_place_last.gradient
def _(F: Ops, grad: Value, lengths: Values, *, axis: int) -> Value:
    return F.SequenceLast(grad, *lengths, use_sequence_length=bool(lengths), axis=axis)
