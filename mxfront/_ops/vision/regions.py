"""Operators that pool regions of interest down to a fixed size, by means or by maxima.

Regions get no gradient. One whose first number is not the index of an image gives zeros.
"""

import math
from collections.abc import Callable
from typing import Any

from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.derivative import Gradients, Ops, Value, Values, calling
from mxfront._ops.exporting import ONNX
from mxfront._ops.inference import Claims, Shapes, Size, same_float, shape_like
from mxfront._ops.nn.common import of_rank, require_positive
from mxfront._ops.registry import Array, Attrs, Operator, Routine, op, variant_of
from mxfront._ops.vision import regions_onnx
from mxfront._ops.vision.common import (
    SPARE,
    SPARE_SHAPE,
    image_shape,
    op_with_spares,
    require_sides,
)
from mxfront._ops.vision.region_kernels import Method, Regions
from mxfront._ops.vision.sampling import by_slope


@op(infer=shape_like(1), dtype=same_float)
def _average_regions(
    data: Array,
    like: Array,
    *geometry: Array,
    num_args: int,
    method: Method,
    settings: Nested,
    slopes: Ints = (0, 0),
    transposed: bool = False,
    regions: Routine = Regions,
) -> Any:
    """Pool images to the shape of `like` or, if `transposed`, apply the adjoint of that.

    `geometry` and `settings` are the further inputs and the attributes of a pooling operator.
    """
    attrs = dict(settings, slopes=slopes)
    if transposed:
        return regions(method, like.shape, data.shape, *geometry, **attrs).apply_adjoint(data)
    return regions(method, data.shape, like.shape, *geometry, **attrs).apply(data)


def _trans_gradient(
    F: Ops, grad: Value, data: Value, geometry: Values, settings: Nested, slopes: Ints = (0, 0)
) -> Value | None:
    rois, trans = geometry

    def weighted(higher: Ints) -> Value:
        attrs = {"method": "deformed", "settings": settings, "slopes": higher}
        return grad * F._average_regions(data, grad, rois, trans, **attrs)

    parts = by_slope(F, slopes, weighted)
    if parts is None:
        return None
    # Channels take their class's shift, and bins their part's, as in a resizing.
    pairs = F.Reshape(trans, shape=(0, -4, -1, 2, -2))
    total = F._resize_like(F.stack(*parts, axis=2), pairs, method="nearest", transposed=True)
    return F.reshape_like(total, trans)


@_average_regions.gradient("data")
def _(
    F: Ops, grad: Value, data_like: Value, geometry: Values, *, transposed: bool, **attrs: Any
) -> Value:
    kept = {name: attrs[name] for name in ("method", "settings", "slopes")}
    return F._average_regions(grad, data_like, *geometry, transposed=not transposed, **kept)


@_average_regions.gradient("geometry")
def _(F: Ops, grad: Value, data: Value, geometry: Values, **attrs: Any) -> Gradients | None:
    if len(geometry) == 1:
        return None
    pooled, images = (data, grad) if attrs["transposed"] else (grad, data)
    return [None, _trans_gradient(F, pooled, images, geometry, attrs["settings"], attrs["slopes"])]


def _averaging(method: Method) -> Callable[[Operator], Operator]:
    """Give an operator that averages by `method` its gradient."""

    def rule(F: Ops, grad: Value, data_like: Value, rois: Value, **attrs: Any) -> Value:
        return _spread(F, method, attrs, grad, data_like, rois)

    def declare(operator: Operator) -> Operator:
        operator.gradient(rule)
        return operator

    return declare


def _settings(attrs: Attrs) -> Any:
    return tuple(item for item in attrs.items() if item[0] != "training")


def _spread(F: Ops, method: Method, attrs: Attrs, *inputs: Value) -> Value:
    return F._average_regions(*inputs, method=method, settings=_settings(attrs), transposed=True)


def region_shapes(
    inputs: Shapes, pooled_size: Ints, groups: int = 1, channels: Size = None, columns: int = 5
) -> Claims:
    """Each of the output's `channels` is drawn from `groups` of the data's."""
    require_sides("pooled_size", pooled_size)
    batch, given, *sizes = image_shape(inputs[0])
    count = of_rank(inputs[1], 2, "rois")[0]
    if channels is None and given is not None:
        if given % groups:
            raise ValueError(f"expected a multiple of {groups} channels, got {given}")
        channels = given // groups
    data = (batch, channels and channels * groups, *sizes)
    return [data, (count, columns)], [(count, channels, *pooled_size), SPARE_SHAPE]


def _align_shapes(
    inputs: Shapes, outputs: Shapes, *, pooled_size: Ints, position_sensitive: bool
) -> Claims:
    return region_shapes(inputs, pooled_size, math.prod(pooled_size) if position_sensitive else 1)


@_averaging("aligned")
@op(infer=_align_shapes, dtype=same_float)
def _contrib_ROIAlign(
    data: Array,
    rois: Array,
    *,
    pooled_size: Ints,
    spatial_scale: float,
    sample_ratio: int = -1,
    position_sensitive: bool = False,
    aligned: bool = False,
    result_shape: Ints,
    attrs: Attrs,
    regions: Routine = Regions,
) -> Any:
    """Average bilinear samples in each bin of each region, giving (region, channel, *pooled_size).

    A row of `rois` is (image, x1, y1, x2, y2), which `spatial_scale` takes to pixels of `data`.
    A bin has `sample_ratio` samples a side or, unless that is positive, about one for each pixel.
    With `position_sensitive` each bin reads channels of its own. `aligned` puts the centres of
    pixels at halves, and lets regions be smaller than a pixel.
    """
    return regions("aligned", data.shape, result_shape, rois, **attrs).apply(data)


@_averaging("rotated")
@op(
    infer=lambda inputs, outputs, *, pooled_size: region_shapes(inputs, pooled_size, columns=6),
    dtype=same_float,
)
def _contrib_RROIAlign(
    data: Array,
    rois: Array,
    *,
    pooled_size: Ints,
    spatial_scale: float,
    sampling_ratio: int = -1,
    result_shape: Ints,
    attrs: Attrs,
    regions: Routine = Regions,
) -> Any:
    """Like `ROIAlign`, for turned regions: (image, centre x, centre y, width, height, degrees)."""
    return regions("rotated", data.shape, result_shape, rois, **attrs).apply(data)


def _sensitive_shapes(
    inputs: Shapes, outputs: Shapes, *, output_dim: int, pooled_size: int, **attrs: Any
) -> Claims:
    side = attrs["group_size"] or pooled_size
    require_positive(output_dim=output_dim, pooled_size=pooled_size, group_size=side)
    return region_shapes(inputs, (pooled_size, pooled_size), side * side, output_dim)


@_averaging("sensitive")
@op(infer=_sensitive_shapes, dtype=same_float)
def _contrib_PSROIPooling(
    data: Array,
    rois: Array,
    *,
    spatial_scale: float,
    output_dim: int,
    pooled_size: int,
    group_size: int = 0,
    result_shape: Ints,
    regions: Routine = Regions,
) -> Any:
    """Average the pixels of each bin of each region, in channels that depend on the bin's place.

    `data` has output_dim * group_size ** 2 channels, and `group_size` defaults to `pooled_size`.
    `rois` is as in `ROIPooling`. The output is (region, output_dim, pooled_size, pooled_size).
    """
    attrs = {"spatial_scale": spatial_scale, "group_size": group_size}
    return regions("sensitive", data.shape, result_shape, rois, **attrs).apply(data)


def _deformed_shapes(inputs: Shapes, outputs: Shapes, *, no_trans: bool, **attrs: Any) -> Claims:
    parts, output_dim = attrs["part_size"] or attrs["pooled_size"], attrs["output_dim"]
    require_positive(group_size=attrs["group_size"], sample_per_part=attrs["sample_per_part"])
    known, results = _sensitive_shapes(inputs, outputs, **attrs)
    if no_trans:
        return known, results
    require_positive(part_size=parts)
    shifts = image_shape(inputs[2], "trans")[1]
    if shifts is not None and (shifts % 2 or 2 * output_dim % shifts):
        raise ValueError(
            f"expected trans to have 2 channels for each of some classes that divide output_dim "
            f"({output_dim}), got {shifts}"
        )
    return [*known, (results[0][0], shifts, parts, parts)], results


@op_with_spares(
    "top_count",
    infer=_deformed_shapes,
    inputs=lambda *, no_trans: ("data", "rois") if no_trans else ("data", "rois", "trans"),
)
def _contrib_DeformablePSROIPooling(
    data: Array,
    rois: Array,
    trans: Array | None = None,
    *,
    spatial_scale: float,
    output_dim: int,
    group_size: int,
    pooled_size: int,
    part_size: int = 0,
    sample_per_part: int = 1,
    trans_std: float = 0.0,
    no_trans: bool = False,
    result_shape: Ints,
    attrs: Attrs,
    regions: Routine = Regions,
) -> Any:
    """Like `PSROIPooling`, with bins that are shifted, and read by bilinear samples.

    `trans` is (region, 2 * classes, part_size, part_size). It holds x and y for each class of
    channels, in units of `trans_std` times the region's size. A bin has `sample_per_part` samples
    a side, and averages those that fall on the image.
    """
    geometry = [rois] if trans is None else [rois, trans]
    return regions("deformed", data.shape, result_shape, *geometry, **attrs).apply(data), SPARE


@_contrib_DeformablePSROIPooling.gradient("data")
def _(
    F: Ops, grad: Value, data_like: Value, rois: Value, trans: Value | None, **attrs: Any
) -> Value:
    geometry = [rois] if trans is None else [rois, trans]
    return _spread(F, "deformed", attrs, grad, data_like, *geometry)


@_contrib_DeformablePSROIPooling.gradient("trans")
def _(
    F: Ops, grad: Value, data: Value, rois: Value, trans: Value | None, **attrs: Any
) -> Value | None:
    if trans is None:
        return None
    return _trans_gradient(F, grad, data, (rois, trans), _settings(attrs))


@op_with_spares(
    "maxidx", infer=lambda inputs, outputs, *, pooled_size: region_shapes(inputs, pooled_size)
)
def ROIPooling(
    data: Array,
    rois: Array,
    *,
    pooled_size: Ints,
    spatial_scale: float,
    result_shape: Ints,
    attrs: Attrs,
    regions: Routine = Regions,
) -> Any:
    """Take the maximum in each bin of each region, giving (region, channel, *pooled_size).

    A row of `rois` is (image, x1, y1, x2, y2). Its corners are multiplied by `spatial_scale` and
    rounded, and both belong to the region. A bin that lies outside the image gives 0.
    """
    return regions("snapped", data.shape, result_shape, rois, **attrs).apply(data), SPARE


ONNX[_contrib_ROIAlign] = regions_onnx.aligned
ONNX[_contrib_RROIAlign] = regions_onnx.rotated
ONNX[_contrib_PSROIPooling] = regions_onnx.sensitive
ONNX[_contrib_DeformablePSROIPooling] = regions_onnx.deformed
ONNX[ROIPooling] = regions_onnx.snapped


def _maxima_shapes(
    inputs: Shapes, outputs: Shapes, *, pooled_size: Ints, transposed: bool
) -> Claims:
    (images, _), (pooled, _) = region_shapes(inputs[1:], pooled_size)
    return ([pooled], [images]) if transposed else ([images], [pooled])


@op(infer=_maxima_shapes, dtype=same_float)
@variant_of(ROIPooling)
def _at_region_maxima(
    data: Array,
    images: Array,
    rois: Array,
    *,
    transposed: bool = False,
    regions: Routine = Regions,
    **attrs: Any,
) -> Any:
    """Read `data` where `ROIPooling` finds the first maxima of `images`; or add it there."""
    shape = len(rois), images.shape[1], *attrs["pooled_size"]
    found = regions("snapped", images.shape, shape, rois, spatial_scale=attrs["spatial_scale"])
    return found.apply_adjoint(data, images) if transposed else found.at_maxima(data, images)


ROIPooling.gradient(calling(_at_region_maxima, "grad", "data", "rois", transposed=True))
_at_region_maxima.gradient(
    calling(_at_region_maxima, "grad", "images", "rois", negating="transposed")
)
