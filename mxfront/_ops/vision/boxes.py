"""Operators on bounding boxes: overlap, suppression, matching and offsets from anchors."""

import math
from typing import Any

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.composites import primitive
from mxfront._ops.derivative import calling
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shape,
    Shapes,
    dtype_like,
    from_ranked,
    merge_shapes,
    same_float,
    shape_like,
)
from mxfront._ops.nn.common import either, of_rank, require_rank
from mxfront._ops.nn.exporting import padded, wide
from mxfront._ops.registry import Array, Routine, op
from mxfront._ops.vision import boxes_onnx
from mxfront._ops.vision.box_kernels import (
    Format,
    best_first,
    converted,
    greedy_pairs,
    moved,
    offsets_between,
    overlaps,
    survivors,
)
from mxfront._ops.vision.common import detection_op


def _batched(data: Array) -> Array:
    """Return a view with one axis before the last two."""
    return data.reshape(math.prod(data.shape[:-2]), *data.shape[-2:])


def _iou_shape(lhs: Shape, rhs: Shape) -> Shape:
    for shape in (lhs, rhs):
        if len(shape) < 2 or shape[-1] not in (4, None):
            raise ValueError(f"expected boxes of shape (..., count, 4), got {shape}")
    return (*lhs[:-1], *rhs[:-1])


@detection_op(infer=from_ranked(_iou_shape))
def _contrib_box_iou(
    lhs: Array, rhs: Array, *, format: Format = "corner", overlaps: Routine = overlaps
) -> Any:
    """Return the intersection over union of every box of `lhs` with every box of `rhs`.

    Shapes (*A, 4) and (*B, 4) give (*A, *B). A box is (left, top, right, bottom), or with
    `format="center"` (x, y, width, height). The gradient is zero.
    """
    first, second = (converted(widened(x).reshape(-1, 4), format, "corner") for x in (lhs, rhs))
    return overlaps(first, second).reshape(lhs.shape[:-1] + rhs.shape[:-1])


@ONNX.rule(_contrib_box_iou)
def _(W: Model, lhs: Tensor, rhs: Tensor, *, format: Format) -> Tensor:
    lhs = W.Unsqueeze(lhs, axes=range(lhs.ndim - 1, lhs.ndim + rhs.ndim - 2))
    corners = (boxes_onnx.converted(W, wide(W, x), format, "corner") for x in (lhs, rhs))
    return boxes_onnx.overlap(W, *corners)


def _nms_shapes(
    inputs: Shapes, outputs: Shapes, *, coord_start: int, score_index: int, id_index: int
) -> Claims:
    shape = merge_shapes(inputs[0], outputs[0])
    require_rank(shape, 2)
    columns = {"score_index": [score_index], "coord_start": range(coord_start, coord_start + 4)}
    columns |= {"id_index": [id_index]} if id_index >= 0 else {}
    taken = [column for run in columns.values() for column in run]
    if min(taken) < 0 or len(set(taken)) < len(taken):
        given = ", ".join(f"{name}={run[0]}" for name, run in columns.items())
        raise ValueError(f"expected separate columns, counted from 0, got {given}")
    if shape and shape[-1] is not None and shape[-1] <= max(taken):
        raise ValueError(f"expected rows of at least {max(taken) + 1} values, got shape {shape}")
    return [shape], [shape, shape and (*shape[:-1], 1)]


def _nms_dtypes(inputs: DTypes, outputs: DTypes) -> Claims:
    data, result = same_float(inputs, outputs[:1])
    return data, [*result, np.int64]


@op(
    aliases=["_contrib_box_non_maximum_suppression"],
    infer=_nms_shapes,
    dtype=_nms_dtypes,
    outputs=("output0", "output1"),
    visible=1,
)
def _contrib_box_nms(
    data: Array,
    *,
    overlap_thresh: float = 0.5,
    valid_thresh: float = 0.0,
    topk: int = -1,
    coord_start: int = 2,
    score_index: int = 1,
    id_index: int = -1,
    background_id: int = -1,
    force_suppress: bool = False,
    in_format: Format = "corner",
    out_format: Format = "corner",
    best_first: Routine = best_first,
    survivors: Routine = survivors,
) -> tuple[Array, Array]:
    """Sort detections by score, and drop each that a better one overlaps by over `overlap_thresh`.

    `data` is (..., count, width): a row holds a score, four coordinates and, if `id_index` is not
    negative, a class. Only the `topk` best rows that score over `valid_thresh` and are not of
    class `background_id` compete, and only within a class unless `force_suppress` is set. Rows of
    -1 follow the survivors. The gradient of a row goes, unchanged, to where the row came from.
    """
    batches = _batched(data)
    sources = np.full((*batches.shape[:2], 1), -1)
    if topk == 0:  # As in MXNet, this switches the operator off.
        sources[:, :, 0] = np.arange(batches.shape[1])
        return data, sources.reshape(*data.shape[:-1], 1)
    result = np.full_like(batches, -1)
    corners = slice(coord_start, coord_start + 4)
    for rows, best, source in zip(widened(batches), result, sources, strict=True):
        valid = rows[:, score_index] > valid_thresh
        if id_index >= 0:
            valid &= rows[:, id_index] != background_id
        order = np.flatnonzero(valid)
        order = order[best_first(rows[order, score_index], topk)]
        leaders = rows.take(order, axis=0)
        classes = None if force_suppress or id_index < 0 else np.trunc(leaders[:, id_index])
        boxes = converted(leaders[:, corners], in_format, "corner")
        kept = survivors(boxes, overlap_thresh, classes)
        leaders[:, corners] = converted(leaders[:, corners], in_format, out_format)
        best[: len(kept)], source[: len(kept), 0] = leaders.take(kept, axis=0), order[kept]
    return result.reshape(data.shape), sources.reshape(*data.shape[:-1], 1)


@ONNX.rule(_contrib_box_nms)
def _(
    W: Model, data: Tensor, *, topk: int, coord_start: int, id_index: int, **attrs: Any
) -> Tensor:
    if topk == 0:
        return data
    rows = W.reshape(wide(W, data), [math.prod(data.shape[:-2]), *data.shape[-2:]])
    scores = W.Gather(rows, attrs["score_index"], axis=2)
    is_valid = scores > attrs["valid_thresh"]
    if id_index >= 0:
        is_valid &= W.Gather(rows, id_index, axis=2) != attrs["background_id"]
    scores, order = boxes_onnx.best_first(W, W.Where(is_valid, scores, -np.inf), topk)
    leaders, is_valid = boxes_onnx.rows_at(W, rows, order), scores > -np.inf
    rivals = W.Unsqueeze(is_valid, axes=[1])
    if id_index >= 0 and not attrs["force_suppress"]:
        classes = W.cast(W.Where(is_valid, W.Gather(leaders, id_index, axis=2), 0), np.int64)
        rivals &= boxes_onnx.among(W, classes, W.Unique(classes))
    boxes, source = W.slice(leaders, 2, coord_start, coord_start + 4), attrs["in_format"]
    corners = boxes_onnx.converted(W, boxes, source, "corner")
    is_kept = boxes_onnx.survivors(W, corners, attrs["overlap_thresh"], rivals)
    if source != attrs["out_format"]:
        before = W.slice(leaders, 2, 0, coord_start)
        after = W.slice(leaders, 2, coord_start + 4, None)
        boxes = boxes_onnx.converted(W, boxes, source, attrs["out_format"])
        leaders = W.Concat(before, boxes, after, axis=2)
    is_kept, order = boxes_onnx.chosen_first(W, is_kept)
    best = boxes_onnx.or_blank(W, boxes_onnx.rows_at(W, leaders, order), is_kept)
    return W.reshape(padded(W, best, [0, 0, rows.shape[1] - best.shape[1], 0], -1), data.shape)


def _best_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    batch, count, _ = of_rank(inputs[0], 3, "boxes")
    return [(batch, count, 4), (batch, None, count)], [(None, 3)]


@primitive(
    infer=_best_shapes,
    dtype=lambda inputs, outputs: ([np.float32] * 2, [np.int64]),
    data_dependent=True,
    differentiable=False,
)
def _best_boxes(
    boxes: Array,
    scores: Array,
    *,
    limit: int,
    overlap_thresh: float,
    valid_thresh: float | None = None,
    best_first: Routine = best_first,
    survivors: Routine = survivors,
) -> Array:
    """Like `box_nms` for each class of `scores`, (image, class, box), until `limit` are kept.

    The boxes are corners. The result has a row (image, class, box) for each survivor.
    """
    is_valid = np.ones(scores.shape, bool) if valid_thresh is None else scores > valid_thresh
    found = [np.empty((0, 3), np.int64)]
    for image, kind in np.argwhere(is_valid.any(2)) if limit > 0 else ():
        order = np.flatnonzero(is_valid[image, kind])
        order = order[best_first(scores[image, kind, order])]
        kept = order[survivors(boxes[image, order], overlap_thresh, None, min(limit, len(order)))]
        found.append(np.stack(np.broadcast_arrays(image, kind, kept), 1))
    return np.concatenate(found)


@ONNX.rule(_best_boxes)
def _(W: Model, boxes: Tensor, scores: Tensor, *, limit: int, **attrs: Any) -> Tensor:
    thresholds = (attrs[f"{name}_thresh"] for name in ("overlap", "valid"))
    return W.NonMaxSuppression(boxes, scores, [limit], *([x] for x in thresholds if x is not None))


@op(infer=shape_like(0), dtype=dtype_like(0))
def _move_rows(data: Array, sources: Array, *, back: bool) -> Array:
    """Fetch each row from its source, or with `back` send it there. A source of -1 gives zeros."""
    rows, sources = _batched(data), _batched(sources)[..., 0]
    batch, here = np.nonzero(sources >= 0)
    there = sources[batch, here].astype(np.intp)
    result = np.zeros_like(rows)
    result[batch, there if back else here] = rows[batch, here if back else there]
    return result.reshape(data.shape)


_contrib_box_nms.gradient(calling(_move_rows, "grad", "out_output1", back=True))
_move_rows.gradient(calling(_move_rows, "grad", "sources", negating="back"))


def _matching_shapes(data: Shape) -> list[Shape]:
    require_rank(data, 2)
    return [data[:-1], (*data[:-2], data[-1])]


@detection_op(infer=from_ranked(_matching_shapes), outputs=("output0", "output1"))
def _contrib_bipartite_matching(
    data: Array, *, is_ascend: bool = False, threshold: float, topk: int = -1
) -> tuple[Array, Array]:
    """Pair the rows and columns of score matrices greedily, the highest score first.

    Only scores above `threshold` count; with `is_ascend`, the lowest come first and those below it
    count. A positive `topk` limits the number of pairs. Return each row's column and each column's
    row, or -1.
    """
    matrices, sign = widened(_batched(data)), -1 if is_ascend else 1
    of_rows, of_columns = (np.full((len(matrices), size), -1) for size in data.shape[-2:])
    for scores, of_row, of_column in zip(matrices, of_rows, of_columns, strict=True):
        pairs = greedy_pairs(sign * scores, sign * threshold)
        rows, columns = (side[: topk if topk > 0 else None] for side in pairs)
        of_row[rows], of_column[columns] = columns, rows
    return of_rows.reshape(data.shape[:-1]), of_columns.reshape(*data.shape[:-2], data.shape[-1])


@ONNX.rule(_contrib_bipartite_matching)
def _(W: Model, data: Tensor, *, is_ascend: bool, threshold: float, topk: int) -> list[Tensor]:
    *outer, height, width = data.shape
    scores, sign = W.reshape(wide(W, data), [-1, height, width]), -1 if is_ascend else 1
    found = boxes_onnx.greedy_pairs(
        W, scores * sign, sign * threshold, topk if topk > 0 else height
    )
    return [W.reshape(x, [*outer, size]) for x, size in zip(found, (height, width), strict=True)]


def _encode_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    batch, count = of_rank(merge_shapes(inputs[0], inputs[1]), 2, "samples")
    anchors, refs = of_rank(inputs[2], 3, "anchors"), of_rank(inputs[3], 3, "refs")
    batch, count = either(batch, anchors[0]), either(count, anchors[1])
    boxes = (batch, count, 4)
    return [boxes[:2], boxes[:2], boxes, (batch, refs[1], 4), (4,), (4,)], [boxes, boxes]


@detection_op(infer=_encode_shapes, outputs=("output0", "output1"))
def _contrib_box_encode(
    samples: Array, matches: Array, anchors: Array, refs: Array, means: Array, stds: Array
) -> tuple[Array, Array]:
    """Return the offsets from anchors to their matches, as training targets, and a mask for them.

    `anchors` (B, N, 4) and `refs` (B, M, 4) are corners, and `matches` (B, N) indexes `refs`. An
    offset is standardised by `means` and `stds`. Where `samples` (B, N) is not above 0.5, both
    results are 0. The gradient is zero.
    """
    chosen = np.nonzero(samples > 0.5)
    match = np.trunc(matches[chosen])
    if (stray := match[~((match >= 0) & (match < refs.shape[1]))]).size:
        raise ValueError(f"expected matches from 0 to {refs.shape[1] - 1}, got {stray[0]:g}")
    offsets = offsets_between(anchors[chosen], refs[chosen[0], match.astype(np.intp)])
    targets, mask = np.zeros_like(anchors), np.zeros_like(anchors)
    targets[chosen], mask[chosen] = (offsets - means) / stds, 1
    return targets, mask


@ONNX.rule(_contrib_box_encode)
def _(W: Model, samples: Tensor, matches: Tensor, *others: Tensor) -> list[Tensor]:
    anchors, refs, means, stds = others
    found = boxes_onnx.rows_at(W, refs, W.cast(W.Where(samples > 0.5, matches, 0), np.int64))
    offsets = boxes_onnx.offsets_between(W, anchors, found)
    mask = W.expand(W.Unsqueeze(samples > 0.5, axes=[2]), anchors.shape)
    return [W.Where(mask, (offsets - means) / stds, 0), mask]


def _decode_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    batch, count, _ = of_rank(merge_shapes(inputs[0], outputs[0]), 3, "data")
    sets, anchors, _ = of_rank(inputs[1], 3, "anchors")
    if None not in (sets, batch) and sets not in (1, batch):
        raise ValueError(f"expected anchors for 1 or {batch} images, got shape {inputs[1]}")
    count = either(count, anchors)
    return [(batch, count, 4), (sets, count, 4)], [(batch, count, 4)]


@detection_op(infer=_decode_shapes)
def _contrib_box_decode(
    data: Array,
    anchors: Array,
    *,
    std0: float = 1.0,
    std1: float = 1.0,
    std2: float = 1.0,
    std3: float = 1.0,
    clip: float = -1.0,
    format: Format = "center",
    moved: Routine = moved,
) -> Any:
    """Apply predicted offsets (B, N, 4) to anchors (1, N, 4) in `format`, and return corners.

    The offsets are first multiplied by `std0` to `std3`. A positive `clip` limits the logarithm of
    the factor by which an anchor grows. The gradient is zero.
    """
    most = clip if clip > 0 else math.inf
    return moved(widened(anchors), widened(data), format, (std0, std1, std2, std3), most)


@ONNX.rule(_contrib_box_decode)
def _(
    W: Model, data: Tensor, anchors: Tensor, *, clip: float, format: Format, **attrs: Any
) -> Tensor:
    scales, most = tuple(attrs[f"std{i}"] for i in range(4)), clip if clip > 0 else math.inf
    return boxes_onnx.moved(W, wide(W, anchors), wide(W, data), format, scales, most)
