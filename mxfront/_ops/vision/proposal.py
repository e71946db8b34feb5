"""The region proposals of Faster R-CNN. Coordinates are pixels, and a box includes both ends."""

from functools import partial
from typing import Any

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Floats
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shapes, product
from mxfront._ops.nn.common import either, of_rank, require_positive
from mxfront._ops.nn.exporting import lying_along, wide
from mxfront._ops.registry import Array, Attrs, Routine
from mxfront._ops.vision import boxes_onnx
from mxfront._ops.vision.box_kernels import best_first, moved, survivors
from mxfront._ops.vision.common import detection_op

_MOST_PROPOSALS = 10**7  # For one image. Detectors ask for a few thousand.
_FAR_ENDS = np.array([0, 0, 1, 1], np.float32)  # From the last pixels to the edges beyond them.


def _shapes(inputs: Shapes, outputs: Shapes, *, rpn_post_nms_top_n: int, **attrs: Any) -> Claims:
    scales, ratios = attrs["scales"], attrs["ratios"]
    require_positive(rpn_post_nms_top_n=rpn_post_nms_top_n, feature_stride=attrs["feature_stride"])
    if rpn_post_nms_top_n > _MOST_PROPOSALS:
        raise ValueError(
            f"expected at most {_MOST_PROPOSALS:,} for rpn_post_nms_top_n, got {rpn_post_nms_top_n}"
        )
    if not scales or not ratios or min(*scales, *ratios) <= 0:
        raise ValueError(f"expected positive scales and ratios, got {scales} and {ratios}")
    scores, offsets = of_rank(inputs[0], 4, "cls_prob"), of_rank(inputs[1], 4, "bbox_pred")
    batch, _, height, width = map(either, scores, offsets)
    if 0 in (height, width):
        raise ValueError(f"expected a feature map that is not empty, got shape {scores}")
    kinds, rows = len(scales) * len(ratios), product([batch, rpn_post_nms_top_n])
    given = [(batch, 2 * kinds, height, width), (batch, 4 * kinds, height, width), (batch, 3)]
    return given, [(rows, 5), (rows, 1)]


def _anchors(height: int, width: int, stride: int, scales: Floats, ratios: Floats) -> Any:
    """Return the corners of each cell's anchors, with a row for each side."""
    across = np.floor(np.sqrt(np.floor(stride**2 / np.array(ratios, np.float32))) + 0.5)
    down = np.floor(across * np.array(ratios, np.float32) + 0.5)
    sizes = np.stack([np.outer(across, scales), np.outer(down, scales)], axis=-1).reshape(-1, 2)
    cell = np.concatenate([stride - sizes, stride + sizes - 2], axis=-1) / 2
    y, x = (np.indices((height, width), np.float32) * stride).reshape(2, -1).repeat(len(cell), 1)
    return np.stack([x, y, x, y]) + np.tile(cell.T.astype(np.float32), height * width)


def _propose(
    cls_prob: Array,
    bbox_pred: Array,
    im_info: Array,
    *,
    rpn_pre_nms_top_n: int = 6000,
    rpn_post_nms_top_n: int = 300,
    threshold: float = 0.7,
    rpn_min_size: int = 16,
    scales: Floats = (4.0, 8.0, 16.0, 32.0),
    ratios: Floats = (0.5, 1.0, 2.0),
    feature_stride: int = 16,
    output_score: bool = False,
    iou_loss: bool = False,
    moved: Routine = moved,
    best_first: Routine = best_first,
    survivors: Routine = survivors,
) -> tuple[Array, Array]:
    """Return `rpn_post_nms_top_n` regions for each image, as rows of its number and corners.

    Each cell of the feature map has an anchor for each of the A pairs of a ratio and a scale.
    `cls_prob` (B, 2A, H, W) has their background scores and then their object scores, `bbox_pred`
    (B, 4A, H, W) their offsets (with `iou_loss`, plain shifts of the corners), and `im_info` (B, 3)
    each image's height, width and scale. Regions outside the image or under `rpn_min_size` score
    -1. The `rpn_pre_nms_top_n` best are suppressed at `threshold`, and the survivors repeated to
    fill the result. `output_score` adds their scores as a second output.
    """
    batch, _, height, width = cls_prob.shape
    anchors = _anchors(height, width, feature_stride, scales, ratios)
    kinds, edges = len(scales) * len(ratios), (anchors + _FAR_ENDS[:, None]).T
    regions = np.empty((batch, rpn_post_nms_top_n, 6), widened(im_info).dtype)
    for image, (image_height, image_width, scale) in enumerate(widened(im_info)):
        offsets = widened(bbox_pred[image]).transpose(1, 2, 0).reshape(1, -1, 4)
        # With a row for each side, NumPy's inner loops are long.
        boxes = (offsets if iou_loss else moved(edges, offsets, "corner", (1,) * 4))[0].T.copy()
        boxes += anchors if iou_loss else -_FAR_ENDS[:, None]
        last = np.array([[image_width], [image_height]] * 2) - 1
        np.maximum(np.minimum(boxes, last, out=boxes), 0, out=boxes)

        scores = cls_prob[image, kinds:].transpose(1, 2, 0).copy()
        scores[np.arange(height) >= image_height // feature_stride] = -1
        scores[:, np.arange(width) >= image_width // feature_stride] = -1
        scores, least = scores.ravel(), rpn_min_size * scale
        small = np.flatnonzero((boxes[2:] - boxes[:2] + 1 < least).any(axis=0))
        boxes[:, small] += least * (_FAR_ENDS[:, None] - 0.5)
        scores[small] = -1

        order = best_first(scores, rpn_pre_nms_top_n if rpn_pre_nms_top_n > 0 else -1)
        rivals = (boxes.take(order, axis=1) + _FAR_ENDS[:, None]).T
        kept = order[survivors(rivals, threshold, limit=rpn_post_nms_top_n)]
        kept = np.resize(kept, rpn_post_nms_top_n)
        regions[image].T[:] = np.full(len(kept), image), *boxes[:, kept], scores[kept]
    rows = regions.reshape(-1, 6)
    return rows[:, :5], rows[:, 5:]


def _visible(*, output_score: bool) -> int:
    return 1 + output_score


_declare = partial(detection_op, infer=_shapes, outputs=("output", "score"), visible=_visible)
PROPOSALS = [_declare(name=f"_contrib_{name}")(_propose) for name in ("Proposal", "MultiProposal")]


def _exported_candidates(
    W: Model, scores: Tensor, offsets: Tensor, info: Tensor, attrs: Attrs
) -> Any:
    """Return the box and the score of each anchor, as (batch, anchor, 4) and (batch, anchor)."""
    (batch, _, *sizes), stride = scores.shape, attrs["feature_stride"]
    cell = _anchors(1, 1, stride, attrs["scales"], attrs["ratios"]).T
    y, x = (
        lying_along(W, W.cast(W.arange(n) * stride, info.dtype), i, 4) for i, n in enumerate(sizes)
    )
    anchors = W.reshape(x * np.array([1, 0, 1, 0]) + y * np.array([0, 1, 0, 1]) + cell, [1, -1, 4])
    offsets = W.reshape(W.transpose(offsets, [0, 2, 3, 1]), [batch, anchors.shape[1], 4])
    if attrs["iou_loss"]:
        boxes = anchors + offsets
    else:
        boxes = boxes_onnx.moved(W, anchors + _FAR_ENDS, offsets, "corner", (1,) * 4) - _FAR_ENDS
    boxes = W.Max(W.Min(boxes, W.Gather(info, np.array([[1, 0, 1, 0]]), axis=1) - 1), 0)
    least = W.Gather(info, np.array([[2]]), axis=1) * attrs["rpn_min_size"]
    near, far = boxes_onnx.halves(W, boxes)
    is_small = W.ReduceMin(far - near + 1, axes=[2]) < least
    boxes = W.Where(is_small, boxes + least * (_FAR_ENDS - 0.5), boxes)

    height, width = (W.Gather(info, np.full((1, 1, 1), i), axis=1) for i in (0, 1))
    is_outside = W.Squeeze(y, axes=[3]) + stride > height
    is_outside |= W.Squeeze(x, axes=[2]) + stride > width
    scores = W.Where(is_outside, -1, W.transpose(W.slice(scores, 1, len(cell), None), [0, 2, 3, 1]))
    return boxes, W.Where(W.Squeeze(is_small, axes=[2]), -1, W.Flatten(scores))


@ONNX.rule(*PROPOSALS)
def _(W: Model, *inputs: Tensor, rpn_post_nms_top_n: int, attrs: Attrs) -> list[Tensor]:
    scores, offsets, info = (wide(W, x) for x in inputs)
    boxes, scores = _exported_candidates(W, scores, offsets, info, attrs)
    scores, order = boxes_onnx.best_first(W, scores, attrs["rpn_pre_nms_top_n"])
    boxes, (batch, count) = boxes_onnx.rows_at(W, boxes, order), scores.shape
    rivals = W.full([batch, 1, count], True, np.bool_)
    is_kept = boxes_onnx.survivors(
        W, boxes + _FAR_ENDS, attrs["threshold"], rivals, rpn_post_nms_top_n
    )
    turns = W.arange(rpn_post_nms_top_n) % W.ReduceSum(W.cast(is_kept, np.int64), axes=[1])
    kept = W.GatherElements(boxes_onnx.chosen_first(W, is_kept)[1], turns, axis=1)
    images = lying_along(W, W.cast(W.arange(batch), boxes.dtype), 0, 3)
    rows = W.Concat(
        W.expand(images, [batch, rpn_post_nms_top_n, 1]), boxes_onnx.rows_at(W, boxes, kept), axis=2
    )
    return [W.reshape(rows, [-1, 5]), W.reshape(W.GatherElements(scores, kept, axis=1), [-1, 1])]
