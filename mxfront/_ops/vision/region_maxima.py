"""ROIPooling: the maxima in the bins of regions of interest."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import calling
from mxfront._ops.inference import Claims, Shapes, same_float
from mxfront._ops.registry import Array, op, variant_of
from mxfront._ops.vision import bins
from mxfront._ops.vision.regions import region_shapes
from mxfront._ops.vision.taps import SPARE, table_of


def _table(images: Array) -> Array:
    batch, channels, height, width = images.shape
    return table_of(images.reshape(batch, channels, height * width)).reshape(-1, channels)


def _windows(
    data: Array, rois: Array, pooled_size: Ints, spatial_scale: float
) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Yield runs of regions, which of their bins are empty, and the bins' pixels and values.

    The pixels are (tap, region, bin), and count through all images. The values add the channels.
    """
    channels, table = data.shape[1], _table(data)
    found = bins.snapped(data.shape[2:], pooled_size, widened(rois), spatial_scale=spatial_scale)
    for chosen, taps in found.blocks(rois[:, 0], data.shape, pooled_size, lambda n: n * channels):
        shape = len(chosen), math.prod(pooled_size), -1
        pixels = taps.pixels.reshape(shape).transpose(2, 0, 1)
        yield chosen, taps.weights.reshape(shape)[..., 0] == 0, pixels, table.take(pixels, 0)


@op(
    infer=lambda inputs, outputs, *, pooled_size: region_shapes(inputs, pooled_size),
    dtype=same_float,
    outputs=["output", "maxidx"],
    visible=1,
)
def ROIPooling(
    data: Array, rois: Array, *, pooled_size: Ints, spatial_scale: float, result_shape: Ints
) -> tuple[Array, ...]:
    """Take the maximum in each bin of each region, giving (region, channel, *pooled_size).

    A row of `rois` is (image, x1, y1, x2, y2). Its corners are multiplied by `spatial_scale` and
    rounded, and both belong to the region. A bin that lies outside the image gives 0.
    """
    result = np.zeros((*result_shape[:2], math.prod(pooled_size)), data.dtype)
    for chosen, empty, _, values in _windows(data, rois, pooled_size, spatial_scale):
        maxima = values.max(0)
        maxima[empty] = 0
        result[chosen] = maxima.mT
    return result.reshape(result_shape), SPARE


def _maxima_shapes(
    inputs: Shapes, outputs: Shapes, *, pooled_size: Ints, transposed: bool
) -> Claims:
    (images, _), (pooled, _) = region_shapes(inputs[1:], pooled_size)
    return ([pooled], [images]) if transposed else ([images], [pooled])


@op(infer=_maxima_shapes, dtype=same_float)
@variant_of(ROIPooling)
def _at_region_maxima(
    data: Array, images: Array, rois: Array, *, transposed: bool = False, **attrs: Any
) -> Array:
    """Read `data` where `ROIPooling` finds the first maxima of `images`; or add it there."""
    pooled_size, spatial_scale = attrs["pooled_size"], attrs["spatial_scale"]
    batch, channels, height, width = images.shape
    by_bin = len(rois), channels, math.prod(pooled_size)
    if transposed:
        pooled = widened(data).reshape(by_bin)
        table = np.zeros(images.size, pooled.dtype)
    else:
        pooled, table = np.zeros(by_bin, data.dtype), _table(data).ravel()
    for chosen, empty, pixels, values in _windows(images, rois, pooled_size, spatial_scale):
        # Several times faster than argmax, which would first move the taps to the last axis.
        ranks = np.arange(len(values), 0, -1, dtype=np.min_scalar_type(len(values)))
        matches = (values == values.max(0)).view(np.uint8)
        best = (matches * ranks[:, None, None, None]).max(0).clip(1)
        ends = np.arange(1, empty.size + 1).reshape(*empty.shape, 1) * len(values)
        places = (pixels * channels).transpose(1, 2, 0).take(ends - best)
        places += np.arange(channels)
        moved = table_of(pooled[chosen]) if transposed else table.take(places)
        moved[empty] = 0
        if transposed:
            np.add.at(table, places.ravel(), moved.ravel())
        else:
            pooled[chosen] = moved.mT
    result = table.reshape(batch, height * width, channels).mT if transposed else pooled
    return result.reshape(attrs["result_shape"])


ROIPooling.gradient(calling(_at_region_maxima, "grad", "data", "rois", transposed=True))
_at_region_maxima.gradient(
    calling(_at_region_maxima, "grad", "images", "rois", negating="transposed")
)
