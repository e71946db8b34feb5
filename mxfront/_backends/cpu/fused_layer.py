"""Fused layers, and the packing of their weights."""

import math
from operator import itemgetter
from typing import Any

import numpy as np

from mxfront._backends.cpu.convolution import compiled
from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.fused_layer import LAYER, PACKED, Geometry
from mxfront._ops.nn.windows import Window
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Attrs, Function

ARGUMENTS = ("data", "weight", "bias", "scale", "packed", "slopes", "residual")  # Of `convolve`.
_OF_PRODUCTS = {"data", "weight", "bias", "residual"}
_NO_LIMITS: dict[Any, float] = {np.maximum: -math.inf, np.minimum: math.inf}


def compiled_layer(attrs: Attrs, data: Ints) -> Any:
    """Return the C convolution of a layer on data of some shape."""
    source, window, target, _ = Geometry.of(attrs, data)
    return compiled(attrs["method"], window, source, target, attrs["num_group"])


def epilogue_of(attrs: Attrs) -> tuple[Any, ...]:
    """Return the arguments of `convolve` that follow its arrays."""
    return attrs["low"], attrs["high"], attrs["residual_last"], attrs["curve"] or None


@tunes(LAYER)
def _(plan: Plan) -> Function:
    attrs, shape = plan.operation.attrs, plan.shapes[-1]
    is_plain = set(attrs["roles"]) <= _OF_PRODUCTS and not (
        attrs["curve"] or attrs["residual_last"]
    )
    if attrs["reading"] != "images" and is_plain:
        return _product(attrs, shape)
    convolve, rest = compiled_layer(attrs, plan.shapes[0]).convolve, epilogue_of(attrs)
    positions = {role: position for position, role in enumerate(attrs["roles"])}
    pick = itemgetter(*(positions.get(role, -1) for role in ARGUMENTS), attrs["into"])
    return lambda *arrays: convolve(*pick((*arrays, None)), *rest).reshape(shape)


def _product(attrs: Attrs, shape: Ints) -> Function:
    """A dense layer whose weight is not packed is as fast as eager code, and rounds alike."""
    positions = {role: position for position, role in enumerate(attrs["roles"])}
    pick = itemgetter(positions.get("bias", -1), positions.get("residual", -1), attrs["into"])
    limits = [(np.maximum, attrs["low"]), (np.minimum, attrs["high"])]
    limits = [(apply, limit) for apply, limit in limits if limit != _NO_LIMITS[apply]]

    def kernel(*arrays: Array) -> Any:
        data, weight = arrays[:2]
        result = native.matmul(data.reshape(-1, weight.shape[1]), weight.T, *pick((*arrays, None)))
        for apply, limit in limits:
            apply(result, limit, out=result)
        return result.reshape(shape)

    return kernel


def for_packing(plan: Plan) -> Any:
    """Return a C convolution that suits the weight which a plan packs."""
    attrs, weight = plan.operation.attrs, plan.shapes[0]
    kernel, groups = attrs["kernel"], attrs["num_group"]
    ones = (1,) * len(kernel)
    channels = math.prod(weight[1:]) // math.prod(kernel) * groups
    # The packed form does not depend on the data, so take the least that the window fits.
    data, out = (1, *kernel, channels), (1, *ones, weight[0])
    window = Window(kernel, ones, ones, (0, 0) * len(kernel))
    return compiled(attrs["method"], window, data, out, groups)


tunes(PACKED)(lambda plan: for_packing(plan).pack)
