"""Bilinear sampling, region pooling, deformable convolution and correlation, with gradients."""

import math
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, replacing, tunes
from mxfront._ops.attribute_types import Ints
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function
from mxfront._ops.vision import correlation, deformable, regions, sampling
from mxfront._ops.vision.region_kernels import Regions


class _Regions(Regions):
    @staticmethod
    def _turned(array: Array) -> Any:
        batch, rows, columns = array.shape
        return native.transposed(array, batch, rows, columns, (batch, columns, rows))

    # A bin that has channels of its own reads too little of the images to pay for transposing them.
    def _image_table(self, images: Array) -> Array:
        return images if self.groups > 1 else super()._image_table(images)

    def _images(self, table: Array) -> Array:
        return table.reshape(self.data) if self.groups > 1 else super()._images(table)

    def _pooled(self, table: Array | None, values: Array | None = None) -> Any:
        groups = self.groups if self.groups > 1 else 0
        settings = self.bins, self.planes, self.channels, groups, self.takes_maxima
        return native.pooled_bins(*settings, table, values)

    def _spread(self, values: Array, table: Array | None) -> Any:
        return self._pooled(table, values)


def _compared(
    walk: correlation.Search,
    first: Array,
    second: Array,
    counts: Ints,
    shares: Array | None = None,
    side: int = 0,
) -> Any:
    width, shifts = first.shape[3], np.array(walk.shifts)
    starts = np.append(walk.max_displacement * (width + 1), shifts[:, None] * width + shifts)
    sizes = walk.patches(counts)[0]
    return native.correlated(first, second, starts, sizes, walk.is_multiply, shares, side)


@tunes(
    sampling._interpolate,
    sampling._splat,
    sampling.BilinearSampler,
    sampling.SpatialTransformer,
    deformable._contrib_DeformableConvolution,
    deformable._contrib_ModulatedDeformableConvolution,
    regions._contrib_ROIAlign,
    regions._contrib_RROIAlign,
    regions._contrib_PSROIPooling,
    regions._contrib_DeformablePSROIPooling,
    regions.ROIPooling,
    regions._average_regions,
    regions._at_region_maxima,
)
def _(plan: Plan) -> Function | None:
    images = [shape[2:] for shape in plan.shapes if len(shape) == 4]
    if any(max(sizes) >= 2**24 or math.prod(sizes) >= 2**31 for sizes in images):
        return None
    return replacing(plan, read=native.interpolated, multiply=native.matmul, regions=_Regions)


@tunes(correlation.Correlation, correlation._correlation_change)
def _(plan: Plan) -> Function | None:
    walk = correlation.search_of(plan.operation.attrs)
    skips_pixels = walk.kernel_size == 1 < walk.stride1
    return None if skips_pixels else replacing(plan, compared=_compared)
