"""Softmax cross-entropy with class numbers, which writes and keeps no row of logarithms."""

from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import Gradients, Ops, Value, calling
from mxfront._ops.inference import Claims, Shapes, same_float
from mxfront._ops.nn.softmax import log_softmax, probabilities
from mxfront._ops.registry import Array, Attrs, op
from mxfront._ops.reshaping import squeeze
from mxfront._ops.rules import (
    BATCHED,
    CHANNELS_LAST,
    SIMPLER,
    TRAINABLE,
    Builder,
    Output,
    Outputs,
    moved_axis,
    on_axes,
)
from mxfront._ops.selecting import Mode, _unpick, pick


def _picked_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    assert pick.infer_shapes is not None
    return pick.infer_shapes(inputs, outputs, axis=axis, keepdims=True)


@op(infer=_picked_shapes, dtype=lambda ins, outs: same_float(ins[:1], outs))
def _picked_log_softmax(
    data: Array, index: Array, *, axis: int = -1, mode: Mode = "clip", result_shape: Ints
) -> Any:
    """Return `pick(log_softmax(data), index)`, with the axis kept: minus the cross-entropy."""
    logs = log_softmax(data, axis=axis, result_dtype=data.dtype.type)
    return pick(logs, index, axis=axis, mode=mode, result_shape=result_shape)


def _unpicked_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    given, picked = _picked_shapes(inputs[1:], inputs[:1], axis=axis)
    return [*picked, *given], inputs[1:2]


@op(infer=_unpicked_shapes, dtype=lambda ins, outs: same_float(ins[:2], outs))
def _picked_log_softmax_gradient(
    head: Array, data: Array, index: Array, *, axis: int = -1, mode: Mode = "clip"
) -> Any:
    """Return the gradient of the data, from that of `_picked_log_softmax`."""
    return _unpick(head, data, index, axis=axis, mode=mode) - probabilities(data, axis) * head


_picked_log_softmax.gradient(calling(_picked_log_softmax_gradient, "grad", "data", "index"))


@_picked_log_softmax_gradient.gradient("head", "data")
def _(
    F: Ops, grad: Value, head: Value, data: Value, index: Value, *, axis: int, mode: Mode
) -> Gradients:
    chances, along = F.softmax(data, axis=axis), {"axis": axis, "keepdims": True}
    return (
        F.pick(grad, index, mode=mode, **along) - F.sum(grad * chances, **along),
        F._softmax_gradient(-grad * head, chances, axis=axis),
    )


@TRAINABLE.rule(pick)
@SIMPLER.rule(pick)
def _(B: Builder, inputs: Outputs, attrs: Attrs) -> Output | None:
    operation, scores = B.source(inputs[0]) or (None, ())
    if not operation or operation.op is not log_softmax or operation.attrs["temperature"]:
        return None
    shape, axis = B.shape(inputs[0]), attrs["axis"]
    if B.dtype(scores[0]) is not np.float32 or (axis - operation.attrs["axis"]) % len(shape):
        return None
    if len(shape) == 1 and not attrs["keepdims"]:  # The dialects differ on its shape.
        return None
    picked = B(_picked_log_softmax, scores[0], inputs[1], axis=axis, mode=attrs["mode"])
    return picked if attrs["keepdims"] else B(squeeze, picked, axis=axis)


CHANNELS_LAST[_picked_log_softmax] = moved_axis("axis")
BATCHED[_picked_log_softmax] = BATCHED[_picked_log_softmax_gradient] = on_axes("axis")
