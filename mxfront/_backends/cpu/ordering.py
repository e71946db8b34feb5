"""Sorting and the greatest elements, and the searches of the detection operators."""

import math
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, replacing, tunes
from mxfront._core.dtypes import FLOATS
from mxfront._ops import ordering
from mxfront._ops.attribute_types import Floats
from mxfront._ops.inference import around, with_size
from mxfront._ops.kernels import kernel
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function
from mxfront._ops.vision import boxes, multibox, proposal


def _ranked(data: Array, axis: int | None, k: int, is_ascend: bool) -> tuple[Array, Array]:
    shape, axis = ((data.size,), 0) if axis is None else (data.shape, axis)
    count = k if k > 0 else shape[axis]
    values, positions = native.ranked(data, *around(shape, axis), count, is_ascend)
    shape = with_size(shape, axis, count)
    return values.reshape(shape), positions.reshape(shape)


def _best_first(scores: Array, limit: int = -1) -> Array:
    if not limit or not len(scores):
        return np.empty(0, np.int64)
    return _ranked(scores, 0, min(limit, len(scores)), is_ascend=False)[1]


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


_ROUTINES = {
    "ranked": _ranked,
    "best_first": _best_first,
    "survivors": _survivors,
    "moved": _moved,
    "overlaps": native.overlaps,
}


@kernel(
    *(ordering.sort, ordering.argsort, ordering.topk),
    *(boxes._contrib_box_iou, boxes._contrib_box_nms, boxes._contrib_box_decode),
    *(multibox._contrib_MultiBoxTarget, multibox._contrib_MultiBoxDetection, *proposal.PROPOSALS),
    device="cpu",
    dtypes=[*FLOATS, np.int32, np.int64],  # Of positions.
)
def _(plan: Plan) -> Function | None:
    if plan.dtypes[0] is not np.float32 or not all(0 < math.prod(s) < 2**31 for s in plan.shapes):
        return None
    return replacing(plan, **_ROUTINES)


@tunes(boxes._contrib_box_encode)
def _(plan: Plan) -> Function:
    return lambda *inputs: native.encoded_boxes(*inputs) or plan.twin(*inputs)  # That one raises.
