"""Where each bin of a region of interest reads its image, for every kind of region pooling.

Coordinates are worked out in the dtype of the regions, whose rounding decides the pixels of a bin.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.registry import Array
from mxfront._ops.vision.taps import (
    Taps,
    bilinear_taps,
    blocks,
    box_taps,
    crossed,
    linear_taps,
    summed,
)

MAX_SAMPLES = 1 << 22  # In one region.
_FARTHEST = 2.0**30


class Bins(NamedTuple):
    """The bins of all regions. Channels are laid out as (class, channel, *groups)."""

    # (region, 2): the samples, or pixels, down and across a bin. Equal ones are handled together.
    counts: Array
    # From such regions and their counts to taps of shape (region, class, row, column, tap).
    taps: Callable[[Array, int, int], Taps]
    groups: Ints = (1, 1)  # Each group of bins reads channels of its own.
    classes: int = 1  # Each class of channels has bins of its own.

    def blocks(
        self, images: Array, data: Ints, pooled: Ints, cost: Callable[[int], int]
    ) -> Iterator[tuple[Array, Taps]]:
        """Yield runs of regions with their taps in the table (image, class, *groups, pixel).

        Regions that name no image are left out. `cost` gives the scratch memory for a bin of so
        many samples.
        """
        batch, _, height, width = data
        rows, columns = (np.arange(n) * g // n for n, g in zip(pooled, self.groups, strict=True))
        planes = np.arange(self.classes * math.prod(self.groups)).reshape(-1, *self.groups)
        starts = planes[:, rows[:, None], columns, None] * (height * width)
        (used,) = np.nonzero((images > -1) & (images < batch) & (self.counts > 0).all(1))
        kinds, kind_of = np.unique(self.counts[used].astype(float) @ [1, 1j], return_inverse=True)
        for number, kind in enumerate(kinds):
            down, across = int(kind.real), int(kind.imag)
            if down * across * starts.size > MAX_SAMPLES:
                raise ValueError(
                    f"expected at most {MAX_SAMPLES:,} samples in a region, got {down:,} by "
                    f"{across:,} in each of {starts.size} bins"
                )
            alike = used[kind_of == number]
            for run in blocks(len(alike), starts.size * cost(down * across)):
                chosen = alike[run]
                pixels, weights = self.taps(chosen, down, across)
                first = images[chosen].astype(np.intp) * (planes.size * height * width)
                yield chosen, Taps(pixels + (starts + first.reshape(-1, 1, 1, 1, 1)), weights)


def _rounded(values: Array) -> Any:
    whole = np.trunc(values)
    return whole + np.trunc(2 * (values - whole))  # Halves go away from zero.


def _corners(boxes: Array) -> tuple[Array, Array]:
    """Return the first and last corners of rows (image, x1, y1, x2, y2), each as (y, x)."""
    return boxes[:, 2:0:-1], boxes[:, 4:2:-1]


def _steps(extent: Array, pooled: Ints) -> Any:
    return extent / np.array(pooled, extent.dtype)


def _sample_counts(steps: Array, ratio: int) -> Array:
    if ratio > 0:
        return np.full(steps.shape, ratio)
    return np.nan_to_num(np.ceil(steps)).clip(0, _FARTHEST)


def _samples(start: Array, step: Array, bins: int, count: int, inset: float = 0.5) -> Any:
    """Return (region, bin, sample): `count` even steps through each bin along one axis."""
    start, step = start[:, None, None], step[:, None, None]
    within = (np.arange(count, dtype=step.dtype) + inset) * step / count
    return start + np.arange(bins, dtype=step.dtype)[:, None] * step + within


def _outer(rows: Taps, columns: Taps, width: int) -> Taps:
    """Cross taps of the shape (region, bin, tap)."""
    return crossed(
        Taps(*(part[:, None, :, None] for part in rows)),
        Taps(*(part[:, None, None] for part in columns)),
        width,
    )


def _boxes(edges: list[Array], shifts: Array, sizes: Ints, groups: Ints = (1, 1)) -> Bins:
    """Return the bins that cover the whole pixels between `edges`, which are then shifted."""
    ranges = [
        [
            np.nan_to_num(ends + shift[:, None]).clip(0, size).astype(np.intp)
            for ends in (np.floor(edge[:, :-1]), np.ceil(edge[:, 1:]))
        ]
        for edge, shift, size in zip(edges, shifts.T, sizes, strict=True)
    ]

    def taps(chosen: Array, *counts: int) -> Taps:
        rows, columns = (
            box_taps(starts[chosen], stops[chosen], count, shifts.dtype)
            for (starts, stops), count in zip(ranges, counts, strict=True)
        )
        return _outer(rows, columns, sizes[1])

    return Bins(np.stack([(stops - starts).max(1) for starts, stops in ranges], 1), taps, groups)


def _edges(steps: Array, pooled: Ints) -> list[Array]:
    return [np.arange(n + 1, dtype=steps.dtype) * steps[:, [i]] for i, n in enumerate(pooled)]


def snapped(sizes: Ints, pooled: Ints, rois: Array, *, spatial_scale: float) -> Bins:
    """Return the bins of `ROIPooling`, whose regions are rounded to the pixels of the map."""
    first, last = _corners(_rounded(rois * spatial_scale))
    return _boxes(_edges(_steps(np.maximum(last - first + 1, 1), pooled), pooled), first, sizes)


def _scaled_pixels(rois: Array, scale: float, shift: float = 0) -> tuple[Array, Array]:
    """Return the start and extent of regions that are rounded to the pixels of the input."""
    first, last = _corners(_rounded(rois))
    start = first * scale - shift
    return start, np.maximum((last + 1) * scale - shift - start, 0.1)


def sensitive(
    sizes: Ints, pooled: Ints, rois: Array, *, spatial_scale: float, group_size: int, **_: Any
) -> Bins:
    """Return the bins of `PSROIPooling`."""
    start, extent = _scaled_pixels(rois, spatial_scale)
    edges = [edge + start[:, [i]] for i, edge in enumerate(_edges(_steps(extent, pooled), pooled))]
    return _boxes(edges, np.zeros_like(start), sizes, (group_size or pooled[0],) * 2)


def aligned(sizes: Ints, pooled: Ints, rois: Array, *, aligned: bool, **attrs: Any) -> Bins:
    """Return the bins of `ROIAlign`."""
    start, stop = _corners(rois * attrs["spatial_scale"] - (0.5 if aligned else 0))
    steps = _steps(stop - start if aligned else np.maximum(stop - start, 1), pooled)

    def along(axis: int, chosen: Array, count: int) -> Taps:
        points = _samples(start[chosen, axis], steps[chosen, axis], pooled[axis], count)
        pixels, weights = summed(linear_taps(points, sizes[axis], "whole"))
        return Taps(pixels, weights / count)

    def taps(chosen: Array, down: int, across: int) -> Taps:
        return _outer(along(0, chosen, down), along(1, chosen, across), sizes[1])

    groups = pooled if attrs["position_sensitive"] else (1, 1)
    return Bins(_sample_counts(steps, attrs["sample_ratio"]), taps, groups)


def rotated(
    sizes: Ints, pooled: Ints, rois: Array, *, spatial_scale: float, sampling_ratio: int, **_: Any
) -> Bins:
    """Return the bins of `RROIAlign`."""
    centre, extent = _corners(rois * spatial_scale)
    extent = np.maximum(extent, 1)
    steps, angle = _steps(extent, pooled), np.radians(rois[:, 5])
    frames = np.stack([*centre.T, np.cos(angle), np.sin(angle)])

    def taps(chosen: Array, *counts: int) -> Taps:
        down, across = (
            _samples(extent[chosen, axis] / -2, steps[chosen, axis], pooled[axis], counts[axis])
            for axis in (0, 1)
        )
        down, across = down[:, :, None, :, None], across[:, None, :, None, :]
        y, x, cos, sin = frames[:, chosen].reshape(4, -1, 1, 1, 1, 1)
        x, y = across * cos + down * sin + x, down * cos - across * sin + y
        pixels, weights = bilinear_taps(x, y, sizes, "whole")
        shape = (len(chosen), 1, *pooled, -1)
        return Taps(pixels.reshape(shape), weights.reshape(shape) / math.prod(counts))

    return Bins(_sample_counts(steps, sampling_ratio), taps)


def deformed(
    sizes: Ints, pooled: Ints, rois: Array, trans: Array | None = None, **attrs: Any
) -> Bins:
    """Return the bins of `DeformablePSROIPooling`, or their `slopes` by the x and y of `trans`."""
    start, extent = _scaled_pixels(rois, attrs["spatial_scale"], 0.5)
    steps, slopes = _steps(extent, pooled), attrs.get("slopes", (0, 0))
    if trans is None:
        trans = np.zeros((len(rois), 2, 1, 1), rois.dtype)
    parts = np.arange(pooled[0]) * trans.shape[2] // pooled[0]
    shifts = trans[:, :, parts[:, None], parts, None]

    def along(axis: int, chosen: Array, count: int) -> Taps:
        points = _samples(start[chosen, axis], steps[chosen, axis], pooled[axis], count, 0)
        reach = (extent[chosen, axis] * attrs["trans_std"]).reshape(-1, 1, 1, 1, 1)
        points = np.expand_dims(points, (1, 3 - axis)) + shifts[chosen, 1 - axis :: 2] * reach
        taps = linear_taps(points, sizes[axis], "half")
        # The mean is over the samples that fall on the image, and each of those weighs 1.
        share = 1 / np.maximum(taps.weights.sum((-2, -1)).round(), 1)[..., None]
        if slopes[1 - axis]:
            taps, share = linear_taps(points, sizes[axis], "half", 1), share * reach
        pixels, weights = summed(taps)
        return Taps(pixels, weights * share)

    def taps(chosen: Array, down: int, across: int) -> Taps:
        return crossed(along(0, chosen, down), along(1, chosen, across), sizes[1])

    counts = _sample_counts(steps, attrs["sample_per_part"])
    return Bins(counts, taps, (attrs["group_size"],) * 2, trans.shape[1] // 2)
