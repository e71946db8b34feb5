"""Where each bin of a region of interest reads its image, for every kind of region pooling.

A bin is the mean, or the maximum, of a *grid* of bilinear samples. The rows of `Bins.grids` are the
y and x of its first sample; the same of a step down, and of a step across; its numbers of rows and
columns; and a factor for the result. With the border "half", a mean counts only the samples that
fall on the image.

Coordinates are worked out in the dtype of the regions, whose rounding decides the pixels of a bin.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.registry import Array
from mxfront._ops.vision.taps import Border, Taps, bilinear_taps, blocks

MAX_SAMPLES = 1 << 22  # In one region.
_FARTHEST = 2.0**30


class Layout(NamedTuple):
    """The grids of some regions. Each of `fields` broadcasts to (region, class, row, column)."""

    fields: Sequence[Any]
    border: Border = "whole"
    groups: Ints = (1, 1)  # Each group of bins reads channels of its own.
    classes: int = 1  # Each class of channels has bins of its own.


class Bins(NamedTuple):
    """All the bins, in images whose channels are laid out as (class, channel, *groups)."""

    owners: Array  # The plane of each, among (image, class, *groups), or -1.
    grids: Array
    sizes: Ints
    border: Border
    slopes: Ints

    def runs(self, cost: int) -> Iterator[tuple[Array, Taps]]:
        """Yield bins that have equal numbers of samples, and their taps among all planes' pixels.

        Empty ones are left out. `cost` is the scratch memory for a sample.
        """
        (used,) = np.nonzero((self.owners >= 0) & (self.grids[6:8] > 0).all(0))
        kinds, kind_of = np.unique([1, 1j] @ self.grids[6:8, used], return_inverse=True)
        for number, kind in enumerate(kinds):
            steps = np.indices((int(kind.real), int(kind.imag)), self.grids.dtype).reshape(2, -1)
            alike = used[kind_of == number]
            for run in blocks(len(alike), steps.shape[1] * cost):
                yield alike[run], self._taps(alike[run], *steps)

    def _taps(self, chosen: Array, rows: Array, columns: Array) -> Taps:
        grids = self.grids[:, chosen, None]
        y, x = grids[:2] + rows * grids[2:4] + columns * grids[4:6]
        pixels, weights = bilinear_taps(x, y, self.sizes, self.border, self.slopes)
        count: Any = len(rows)
        if self.border == "half":  # There each sample on the image weighs 1.
            plain = bilinear_taps(x, y, self.sizes, "half").weights
            count = np.maximum(plain.sum((1, 2)).round(), 1)[:, None]
        pixels += self.owners[chosen, None, None] * math.prod(self.sizes)
        factors = grids[8] / count
        return Taps(pixels.reshape(len(chosen), -1), weights.reshape(len(chosen), -1) * factors)


def bins_of(layout: Layout, images: Array, data: Ints, pooled: Ints, slopes: Ints) -> Bins:
    """Return the bins of regions in these `images`, of a batch that has the shape `data`."""
    grids = np.empty((9, len(images), layout.classes, *pooled), images.dtype)
    for row, field in zip(grids, layout.fields, strict=True):
        row[...] = field
    is_used = (images > -1) & (images < data[0])
    grids[6:8, ~is_used] = 0
    most = (grids[6] * grids[7]).sum((1, 2, 3), np.float64).max(initial=0)
    if most > MAX_SAMPLES:
        raise ValueError(f"expected at most {MAX_SAMPLES:,} samples in a region, got {most:,.0f}")
    rows, columns = (np.arange(n) * g // n for n, g in zip(pooled, layout.groups, strict=True))
    planes = np.arange(layout.classes * math.prod(layout.groups)).reshape(-1, *layout.groups)
    first = np.where(is_used, images, -1).astype(np.intp).reshape(-1, 1, 1, 1) * planes.size
    owners = np.maximum(first + planes[:, rows[:, None], columns], -1)
    return Bins(owners.ravel(), grids.reshape(9, -1), data[2:], layout.border, slopes)


def _rounded(values: Array) -> Any:
    whole = np.trunc(values)
    return whole + np.trunc(2 * (values - whole))  # Halves go away from zero.


def _corners(boxes: Array) -> tuple[Array, Array]:
    """Return the first and last corners of rows (image, x1, y1, x2, y2): (y or x, region, 1...)."""
    sides = boxes.T.reshape(len(boxes.T), -1, 1, 1, 1)
    return sides[2:0:-1], sides[4:2:-1]


def _steps(extent: Array, pooled: Ints) -> Any:
    return extent / np.array(pooled, extent.dtype).reshape(2, 1, 1, 1, 1)


def _multiples(steps: Array, pooled: Ints, start: int = 0) -> list[Array]:
    """Return, along y and along x, each bin's number times the step."""
    down, across = (np.arange(start, start + n, dtype=steps.dtype) for n in pooled)
    return [down[:, None] * steps[0], across * steps[1]]


def _spacing(steps: Array, ratio: int) -> tuple[Array, Array]:
    """Return the number of samples along each side of a bin, and the distance between them."""
    counts = np.full_like(steps, ratio) if ratio > 0 else np.fmax(np.ceil(steps), 0)
    counts = np.minimum(counts, _FARTHEST)
    return counts, steps / np.maximum(counts, 1)


def _boxes(steps: Array, before: Array, after: Array, sizes: Ints, pooled: Ints) -> list[Any]:
    """Return the fields of bins of whole pixels, whose edges are shifted `before` and `after`."""
    starts, stops = (
        [
            np.minimum(np.fmax(whole(edges + before[axis]) + after[axis], 0), sizes[axis])
            for axis, edges in enumerate(_multiples(steps, pooled, first))
        ]
        for first, whole in enumerate([np.floor, np.ceil])
    )
    counts = [np.maximum(stop - start, 0) for start, stop in zip(starts, stops, strict=True)]
    return [*starts, 1, 0, 0, 1, *counts, 1]


def snapped(sizes: Ints, pooled: Ints, rois: Array, *, spatial_scale: float, **_: Any) -> Layout:
    """Return the grids of `ROIPooling`, whose regions are rounded to the pixels of the map."""
    first, last = _corners(_rounded(rois * spatial_scale))
    steps = _steps(np.maximum(last - first + 1, 1), pooled)
    return Layout(_boxes(steps, np.zeros_like(first), first, sizes, pooled))


def _scaled_pixels(rois: Array, scale: float, shift: float = 0) -> tuple[Array, Array]:
    """Return the start and extent of regions that are rounded to the pixels of the input."""
    first, last = _corners(_rounded(rois))
    start = first * scale - shift
    return start, np.maximum((last + 1) * scale - shift - start, 0.1)


def sensitive(
    sizes: Ints, pooled: Ints, rois: Array, *, spatial_scale: float, group_size: int, **_: Any
) -> Layout:
    """Return the grids of `PSROIPooling`."""
    start, extent = _scaled_pixels(rois, spatial_scale)
    fields = _boxes(_steps(extent, pooled), start, np.zeros_like(start), sizes, pooled)
    return Layout(fields, groups=(group_size or pooled[0],) * 2)


def _centred(start: Array, steps: Array, pooled: Ints, gaps: Array) -> list[Array]:
    """Return the y and x of each bin's first sample, which lies half a gap within it."""
    return [start[i] + x + gaps[i] / 2 for i, x in enumerate(_multiples(steps, pooled))]


def aligned(sizes: Ints, pooled: Ints, rois: Array, *, aligned: bool, **attrs: Any) -> Layout:
    """Return the grids of `ROIAlign`."""
    start, stop = _corners(rois * attrs["spatial_scale"] - (0.5 if aligned else 0))
    steps = _steps(stop - start if aligned else np.maximum(stop - start, 1), pooled)
    counts, gaps = _spacing(steps, attrs["sample_ratio"])
    fields = *_centred(start, steps, pooled, gaps), gaps[0], 0, 0, gaps[1], *counts, 1
    return Layout(fields, groups=pooled if attrs["position_sensitive"] else (1, 1))


def rotated(
    sizes: Ints, pooled: Ints, rois: Array, *, spatial_scale: float, sampling_ratio: int, **_: Any
) -> Layout:
    """Return the grids of `RROIAlign`."""
    (y, x), extent = _corners(rois * spatial_scale)
    extent, angle = np.maximum(extent, 1), np.radians(rois[:, 5]).reshape(-1, 1, 1, 1)
    steps, cos, sin = _steps(extent, pooled), np.cos(angle), np.sin(angle)
    counts, gaps = _spacing(steps, sampling_ratio)
    down, across = _centred(extent / -2, steps, pooled, gaps)
    first = down * cos - across * sin + y, across * cos + down * sin + x
    return Layout((*first, gaps[0] * cos, gaps[0] * sin, gaps[1] * -sin, gaps[1] * cos, *counts, 1))


def deformed(
    sizes: Ints, pooled: Ints, rois: Array, trans: Array | None = None, **attrs: Any
) -> Layout:
    """Return the grids of `DeformablePSROIPooling`, for its `slopes` by the x and y of `trans`."""
    start, extent = _scaled_pixels(rois, attrs["spatial_scale"], 0.5)
    steps, reach = _steps(extent, pooled), extent * attrs["trans_std"]
    if trans is None:
        trans = np.zeros((len(rois), 2, 1, 1), rois.dtype)
    parts = np.arange(pooled[0]) * trans.shape[2] // pooled[0]
    shifts = trans.take(parts, 2).take(parts, 3)
    counts, gaps = _spacing(steps, attrs["sample_per_part"])
    offsets, (by_x, by_y) = _multiples(steps, pooled), attrs.get("slopes", (0, 0))
    first = [start[i] + offsets[i] + shifts[:, 1 - i :: 2] * reach[i] for i in (0, 1)]
    fields = *first, gaps[0], 0, 0, gaps[1], *counts, reach[0] ** by_y * reach[1] ** by_x
    return Layout(fields, "half", (attrs["group_size"],) * 2, trans.shape[1] // 2)
