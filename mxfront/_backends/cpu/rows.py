"""Gradients that add up rows: those of `Embedding`, `take` and `pick`."""

from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops import selecting
from mxfront._ops.accumulation import FEW_TERMS, is_crowded
from mxfront._ops.inference import around
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

added_rows = native.added_rows


def _added_in_runs(data: Array, rows: Array, count: int, width: int) -> Any:
    """Like `added_rows`. Where a row has too many terms for float32, it adds up runs first."""
    if is_crowded(rows, 8 * FEW_TERMS):
        runs = np.arange(rows.size) // FEW_TERMS
        pairs, places = np.unique(runs * count + rows.ravel(), return_inverse=True)
        data, rows = added_rows(data, places, len(pairs), width), pairs % count
    return added_rows(data, rows, count, width)


@tunes(selecting._untake)
def _(plan: Plan) -> Function:
    shape, attrs = plan.shapes[-1], plan.operation.attrs
    (before, size, after), mode = around(shape, attrs["axis"]), attrs["mode"]

    def kernel(data: Array, like: Array, indices: Array) -> Array:
        rows = selecting.positions(indices, size, mode).ravel()
        if before > 1:
            rows = rows + np.arange(0, before * size, size)[:, None]
        result: Array = _added_in_runs(data, rows, before * size, after).reshape(shape)
        return result

    return kernel


@tunes(selecting._unpick)
def _(plan: Plan) -> Function | None:
    shape, attrs = plan.shapes[-1], plan.operation.attrs
    (before, size, after), mode = around(shape, attrs["axis"]), attrs["mode"]

    def kernel(data: Array, like: Array, index: Array) -> Array:
        places = selecting.positions(index, size, mode).ravel() + np.arange(0, before * size, size)
        result: Array = added_rows(data, places, before * size, 1).reshape(shape)
        return result

    return kernel if after == 1 else None
