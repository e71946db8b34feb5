"""Images that are read at any points or by regions, overlapping boxes, and picture files."""

import math
from typing import Any, Literal

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.attribute_types import Ints
from mxfront._ops.vision.boxes import _best_boxes
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.rules.resizing import filter_weights
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, constant, filled, positions, reshaped


def _grid_taps(units: Tensor, size: int, mode: str, border: str, aligns: bool) -> tuple[Any, Any]:
    """Return the pixels of an axis round each point, and their weights, along the last axis."""
    points = (units + 1) / 2 * (size - 1) if aligns else ((units + 1) * size - 1) / 2
    if mode == "nearest":
        pixels, weights = F._around(points), F.ones_like(points)
    else:
        reach = 2 if mode == "cubic" else 1
        pixels = F.floor(points) + (positions([2 * reach], 0, points._type) + (1 - reach))
        weights = filter_weights(pixels - points, -0.75 if mode == "cubic" else None)
    if border == "zeros":
        weights = weights * cast((pixels >= 0) & (pixels < size), weights._type)
    elif border == "reflection":
        period = max(2 * (size - aligns), 1)
        pixels = F.broadcast_minimum(pixels % period, period - (not aligns) - pixels % period)
    return cast(F.clip(pixels, a_min=0, a_max=size - 1), np.int64), weights


@rule("GridSample")
def _(
    X: Tensor,
    grid: Tensor,
    *,
    align_corners: bool,
    mode: Literal["linear", "bilinear", "nearest", "cubic", "bicubic"],
    padding_mode: Literal["zeros", "border", "reflection"],
) -> Any:
    if not 3 <= X.ndim <= 5:
        raise Unsupported("only 1 to 3 spatial axes are supported")
    method = mode.removeprefix("bi")
    if X.ndim == 4 and method == "linear" and padding_mode != "reflection" and X._type in FLOATS:
        units = cast(F.transpose(grid, axes=(0, 3, 1, 2)), X._type)
        if align_corners or min(X.shape[2:]) > 1:
            if not align_corners:
                units = units * constant([[[n / (n - 1)]] for n in X.shape[:1:-1]], X._type)
            is_held = padding_mode == "border"
            return F.BilinearSampler(X, F.clip(units, a_min=-1, a_max=1) if is_held else units)
    (batch, channels, *sizes), places = X.shape, grid.shape[1:-1]
    if grid.shape != (batch, *places, len(sizes)):
        raise ValueError(f"expected a grid for images of shape {X.shape}, got {grid.shape}")
    real = np.float32 if X._type in (np.float16, np.float32) else np.float64
    count = math.prod(places)
    units = reshaped(cast(grid, real), (batch, 1, count, len(sizes)))
    pixels, weights = filled((1,), 0, np.int64), filled((1,), 1, real)
    for axis, size in enumerate(sizes):  # Each adds an axis of taps. The grid starts with the last.
        own = reshaped(units[..., -1 - axis], (batch, 1, count, *[1] * (axis + 1)))
        near, shares = _grid_taps(own, size, method, padding_mode, align_corners)
        pixels, weights = pixels[..., None] * size + near, weights[..., None] * shares
    planes = reshaped(cast(X, real), (batch, channels, math.prod(sizes)))
    flat = reshaped(pixels, (batch, 1, math.prod(pixels.shape[2:])))
    taps = reshaped(F._take_along_axis(planes, flat, axis=2), (batch, channels, *pixels.shape[2:]))
    result = F.sum(taps * weights, axis=(0, 1, 2), exclude=True)
    return cast(reshaped(result, (batch, channels, *places)), X._type)


@rule("RoiAlign")
def _(
    X: Tensor,
    rois: Tensor,
    images: Tensor,
    *,
    coordinate_transformation_mode: Literal[
        "half_pixel", "output_half_pixel"
    ] = "output_half_pixel",
    mode: Literal["avg"],
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
) -> Any:
    return F._contrib_ROIAlign(
        X,
        F.Concat(F.expand_dims(cast(images, X._type), axis=1), rois, dim=1),
        pooled_size=(output_height, output_width),
        spatial_scale=spatial_scale,
        sample_ratio=sampling_ratio,
        aligned=coordinate_transformation_mode == "half_pixel",
    )


@rule("MaxRoiPool")
def _(X: Tensor, rois: Tensor, *, pooled_shape: Ints, spatial_scale: float) -> Any:
    return F.ROIPooling(X, rois, pooled_size=pooled_shape, spatial_scale=spatial_scale)


@rule("NonMaxSuppression")
def _(
    boxes: Tensor,
    scores: Tensor,
    most: int = 0,
    overlap: float = 0,
    least: float | None = None,
    *,
    center_point_box: bool,
) -> Any:
    first, second = (F.slice_axis(boxes, axis=2, begin=i, end=j) for i, j in ((0, 2), (2, None)))
    if center_point_box:
        corners = first - second / 2, first + second / 2
    else:
        corners = F.broadcast_minimum(first, second), F.broadcast_maximum(first, second)
    limits = {"limit": most, "overlap_thresh": overlap, "valid_thresh": least}
    return F[_best_boxes](F.Concat(*corners, dim=2), scores, **limits)


@rule("ImageDecoder")
def _(data: Tensor, *, pixel_format: Literal["RGB", "BGR", "Grayscale"]) -> Any:
    pixels = F._cvimdecode(data, to_rgb=pixel_format != "BGR")
    if pixel_format != "Grayscale":
        return pixels
    shares = cast(pixels, np.float64) * constant([0.299, 0.587, 0.114])
    return cast(F.round(F.sum(shares, axis=2, keepdims=True)), np.uint8)
