"""Resizing. What our layers cannot do is done one axis after the other, by gathering pixels."""

import math
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.attribute_types import Floats, Ints
from mxfront._ops.inference import normal_axes
from mxfront._ops.registry import Function
from mxfront.numpy._function import F
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, filled, positions, reshaped

_Placing: TypeAlias = Literal[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "tf_half_pixel_for_nn",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
]
_Rounding: TypeAlias = Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]

_HALF = 0.5 + 1e-6  # A tie that rounding has moved a little is still one.
_ROUNDED: dict[str, Function] = {
    "round_prefer_floor": lambda x: F.ceil(cast(x, np.float64) - _HALF),
    "round_prefer_ceil": lambda x: F.floor(cast(x, np.float64) + _HALF),
    "floor": F.floor,
    "ceil": F.ceil,
}
_CENTRED = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel")
# The placings and roundings that, by a whole factor, just repeat each pixel.
_REPEATING = {
    *((each, f"round_prefer_{side}") for each in _CENTRED for side in ("floor", "ceil")),
    *((each, "floor") for each in ("asymmetric", "tf_half_pixel_for_nn")),
}


class _Axis(NamedTuple):
    """An axis's sizes, their ratio before rounding, and the part of it that is wanted."""

    old: int
    new: int
    scale: float
    start: float
    end: float

    def points(self, placing: str, dtype: Any) -> Any:
        """Return where each new pixel lies among the old ones."""
        old, new, scale, start, end = self
        steps = positions([new], 0, dtype)
        if new == 1 and placing in ("pytorch_half_pixel", "align_corners"):
            return steps
        if placing == "tf_crop_and_resize" and new == 1:
            return steps + (start + end) / 2 * (old - 1)
        if placing in ("align_corners", "tf_crop_and_resize"):
            return steps * (end - start) * (old - 1) / (new - 1) + start * (old - 1)
        if placing not in _CENTRED:
            return (steps if placing == "asymmetric" else steps + 0.5) / scale
        offset = (old - new / scale) / 2 if placing == "half_pixel_symmetric" else 0
        return (steps + 0.5) / scale + offset - 0.5


def filter_weights(distances: Tensor, cubic: float | None) -> Any:
    """Return the weights of pixels at some distances: linear, or cubic with a coefficient."""
    x = F.abs(distances)
    if cubic is None:
        return F.relu(1 - x)
    near, far = (x * (cubic + 2) - (cubic + 3)) * x * x + 1, (x - 1) * F.square(F.relu(2 - x))
    return F._select(x <= 1, near, far * cubic)


def _interpolated(
    data: Tensor, axis: int, points: Tensor, cubic: float | None, stretch: float, is_inside: bool
) -> Any:
    """Read an axis at some points, with a filter that is `stretch` times as wide as usual."""
    reach = math.ceil((1 if cubic is None else 2) * stretch)
    pixels = F.floor(points) + (positions([2 * reach, 1], 0, points._type) + (1 - reach))
    weights = filter_weights((pixels - points) / stretch, cubic)
    if is_inside:
        weights = weights * cast((pixels >= 0) & (pixels < data.shape[axis]), weights._type)
    weights = cast(weights / F.sum(weights, axis=0, keepdims=True), data._type)
    weights = reshaped(weights, (*weights.shape, *[1] * (data.ndim - 1 - axis)))
    taps = F._take(data, cast(pixels, np.int64), axis=axis, mode="clip")
    return F.sum(taps * weights, axis=axis)


def _planned(
    shape: Ints, axes: Ints, roi: Floats, scales: Floats, sizes: Ints, policy: str
) -> dict[int, _Axis]:
    olds = [shape[axis] for axis in axes]
    if sizes:
        scales = tuple(new / old if old else 1 for old, new in zip(olds, sizes, strict=True))
        if policy != "stretch":
            scales = ((min if policy == "not_larger" else max)(scales),) * len(axes)
            sizes = tuple(math.floor(old * scales[0] + 0.5) for old in olds)
    else:  # The rounding of single precision decides whether 10 * 0.7 is 7.
        pairs = zip(olds, scales, strict=True)
        sizes = tuple(int(np.float32(old) * np.float32(scale)) for old, scale in pairs)
    columns = zip(olds, sizes, scales, roi[: len(axes)], roi[len(axes) :], strict=True)
    return {axis: _Axis(*column) for axis, column in zip(axes, columns, strict=True)}


def _by_layer(
    X: Tensor, mode: str, placing: str, rounding: str, scales: Floats, sizes: Ints = ()
) -> Any:
    """Resize images with one of our layers, if one can. Without `sizes`, theirs may be open."""
    down, across = scales
    is_whole = down % 1 == across % 1 == 0
    if mode == "nearest" and is_whole and down == across and (placing, rounding) in _REPEATING:
        return F.UpSampling(X, scale=int(down), sample_type="nearest")
    if mode != "linear" or placing not in (*_CENTRED, "align_corners"):
        return None
    aligns = placing == "align_corners"
    if sizes and (aligns or (min(sizes) > 1 and tuple(X.shape[2:] * np.array(scales)) == sizes)):
        return F._contrib_BilinearResize2D(X, height=sizes[0], width=sizes[1], align_corners=aligns)
    if is_whole and not sizes:
        factors = {"scale_height": down, "scale_width": across}
        return F._contrib_BilinearResize2D(X, **factors, align_corners=aligns)
    return None


@rule("Resize", since=11)
def _resized(
    X: Tensor,
    roi: Floats = (),
    scales: Floats = (),
    sizes: Ints = (),
    *,
    mode: Literal["nearest", "linear", "cubic"],
    coordinate_transformation_mode: _Placing = "asymmetric",
    nearest_mode: _Rounding = "floor",
    cubic_coeff_a: float = 0,
    exclude_outside: bool = False,
    extrapolation_value: float = 0,
    antialias: bool = False,
    axes: Ints | None = None,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
) -> Any:
    placing, policy = coordinate_transformation_mode, keep_aspect_ratio_policy
    axes = normal_axes(range(X.ndim) if axes is None else axes, X.ndim)
    are_valid = all(0 < scale < 2**31 for scale in scales) and min(sizes, default=0) >= 0
    if not are_valid or {len(scales), len(sizes)} != {0, len(axes)}:
        raise ValueError(f"expected {len(axes)} scales or sizes, got {scales} and {sizes}")
    is_cropped = placing == "tf_crop_and_resize"
    roi = roi if is_cropped else (0,) * len(axes) + (1,) * len(axes)
    is_image = X.ndim == 4 and X._type in FLOATS
    factors = tuple(dict(zip(axes, scales, strict=False)).get(axis, 1) for axis in range(X.ndim))
    layer = partial(_by_layer, X, mode, placing, nearest_mode)
    if is_image and scales and factors[:2] == (1, 1) and (found := layer(factors[2:])) is not None:
        return found

    plans = _planned(X.shape, axes, roi, scales, sizes, policy)
    shape = tuple(plans[axis].new if axis in plans else size for axis, size in enumerate(X.shape))
    if 0 in shape:
        return filled(shape, 0, X._type)
    if not X.size:
        raise ValueError(f"cannot resize {X.shape} to {shape}")
    changed = {axis: each for axis, each in plans.items() if each[2:] != (1, 0, 1)}
    is_smoothed = antialias and any(each.scale < 1 for each in changed.values())
    if is_image and not is_smoothed and min(changed, default=0) >= 2:
        factors = tuple(changed[axis].scale if axis in changed else 1 for axis in (2, 3))
        if (found := layer(factors, shape[2:])) is not None:
            return found

    data = X if mode == "nearest" or X._type in (np.float32, np.float64) else cast(X, np.float32)
    outside = []
    for axis, each in sorted(changed.items(), key=lambda item: item[1].scale):
        # Exporters count on ONNX Runtime's single precision to tell which pixel is the nearest.
        points = each.points(placing, np.float32 if mode == "nearest" else np.float64)
        if is_cropped:
            is_outside = (points < 0) | (points > each.old - 1)
            outside.append(reshaped(is_outside, (-1, *[1] * (X.ndim - 1 - axis))))
            points = F.clip(points, a_min=0, a_max=each.old - 1)
        if mode == "nearest":
            data = F.take(data, cast(_ROUNDED[nearest_mode](points), np.int64), axis=axis)
        else:
            cubic = cubic_coeff_a if mode == "cubic" else None
            stretch = max(1 / each.scale, 1) if antialias else 1
            data = _interpolated(data, axis, points, cubic, stretch, exclude_outside)
    for mask in outside:
        data = F._select(mask, filled((), extrapolation_value, data._type), data)
    if data._type is not X._type and X._type not in FLOATS:
        limits = np.iinfo(X.dtype)
        data = F.clip(F._around(data), a_min=limits.min, a_max=limits.max)
    return cast(data, X._type)


@rule("Upsample", "Resize")
def _(
    X: Tensor,
    scales: Floats = (),
    *,
    mode: Literal["nearest", "linear", "bilinear"],
    height_scale: float = 0,
    width_scale: float = 0,
) -> Any:
    """These older forms round down where they enlarge, and up where they shrink."""
    scales = scales or (1, 1, height_scale, width_scale)
    if mode == "nearest" and min(scales) < 1:
        smaller = tuple(min(scale, 1) for scale in scales)
        X = _resized(X, (), smaller, mode=mode, nearest_mode="ceil")
        scales = tuple(max(scale, 1) for scale in scales)
    return _resized(X, (), scales, mode="nearest" if mode == "nearest" else "linear")
