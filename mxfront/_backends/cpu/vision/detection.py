"""The geometry and the searches of the detection operators."""

import math
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, replacing, tunes
from mxfront._backends.cpu.ordering import ranked
from mxfront._ops.attribute_types import Floats
from mxfront._ops.kernels import kernel
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function
from mxfront._ops.vision import boxes, multibox, proposal


def _best_first(scores: Array, limit: int = -1) -> Array:
    if not limit or not len(scores):
        return np.empty(0, np.int64)
    return ranked(scores, 0, min(limit, len(scores)), is_ascend=False)[1]


def _survivors(
    boxes: Array, threshold: float, classes: Array | None = None, limit: int | None = None
) -> Array:
    if classes is None:
        return np.flatnonzero(native.suppressed(boxes, threshold, None, limit or len(boxes)))
    order = _best_first(classes)
    kept = native.suppressed(boxes.take(order, axis=0), threshold, classes[order], len(boxes))
    return np.sort(order[kept])[:limit]


def _moved(
    anchors: Array, offsets: Array, format: str, scales: Floats, most: float = math.inf
) -> Any:
    if anchors.size != offsets[0].size:  # Each image has its own.
        return _moved(anchors, offsets.reshape(1, -1, 4), format, scales, most).reshape(
            offsets.shape
        )
    return native.moved_boxes(anchors, offsets, format == "center", scales, most)


@kernel(boxes._best_boxes, device="cpu", dtypes=[np.int64])
@kernel(
    boxes._contrib_box_iou,
    boxes._contrib_box_nms,
    boxes._contrib_box_decode,
    multibox._contrib_MultiBoxTarget,
    multibox._contrib_MultiBoxDetection,
    *proposal.PROPOSALS,
    device="cpu",
    dtypes=[np.float32],
)
def _(plan: Plan) -> Function | None:
    if not all(0 < math.prod(shape or ()) < 2**31 for shape in plan.shapes):
        return None
    searches: dict[str, Function] = {"best_first": _best_first, "survivors": _survivors}
    return replacing(plan, moved=_moved, overlaps=native.overlaps, **searches)


@tunes(boxes._contrib_box_encode)
def _(plan: Plan) -> Function:
    return lambda *inputs: native.encoded_boxes(*inputs) or plan.twin(*inputs)  # That one raises.
