"""Transposing and joining large arrays, on all threads and into recycled memory."""

import math
from itertools import accumulate, pairwise
from typing import Any

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops import joining, reshaping
from mxfront._ops.attribute_types import Ints
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

_LEAST = 4096  # Elements. NumPy starts on fewer more quickly.


def _merged(shape: Ints, order: Ints) -> tuple[Ints, Ints]:
    """Return the same transposition, less axes of size 1, with lasting neighbours as one axis."""
    kept = [axis for axis in range(len(shape)) if shape[axis] != 1]
    moved = [kept.index(axis) for axis in order if axis in kept]
    starts = [axis for before, axis in pairwise([-2, *moved]) if axis != before + 1]
    bounds = pairwise([*sorted(starts), len(kept)])
    sizes = tuple(math.prod(shape[axis] for axis in kept[start:end]) for start, end in bounds)
    return sizes, tuple(map(sorted(starts).index, starts))


@tunes(reshaping.transpose)
def _(plan: Plan) -> Function | None:
    source, shape = plan.shapes
    if math.prod(shape) < _LEAST:
        return None
    axes = plan.operation.attrs["axes"] or range(len(source))[::-1]
    sizes, order = _merged(source, tuple(axis % len(source) for axis in axes))
    if order in ((1, 0), (0, 2, 1)):
        batch, rows, columns = (1, *sizes)[-3:]
        return lambda data: native.transposed(data, batch, rows, columns, shape)
    if not 2 < len(order) <= 4 or order[-1] != len(order) - 1:
        return None

    def kernel(data: Array) -> Any:
        runs = native.dense(data).reshape(sizes).transpose(order)
        out = native.empty(runs.shape)
        native.copy_runs(out, runs)
        return out.reshape(shape)

    return kernel


@tunes(joining.Concat)
def _(plan: Plan) -> Function | None:
    *parts, shape = plan.shapes
    if math.prod(shape) < _LEAST * len(parts):
        return None
    rows = math.prod(shape[: plan.operation.attrs["dim"] % len(shape)])
    ends = accumulate((math.prod(part) // rows for part in parts), initial=0)
    columns = [slice(*bounds) for bounds in pairwise(ends)]

    def kernel(*arrays: Array) -> Any:
        out = native.empty((rows, columns[-1].stop))
        for array, own in zip(arrays, columns, strict=True):
            native.copy_runs(out[:, own], native.dense(array).reshape(rows, -1))
        return out.reshape(shape)

    return kernel
