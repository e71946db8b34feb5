"""The three operators of a single-shot detector: anchors, training targets and detections."""

from typing import Any

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Floats
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shape, Shapes, from_ranked, product
from mxfront._ops.nn.common import either, of_rank, require_rank
from mxfront._ops.nn.exporting import is_fixed, lying_along, padded, wide
from mxfront._ops.registry import Array, Attrs, Routine
from mxfront._ops.vision import boxes_onnx
from mxfront._ops.vision.box_kernels import (
    best_first,
    greedy_pairs,
    moved,
    offsets_between,
    overlaps,
    survivors,
)
from mxfront._ops.vision.common import detection_op

_VARIANCES = (0.1, 0.1, 0.2, 0.2)
_LEAST_OVERLAP = 1e-6  # An object claims no anchor that it merely grazes.


def _require_length(length: int, **attributes: Floats) -> None:
    for name, values in attributes.items():
        if len(values) != length:
            raise ValueError(f"expected {length} values for {name}, got {values}")


def _prior_shape(
    data: Shape, *, sizes: Floats, ratios: Floats, steps: Floats, offsets: Floats
) -> Shape:
    require_rank(data, 4)
    _require_length(2, steps=steps, offsets=offsets)
    if not sizes or not ratios or min(ratios) <= 0:
        raise ValueError(f"expected some sizes and positive ratios, got {sizes} and {ratios}")
    if not all(0 <= offset <= 1 for offset in offsets):
        raise ValueError(f"expected offsets from 0 to 1, got {offsets}")
    if steps[0] * steps[1] < 0:
        raise ValueError(f"expected both steps or neither to be positive, got {steps}")
    return 1, product([*data[2:4], len(sizes) + len(ratios) - 1]), 4


def _half_sizes(sizes: Floats, ratios: Floats) -> tuple[Array, Array]:
    """Return half the width and half the height of a pixel's anchors, on a square map."""
    size = np.array([*sizes, *[sizes[0]] * (len(ratios) - 1)])
    stretch = np.sqrt([*[ratios[0]] * len(sizes), *ratios[1:]])
    return size * stretch / 2, size / stretch / 2


@detection_op(aliases=["_npx_multibox_prior"], infer=from_ranked(_prior_shape))
def _contrib_MultiBoxPrior(
    data: Array,
    *,
    sizes: Floats = (1.0,),
    ratios: Floats = (1.0,),
    clip: bool = False,
    steps: Floats = (-1.0, -1.0),
    offsets: Floats = (0.5, 0.5),
) -> Array:
    """Return anchors (1, count, 4) round each pixel of an NCHW map, as corners from 0 to 1.

    A pixel gets every size with the first ratio, then the first size with each other ratio. Sizes
    are shares of the image's height. `steps` (y, x) are the distances between pixels, by default
    such that the map covers the image, and `offsets` place a centre within its pixel.
    """
    height, width = data.shape[2:4]
    if not height * width:
        return np.empty((1, 0, 4))
    if min(steps) <= 0:
        steps = (1 / height, 1 / width)
    halves = np.stack(_half_sizes(sizes, ratios), axis=1) * (height / width, 1)
    x, y = ((np.arange(data.shape[2 + i]) + offsets[i]) * steps[i] for i in (1, 0))
    # Lefts and rights vary only across the map, and tops and bottoms only down it.
    across, down = np.zeros((width, len(halves), 4)), np.zeros((height, len(halves), 4))
    for axis, (sides, centres) in enumerate([(across, x), (down, y)]):
        sides[..., axis::2] = centres[:, None, None] + halves[:, axis, None] * (-1, 1)
    across, down = ((s.clip(0, 1) if clip else s).astype(data.dtype) for s in (across, down))
    corners = down.repeat(width, axis=0).reshape(height, -1)
    corners += across.ravel()
    return corners.reshape(1, -1, 4)


@ONNX.rule(_contrib_MultiBoxPrior)
def _(W: Model, data: Tensor, *, steps: Floats, offsets: Floats, attrs: Attrs) -> Tensor:
    if is_fixed(*data.shape[2:4]):
        outline = np.empty((0, 0, *data.shape[2:4]), data.dtype)
        return W.constant(_contrib_MultiBoxPrior(outline, **attrs))
    height, width = (W.cast(size, np.float64) for size in data.shape[2:4])
    across, down = _half_sizes(attrs["sizes"], attrs["ratios"])
    corners = 0
    for i, halves in enumerate([W.constant(down), height / width * across]):
        pixels = W.cast(W.arange(data.shape[2 + i]), np.float64) + offsets[i]
        centres = pixels * steps[i] if min(steps) > 0 else pixels / (height, width)[i]
        own = np.array([i, 1 - i] * 2)  # Which of the four sides lie along this axis.
        reach = W.Unsqueeze(halves, axes=[1]) * np.array([-1, -1, 1, 1])
        corners += (lying_along(W, centres, i, 4) + reach) * own
    corners = W.cast(W.reshape(corners, [1, -1, 4]), data.dtype)
    return W.apply("clip", corners, a_min=0, a_max=1) if attrs["clip"] else corners


def _target_shapes(inputs: Shapes, outputs: Shapes, *, variances: Floats) -> Claims:
    _require_length(4, variances=variances)
    anchor, label = of_rank(inputs[0], 3, "anchor"), of_rank(inputs[1], 3, "label")
    scores = of_rank(inputs[2], 3, "cls_pred")
    if label[2] is not None and label[2] < 5:
        raise ValueError(f"expected a class and 4 corners in each label, got shape {label}")
    batch, count = either(label[0], scores[0]), either(anchor[1], scores[2])
    offsets = (batch, product([count, 4]))
    given = [(1, count, 4), (batch, *label[1:]), (batch, scores[1], count)]
    return given, [offsets, offsets, (batch, count)]


@detection_op(
    aliases=["_npx_multibox_target"],
    infer=_target_shapes,
    outputs=("loc_target", "loc_mask", "cls_target"),
)
def _contrib_MultiBoxTarget(
    anchor: Array,
    label: Array,
    cls_pred: Array,
    *,
    overlap_threshold: float = 0.5,
    ignore_label: float = -1.0,
    negative_mining_ratio: float = -1.0,
    negative_mining_thresh: float = 0.5,
    minimum_negative_samples: int = 0,
    variances: Floats = _VARIANCES,
    overlaps: Routine = overlaps,
    best_first: Routine = best_first,
) -> tuple[Array, Array, Array]:
    """Assign objects to anchors. Return offsets (B, 4N), their mask (B, 4N) and classes (B, N).

    `anchor` is (1, N, 4). `label` (B, M, 5) has rows of a class and corners, padded with -1. Each
    object gets its best free anchor, and any other anchor its best object if they overlap by over
    `overlap_threshold`. Such anchors have the object's class plus 1; the rest are background, 0.

    With a positive `negative_mining_ratio`, only that many anchors for each assigned one (at least
    `minimum_negative_samples`) are background: those that `cls_pred` (B, classes, N) gets most
    wrong, among the ones that overlap every object by less than `negative_mining_thresh`. The
    others, and all anchors of an image without objects, get `ignore_label`.
    """
    anchors, batch, count = widened(anchor)[0], len(label), anchor.shape[1]
    offsets, mask = (np.zeros((batch, count, 4), anchor.dtype) for _ in range(2))
    classes = np.full((batch, count), ignore_label, anchor.dtype)
    for image, objects in enumerate(widened(label)):
        objects = objects[np.logical_and.accumulate(objects[:, 0] != -1)]
        if not len(objects) * count:
            continue
        match, best = _assign(overlaps(objects[:, 1:5], anchors), overlap_threshold)
        chosen, background = np.flatnonzero(match >= 0), np.flatnonzero(match < 0)
        if negative_mining_ratio > 0:
            background = background[best[background] < negative_mining_thresh]
            wanted = max(len(chosen) * negative_mining_ratio, minimum_negative_samples)
            doubt = -_background_probability(widened(cls_pred[image]))[background]
            background = background[best_first(doubt, int(min(count, wanted)))]
        found = objects[match[chosen]]
        offsets[image, chosen] = offsets_between(anchors[chosen], found[:, 1:5]) / variances
        mask[image, chosen] = 1
        classes[image, background], classes[image, chosen] = 0, found[:, 0] + 1
    return offsets.reshape(batch, 4 * count), mask.reshape(batch, 4 * count), classes


def _assign(table: Array, threshold: float) -> tuple[Array, Array]:
    """From (object, anchor) overlaps, return each anchor's object, or -1, and its greatest."""
    best = table.max(axis=0)
    match, close = np.full(len(best), -1), np.flatnonzero((best > threshold) & (threshold > 0))
    match[close] = table[:, close].argmax(axis=0)
    claimants, claimed = greedy_pairs(table, _LEAST_OVERLAP)
    match[claimed] = claimants
    return match, best


def _background_probability(scores: Array) -> Array:
    weights = scores - scores.max(axis=0)
    np.exp(weights, out=weights)
    return np.asarray(weights[0] / weights.sum(axis=0))


@ONNX.rule(_contrib_MultiBoxTarget)
def _(W: Model, *inputs: Tensor, overlap_threshold: float, **attrs: Any) -> list[Tensor]:
    anchors, label, scores = (wide(W, x) for x in inputs)
    kinds, corners = W.Gather(label, 0, axis=2), W.slice(label, 2, 1, 5)
    is_object = W.CumSum(W.cast(kinds == -1, np.int64), 1) == 0
    table = boxes_onnx.overlap(W, W.Unsqueeze(corners, axes=[2]), anchors)
    table = W.Where(W.Unsqueeze(is_object, axes=[2]), table, -1)
    best = W.ReduceMax(table, axes=[1], keepdims=0)
    match = boxes_onnx.greedy_pairs(W, table, _LEAST_OVERLAP, label.shape[1])[1]
    if overlap_threshold > 0:
        is_close = (match < 0) & (best > overlap_threshold)
        match = W.Where(is_close, W.ArgMax(table, axis=1, keepdims=0), match)
    is_chosen, is_background = match >= 0, (match < 0) & W.slice(is_object, 1, 0, 1)
    if (ratio := attrs["negative_mining_ratio"]) > 0:
        is_background &= best < attrs["negative_mining_thresh"]
        chosen = W.ReduceSum(W.cast(is_chosen, np.float64), axes=[1])
        wanted = W.cast(W.Max(chosen * ratio, attrs["minimum_negative_samples"]), np.int64)
        doubt = -W.Gather(W.apply("softmax", scores, axis=1), 0, axis=1)
        order = boxes_onnx.best_first(W, W.Where(is_background, doubt, -np.inf))[1]
        ranks = W.ScatterElements(
            order, order, W.expand(W.arange(order.shape[1]), order.shape), axis=1
        )
        is_background &= ranks < wanted
    found = boxes_onnx.rows_at(W, label, W.Max(match, 0))
    offsets = boxes_onnx.offsets_between(W, anchors, W.slice(found, 2, 1, 5))
    mask = W.expand(W.Unsqueeze(is_chosen, axes=[2]), offsets.shape)
    offsets = W.Where(mask, offsets / np.array(attrs["variances"]), 0)
    others = W.Where(is_background, 0, W.cast(attrs["ignore_label"], found.dtype))
    classes = W.Where(is_chosen, W.Gather(found, 0, axis=2) + 1, others)
    return [W.Flatten(offsets), W.Flatten(mask), classes]


def _detection_shapes(
    inputs: Shapes, outputs: Shapes, *, background_id: int, variances: Floats
) -> Claims:
    _require_length(4, variances=variances)
    batch, classes, count = of_rank(inputs[0], 3, "cls_prob")
    if classes is not None and not -1 <= background_id < classes:
        raise ValueError(f"expected a background_id from -1 to {classes - 1}, got {background_id}")
    batch = either(batch, of_rank(inputs[1], 2, "loc_pred")[0])
    count = either(count, of_rank(inputs[2], 3, "anchor")[1])
    given = [(batch, classes, count), (batch, product([count, 4])), (1, count, 4)]
    return given, [(batch, count, 6)]


@detection_op(aliases=["_npx_multibox_detection"], infer=_detection_shapes)
def _contrib_MultiBoxDetection(
    cls_prob: Array,
    loc_pred: Array,
    anchor: Array,
    *,
    clip: bool = True,
    threshold: float = 0.01,
    background_id: int = 0,
    nms_threshold: float = 0.5,
    force_suppress: bool = False,
    variances: Floats = _VARIANCES,
    nms_topk: int = -1,
    moved: Routine = moved,
    best_first: Routine = best_first,
    survivors: Routine = survivors,
) -> Array:
    """Turn predictions into rows (B, N, 6) of a class, a score and corners, best first.

    `cls_prob` is (B, classes, N), `loc_pred` (B, 4N) and `anchor` (1, N, 4). Classes are numbered
    without the background. An anchor whose best class scores under `threshold` leaves a row of -1
    at the end. A row has class -1 if it is not among the `nms_topk` best, or if a better one of
    its class (of any, with `force_suppress`) overlaps it by `nms_threshold` or more. With that
    outside (0, 1], nothing is sorted or suppressed.
    """
    batch, _, count = cls_prob.shape
    result = np.full((batch, count, 6), -1, widened(anchor).dtype)
    boxes = moved(widened(anchor), widened(loc_pred).reshape(batch, count, 4), "corner", variances)
    if clip:
        boxes.clip(0, 1, out=boxes)
    just_under = float(np.nextafter(result.dtype.type(nms_threshold), result.dtype.type(0)))
    for image, scores in enumerate(widened(cls_prob)):
        if background_id >= 0:
            scores = np.delete(scores, background_id, axis=0) if background_id else scores[1:]
        if not scores.size:
            continue
        best = scores.max(axis=0)
        order = leaders = np.flatnonzero(best >= threshold)
        if suppresses := 0 < nms_threshold <= 1:
            leaders = order[best_first(best[order], nms_topk if nms_topk > 0 else -1)]
            order[: len(leaders)] = leaders
        rows, classes = result[image, : len(order)], scores.take(leaders, axis=1).argmax(axis=0)
        for column, values in enumerate([best[order], *boxes[image].take(order, axis=0).T], 1):
            rows[:, column] = values
        rivals = (
            rows[: len(leaders), 2:],
            just_under,
            None if force_suppress else classes.astype(rows.dtype),
        )
        kept = survivors(*rivals) if suppresses else slice(None)
        rows[kept, 0] = classes[kept]
    return result


@ONNX.rule(_contrib_MultiBoxDetection)
def _(W: Model, *inputs: Tensor, background_id: int, nms_threshold: float, **attrs: Any) -> Tensor:
    scores, offsets, anchors = (wide(W, x) for x in inputs)
    batch, kinds, count = scores.shape
    if not (objects := [kind for kind in range(kinds) if kind != background_id]):
        return W.full([batch, count, 6], -1, scores.dtype)
    offsets, scores = W.reshape(offsets, [batch, count, 4]), W.Gather(scores, objects, axis=1)
    boxes = boxes_onnx.moved(W, anchors, offsets, "corner", attrs["variances"])
    boxes = W.apply("clip", boxes, a_min=0, a_max=1) if attrs["clip"] else boxes
    best, classes = W.ReduceMax(scores, axes=[1], keepdims=0), W.ArgMax(scores, axis=1, keepdims=0)
    rows = W.Concat(W.Unsqueeze(best, axes=[2]), boxes, axis=2)
    is_valid = best >= attrs["threshold"]
    is_filled, order = boxes_onnx.chosen_first(W, is_valid)
    if not 0 < nms_threshold <= 1:
        classes = W.GatherElements(classes, order, axis=1)
    else:
        best, leaders = boxes_onnx.best_first(
            W, W.Where(is_valid, best, -np.inf), attrs["nms_topk"]
        )
        classes, taken = W.GatherElements(classes, leaders, axis=1), leaders.shape[1]
        rivals = W.Unsqueeze(best > -np.inf, axes=[1])
        if not attrs["force_suppress"]:
            rivals &= boxes_onnx.among(W, classes, W.constant(np.arange(len(objects))))
        just_under = float(np.nextafter(np.float32(nms_threshold), np.float32(0)))
        is_kept = boxes_onnx.survivors(W, boxes_onnx.rows_at(W, boxes, leaders), just_under, rivals)
        classes = padded(W, W.Where(is_kept, classes, -1), [0, count - taken], -1)
        order = W.Concat(leaders, W.slice(order, 1, taken, None), axis=1)
    classes = W.Unsqueeze(W.cast(classes, rows.dtype), axes=[2])
    return boxes_onnx.or_blank(
        W, W.Concat(classes, boxes_onnx.rows_at(W, rows, order), axis=2), is_filled
    )
