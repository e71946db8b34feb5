"""Region pooling in ONNX: by its own operators where it has them, and otherwise as `bins` does.

A *field* broadcasts to (region, class, row, column). A pair of them is for y and then x.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.exporting import Model, Size, Tensor
from mxfront._ops.nn.exporting import padded, wide
from mxfront._ops.registry import Attrs, Function
from mxfront._ops.vision.taps import Border
from mxfront._ops.vision.taps_onnx import interpolated, table_of

Pair: TypeAlias = Sequence[Tensor]

_LAST_RUNNABLE = 21  # ONNX Runtime has no `RoiAlign` or `MaxRoiPool` of a later opset.


def _on_images(pool: Callable[..., Tensor]) -> Function:
    """Return the rule for a function that takes only regions whose image is in the batch."""

    def rule(W: Model, data: Tensor, rois: Tensor, *others: Tensor, attrs: Attrs) -> Tensor:
        data, rois, *more = (wide(W, x) for x in (data, rois, *others))
        images = W.slice(rois, 1, 0, 1)
        is_used = (images > -1) & (images < W.cast(data.shape[0], images.dtype))
        result = pool(W, data, W.Where(is_used, rois, 0), *more, **attrs)
        return W.Where(W.Unsqueeze(is_used, axes=[2, 3]), result, 0)

    return rule


def _pair(W: Model, rois: Tensor, column: int) -> Pair:
    """Return the fields of a column for x, and of the next one for y."""
    return [_field(W, rois, column + 1), _field(W, rois, column)]


def _field(W: Model, rois: Tensor, column: int) -> Tensor:
    return W.Unsqueeze(W.Gather(rois, column, axis=1), axes=[1, 2, 3])


def _multiples(steps: Pair, pooled: Ints, start: int = 0) -> Pair:
    return [
        steps[0] * (np.arange(pooled[0])[:, None] + start),
        steps[1] * (np.arange(pooled[1]) + start),
    ]


def _planes(W: Model, rois: Tensor, pooled: Ints, groups: Ints, classes: int = 1) -> Tensor:
    """Return the field of each bin's plane, among (image, class, *groups)."""
    rows, columns = (np.arange(n) * g // n for n, g in zip(pooled, groups, strict=True))
    planes = np.arange(classes * math.prod(groups)).reshape(-1, *groups)
    return W.cast(_field(W, rois, 0), np.int64) * planes.size + planes[:, rows[:, None], columns]


def _untabled(W: Model, bins: Tensor, channels: Size, pooled: Ints) -> Tensor:
    """Turn (region, class, row, column, channel) into the output."""
    return W.Reshape(W.transpose(bins, [0, 1, 4, 2, 3]), [-1, channels, *pooled])


def _over_samples(W: Model, counts: Pair, states: list[Tensor], step: Function) -> list[Tensor]:
    """Loop over the rows and columns of the largest bin: `step(row, column, *states)`.

    A step reads one sample of every bin, so that memory stays in proportion to the output.
    """
    flat = (padded(W, W.Reshape(count, [-1]), [0, 1]) for count in counts)  # Even of no regions.
    rows, columns = (W.cast(W.ReduceMax(x, keepdims=0), np.int64) for x in flat)

    def numbered(index: Tensor, *old: Tensor) -> Any:
        place = (W.cast(n, counts[0].dtype) for n in (index // columns, index % columns))
        return None, step(*place, *old)

    return W.loop(rows * columns, None, states, numbered)


def _grid_means(
    W: Model,
    data: Tensor,
    rois: Tensor,
    point: Callable[[Tensor, Tensor], Pair],
    counts: Pair,
    pooled: Ints,
    groups: Ints = (1, 1),
    classes: int = 1,
    border: Border = "whole",
) -> Tensor:
    """Average each bin's `counts` of samples. `point` takes a sample's row and column."""
    table = table_of(W, data, classes, math.prod(groups))
    planes = _planes(W, rois, pooled, groups, classes)

    def step(row: Tensor, column: Tensor, total: Tensor, count: Tensor) -> list[Tensor]:
        (y, x), is_own = point(row, column), (row < counts[0]) & (column < counts[1])
        values, is_inside = interpolated(W, table, planes, W.Where(is_own, y, -2), x, data, border)
        return [total + values, count + W.cast(is_inside if border == "half" else is_own, x.dtype)]

    shape = [rois.shape[0], classes, *pooled]
    zeros = [W.full(sizes, 0, data.dtype) for sizes in ([*shape, table.shape[1]], shape)]
    total, count = _over_samples(W, counts, zeros, step)
    means = total / W.Unsqueeze(W.Max(count, 1), axes=[4])
    return _untabled(W, means, table.shape[1] * classes, pooled)


def _spacing(W: Model, extent: Pair, pooled: Ints, ratio: int) -> tuple[Pair, Pair, Pair]:
    """Return where each bin starts in its region, its numbers of samples, and their distances."""
    steps = [size / n for size, n in zip(extent, pooled, strict=True)]
    counts = [W.cast(ratio, x.dtype) if ratio > 0 else W.Ceil(x) for x in steps]
    gaps = [step / W.Max(count, 1) for step, count in zip(steps, counts, strict=True)]
    return _multiples(steps, pooled), counts, gaps


def _upright(first: Pair, gaps: Pair) -> Callable[[Tensor, Tensor], Pair]:
    """Return the `point` of grids that are not turned."""
    return lambda row, column: (first[0] + row * gaps[0], first[1] + column * gaps[1])


def _aligned_by_loop(W: Model, data: Tensor, rois: Tensor, attrs: Attrs) -> Tensor:
    pooled, corners = attrs["pooled_size"], rois * attrs["spatial_scale"] - attrs["aligned"] / 2
    start, stop = _pair(W, corners, 1), _pair(W, corners, 3)
    extent = [stop[i] - start[i] for i in (0, 1)]
    extent = extent if attrs["aligned"] else [W.Max(size, 1) for size in extent]
    offsets, counts, gaps = _spacing(W, extent, pooled, attrs["sample_ratio"])
    first = [start[i] + offsets[i] + gaps[i] / 2 for i in (0, 1)]
    groups = pooled if attrs["position_sensitive"] else (1, 1)
    return _grid_means(W, data, rois, _upright(first, gaps), counts, pooled, groups)


@_on_images
def aligned(W: Model, data: Tensor, rois: Tensor, **attrs: Any) -> Tensor:
    """The rule of `ROIAlign`."""
    (rows, columns), ratio = attrs["pooled_size"], max(attrs["sample_ratio"], 0)
    if (attrs["aligned"] and W.opset < 16) or W.opset > _LAST_RUNNABLE:
        return _aligned_by_loop(W, data, rois, attrs)
    boxes, mode = W.slice(rois, 1, 1, 5), "half_pixel" if attrs["aligned"] else "output_half_pixel"
    if attrs["aligned"] and not ratio:  # An inverted region has no samples, not fewer than none.
        near = W.slice(rois, 1, 1, 3)
        boxes = W.Concat(near, W.Max(near, W.slice(rois, 1, 3, 5)), axis=1)
    result = W.RoiAlign(
        data,
        boxes,
        W.cast(W.Gather(rois, 0, axis=1), np.int64),
        coordinate_transformation_mode=mode if W.opset >= 16 else None,
        output_height=rows,
        output_width=columns,
        sampling_ratio=ratio,
        spatial_scale=attrs["spatial_scale"],
    )
    if not attrs["position_sensitive"]:
        return result
    bins = rows * columns  # Each has pooled the channels of all, and keeps its own.
    diagonals = W.slice(W.reshape(result, [-1, bins * bins]), 1, 0, None, bins + 1)
    return W.reshape(diagonals, [-1, data.shape[1] // bins, rows, columns])


@_on_images
def rotated(W: Model, data: Tensor, rois: Tensor, *, pooled_size: Ints, **attrs: Any) -> Tensor:
    """The rule of `RROIAlign`."""
    scaled, angle = rois * attrs["spatial_scale"], _field(W, rois, 5) * (math.pi / 180)
    (y, x), extent = _pair(W, scaled, 1), [W.Max(size, 1) for size in _pair(W, scaled, 3)]
    offsets, counts, gaps = _spacing(W, extent, pooled_size, attrs["sampling_ratio"])
    cos, sin = W.Cos(angle), W.Sin(angle)

    def point(*n: Tensor) -> Pair:
        down, across = (extent[i] / -2 + offsets[i] + (n[i] + 0.5) * gaps[i] for i in (0, 1))
        return down * cos - across * sin + y, across * cos + down * sin + x

    return _grid_means(W, data, rois, point, counts, pooled_size)


def _rounded(W: Model, x: Tensor) -> Tensor:
    whole = W.Floor(abs(x))
    return W.Sign(x) * (whole + W.Floor(2 * (abs(x) - whole)))  # Halves go away from zero.


def _scaled_pixels(W: Model, rois: Tensor, scale: float, shift: float = 0) -> tuple[Pair, Pair]:
    rounded = _rounded(W, rois)
    start = _pair(W, rounded * scale - shift, 1)
    stop = _pair(W, (rounded + 1) * scale - shift, 3)
    return start, [W.Max(stop[i] - start[i], 0.1) for i in (0, 1)]


@_on_images
def deformed(W: Model, data: Tensor, rois: Tensor, trans: Tensor = None, **attrs: Any) -> Tensor:
    """The rule of `DeformablePSROIPooling`."""
    side, groups = attrs["pooled_size"], (attrs["group_size"],) * 2
    start, extent = _scaled_pixels(W, rois, attrs["spatial_scale"], 0.5)
    offsets, counts, gaps = _spacing(W, extent, (side, side), attrs["sample_per_part"])
    first, classes = [start[i] + offsets[i] for i in (0, 1)], 1
    if trans is not None:
        parts = np.arange(side) * (attrs["part_size"] or side) // side
        classes = int(trans.shape[1]) // 2
        shifts = W.Gather(W.Gather(trans, parts, axis=2), parts, axis=3)
        for i in (0, 1):
            first[i] += W.slice(shifts, 1, 1 - i, None, 2) * (extent[i] * attrs["trans_std"])
    point = _upright(first, gaps)
    return _grid_means(W, data, rois, point, counts, (side, side), groups, classes, "half")


def _edges(W: Model, data: Tensor, extent: Pair, pooled: Ints, before: Pair, after: Pair) -> Any:
    """Return the starts and the stops of bins of whole pixels, as `bins._boxes` places them."""
    steps = [size / n for size, n in zip(extent, pooled, strict=True)]

    def edge(i: int, rounding: Function, places: Pair) -> Tensor:
        pixels = W.Max(rounding(places[i] + before[i]) + after[i], 0)
        return W.cast(W.Min(pixels, W.cast(data.shape[2 + i], data.dtype)), np.int64)

    ends = (W.Floor, _multiples(steps, pooled)), (W.Ceil, _multiples(steps, pooled, 1))
    return [[edge(i, *end) for i in (0, 1)] for end in ends]


@_on_images
def sensitive(W: Model, data: Tensor, rois: Tensor, *, pooled_size: int, **attrs: Any) -> Tensor:
    """The rule of `PSROIPooling`. A bin's sum comes from the running sums at its four corners."""
    pooled, groups = (pooled_size,) * 2, (attrs["group_size"] or pooled_size,) * 2
    start, extent = _scaled_pixels(W, rois, attrs["spatial_scale"])
    (top, left), (bottom, right) = _edges(W, data, extent, pooled, start, (0, 0))
    height, width = data.shape[2:]
    sums = W.CumSum(W.CumSum(padded(W, W.cast(data, np.float64), [1, 1, 0, 0]), 2), 3)
    table, planes = table_of(W, sums, 1, math.prod(groups)), _planes(W, rois, pooled, groups)

    def strip(row: Tensor) -> Tensor:
        line = (planes * (height + 1) + row) * (width + 1)
        return W.Gather(table, line + right) - W.Gather(table, line + left)

    area = W.Unsqueeze(W.cast((bottom - top) * (right - left), np.float64), axes=[4])
    return _untabled(W, (strip(bottom) - strip(top)) / W.Max(area, 1), attrs["output_dim"], pooled)


@_on_images
def snapped(
    W: Model, data: Tensor, rois: Tensor, *, pooled_size: Ints, spatial_scale: float
) -> Tensor:
    """The rule of `ROIPooling`."""
    scaled = rois * np.array([1, *[spatial_scale] * 4])
    if data.dtype is np.float32 and W.opset <= _LAST_RUNNABLE:  # Rounding decides a bin's pixels.
        return W.MaxRoiPool(data, scaled, pooled_shape=pooled_size)
    first, last = (_pair(W, _rounded(W, scaled), column) for column in (1, 3))
    extent = [W.Max(last[i] - first[i] + 1, 1) for i in (0, 1)]
    (top, left), (bottom, right) = _edges(W, data, extent, pooled_size, (0, 0), first)
    table, planes = table_of(W, data), _planes(W, rois, pooled_size, (1, 1))
    channels, height, width = data.shape[1:]

    def step(row: Tensor, column: Tensor, best: Tensor) -> list[Tensor]:
        y, x = W.Min(top + row, bottom - 1), W.Min(left + column, right - 1)
        return [W.Max(best, W.Gather(table, W.Max((planes * height + y) * width + x, 0)))]

    lowest = W.full([rois.shape[0], 1, *pooled_size, channels], -np.inf, data.dtype)
    (best,) = _over_samples(W, [bottom - top, right - left], [lowest], step)
    is_filled = W.Unsqueeze((bottom > top) & (right > left), axes=[4])
    return _untabled(W, W.Where(is_filled, best, 0), channels, pooled_size)
