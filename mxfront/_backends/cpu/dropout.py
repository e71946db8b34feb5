"""Dropout and its gradient."""

import math
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn import dropout
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function


def masks(shape: Ints, p: float) -> Any:
    """Return the kernels for masks of one shape."""
    return native.Dropout(shape, math.prod(shape), *dropout.odds(p))


def _output_and_mask(plan: Plan) -> Function:
    shape, attrs = plan.shapes[0], plan.operation.attrs
    own = masks(dropout.mask_shape(shape, attrs["axes"]), attrs["p"])

    def shared(data: Array, key: Array) -> tuple[Array, Array]:
        mask = own.factors(key)
        return np.multiply(data, mask, out=native.empty(shape)), mask

    return shared if attrs["axes"] else own.both


@tunes(dropout.Dropout)
def _(plan: Plan) -> Function | None:
    attrs, both = plan.operation.attrs, _output_and_mask(plan)

    def kernel(data: Array) -> tuple[Array, ...]:
        key = dropout.drawn_key()
        return *both(data, key), key

    return kernel if dropout.drops(attrs["p"], attrs["mode"], plan.training) else None


@tunes(dropout._dropped)
def _(plan: Plan) -> Any:
    if plan.dtypes[1] is not np.float32:
        return None
    if not plan.operation.attrs["axes"]:
        return masks(plan.shapes[0], plan.operation.attrs["p"]).dropped
    both = _output_and_mask(plan)
    return lambda data, key: both(data, key)[0]
