"""The geometry and the searches of `box_kernels`, in ONNX. Every search takes a whole batch."""

import math
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Floats
from mxfront._ops.exporting import Model, Size, Tensor
from mxfront._ops.nn.exporting import is_fixed
from mxfront._ops.vision.box_kernels import Format


def halves(W: Model, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Return the two corners of boxes, or their centres and their sizes."""
    return W.slice(boxes, -1, 0, 2), W.slice(boxes, -1, 2, 4)


def converted(W: Model, boxes: Tensor, source: Format, target: Format) -> Tensor:
    """Return boxes in the `target` format."""
    if source == target:
        return boxes
    first, second = halves(W, boxes)
    if target == "center":
        return W.Concat((first + second) / 2, second - first, axis=-1)
    return W.Concat(first - second / 2, first + second / 2, axis=-1)


def moved(
    W: Model,
    anchors: Tensor,
    offsets: Tensor,
    format: Format,
    scales: Floats,
    most: float = math.inf,
) -> Tensor:
    """Return the corners to which `offsets` times `scales` take anchors."""
    centre, size = halves(W, converted(W, anchors, format, "center"))
    shift, growth = halves(W, offsets * np.array(scales))
    size_after = W.Exp(W.Min(growth, most) if most < math.inf else growth) * size
    return converted(W, W.Concat(centre + shift * size, size_after, axis=-1), "center", "corner")


def offsets_between(W: Model, anchors: Tensor, boxes: Tensor) -> Tensor:
    """Return the shift, in anchor sizes, and the log scale that take anchors to boxes (corners)."""
    (centre, size), (new_centre, new_size) = (
        halves(W, converted(W, x, "corner", "center")) for x in (anchors, boxes)
    )
    return W.Concat((new_centre - centre) / size, W.Log(new_size / size), axis=-1)


def overlap(W: Model, first: Tensor, second: Tensor) -> Tensor:
    """Return the intersection over union of corner boxes, which broadcast."""

    def area(size: Tensor) -> Tensor:
        return W.Gather(size, 0, axis=-1) * W.Gather(size, 1, axis=-1)

    (near, far), (other_near, other_far) = halves(W, first), halves(W, second)
    shared = area(W.Max(W.Min(far, other_far) - W.Max(near, other_near), 0))
    union = area(far - near) + area(other_far - other_near) - shared
    return W.Where(shared > 0, shared / union, shared)


def best_first(W: Model, scores: Tensor, limit: int = -1) -> list[Tensor]:
    """Return each row's highest `limit` scores, or all, and their places. Ties stay in order."""
    count = scores.shape[1]
    if limit > 0:
        count = min(count, limit) if is_fixed(count) else W.Min(count, limit)
    return list(W.TopK(scores, [count], axis=1, outputs=2))


def _ranks(W: Model, is_chosen: Tensor) -> Tensor:
    """Return scores that fall along the last axis and stay above 0, or 0 for what is not chosen."""
    count = is_chosen.shape[-1]
    return W.Where(is_chosen, W.cast(count - W.arange(count), np.float32), 0)


def chosen_first(W: Model, is_chosen: Tensor) -> tuple[Tensor, Tensor]:
    """Move what is chosen to the front of each row, in order. Return its mask, and its places."""
    ranks, places = best_first(W, _ranks(W, is_chosen))
    return ranks > 0, places


def rows_at(W: Model, rows: Tensor, places: Tensor) -> Tensor:
    """Take from (batch, count, width) the rows at (batch, place)."""
    everywhere = W.expand(W.Unsqueeze(places, axes=[2]), [*places.shape, rows.shape[2]])
    return W.GatherElements(rows, everywhere, axis=1)


def among(W: Model, classes: Tensor, kinds: Tensor) -> Tensor:
    """Return whether each of (batch, count) is of each kind, as (batch, kind, count)."""
    return W.Unsqueeze(classes, axes=[1]) == W.Unsqueeze(kinds, axes=[1])


def survivors(
    W: Model, boxes: Tensor, threshold: float, rivals: Tensor, limit: Size | None = None
) -> Tensor:
    """Say which of some corner boxes, best first, non-maximum suppression keeps.

    `rivals` (batch, kind, count) says which of them compete with one another.
    """
    batch, count, _ = boxes.shape
    near, far = halves(W, boxes)
    # ONNX would turn an inverted box round. Here it overlaps nothing.
    boxes = W.Concat(near, W.Max(near, far), axis=2)
    if threshold < 0:  # Even boxes that do not touch are too close.
        boxes = W.expand(W.constant([0, 0, 1, 1], np.float32), boxes.shape)
    ranks = _ranks(W, rivals)
    most, threshold = [count if limit is None else limit], min(max(threshold, 0), 1)
    kept = W.NonMaxSuppression(W.cast(boxes, np.float32), ranks, most, [float(threshold)], [0.5])
    places = W.Gather(kept, [0, 2], axis=1)
    ones = W.full(places.shape[:1], 1, np.float32)
    return W.ScatterND(W.full([batch, count], 0, np.float32), places, ones) > 0


def greedy_pairs(W: Model, scores: Tensor, threshold: float, most: Size) -> list[Tensor]:
    """Make at most so many pairs in (batch, rows, columns).

    Return each row's column and each column's row, or -1.
    """
    batch, height, width = scores.shape
    rows, columns = W.arange(height), W.arange(width)

    def step(_: Tensor, free: Tensor, of_row: Tensor, of_column: Tensor) -> tuple[Any, Any]:
        flat = W.Flatten(free)
        place, is_pair = W.ArgMax(flat, axis=1), W.ReduceMax(flat, axes=[1]) > -np.inf
        row, column = place / width, place % width
        in_row, in_column = (rows == row) & is_pair, (columns == column) & is_pair
        is_taken = W.Unsqueeze(in_row, axes=[2]) | W.Unsqueeze(in_column, axes=[1])
        partners = W.Where(in_row, column, of_row), W.Where(in_column, row, of_column)
        goes_on = W.ReduceMax(is_pair, keepdims=0)
        return goes_on, [W.Where(is_taken, -np.inf, free), *partners]

    nobody = [W.full([batch, size], -1, np.int64) for size in (height, width)]
    return W.loop(most, None, [W.Where(scores > threshold, scores, -np.inf), *nobody], step)[1:]


def or_blank(W: Model, rows: Tensor, is_kept: Tensor) -> Tensor:
    """Return (batch, count, width) with -1 in the rows that are not kept."""
    return W.Where(W.Unsqueeze(is_kept, axes=[2]), rows, -1)
