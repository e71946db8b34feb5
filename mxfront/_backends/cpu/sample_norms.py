"""GroupNorm, InstanceNorm, L2Normalization and LRN, and their gradients, in either layout."""

import math
from functools import partial

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.inference import around
from mxfront._ops.layouts import channel_axis
from mxfront._ops.nn import group_norm, local_norm
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function

_LEAST_BASE = 1e-20  # From here up, the powers that LRN takes on the way are normal numbers.


def _around_channels(plan: Plan) -> tuple[int, int, int]:
    return around(plan.shapes[0], channel_axis(plan.operation.attrs["_last"]))


def _extents(plan: Plan, groups: int) -> tuple[int, int, int, int]:
    """Return the data's shape as (batch, rows, groups, run)."""
    batch, (outer, channels, inner) = plan.shapes[0][0], _around_channels(plan)
    return batch, outer // batch, groups, channels // groups * inner


def _forward_or_back(plan: Plan, kernel: Function) -> Function:
    return partial(kernel, None) if plan.count == 1 else kernel


@tunes(group_norm.GroupNorm, group_norm.InstanceNorm)
def _(plan: Plan) -> Function:
    extents, eps = _extents(plan, *plan.shapes[1]), plan.operation.attrs["eps"]
    return lambda data, gamma, beta: native.group_norm(extents, eps, None, data, gamma, beta=beta)


@tunes(group_norm._group_norm_gradient)
def _(plan: Plan) -> Function:
    return partial(native.group_norm, _extents(plan, *plan.shapes[2]), 0)


@tunes(local_norm.L2Normalization, local_norm._l2_gradient)
def _(plan: Plan) -> Function:
    shape, attrs = plan.shapes[0], plan.operation.attrs
    if attrs["mode"] == "instance":
        extents = 1, 1, shape[0], math.prod(shape[1:])
    else:
        outer, channels, inner = _around_channels(plan)
        by_place = (outer, channels, inner, 1) if inner > 1 else (1, 1, outer, channels)
        extents = by_place if attrs["mode"] == "channel" else _extents(plan, channels)
    return _forward_or_back(plan, partial(native.group_norm, extents, attrs["eps"]))


@tunes(local_norm.LRN, local_norm._lrn_gradient)
def _(plan: Plan) -> Function | None:
    attrs = plan.operation.attrs
    size, bias, alpha, power = (attrs[key] for key in ("nsize", "knorm", "alpha", "beta"))
    if not (bias > _LEAST_BASE and alpha >= 0 and power > 0):
        return None
    kernel = partial(native.lrn, _around_channels(plan), (size - 1) // 2, bias, alpha / size, power)
    return _forward_or_back(plan, kernel)
