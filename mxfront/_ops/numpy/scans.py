"""Running products. Their derivatives never divide, and so hold at 0 too."""

from typing import Any

import numpy as np

from mxfront._ops.composites import primitive
from mxfront._ops.inference import same_shape
from mxfront._ops.registry import Array


@primitive(infer=same_shape)
def _cumprod(data: Array, *, axis: int) -> Array:
    """Give the running products along an axis."""
    return data.cumprod(axis, data.dtype)


@_cumprod.gradient
def _(F: Any, grad: Any, data: Any, *, axis: int) -> Any:
    earlier = F._carried(data, F.zeros_like(data), axis=axis, first=1)
    return earlier * (grad + F._carried(data, data * grad, axis=axis, backwards=True))


@primitive(infer=same_shape)
def _carried(
    factors: Array, terms: Array, *, axis: int, first: float = 0, backwards: bool = False
) -> Array:
    """Give c along an axis, where c[0] is `first`, and c[i + 1] is c[i] * factors[i] + terms[i]."""
    order = slice(None, None, -1 if backwards else 1)
    scale, total = (np.roll(x.swapaxes(0, axis)[order], 1, 0) for x in (factors, terms))
    total[:1], step = first, 1
    while step < len(total):  # Each pass doubles the run of terms that an element holds.
        total[step:] += scale[step:] * total[:-step]
        scale[step:] *= scale[:-step]
        step *= 2
    return total[order].swapaxes(0, axis)


@_carried.gradient("factors", "terms")
def _(F: Any, grad: Any, out: Any, factors: Any, *, axis: int, backwards: bool) -> Any:
    later = F._carried(factors, grad, axis=axis, backwards=not backwards)
    return later * out, later
