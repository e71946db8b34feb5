"""softmax, its relatives and their gradients."""

from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.inference import around
from mxfront._ops.nn import losses, softmax
from mxfront._ops.plan import Plan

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
        return kernels.limited if around(plan.shapes[0], attrs["axis"])[2] == 1 else None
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
