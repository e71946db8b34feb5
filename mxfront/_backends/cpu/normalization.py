"""Batch normalisation and its gradients."""

from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.inference import around
from mxfront._ops.nn import batch_norm, normalized
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function

_WITH_VARIANCE = batch_norm.BatchNorm_v1, batch_norm._contrib_SyncBatchNorm


def _kernels(plan: Plan, then: str | None = None) -> Any:
    shape, attrs = plan.shapes[0], plan.operation.attrs
    rectifier = attrs.get("then", then), *(attrs.get(key, 0) for key in ("low", "high", "slope"))
    extents = around(shape, attrs.get("axis", 1))
    return native.Channels(shape, plan.outputs[1][0], *extents, rectifier)


@tunes(normalized.NORMALIZED)
def _batch_norm(plan: Plan, then: str | None = None) -> Any:
    attrs = plan.operation.attrs
    momentum = attrs["momentum"] if plan.training and not attrs["use_global_stats"] else None
    if momentum is not None and attrs.get("ndev", 1) != 1:
        return None  # The twin refuses it.
    return partial(_kernels(plan, then).batch_norm, attrs["eps"], momentum, attrs["fix_gamma"])


@tunes(batch_norm.BatchNorm, *_WITH_VARIANCE)
def _(plan: Plan) -> Function | None:
    kernel = _batch_norm(plan)
    chosen = itemgetter(0, 1, 3 if plan.operation.op in _WITH_VARIANCE else 2)
    return kernel and (lambda *inputs: chosen(kernel(*inputs)))


@tunes(batch_norm._contrib_BatchNormWithReLU)
def _(plan: Plan) -> Function:
    kernel = _batch_norm(plan, then="relu")
    return lambda *inputs: (*kernel(*inputs)[:3], np.zeros(*plan.outputs[3]))


@tunes(batch_norm._batch_norm_gradient)
def _(plan: Plan) -> Function:
    return partial(_kernels(plan).gradients, plan.operation.attrs["of_batch"])


@tunes(normalized.NORMALIZED_GRADIENT)
def _(plan: Plan) -> Function:
    attrs = plan.operation.attrs
    gradients = partial(_kernels(plan).gradients, attrs["of_batch"])
    is_fixed, in_place = attrs["fix_gamma"], attrs["into"] == 0
    return lambda head, data, gamma, beta, mean, inverse: gradients(
        head, data, None if is_fixed else gamma, mean, inverse, None, None, beta, in_place
    )
