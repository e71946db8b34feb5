"""Fused layers, and the packing of their weights."""

import math
from operator import itemgetter
from typing import Any

from mxfront._backends.cpu.convolution import compiled
from mxfront._backends.cpu.declaring import tunes
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.fused_layer import LAYER, PACKED, Geometry
from mxfront._ops.nn.windows import Window
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Attrs, Function

ARGUMENTS = ("data", "weight", "bias", "scale", "packed", "slopes", "residual")  # Of `convolve`.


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
    convolve, rest = compiled_layer(attrs, plan.shapes[0]).convolve, epilogue_of(attrs)
    positions = {role: position for position, role in enumerate(attrs["roles"])}
    pick = itemgetter(*(positions.get(role, -1) for role in ARGUMENTS), attrs["into"])
    return lambda *arrays: convolve(*pick((*arrays, None)), *rest).reshape(shape)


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
