"""Fused layers, and the packing of their weights."""

import math
from typing import Any

from mxfront._backends.cpu.convolution import compiled
from mxfront._backends.cpu.declaring import tunes
from mxfront._ops.nn.fused_layer import LAYER, PACKED, Geometry
from mxfront._ops.nn.windows import Window
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

_ARGUMENTS = ("data", "weight", "bias", "scale", "packed", "slopes", "residual")  # Of `convolve`.


@tunes(LAYER)
def _(plan: Plan) -> Function:
    attrs = plan.operation.attrs
    source, window, target, shape = Geometry.of(attrs, plan.shapes[0])
    convolve = compiled(attrs["method"], window, source, target, attrs["num_group"]).convolve
    positions = {role: position for position, role in enumerate(attrs["roles"])}
    picks = [*(positions.get(role, -1) for role in _ARGUMENTS), attrs["into"]]
    rest = attrs["low"], attrs["high"], attrs["residual_last"], attrs["curve"] or None

    def kernel(*arrays: Array | None) -> Any:
        arrays += (None,)
        return convolve(*[arrays[pick] for pick in picks], *rest).reshape(shape)

    return kernel


@tunes(PACKED)
def _(plan: Plan) -> Function:
    attrs, weight = plan.operation.attrs, plan.shapes[0]
    kernel, groups = attrs["kernel"], attrs["num_group"]
    ones = (1,) * len(kernel)
    channels = math.prod(weight[1:]) // math.prod(kernel) * groups
    # The packed form does not depend on the data, so take the least that the window fits.
    data, out = (1, *kernel, channels), (1, *ones, weight[0])
    window = Window(kernel, ones, ones, (0, 0) * len(kernel))
    pack: Function = compiled(attrs["method"], window, data, out, groups).pack
    return pack
