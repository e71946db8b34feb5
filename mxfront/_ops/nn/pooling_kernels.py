"""Sums and maxima over windows, and their transposes. Data is (batch, channel, *spatial)."""

import math
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from mxfront._ops.accumulation import added_up
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.windows import Window
from mxfront._ops.registry import Array

_FEW_TAPS = 64  # Up to here, a pass over the data for each tap beats a loop for each window.
_SCRATCH_ELEMENTS = 1 << 20


def sum_pool(data: Array, window: Window) -> Array:
    """Return the sum of each window."""
    assert window.is_per_side
    return _pool(np.add, window.padded(data), window)


def max_pool(data: Array, window: Window) -> Array:
    """Return the greatest element of each window: the lowest float, if it has only padding."""
    assert window.is_per_side
    return _pool(np.maximum, _padded_low(data, window), window)


def sum_pool_transposed(grad: Array, window: Window, sizes: Ints) -> Array:
    """Add each element of `grad` to all of its window, in data of spatial sizes `sizes`."""
    assert window.is_per_side
    if _is_global(window, sizes):
        return np.broadcast_to(grad, (*grad.shape[:2], *sizes))
    for axis, size in reversed(list(enumerate(window.padded_sizes(sizes), 2))):
        spread = np.zeros((*grad.shape[:axis], size, *grad.shape[axis + 1 :]), grad.dtype)
        for tap in _taps_along(spread, window, axis):
            tap += grad
        grad = spread
    return window.unpadded(grad, sizes)


def gather_maxima(values: Array, data: Array, window: Window) -> Array:
    """Return the element of `values` at the place of each window's first maximum in `data`."""
    assert window.is_per_side
    return window.padded(values).take(_winners(data, window))


def scatter_maxima(grad: Array, data: Array, window: Window) -> Array:
    """Add each element of `grad` to the place of its window's first maximum in `data`."""
    assert window.is_per_side
    padded = np.zeros((*data.shape[:2], *window.padded_sizes(data.shape[2:])), grad.dtype)
    np.add.at(padded.reshape(-1), _winners(data, window).reshape(-1), grad.reshape(-1))
    return window.unpadded(padded, data.shape[2:])


def overlaps(window: Window, sizes: Ints, margins: Ints) -> Array:
    """Count each window's elements that lie in the data, or within `margins` of it."""
    lengths = []
    for axis, count in enumerate(window.counts(sizes)):
        starts = np.arange(count) * window.stride[axis] - window.leading[axis]
        low, high = -margins[axis], sizes[axis] + margins[len(sizes) + axis]
        lengths.append((starts + window.kernel[axis]).clip(low, high) - starts.clip(low, high))
    return np.asarray(reduce(np.multiply.outer, lengths))


def _is_global(window: Window, sizes: Ints) -> bool:
    return window.kernel == sizes and not any(window.padding)


def _padded_low(data: Array, window: Window) -> Array:
    return window.padded(data, float(np.finfo(data.dtype).min))


def _taps_along(padded: Array, window: Window, axis: int) -> Array:
    """View an array as (tap, ...), with the window's places along one axis."""
    size, stride, step = window.kernel[axis - 2], window.stride[axis - 2], padded.strides[axis]
    shape, strides = list(padded.shape), list(padded.strides)
    shape[axis] = (shape[axis] - size) // stride + 1
    strides[axis] = step * stride if shape[axis] > 1 else 0
    return as_strided(padded, (size, *shape), (step, *strides))


def _pool(combine: np.ufunc, padded: Array, window: Window) -> Array:
    """Combine along one axis at a time, which takes 3 + 3 passes for a 3x3 window, not 9."""
    along: Any = added_up if combine is np.add else combine.reduce
    if window.kernel == padded.shape[2:]:
        return np.asarray(along(padded, tuple(range(2, padded.ndim)), keepdims=True))
    result = padded
    for axis in range(2, padded.ndim):
        taps = _taps_along(result, window, axis)
        if 1 < len(taps) <= _FEW_TAPS:
            result = combine(taps[0], taps[1])
            for tap in taps[2:]:
                combine(result, tap, out=result)
        else:
            result = along(taps, 0)
    return result


def _winners(data: Array, window: Window) -> Array:
    """Return the position of each window's first maximum, in the flattened padded data."""
    padded = _padded_low(data, window)
    counts, size = window.counts(data.shape[2:]), math.prod(window.kernel)
    planes = padded.reshape(math.prod(padded.shape[:2]), 1, *padded.shape[2:])
    patches = window.patches(planes, counts)
    scratch = size * math.prod(counts)  # For the unfolded windows of one plane.
    if size <= _FEW_TAPS or scratch > max(_SCRATCH_ELEMENTS, math.prod(padded.shape[2:])):
        maxima = _pool(np.maximum, planes, window)
        taps = np.zeros(maxima.shape, np.min_scalar_type(size))
        searching = np.ones(maxima.shape, bool)
        has_nan = np.isnan(maxima).any()  # The first NaN wins, as in `argmax`.
        for tap in list(window.taps())[:-1]:
            searching &= patches[tap] != maxima
            if has_nan:
                searching &= ~np.isnan(patches[tap])
            taps += searching.view(np.uint8)
    else:
        taps = np.empty((len(planes), 1, *counts), np.intp)
        step = max(_SCRATCH_ELEMENTS // scratch, 1)
        for start in range(0, len(planes), step):
            run = slice(start, start + step)
            taps[run] = patches[run].reshape(-1, 1, size, *counts).argmax(2)

    sizes = padded.shape[2:]
    places = window.patches(np.arange(math.prod(sizes)).reshape(1, 1, *sizes), counts)[0, 0]
    corner = (0,) * len(sizes)
    positions: Array = places[(..., *corner)].take(taps)
    positions += places[corner]
    positions += (np.arange(len(planes)) * math.prod(sizes)).reshape(-1, 1, *[1] * len(sizes))
    return positions.reshape(*data.shape[:2], *counts)
