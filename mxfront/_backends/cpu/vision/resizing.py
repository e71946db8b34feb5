"""Nearest and bilinear resizing, adaptive pooling, and their gradients, in either layout."""

import math
from functools import lru_cache, partial
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, planned, replacing, tunes
from mxfront._ops.accumulation import FEW_TERMS
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.convolution import Deconvolution
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function
from mxfront._ops.vision import resizing
from mxfront._ops.vision.resizing import Method


@lru_cache(maxsize=256)
def _axis(before: int, after: int, method: Method, transposed: bool) -> Any:
    old, new = (after, before) if transposed else (before, after)
    pixels, weights = resizing.axis_taps(method, old, new, np.float32)
    used = np.nonzero(weights)
    ends = (pixels[used], used[0]) if transposed else (used[0], pixels[used])
    return native.SparseAxis(before, after, *ends, weights[used])


@lru_cache(maxsize=256)
def _resizer(source: Ints, shape: Ints, method: Method, transposed: bool) -> Function:
    changed = [axis for axis, size in enumerate(shape) if size != source[axis]]
    x = max(changed, default=0)
    sides = list(zip(source, shape, strict=True))[max(x - 1, 0) : x + 1]
    if not x or changed[0] < x - 1 or any(max(side) > FEW_TERMS * min(side) for side in sides):
        return partial(resizing.resized, shape=shape, method=method, transposed=transposed)
    axes = (_axis(*side, method, transposed) for side in sides)
    planes, depth = math.prod(shape[: x - 1]), math.prod(shape[x + 1 :])
    return partial(native.resampled, *axes, planes, depth, shape)


def _resized(data: Array, shape: Ints, method: Method, transposed: bool = False) -> Any:
    return _resizer(data.shape, shape, method, transposed)(data)


@tunes(
    resizing.UpSampling,
    resizing._contrib_BilinearResize2D,
    resizing._contrib_AdaptiveAvgPooling2D,
    resizing._resize_like,
)
def _(plan: Plan) -> Function:
    attrs = plan.operation.attrs
    if attrs.get("sample_type") != "bilinear":
        return replacing(plan, resize=_resized)
    layer = resizing.bilinear_layer(attrs["scale"], attrs["num_filter"], attrs["_last"])
    return planned(Deconvolution, *plan.shapes[:2], num_filter=attrs["num_filter"], **layer)
