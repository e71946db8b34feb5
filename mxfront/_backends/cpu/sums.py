"""Adding up: most sums and means, and the rows of a gather."""

import math
from collections.abc import Collection
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import BOTH_FLOATS, native, tunes
from mxfront._ops import reductions, selecting
from mxfront._ops.accumulation import FEW_TERMS, is_crowded
from mxfront._ops.inference import around
from mxfront._ops.nn import channels
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function, find

added_rows = native.added_rows


def _over(plan: Plan, axes: Collection[int], average: bool = False) -> Function | None:
    shape = plan.shapes[0]
    long = [(axis in axes, size) for axis, size in enumerate(shape) if size > 1]
    runs = [
        (adds, math.prod(size for _, size in run)) for adds, run in groupby(long, itemgetter(0))
    ]
    if runs and not runs[-1][0]:
        runs.append((True, 1))
    if len(runs) > 4 or len(set(plan.dtypes)) > 1:
        return None
    batch, outer, count, inner = extents = (1, 1, 1, 1, *(size for _, size in runs))[-4:]
    if batch * count != math.prod(plan.shapes[-1]) or outer * inner == 1:
        return None
    divisor = outer * inner if average else 1
    if plan.dtypes[0] is np.float64:
        return partial(native.float64_sums, extents, plan.shapes[-1], divisor)
    if batch > 1:
        return None
    return partial(native.Channels(shape, plan.shapes[-1], outer, count, inner).sums, divisor)


@tunes(find("sum"), find("mean"), dtypes=BOTH_FLOATS)
def _(plan: Plan) -> Function | None:
    attrs = plan.operation.attrs
    axes = reductions.reduced_axes(len(plan.shapes[0]), attrs["axis"], attrs["exclude"])
    return _over(plan, axes, plan.operation.op.name == "mean")


@tunes(reductions._sum_to, dtypes=BOTH_FLOATS)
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
