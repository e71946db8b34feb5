"""The `VIEWS` and `PRODUCTS` of the operators with which programs write attention."""

from typing import Any

import numpy as np

from mxfront._ops import joining, products, rearranging, reshaping, slicing
from mxfront._ops.attribute_types import Ints
from mxfront._ops.numpy import moves
from mxfront._ops.operation import Operation
from mxfront._ops.places import PRODUCTS, VIEWS, Factors, own_view
from mxfront._ops.registry import Array, Attrs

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


@PRODUCTS.rule(products.batch_dot, products._matmul)
def _stacked_factors(attrs: Attrs, lhs: Array, rhs: Array, out: Array) -> Factors | None:
    if min(lhs.ndim, rhs.ndim) < 2:
        return None
    turned: Any = [x.mT if attrs.get(f"transpose_{c}") else x for x, c in ((lhs, "a"), (rhs, "b"))]
    left, right = (np.broadcast_to(x, (*out.shape[:-2], *x.shape[-2:])) for x in turned)
    return Factors((0, left), (1, right), out)


@PRODUCTS.rule(products.dot)
def _(attrs: Attrs, lhs: Array, rhs: Array, out: Array) -> Factors | None:
    return _stacked_factors(attrs, lhs, rhs, out) if lhs.ndim == rhs.ndim == 2 else None
