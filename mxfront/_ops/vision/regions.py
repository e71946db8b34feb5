"""Operators that pool regions of interest down to a fixed size, by means or by maxima.

Regions get no gradient. One whose first number is not the index of an image gives zeros.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.derivative import Gradients, Ops, Value, Values, calling
from mxfront._ops.inference import Claims, Shapes, Size, same_float, shape_like
from mxfront._ops.nn.common import of_rank, require_positive
from mxfront._ops.registry import Array, Attrs, Operator, op, variant_of
from mxfront._ops.vision import bins
from mxfront._ops.vision.common import (
    SPARE,
    SPARE_SHAPE,
    image_shape,
    op_with_spares,
    require_sides,
)
from mxfront._ops.vision.sampling import by_slope
from mxfront._ops.vision.taps import matrix_of, table_of

Method: TypeAlias = Literal["aligned", "rotated", "sensitive", "deformed"]

_BINS: dict[Method, Callable[..., bins.Bins]] = {
    "aligned": bins.aligned,
    "rotated": bins.rotated,
    "sensitive": bins.sensitive,
    "deformed": bins.deformed,
}
_STACKED = 32  # Matrices that the adjoint applies at once, since each product fills a whole table.


class _Averages:
    """The linear map from images of the shape `data` to the bins of the shape `result`."""

    def __init__(
        self, method: Method, data: Ints, result: Ints, *geometry: Array, **attrs: Any
    ) -> None:
        self.data, self.result = data, result
        self.images = geometry[0][:, 0]
        self.bins = _BINS[method](data[2:], result[2:], *map(widened, geometry), **attrs)
        self.channels = result[1] // self.bins.classes
        self.planes = data[0] * self.bins.classes
        self.pixels = math.prod((*self.bins.groups, *data[2:]))

    def _matrices(self) -> Iterator[tuple[Array, Any]]:
        runs = self.bins.blocks(
            self.images, self.data, self.result[2:], lambda samples: max(4 * samples, self.channels)
        )
        return ((chosen, matrix_of(taps, self.planes * self.pixels)) for chosen, taps in runs)

    def _by_class(self, pooled: Array) -> Array:
        shape = self.bins.classes, self.channels, math.prod(self.result[2:])
        return pooled.reshape(len(pooled), *shape)

    def apply(self, data: Array) -> Array:
        table = table_of(data.reshape(self.planes, self.channels, self.pixels))
        result = np.zeros(self.result, data.dtype)
        for chosen, matrix in self._matrices():
            means = matrix @ table.reshape(-1, self.channels)
            means = means.reshape(len(chosen), self.bins.classes, -1, self.channels)
            self._by_class(result)[chosen] = means.mT
        return result

    def apply_adjoint(self, pooled: Array) -> Array:
        from scipy.sparse import vstack

        table = np.zeros((self.planes * self.pixels, self.channels), widened(pooled[:0]).dtype)
        pending = self._matrices()
        while runs := list(islice(pending, _STACKED)):
            chosen, matrices = zip(*runs, strict=True)
            rows = np.concatenate([table_of(self._by_class(pooled)[run]) for run in chosen])
            table += vstack(matrices, "csr").T @ rows.reshape(-1, self.channels)
        return table.reshape(self.planes, self.pixels, self.channels).mT.reshape(self.data)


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
) -> Array:
    """Pool images to the shape of `like` or, if `transposed`, apply the adjoint of that.

    `geometry` and `settings` are the further inputs and the attributes of a pooling operator.
    """
    attrs = dict(settings, slopes=slopes)
    if transposed:
        return _Averages(method, like.shape, data.shape, *geometry, **attrs).apply_adjoint(data)
    return _Averages(method, data.shape, like.shape, *geometry, **attrs).apply(data)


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
) -> Array:
    """Average bilinear samples in each bin of each region, giving (region, channel, *pooled_size).

    A row of `rois` is (image, x1, y1, x2, y2), which `spatial_scale` takes to pixels of `data`.
    A bin has `sample_ratio` samples a side or, unless that is positive, about one for each pixel.
    With `position_sensitive` each bin reads channels of its own. `aligned` puts the centres of
    pixels at halves, and lets regions be smaller than a pixel.
    """
    return _Averages("aligned", data.shape, result_shape, rois, **attrs).apply(data)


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
) -> Array:
    """Like `ROIAlign`, for turned regions: (image, centre x, centre y, width, height, degrees)."""
    return _Averages("rotated", data.shape, result_shape, rois, **attrs).apply(data)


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
) -> Array:
    """Average the pixels of each bin of each region, in channels that depend on the bin's place.

    `data` has output_dim * group_size ** 2 channels, and `group_size` defaults to `pooled_size`.
    `rois` is as in `ROIPooling`. The output is (region, output_dim, pooled_size, pooled_size).
    """
    attrs = {"spatial_scale": spatial_scale, "group_size": group_size}
    return _Averages("sensitive", data.shape, result_shape, rois, **attrs).apply(data)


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
) -> tuple[Array, ...]:
    """Like `PSROIPooling`, with bins that are shifted, and read by bilinear samples.

    `trans` is (region, 2 * classes, part_size, part_size). It holds x and y for each class of
    channels, in units of `trans_std` times the region's size. A bin has `sample_per_part` samples
    a side, and averages those that fall on the image.
    """
    geometry = [rois] if trans is None else [rois, trans]
    return _Averages("deformed", data.shape, result_shape, *geometry, **attrs).apply(data), SPARE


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


@op_with_spares(
    "maxidx", infer=lambda inputs, outputs, *, pooled_size: region_shapes(inputs, pooled_size)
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
