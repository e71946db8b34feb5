"""Reductions over any axes, and scans along one."""

import math
from collections.abc import Collection
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import BOTH_FLOATS, native, tunes
from mxfront._ops import rearranging, reductions
from mxfront._ops.accumulation import FEW_TERMS, most_exact
from mxfront._ops.attribute_types import Ints
from mxfront._ops.inference import around
from mxfront._ops.nn import channels
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function, find

reduced, scanned = native.reduced, native.scanned

_FOLDS = {name: name for name in ("sum", "prod", "max", "min", "nansum", "nanprod")}
_FOLDS |= {"mean": "sum", "_amax": "max", "_amin": "min", "_square_sum": "squares"}


def _extents(shape: Ints, axes: Collection[int]) -> Ints | None:
    """Return a shape as four axes, of which the second and the last are reduced, if it can be."""
    long = [(axis in axes, size) for axis, size in enumerate(shape) if size > 1]
    runs = [(goes, math.prod(n for _, n in run)) for goes, run in groupby(long, itemgetter(0))]
    if runs and not runs[-1][0]:
        runs.append((True, 1))
    return None if len(runs) > 4 else (1, 1, 1, 1, *(size for _, size in runs))[-4:]


def _over(plan: Plan, shape: Ints, axes: Collection[int], name: str = "sum") -> Function | None:
    """Return a function that reduces the first input, which it takes as having `shape`."""
    extents, result = _extents(shape, axes), plan.shapes[-1]
    if not extents or plan.dtypes[0] is not plan.dtypes[-1]:
        return None
    batch, outer, count, inner = extents
    if batch * count != math.prod(result) or math.prod(shape) != math.prod(plan.shapes[0]):
        return None
    divisor = outer * inner if name == "mean" else 1
    if plan.dtypes[0] is np.float32:
        return partial(reduced, _FOLDS[name], extents, result, divisor)
    adds = _FOLDS[name] == "sum" and outer * inner > 1
    return partial(native.float64_sums, extents, result, divisor) if adds else None


def _reduced_axes(plan: Plan) -> Ints:
    attrs = plan.operation.attrs
    axis = attrs["axes"] if "axes" in attrs else attrs["axis"]
    return reductions.reduced_axes(len(plan.shapes[0]), axis, attrs.get("exclude", False))


def _is_long(plan: Plan) -> bool:
    return math.prod(plan.shapes[0]) > FEW_TERMS and len(set(plan.dtypes)) == 1


@tunes(*map(find, _FOLDS), dtypes=BOTH_FLOATS)
def _(plan: Plan) -> Function | None:
    name = plan.operation.op.name
    is_served = _FOLDS[name] == "sum" or _is_long(plan)
    return _over(plan, plan.shapes[0], _reduced_axes(plan), name) if is_served else None


@tunes(reductions._sum_to, rearranging._untile, rearranging._unrepeat, dtypes=BOTH_FLOATS)
def _(plan: Plan) -> Function | None:
    (shape, like, _), op, attrs = plan.shapes, plan.operation.op, plan.operation.attrs
    if op is reductions._sum_to:
        axes = reductions.stretched_axes(like, shape)
    elif op is rearranging._untile:
        shape = rearranging.tiles_shape(like, attrs["reps"])
        axes = tuple(range(0, len(shape), 2))
    else:
        shape, axis = rearranging.repeats_shape(like, **attrs)
        axes = (axis,)
    kernel = _over(plan, shape, axes)
    return kernel and (lambda data, like: kernel(data))


@tunes(channels._channel_sum, channels._channel_dot)
def _(plan: Plan) -> Function | None:
    shape, axis = plan.shapes[0], plan.operation.attrs["axis"]
    if plan.shapes[plan.count - 1] != shape or len(set(plan.dtypes)) > 1:
        return None
    if plan.count == 1:
        return partial(reduced, "sum", (1, *around(shape, axis)), plan.shapes[-1], 1)
    return partial(native.Channels(shape, plan.shapes[-1], *around(shape, axis)).sums, 1)


@tunes(reductions.norm)
def _(plan: Plan) -> Function | None:
    extents, shape = _extents(plan.shapes[0], _reduced_axes(plan)), plan.shapes[-1]
    if not (extents and _is_long(plan)):
        return None
    by_order: dict[int, Function] = {
        1: partial(reduced, "sizes", extents, shape, 1),
        2: lambda data: np.sqrt(reduced("squares", extents, shape, 1, data, wide=True)),
    }
    return by_order.get(plan.operation.attrs["ord"])


@tunes(reductions.moments)
def _(plan: Plan) -> Function | None:
    extents, shape = _extents(plan.shapes[0], _reduced_axes(plan)), plan.shapes[-1]
    if not (extents and _is_long(plan)):
        return None
    count = extents[1] * extents[3]

    def kernel(data: Array) -> Any:
        mean = reduced("sum", extents, shape, count, data, wide=True)
        return mean, reduced("squares", extents, shape, count, data, mean)

    return kernel


@tunes(*map(find, ("argmax", "argmin", "argmax_channel")))
def _(plan: Plan) -> Function | None:
    axis, name = plan.operation.attrs.get("axis", 1), plan.operation.op.name
    if axis is None or not _is_long(plan):
        return None
    _, size, after = extents = around(plan.shapes[0], axis)
    if after == 1 or size > most_exact(np.float32):  # Along the last axis, NumPy uses vectors.
        return None
    return partial(scanned, name.removesuffix("_channel"), extents, plan.shapes[-1])


@tunes(reductions._np_cumsum)
def _(plan: Plan) -> Function | None:
    shape, axis = plan.shapes[-1], plan.operation.attrs["axis"]
    return partial(scanned, "cumsum", around(shape, axis or 0), shape) if _is_long(plan) else None


@tunes(reductions._product_of_others)
def _(plan: Plan) -> Function | None:
    extents = _extents(plan.shapes[0], _reduced_axes(plan))
    if plan.count > 1 or not (extents and _is_long(plan)):
        return None
    batch, outer, count, inner = extents
    if outer > 1 and inner > 1:
        return None
    lines = (batch, outer, count) if outer > 1 else (batch * count, inner, 1)
    return partial(scanned, "others", lines, plan.shapes[0])


@tunes(find("all_finite"), find("multi_all_finite"))
def _(plan: Plan) -> Function | None:
    """No finite floats overflow a sum in float64."""

    def kernel(*arrays: Array) -> Array:
        totals = (reduced("sum", (1, 1, 1, x.size), (), 1, x, wide=True) for x in arrays)
        return np.array([all(map(math.isfinite, totals))], np.float32)

    return kernel if _is_long(plan) else None
