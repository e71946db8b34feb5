"""Adding up: sums and means whose remaining axes are adjacent, and the rows of a gather."""

import math
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops import reductions, selecting
from mxfront._ops.accumulation import FEW_TERMS, is_crowded
from mxfront._ops.inference import around
from mxfront._ops.nn import channels
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function, find

added_rows = native.added_rows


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


def _added_in_runs(data: Array, rows: Array, count: int, width: int) -> Any:
    """Like `added_rows`. Where a row has too many terms for float32, it adds up runs first."""
    if is_crowded(rows, 8 * FEW_TERMS):
        runs = np.arange(rows.size) // FEW_TERMS
        pairs, places = np.unique(runs * count + rows.ravel(), return_inverse=True)
        data, rows = added_rows(data, places, len(pairs), width), pairs % count
    return added_rows(data, rows, count, width)


@tunes(selecting._untake)
def _(plan: Plan) -> Function:
    shape, attrs = plan.shapes[-1], plan.operation.attrs
    (before, size, after), mode = around(shape, attrs["axis"]), attrs["mode"]

    def kernel(data: Array, like: Array, indices: Array) -> Array:
        rows = selecting.positions(indices, size, mode).ravel()
        if before > 1:
            rows = rows + np.arange(0, before * size, size)[:, None]
        result: Array = _added_in_runs(data, rows, before * size, after).reshape(shape)
        return result

    return kernel


@tunes(selecting._unpick)
def _(plan: Plan) -> Function | None:
    shape, attrs = plan.shapes[-1], plan.operation.attrs
    (before, size, after), mode = around(shape, attrs["axis"]), attrs["mode"]

    def kernel(data: Array, like: Array, index: Array) -> Array:
        places = selecting.positions(index, size, mode).ravel() + np.arange(0, before * size, size)
        result: Array = added_rows(data, places, before * size, 1).reshape(shape)
        return result

    return kernel if after == 1 else None
