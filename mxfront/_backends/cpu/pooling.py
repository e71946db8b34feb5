"""Pooling over one to three axes, or over whole channels, and its gradients."""

import math
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.accumulation import LONGEST_DOT
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn import pooling
from mxfront._ops.nn.windows import channel_axis, split_shape
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Attrs, Function

_SINGLE = 1, 1, 1, 1, 0  # An axis of one element.


def compiled(attrs: Attrs, data: Ints, out: Ints, average: bool, most_terms: float) -> Any:
    """Return the C pooling over data of some shape, unless its window is too large."""
    geometry = pooling.Geometry.among(attrs)
    batch, channels, sizes = split_shape(data, geometry.layout)
    window = geometry.window(sizes)
    if math.prod(window.kernel) > most_terms:
        return None
    counts = window.counts(sizes)
    axes = zip(sizes, counts, window.kernel, window.stride, window.leading, strict=True)
    z, y, x = [_SINGLE, _SINGLE, *axes][-3:]
    divisors = geometry.divisors(sizes, attrs["count_include_pad"], np.float32) if average else None
    last = channel_axis(geometry.layout) == -1
    return native.Pooling(batch, channels, z, y, x, last, divisors, out)


def _kernel(plan: Plan, method: str, average: bool = False) -> Any:
    """Return a method of the compiled `Pooling`, for a plan whose last input is the data."""
    data, out = plan.shapes[plan.count - 1], plan.shapes[-1]
    most_terms = LONGEST_DOT if method == "sums" else math.inf  # They add up in float32.
    found = compiled(plan.operation.attrs, data, out, average, most_terms)
    return found and getattr(found, method)


@tunes(pooling.Pooling)
def _(plan: Plan) -> Function | None:
    kind = plan.operation.attrs["pool_type"]
    method = "maxima" if kind == "max" else "sums"
    return None if kind == "lp" else _kernel(plan, method, kind == "avg")


tunes(pooling._scatter)(lambda plan: _kernel(plan, "scatter_maxima"))
tunes(pooling._unpool)(lambda plan: _kernel(plan, "unpool", plan.operation.attrs["average"]))
