"""Sums and means whose remaining axes are adjacent, such as the gradient of a bias."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops import reductions
from mxfront._ops.nn import channels
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function, find


def _over(plan: Plan, axes: Collection[int], average: bool = False) -> Function | None:
    shape = plan.shapes[0]
    kept = [axis for axis, size in enumerate(shape) if axis not in axes and size > 1]
    first, stop = (kept[0], kept[-1] + 1) if kept else (0, 0)
    outer, count, inner = map(math.prod, (shape[:first], shape[first:stop], shape[stop:]))
    if count != math.prod(plan.shapes[-1]) or outer * inner == 1:
        return None
    if any(dtype is not np.float32 for dtype in plan.dtypes):
        return None
    kernels = native.Channels(shape, plan.shapes[-1], outer, count, inner)
    return partial(kernels.sums, outer * inner if average else 1)


@tunes(find("sum"), find("mean"))
def _(plan: Plan) -> Function | None:
    attrs = plan.operation.attrs
    axes = reductions.reduced_axes(len(plan.shapes[0]), attrs["axis"], attrs["exclude"])
    return _over(plan, axes, plan.operation.op.name == "mean")


@tunes(reductions._sum_to)
def _(plan: Plan) -> Function | None:
    kernel = _over(plan, reductions.stretched_axes(plan.shapes[1], plan.shapes[0]))
    return kernel and (lambda data, like: kernel(data))


@tunes(channels._channel_sum, channels._channel_dot)
def _(plan: Plan) -> Function | None:
    if plan.shapes[plan.count - 1] != plan.shapes[0]:
        return None
    axes = reductions.reduced_axes(len(plan.shapes[0]), plan.operation.attrs["axis"], exclude=True)
    return _over(plan, axes)
