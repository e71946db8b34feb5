"""softmax, its relatives and their gradients."""

import math
from functools import partial
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops import cross_entropy
from mxfront._ops.inference import around
from mxfront._ops.nn import losses, softmax
from mxfront._ops.nn.common import checked_range
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function
from mxfront._ops.selecting import positions

_EXTREME = 1e30  # Beyond this, a temperature or its reciprocal may not fit float32.


def _along(plan: Plan, axis: int, scale: float = 1) -> Any:
    return native.Softmax(plan.shapes[0], *around(plan.shapes[0], axis), scale)


@tunes(softmax.softmax, softmax.softmin, softmax.log_softmax)
def _(plan: Plan) -> Any:
    op, attrs = plan.operation.op, plan.operation.attrs
    temperature = attrs["temperature"] or 1
    if plan.dtypes[0] is not np.float32 or not 1 / _EXTREME < abs(temperature) < _EXTREME:
        return None
    kernels = _along(plan, attrs["axis"], (-1 if op is softmax.softmin else 1) / temperature)
    if plan.count == 2:
        return kernels.limited
    return kernels.logarithms if op is softmax.log_softmax else kernels.probabilities


@tunes(softmax.SoftmaxActivation)
def _(plan: Plan) -> Any:
    return _along(plan, softmax.MODE_AXES[plan.operation.attrs["mode"]]).probabilities


@tunes(losses.SoftmaxOutput)
def _(plan: Plan) -> Any:
    shape, attrs = plan.shapes[0], plan.operation.attrs
    extents = losses.by_class(shape, attrs["multi_output"], attrs["preserve_shape"])
    return native.Softmax(shape, *extents).probabilities


@tunes(softmax._softmax_gradient)
def _(plan: Plan) -> Any:
    attrs = plan.operation.attrs
    kernels = _along(plan, attrs["axis"])
    return kernels.log_gradient if attrs["log"] else kernels.gradient


@tunes(cross_entropy._picked_log_softmax, cross_entropy._picked_log_softmax_gradient)
def _(plan: Plan) -> Function:
    (*_, data, _, shape), attrs = plan.shapes, plan.operation.attrs
    extents, mode = around(data, attrs["axis"]), attrs["mode"]
    picked, size = native.Softmax(data, *extents).picked, extents[1]
    within = partial(positions, size=size, mode=mode) if mode != "clip" else np.asarray
    if plan.count == 2:
        return lambda data, index: picked(data, within(index)).reshape(shape)
    return lambda head, data, index: picked(data, within(index), head)


@tunes(losses.softmax_cross_entropy)
def _(plan: Plan) -> Function:
    picked, classes = _along(plan, 1).picked, plan.shapes[0][1]

    def kernel(data: Array, label: Array) -> Any:
        logs = picked(data, checked_range(label, classes - 1, "label"))
        return -np.maximum(logs, math.log(1e-8)).sum(keepdims=True)

    return kernel
