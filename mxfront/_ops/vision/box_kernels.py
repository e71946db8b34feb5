"""The geometry and the greedy searches that the detection operators share.

A box lies along the last axis: as corners (left, top, right, bottom), or as a centre and a size
(x, y, width, height).
"""

import math
from typing import Literal, TypeAlias

import numpy as np

from mxfront._ops.attribute_types import Floats
from mxfront._ops.registry import Array

Format: TypeAlias = Literal["corner", "center"]

# Suppression compares this many candidates with this many survivors at once, which fits the cache.
_CANDIDATES = 256
_SURVIVORS = 2048


def converted(boxes: Array, source: Format, target: Format) -> Array:
    """Return boxes in the `target` format."""
    if source == target:
        return boxes
    sides = boxes.T.copy()  # NumPy is slow over an inner axis of 2.
    first, second = sides[:2], sides[2:]
    if target == "center":
        return np.concatenate([(first + second) / 2, second - first]).T
    return np.concatenate([first - second / 2, first + second / 2]).T


def offsets_between(anchors: Array, boxes: Array) -> Array:
    """Return the shift, in anchor sizes, and the log scale that take anchors to boxes (corners)."""
    anchors, boxes = converted(anchors, "corner", "center"), converted(boxes, "corner", "center")
    shift = (boxes[..., :2] - anchors[..., :2]) / anchors[..., 2:]
    return np.concatenate([shift, np.log(boxes[..., 2:] / anchors[..., 2:])], axis=-1)


def moved(
    anchors: Array, offsets: Array, format: Format, scales: Floats, most: float = math.inf
) -> Array:
    """Undo `offsets_between`, for (batch, count, 4) `offsets` times `scales`. Return corners.

    The logarithm of a box's growth is at `most` so much.
    """
    anchors = converted(anchors, format, "center")
    offsets = offsets * np.array(scales, offsets.dtype)
    centre = anchors[..., :2] + offsets[..., :2] * anchors[..., 2:]
    half = np.exp(np.minimum(offsets[..., 2:], most)) * anchors[..., 2:] / 2
    return np.concatenate([centre - half, centre + half], axis=-1)


def overlap(first: Array, second: Array) -> Array:
    """Return the intersection over union of corner boxes, which broadcast."""

    def common(axis: int) -> Array:
        extent: Array = np.minimum(first[..., axis + 2], second[..., axis + 2])
        extent -= np.maximum(first[..., axis], second[..., axis])
        return np.maximum(extent, 0, out=extent)

    def area(boxes: Array) -> Array:
        size = boxes[..., 2:] - boxes[..., :2]
        return np.asarray(size[..., 0] * size[..., 1])

    shared = common(0)
    shared *= common(1)
    np.divide(shared, area(first) + area(second) - shared, out=shared, where=shared > 0)
    return shared


def overlaps(first: Array, second: Array) -> Array:
    """Return the `overlap` of each of some boxes with each of some others."""
    return overlap(first[:, None], np.asfortranarray(second))


def best_first(scores: Array, limit: int = -1) -> Array:
    """Return the positions of the highest `limit` scores (all, if negative), ties in order."""
    costs = -scores
    if not 0 < limit < len(costs) // 2:
        return np.argsort(costs, kind="stable")[: limit if limit >= 0 else None]
    contenders = np.flatnonzero(~(costs > np.partition(costs, limit - 1)[limit - 1]))
    return contenders[np.argsort(costs[contenders], kind="stable")[:limit]]


def survivors(
    boxes: Array, threshold: float, classes: Array | None = None, limit: int | None = None
) -> Array:
    """Return the positions of the boxes that non-maximum suppression keeps, in order.

    The boxes are corners, best first. One is dropped if it overlaps a kept box of its class by
    more than `threshold`. Without classes, the search ends once `limit` boxes are kept.
    """
    # With each class in one run, a candidate need only meet the latest survivors.
    order = np.arange(len(boxes)) if classes is None else np.argsort(classes, kind="stable")
    boxes = boxes[order]
    classes = None if classes is None else classes[order]
    cores = _cores(boxes, threshold)

    def clashes(these: Array, those: Array) -> tuple[Array, Array]:
        """Return the pairs that overlap too much, as places in `these` and in `those`."""
        own, other = cores.take(these, axis=1)[..., None], cores.take(those, axis=1)
        near = (own[0] <= other[2]) & (own[2] >= other[0])
        near &= (own[1] <= other[3]) & (own[3] >= other[1])
        if classes is not None:
            near &= classes[these, None] == classes[those]
        i, j = np.divmod(np.flatnonzero(near), len(those))
        close = overlap(boxes.take(these[i], axis=0), boxes.take(those[j], axis=0)) > threshold
        return i[close], j[close]

    kept = order[:0]
    for start in range(0, len(boxes), _CANDIDATES):
        block = np.arange(start, min(start + _CANDIDATES, len(boxes)))
        rivals = kept
        if classes is not None:
            rivals = kept[kept.searchsorted(classes.searchsorted(classes[start])) :]
        for first in range(0, len(rivals), _SURVIVORS):
            block = np.delete(block, clashes(block, rivals[first : first + _SURVIVORS])[0])
        kept = np.concatenate([kept, block[_unbeaten(len(block), *clashes(block, block))]])
        if limit is not None and len(kept) >= limit:
            break
    return np.sort(order[kept])[:limit]


def _cores(boxes: Array, threshold: float) -> Array:
    """Return the middle parts of boxes, which must touch if the boxes overlap by over `threshold`.

    Along each axis, such boxes share more than t / (1 + t) of the sum of their lengths. So four
    comparisons rule out nearly every pair. The result has a row for each side.
    """
    if threshold < 0:
        return np.zeros((4, len(boxes)), boxes.dtype)
    share = 0.99 * threshold / (1 + threshold)  # A little less, to be safe from rounding.
    low, high = boxes.T[:2], boxes.T[2:]
    margin = share * (high - low)
    return np.ascontiguousarray(np.concatenate([low + margin, high - margin]))


def _unbeaten(count: int, first: Array, second: Array) -> Array:
    """Say which of `count` boxes stay, where of each pair the earlier, if kept, drops the later."""
    ordered = first < second
    earlier, later = first[ordered], second[ordered]
    kept = np.ones(count, bool)
    while True:  # Each round settles one more link of every chain.
        revised = np.ones(count, bool)
        revised[later[kept[earlier]]] = False
        if np.array_equal(revised, kept):
            return kept
        kept = revised


def greedy_pairs(scores: Array, threshold: float) -> tuple[Array, Array]:
    """Pair rows with columns, taking the highest score above `threshold` again and again.

    Return the rows and the columns, best first. Of equal scores, the first in C order wins.
    """
    free = np.where(scores > threshold, scores, -np.inf)
    partner = np.full(len(scores), -1)
    rows, columns = np.arange(free.shape[0]), np.arange(free.shape[1])
    while free.size:
        # A score that leads both its row and its column is taken, whatever else is.
        choice, places = free.argmax(axis=1), np.arange(len(rows))
        hopeful = free[places, choice] > -np.inf
        is_wide = len(rows) < len(columns)
        leaders = free[:, choice].argmax(axis=0) if is_wide else free.argmax(axis=0)[choice]
        mutual = hopeful & (leaders == places)
        partner[rows[mutual]] = columns[choice[mutual]]
        waiting = hopeful & ~mutual
        rows, columns = rows[waiting], np.delete(columns, choice[mutual])
        free = np.delete(free[waiting], choice[mutual], axis=1)
    paired = np.flatnonzero(partner >= 0)
    paired = paired[best_first(scores[paired, partner[paired]])]
    return paired, partner[paired]
