"""Convolution and its two transposes, as matrix products over tiles of the output.

Data is (batch, channel, *spatial), and a weight (filter, channel of the group, *kernel).
"""

import math
from collections.abc import Iterator

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.windows import Window
from mxfront._ops.registry import Array

_TILE_ELEMENTS = 1 << 18  # Unfolded patches of this size stay in the cache until they are used,
_TILE_PLACES = 512  # but BLAS is slow on fewer columns than this.
_SHORT_ROW = 32


def convolve(data: Array, weight: Array, window: Window, groups: int) -> Array:
    """Return the dot product of each filter with each patch of `data`."""
    assert window.is_per_side
    counts = window.counts(data.shape[2:])
    result = np.empty((len(data), len(weight), *counts), data.dtype)
    if not (result.size and weight.size):
        return np.zeros_like(result)
    depthwise = len(weight) == data.shape[1] == groups > 1 and max(window.stride) == 1
    if depthwise and counts[-1] <= _SHORT_ROW:
        _convolve_depthwise(data, weight, window, result)
        return result
    filters = _grouped(weight, groups)
    for samples, rows, columns in _unfolded(data, window, groups):
        tile = result[samples, :, rows]
        if len(tile) == 1:
            np.matmul(filters, columns, out=tile.reshape(*filters.shape[:2], -1))
        else:
            tile.swapaxes(0, 1)[...] = (filters @ columns).reshape(tile.swapaxes(0, 1).shape)
    return result


def convolve_transposed(
    grad: Array, weight: Array, window: Window, groups: int, sizes: Ints
) -> Array:
    """Return the gradient of `convolve` for its data, whose spatial sizes are `sizes`."""
    assert window.is_per_side
    channels = weight.shape[1] * groups
    if not (grad.size and weight.size):
        return np.zeros((len(grad), channels, *sizes), grad.dtype)
    margins = tuple(
        span - 1 - pad for span, pad in zip(window.spans * 2, window.padding, strict=True)
    )
    # Gathering patches is cheaper than adding them up, unless they have many more channels or
    # the weight, which must be rearranged, is the larger array.
    cheaper = len(weight) <= 2 * channels and weight.size <= grad.size
    # It pads the gradient with zeros, which only finite weights leave without effect.
    if cheaper and max(window.stride) == 1 and min(margins) >= 0 and np.isfinite(weight).all():
        return convolve(grad, _mirrored(weight, groups), window._replace(padding=margins), groups)

    filters = _grouped(weight, groups).swapaxes(1, 2)
    multiply = np.multiply if len(weight) == groups else np.matmul  # BLAS skips outer products.
    padded = np.zeros((len(grad), channels, *window.padded_sizes(sizes)), grad.dtype)
    patches = window.patches(padded, grad.shape[2:])
    for samples, row_runs in _tiles(len(grad), grad.shape[2:], channels * math.prod(window.kernel)):
        for rows in row_runs:
            target = _rows_of(patches[samples], window, rows)
            columns = multiply(filters, _columns(grad[samples, :, rows], groups))
            terms = columns.reshape(
                *target.shape[1 : 2 + len(sizes)], len(target), *target.shape[2 + len(sizes) :]
            )
            terms = np.moveaxis(terms, 1 + len(sizes), 0)
            for tap in window.taps():  # Patches overlap, but the places of one tap do not.
                np.add(target[tap], terms[tap], out=target[tap])
    return window.unpadded(padded, sizes)


def correlate(grad: Array, data: Array, window: Window, groups: int) -> Array:
    """Return the gradient of `convolve` for its weight."""
    assert window.is_per_side
    result = np.zeros((grad.shape[1], data.shape[1] // groups, *window.kernel), data.dtype)
    if result.size and grad.size:
        total = _grouped(result, groups)
        for samples, rows, columns in _unfolded(data, window, groups):
            total += _columns(grad[samples, :, rows], groups) @ columns.swapaxes(1, 2)
    return result


def _convolve_depthwise(data: Array, weight: Array, window: Window, result: Array) -> None:
    """Convolve each channel with a filter of its own, at stride 1.

    The rows of a small plane are too short to loop over quickly. With the channels last, a row
    of all the channels is one long run.
    """
    sizes, counts = window.padded_sizes(data.shape[2:]), result.shape[2:]
    filters = np.tile(np.moveaxis(weight[:, 0], 0, -1), counts[-1])
    taps = "ijk"[: len(sizes)]
    for samples in _runs(len(data), max(_TILE_ELEMENTS // (len(weight) * math.prod(sizes)), 1)):
        tile = result[samples]
        padded = np.moveaxis(np.zeros((len(tile), *sizes, len(weight)), data.dtype), -1, 1)
        window.unpadded(padded, data.shape[2:])[...] = data[samples]
        patches = np.moveaxis(window.patches(padded, counts), 1, -1)
        rows = patches.reshape(*patches.shape[:-2], -1)
        sums = np.einsum(f"n{taps}...,{taps}...->n...", rows, filters)
        tile[...] = np.moveaxis(sums.reshape(len(tile), *counts, -1), -1, 1)


def _unfolded(data: Array, window: Window, groups: int) -> Iterator[tuple[slice, slice, Array]]:
    """Yield each tile's samples and rows, and its patches as (group, element, place)."""
    counts = window.counts(data.shape[2:])
    depth = data.shape[1] * math.prod(window.kernel)
    # The patches of a 1x1 kernel are the data itself, so a large sample needs no tiles.
    whole = depth == data.shape[1] and counts == data.shape[2:] and not any(window.padding)
    for samples, row_runs in _tiles(len(data), counts, 0 if whole else depth):
        patches = window.patches(window.padded(data[samples]), counts)
        for rows in row_runs:
            tile = np.moveaxis(_rows_of(patches, window, rows), 0, 1 + len(counts))
            yield samples, rows, tile.reshape(groups, depth // groups, -1)


def _tiles(batch: int, counts: Ints, depth: int) -> Iterator[tuple[slice, list[slice]]]:
    """Cut an output into runs of samples, each with its runs of rows (the first spatial axis).

    `depth` is the scratch space that one place takes.
    """
    plane = math.prod(counts)
    places = max(_TILE_ELEMENTS // depth if depth else plane, _TILE_PLACES)
    rows = _runs(counts[0], max(places * counts[0] // plane, 1))
    return ((samples, rows) for samples in _runs(batch, max(places // plane, 1)))


def _runs(length: int, longest: int) -> list[slice]:
    """Cut a range into the fewest slices, of about equal length."""
    count = -(-length // longest)
    return [slice(i * length // count, (i + 1) * length // count) for i in range(count)]


def _rows_of(patches: Array, window: Window, rows: slice) -> Array:
    return patches[(slice(None),) * (2 + len(window.kernel)) + (rows,)]


def _columns(tile: Array, groups: int) -> Array:
    """Arrange a tile of the output as (group, filter, place)."""
    return tile.swapaxes(0, 1).reshape(groups, tile.shape[1] // groups, -1)


def _grouped(weight: Array, groups: int) -> Array:
    """Arrange a weight as (group, filter, element)."""
    return weight.reshape(groups, len(weight) // groups, -1)


def _mirrored(weight: Array, groups: int) -> Array:
    """Reverse the kernel, and swap the filters of each group with its channels."""
    split = weight.reshape(groups, len(weight) // groups, weight.shape[1], -1)
    return split[..., ::-1].swapaxes(1, 2).reshape(groups * weight.shape[1], -1, *weight.shape[2:])
