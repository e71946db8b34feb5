"""Resampling as a sparse matrix: each result is a weighted sum of a few pixels, its *taps*.

Images become a *table* with a row for each pixel, so that one matrix serves all channels, and the
adjoint of any resampling is the transposed matrix.
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.registry import Array

Border: TypeAlias = Literal["zeros", "cells", "half", "whole"]

# How far before the first pixel and after the last a point still reads the edge's value.
REACH = {"cells": (0.0, 1.0), "half": (0.5, 0.5), "whole": (1.0, 1.0)}
# Elements of scratch memory for one step of a kernel. They should stay in the cache.
BLOCK = 1 << 19


class Taps(NamedTuple):
    """Positions and their weights. The last axis of both runs over the taps of one result."""

    pixels: Array
    weights: Array


def linear_taps(points: Array, size: int, border: Border, slope: int = 0) -> Taps:
    """Return the two taps that interpolate at each point of an axis, or give the `slope` there.

    With the border "zeros" the axis is surrounded by zeros. With the others its edges reach a
    little further, and points beyond that have no weight. Nor have points that are NaN.
    """
    if border == "zeros":
        inside = (points >= -1) & (points < size)
        held = np.where(inside, points, 0)
    else:
        before, after = REACH[border]
        last = size - 1 + after
        inside = (points >= -before) & (points < last if border == "cells" else points <= last)
        if slope:
            inside &= (points >= 0) & (points < size - 1)
        held = np.where(inside, points, 0).clip(0, size - 1)
    low = np.floor(held)
    share = held - low
    # The taps lie first in memory: NumPy is slow over an inner axis of 2.
    weights = np.stack([1 - share, share])
    if slope:
        weights[0], weights[1] = -1, 1
    weights[0] *= inside & (low >= 0)
    weights[1] *= inside & (low < size - 1)
    pixels = np.stack([np.maximum(low, 0), np.minimum(low + 1, size - 1)]).astype(np.intp)
    return Taps(np.moveaxis(pixels, 0, -1), np.moveaxis(weights, 0, -1))


def box_taps(starts: Array, stops: Array, width: int, dtype: Any) -> Taps:
    """Return `width` taps for the mean of each range. Those left over repeat its last pixel."""
    pixels = starts[..., None] + np.arange(width)
    weights = (pixels < stops[..., None]) / np.maximum(stops - starts, 1)[..., None]
    return Taps(np.minimum(pixels, np.maximum(stops - 1, 0)[..., None]), weights.astype(dtype))


def crossed(rows: Taps, columns: Taps, width: int) -> Taps:
    """Combine taps along the two axes of an image, row by row. Their leading axes broadcast."""
    # Indexing first keeps NumPy's inner loop long, where an outer product's would be 2 or 3.
    down, across = np.indices((rows.pixels.shape[-1], columns.pixels.shape[-1])).reshape(2, -1)
    return Taps(
        (rows.pixels * width)[..., down] + columns.pixels[..., across],
        rows.weights[..., down] * columns.weights[..., across],
    )


def bilinear_taps(x: Array, y: Array, sizes: Ints, border: Border, slopes: Ints = (0, 0)) -> Taps:
    """Return the four taps of each point of an image. `slopes` differentiates by x and by y."""
    height, width = sizes
    rows = linear_taps(y, height, border, slopes[1])
    return crossed(rows, linear_taps(x, width, border, slopes[0]), width)


def matrix_of(taps: Taps, columns: int) -> Any:
    """Return the sparse matrix that has a row for each result."""
    from scipy.sparse import csr_array

    pixels, weights = taps
    starts = np.arange(0, pixels.size + 1, pixels.shape[-1])
    entries = np.broadcast_to(weights, pixels.shape).flatten(), pixels.flatten(), starts
    matrix = csr_array(entries, (len(starts) - 1, columns))
    matrix.eliminate_zeros()  # Or an infinite pixel would spoil results that it has no part in.
    return matrix


def table_of(images: Array) -> Array:
    """Turn (..., channel, pixel) into (..., pixel, channel), in a dtype fit for sums."""
    return np.ascontiguousarray(widened(images).mT)


def blocks(count: int, cost: int) -> Iterator[slice]:
    """Cut `count` items, each of `cost` elements, into runs of about a `BLOCK`."""
    step = max(BLOCK // max(cost, 1), 1)
    return (slice(start, start + step) for start in range(0, count, step))
