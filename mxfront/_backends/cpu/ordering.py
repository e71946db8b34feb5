"""Sorting, the greatest elements, and histograms."""

import math
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, replacing
from mxfront._core.dtypes import DTYPES
from mxfront._ops import ordering
from mxfront._ops.inference import around, with_size
from mxfront._ops.kernels import kernel
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function


def ranked(data: Array, axis: int | None, k: int, is_ascend: bool) -> tuple[Array, Array]:
    """Return the first k elements in order (all, if k < 1), and their positions."""
    shape, axis = ((data.size,), 0) if axis is None else (data.shape, axis)
    count = k if k > 0 else shape[axis]
    values, positions = native.ranked(data, *around(shape, axis), count, is_ascend)
    shape = with_size(shape, axis, count)
    return values.reshape(shape), positions.reshape(shape)


@kernel(ordering.sort, ordering.argsort, ordering.topk, device="cpu", dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    suits = plan.dtypes[0] is np.float32 and 0 < math.prod(plan.shapes[0]) < 2**31
    return replacing(plan, ranked=ranked) if suits else None


def _counted(data: Array, count: int, limits: Any) -> tuple[Array, Array]:
    edges = np.histogram_bin_edges(np.empty(0), count, limits)
    return native.histogram(data, edges), edges


@kernel(ordering._histogram, device="cpu", dtypes=[np.int64])
def _(plan: Plan) -> Function | None:
    limits = plan.operation.attrs["range"] or (math.nan,)
    suits = plan.dtypes[0] is np.float32 and 1e-99 < limits[-1] - limits[0] < 1e99
    return replacing(plan, counted=_counted) if suits else None
