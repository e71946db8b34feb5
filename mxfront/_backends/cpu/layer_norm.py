"""Layer normalisation and its gradient."""

from functools import partial
from typing import Any

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.attribute_types import Ints
from mxfront._ops.inference import around
from mxfront._ops.nn import normalization
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function


def _kernels(plan: Plan, reduced: Ints) -> Any:
    shape = plan.shapes[0]
    return native.LayerNorm(shape, reduced, *around(shape, plan.operation.attrs["axis"]))


@tunes(normalization.LayerNorm)
def _(plan: Plan) -> Function:
    return partial(_kernels(plan, plan.shapes[-1]).normalized, plan.operation.attrs["eps"])


@tunes(normalization._layer_norm_gradient)
def _(plan: Plan) -> Any:
    return _kernels(plan, plan.shapes[3]).gradients
