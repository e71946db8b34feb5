"""The `VIEWS` of the operators with which programs write attention."""

import numpy as np

from mxfront._ops import joining, rearranging, reshaping, slicing
from mxfront._ops.attribute_types import Ints
from mxfront._ops.numpy import moves
from mxfront._ops.operation import Operation
from mxfront._ops.places import VIEWS, own_view
from mxfront._ops.registry import Array

VIEWS[reshaping.transpose] = VIEWS[reshaping.SwapAxis] = own_view
VIEWS[reshaping.broadcast_to] = VIEWS[reshaping.broadcast_axis] = own_view
VIEWS[reshaping.broadcast_like] = VIEWS[moves._stretch] = own_view
VIEWS[joining.SliceChannel] = VIEWS[joining._split_v2] = own_view
VIEWS[slicing.slice_block] = VIEWS[slicing.slice_axis] = VIEWS[slicing.slice_like] = own_view
VIEWS[moves._pick] = lambda *given: own_view(*given) if len(given) == 3 else None


@VIEWS.rule(rearranging.tile)
def _(operation: Operation, shape: Ints, data: Array) -> Array:
    sizes = [n for pair in rearranging._aligned(data.shape, operation.attrs["reps"]) for n in pair]
    spread = np.expand_dims(
        data[(None,) * (len(shape) - data.ndim)], tuple(range(0, len(sizes), 2))
    )
    return np.broadcast_to(spread, sizes)


@VIEWS.rule(rearranging.repeat)
def _(operation: Operation, shape: Ints, data: Array) -> Array:
    axis = operation.attrs["axis"]
    at = data.ndim if axis is None or not data.ndim else axis % data.ndim + 1
    sizes = *data.shape[:at], operation.attrs["repeats"], *data.shape[at:]
    return np.broadcast_to(np.expand_dims(data, at), sizes)
